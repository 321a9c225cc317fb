"""Layout of the trend chart. Positions on the time axis are percentages, so that the chart fits any width."""

import calendar
import datetime
from collections.abc import Sequence
from dataclasses import dataclass

from ...opinions.reports import Filters
from ...vocab import Row

_AXIS_LABEL_COUNT = 5
_MIN_SLOT_COUNT = 8
"""The slot count below which the bar width stops increasing."""


@dataclass(frozen=True)
class Period:
    row: Row
    dates: dict[str, str]
    """The `since` and `until` filters that select the period."""
    centre: float
    is_labelled: bool
    ordinal: int
    """The index of the day or month; consecutive periods differ by one."""


@dataclass(frozen=True)
class Chart:
    periods: list[Period]
    bar_width: float
    max_positive: int
    max_negative: int


def build_trend_chart(rows: Sequence[Row], filters: Filters) -> Chart | None:
    """Lay out the periods in `rows`, leaving gaps for periods without documents. Return None if `rows` is empty."""
    if not rows:
        return None
    ordinals = [_compute_period_ordinal(row["period"]) for row in rows]
    slot_count = ordinals[-1] - ordinals[0] + 1
    periods, next_label_position = [], 0.0
    for row, ordinal in zip(rows, ordinals, strict=True):
        centre = 100 * (ordinal - ordinals[0] + 0.5) / slot_count
        if is_labelled := next_label_position <= centre <= 96:
            next_label_position = centre + 100 / _AXIS_LABEL_COUNT
        periods.append(
            Period(row, _get_date_range(row["period"], filters), round(centre, 3), is_labelled, ordinal)
        )
    max_counts = (max(row[label] or 0 for row in rows) for label in ("positive", "negative"))
    return Chart(periods, 70 / max(slot_count, _MIN_SLOT_COUNT), *max_counts)


def _compute_period_ordinal(period: str) -> int:
    year, month, *day = map(int, period.split("-"))
    return datetime.date(year, month, *day).toordinal() if day else 12 * year + month


def _get_date_range(period: str, filters: Filters) -> dict[str, str]:
    """Return the first and last dates of `period`, clamped to the date range of `filters`."""
    year, month, *day = map(int, period.split("-"))
    first, last = (
        datetime.date(year, month, day_number)
        for day_number in day * 2 or (1, calendar.monthrange(year, month)[1])
    )
    return {"since": str(max(first, filters.since or first)), "until": str(min(last, filters.until or last))}
