"""The effect of a complaint about each theme on a rating, from one least-squares fit of all themes."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

from ...vocab import Iri, Row
from ..core.table import Table
from ..themes.scheme import Scheme, Theme
from .columns import Columns
from .filters import to_list
from .numbers import NumericColumn, parse_column
from .tables import Reports

MIN_ROWS = 20
MIN_COMPLAINTS = 5
"""The minimum number of complaints for a theme to get an estimate."""
CONFIDENCE = 0.95
_RATING_WORDS = {"rating", "ratings", "star", "stars", "score", "nps", "csat", "satisfaction", "overall"}
_RECOMMENDATION_WORDS = {"recommend", "recommends", "recommended", "recommendation"}
_GENERIC_WORDS = {"review", "reviews", "user", "customer", "total", "number", "of", "im", "label", "would"}
_MAX_RATING_VALUES = 101
_RATING_SCALES = (5, 7, 10, 100)
_NO_EFFECT = "No effect could be estimated"


class Drivers(NamedTuple):
    column: str | None
    rows: list[Row]
    """Each `theme` with its `effect`, confidence interval (`low`, `high`) and `documents`, most negative first."""
    notes: list[str]
    """The reasons for missing effects, and the assumptions made."""


class _Observation(NamedTuple):
    source: Iri
    value: float
    themes: frozenset[str]
    """The themes of the respondent's complaints."""


def estimate_drivers(reports: Reports, header: str | None = None) -> Drivers:
    """Estimate effects on the column `header` (default: the overall rating). Opinion filters only select the output."""
    if header is None:
        candidates = _find_rating_columns(reports)
        if len(candidates) != 1:
            cause = (
                f"{' and '.join(map(repr, candidates))} could each be the rating"
                if candidates
                else "no column is plainly a rating"
            )
            return Drivers(None, [], [f"{_NO_EFFECT}: {cause}."])
        [header] = candidates
    column = _parse_cells(reports, header)
    column.check_usable()
    notes = [column.assumption] if column.assumption else []
    observations = _collect_observations(column, build_driver_table(reports, header).rows, notes)
    if observations.total() < MIN_ROWS:
        cause = f"it takes {MIN_ROWS} rows with a {header}, and there are {observations.total()}"
        return Drivers(header, [], [f"{_NO_EFFECT}: {cause}."])
    if len({observation.value for observation in observations}) == 1:
        return Drivers(header, [], [f"{_NO_EFFECT}: every row has the same {header}."])
    return Drivers(header, _estimate_effects(reports, observations, notes), notes)


def build_driver_table(reports: Reports, header: str) -> Table:
    reports = reports.without_opinion_filters()
    return reports.run_query(
        "drivers", columns=Columns(reports.database).find_all(header), filtered=bool(reports.filters)
    )


def _find_rating_columns(reports: Reports) -> list[str]:
    """Return the headers of overall rating columns: Rating or overall_score, but not wifi_rating."""
    ranks: dict[str, tuple[bool, bool]] = {}
    for header in Columns(reports.database).by_header:
        words = _split_header(header) - _GENERIC_WORDS
        if not words or header.casefold() in map(str.casefold, ranks):
            continue
        if words <= _RATING_WORDS | _RECOMMENDATION_WORDS:
            numbers = set(_parse_cells(reports, header).numbers.values())
            if 2 <= len(numbers) <= _MAX_RATING_VALUES:
                ranks[header] = "overall" in words, words.isdisjoint(_RECOMMENDATION_WORDS)
    return [header for header, rank in ranks.items() if rank == max(ranks.values())]


def _split_header(header: str) -> set[str]:
    return set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", header).lower()))


def _parse_cells(reports: Reports, header: str) -> NumericColumn:
    rows = reports.database.select_rows(
        "reports/cells", columns=Columns(reports.database).find_all(header), sources=None
    )
    return parse_column(header, {row["cell"] for row in rows})


def _collect_observations(
    column: NumericColumn, rows: Sequence[Row], notes: list[str]
) -> Counter[_Observation]:
    """Count the respondents in `rows` that have a numeric value, converting mixed scales to the smallest."""
    rows = [row for row in rows if row["value"] in column.numbers]
    source_scales = _infer_source_scales(column, rows)
    scales = [column.scales.get(row["value"]) or source_scales.get(row["source"]) for row in rows]
    distinct_scales = sorted(set(filter(None, scales)))
    if len(distinct_scales) > 1:
        notes.append(
            f"{column.header} has scales out of {' and '.join(map(str, distinct_scales))}, "
            f"so effects are in points out of {distinct_scales[0]}."
        )
    observations: Counter[_Observation] = Counter()
    for row, scale in zip(rows, scales, strict=True):
        value = float(column.numbers[row["value"]]) * (distinct_scales[0] / scale if scale else 1)
        observations[_Observation(row["source"], value, frozenset(row["themes"].split()))] += row["rows"]
    return observations


