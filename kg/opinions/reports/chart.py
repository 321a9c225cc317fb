"""Layout of the priority chart: each theme's complaint frequency against its impact."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ...vocab import Row
from ..themes.scheme import OTHER

_LABEL_HEIGHT, _CHARACTER_WIDTH = 5.0, 1.5
"""In percent of the plot size, at about its minimum rendered width."""


@dataclass
class Mark:
    """A theme's point in the chart. Coordinates are percentages of the plot, from its top left."""

    name: str
    x: float
    y: float
    low: float
    high: float
    label_y: float = 0

    @property
    def label_is_left(self) -> bool:
        return self.x + _CHARACTER_WIDTH * len(self.name) > 100

    @property
    def label_span(self) -> tuple[float, float]:
        width = _CHARACTER_WIDTH * (len(self.name) + 2)
        return (self.x - width, self.x) if self.label_is_left else (self.x, self.x + width)


@dataclass(frozen=True)
class PriorityChart:
    marks: list[Mark]
    height_title: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def build_priority_chart(
    themes: Sequence[Row], drivers: Sequence[Row], column: str | None
) -> PriorityChart | None:
    """Build the chart of `themes`, or return None if fewer than two qualify.

    The y axis is the negated effect in `drivers` or, without a rating, the fraction of mentions that are complaints.
    """
    plotted_themes = [
        theme for theme in themes if theme["complaints"] and not theme["overall"] and theme["theme"] != OTHER
    ]
    costs = {row["theme"]: (-row["effect"], -row["high"], -row["low"]) for row in drivers}
    if costs:
        title, tick_format = f"What a complaint takes off {column}", "g"
    else:
        costs = {theme["theme"]: (theme["complaints"] / theme["documents"],) * 3 for theme in plotted_themes}
        title, tick_format = "Share of its mentions that are complaints", ".0%"
    plotted_themes = [theme for theme in plotted_themes if theme["theme"] in costs]
    if len(plotted_themes) < 2:
        return None
    x_values = _compute_ticks(0, max(theme["share"] for theme in plotted_themes))
    y_values = _compute_ticks(
        min(0, *(cost[1] for cost in costs.values())), max(0, *(cost[2] for cost in costs.values()))
    )

    def scale_x(share: float) -> float:
        return round(100 * share / x_values[-1], 2)

    def scale_y(cost: float) -> float:
        return round(100 * (y_values[-1] - cost) / (y_values[-1] - y_values[0]), 2)

    marks = [
        Mark(theme["theme"], scale_x(theme["share"]), *map(scale_y, costs[theme["theme"]]))
        for theme in plotted_themes
    ]
    _position_labels(marks)
    x_ticks = [(scale_x(tick), f"{100 * tick:g}%") for tick in x_values]
    return PriorityChart(
        marks, title, x_ticks, [(scale_y(tick), format(tick, tick_format)) for tick in y_values]
    )


def _compute_ticks(low: float, high: float) -> list[float]:
    """Return round tick values that span `low` to `high` in at most about five steps."""
    raw_step = max(high - low, 1e-3) / 5
    power = 10 ** math.floor(math.log10(raw_step))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= raw_step)
    first = math.floor(low / step)
    return [round(number * step, 9) for number in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _position_labels(marks: list[Mark]) -> None:
    """Set `label_y` of `marks` from top to bottom, moving each label below those that it would overlap."""
    positioned: list[Mark] = []
    for mark in sorted(marks, key=lambda mark: mark.y):
        mark.label_y = mark.y
        for other in sorted(positioned, key=lambda other: other.label_y):
            is_disjoint = mark.label_span[1] < other.label_span[0] or other.label_span[1] < mark.label_span[0]
            if not is_disjoint and abs(mark.label_y - other.label_y) < _LABEL_HEIGHT:
                mark.label_y = other.label_y + _LABEL_HEIGHT
        positioned.append(mark)