def _infer_source_scales(column: NumericColumn, rows: Sequence[Row]) -> dict[Iri, int | None]:
    """Return the smallest standard scale that covers each source's ratings, for sources with at least MIN_ROWS."""
    if _split_header(column.header).isdisjoint(_RATING_WORDS):
        return {}
    numbers: dict[Iri, Counter[float]] = defaultdict(Counter)
    for row in rows:
        if row["value"] not in column.scales:
            numbers[row["source"]][float(column.numbers[row["value"]])] += row["rows"]
    has_stated_scales = any(row["value"] in column.scales for row in rows)
    if len(numbers) + has_stated_scales < 2:
        return {}
    return {
        source: next((scale for scale in _RATING_SCALES if max(counts) <= scale), None)
        for source, counts in numbers.items()
        if counts.total() >= MIN_ROWS
    }


def _estimate_effects(reports: Reports, observations: Counter[_Observation], notes: list[str]) -> list[Row]:
    complaints: Counter[str] = Counter()
    for observation, count in observations.items():
        complaints.update(dict.fromkeys(observation.themes, count))
    scheme = Scheme.from_database(reports.database, reports.minter)
    # The overall theme restates the rating, and would absorb the effects of its causes.
    fitted = [theme for iri, theme in scheme.themes.items() if complaints[iri] and not theme.is_overall]
    estimates = dict(
        zip((theme.iri for theme in fitted), _fit_least_squares(observations, fitted), strict=True)
    )
    selected_iris = {
        theme.parent or theme.iri for theme in map(scheme.require_theme, to_list(reports.filters.theme))
    }
    reported_themes = [
        theme for theme in fitted if not theme.is_hidden and (not selected_iris or theme.iri in selected_iris)
    ]
    rows = []
    rare, universal, inseparable = [], [], []
    for theme in reported_themes:
        count = complaints[theme.iri]
        if count < MIN_COMPLAINTS:
            rare.append(theme.name)
        elif count > observations.total() - MIN_COMPLAINTS:
            universal.append(theme.name)
        elif estimate := estimates[theme.iri]:
            effect, margin = estimate
            rows.append(
                {
                    "theme": theme.name,
                    "effect": effect,
                    "low": effect - margin,
                    "high": effect + margin,
                    "documents": count,
                }
            )
        else:
            inseparable.append(theme.name)
    causes = (
        (
            inseparable,
            "those complaints come only together with others, or only in some sources, so they cannot be told apart",
        ),
        (universal, "nearly every row has that complaint"),
        (rare, f"it takes {MIN_COMPLAINTS} complaints in rows with a number"),
    )
    notes += (f"{_NO_EFFECT} for {', '.join(names)}: {cause}." for names, cause in causes if names)
    if not reported_themes:
        notes.append(f"{_NO_EFFECT}: no row with a number complains of a specific theme.")
    return sorted(rows, key=lambda row: row["effect"])


def _fit_least_squares(
    observations: Counter[_Observation], themes: Sequence[Theme]
) -> list[tuple[float, float] | None]:
    """Return the effect and margin of each of `themes`, or None if `observations` cannot identify it.

    Each source has its own intercept. Ratings are heteroscedastic, so the standard errors are HC3.
    """
    import numpy as np

    ordered = sorted(observations, key=lambda row: (row.source, row.value, sorted(row.themes)))
    sources = sorted({row.source for row in ordered})
    design = np.array(
        [
            [*(theme.iri in row.themes for theme in themes), *(row.source == source for source in sources)]
            for row in ordered
        ],
        dtype=float,
    )
    values = np.array([row.value for row in ordered])
    counts = np.array([observations[row] for row in ordered])
    gram = design.T * counts @ design
    inverse = np.linalg.pinv(gram, rcond=1e-10, hermitian=True)
    effects = inverse @ (design.T * counts) @ values
    leverage = (design @ inverse * design).sum(1).clip(max=0.99)
    residuals = (values - design @ effects) / (1 - leverage)
    covariance = inverse @ (design.T * counts * residuals**2 @ design) @ inverse
    margins = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) * np.sqrt(covariance.diagonal().clip(0))
    is_identified = np.isclose((inverse @ gram).diagonal(), 1)
    return [
        (float(effects[index]), float(margins[index])) if is_identified[index] else None
        for index in range(len(themes))
    ]
