"""Significance tests for changes in complaint rates per theme, between two periods or groups."""

import datetime
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

from ...errors import InputError
from ...vocab import Row
from .tables import Reports
from .themes import build_complaint_table

SIGNIFICANCE = 0.05
"""The family-wise error rate of one report."""
MIN_RESPONDENTS = 15
"""The minimum on each side of a comparison."""

_MIN_EXPECTED_COUNT = 4
_MAX_SPLITS = 12
_MIN_MONTHS = 3
_GAP_SIGNIFICANCE = 0.001
_NO_TEST = "No test of change could run"


@dataclass(frozen=True)
class Comparison:
    """Two values of `key`, or the periods before and from `split`. With neither, the split date is searched for."""

    key: str | None = None
    first: str = ""
    second: str = ""
    split: datetime.date | None = None


class _Sides(NamedTuple):
    before: Set[str]
    after: Set[str]
    before_name: str
    after_name: str


class Changes(NamedTuple):
    rows: list[Row]
    """Each `theme` whose complaint rate differs significantly between `before` and `after`."""
    test_count: int
    notes: list[str]
    """The reasons why no test could run, or what the tests excluded."""


def find_changes(reports: Reports, comparison: Comparison) -> Changes:
    key = comparison.key or _choose_period(reports, comparison)
    if not comparison.key and not reports.is_builtin_key(key):
        return Changes([], 0, [f"{_NO_TEST}: the documents have no dates."])
    notes = []
    if questions := _find_constant_questions(reports, key, comparison):
        reports = reports.with_filters(question=questions)
        notes.append(f"Changes are tested on what was asked throughout: {', '.join(map(repr, questions))}.")
    totals = _count_respondents(reports, key)
    complaints: dict[str, Counter[str]] = defaultdict(Counter)
    get_group = reports.build_group_key([key])
    for row in build_complaint_table(reports, [key]).rows:
        complaints[row["name"]][str(get_group(row)[0])] = row["complaints"]
    all_sides = list(_iter_sides(comparison, totals))
    tests = [
        test
        for sides in all_sides
        for theme, counts in complaints.items()
        if (test := _test_proportions(theme, counts, totals, sides))
    ]
    if not tests:
        return Changes([], 0, [f"{_NO_TEST}: {_explain_no_test(totals, all_sides)}."])
    most_significant: dict[str, Row] = {}
    for test in sorted(tests, key=lambda test: -abs(test["z"])):
        # Bonferroni correction over every theme and split date tested.
        p_value = 2 * NormalDist().cdf(-abs(test.pop("z"))) * len(tests)
        if p_value < SIGNIFICANCE:
            most_significant.setdefault(test["theme"], test | {"p": p_value})
    return Changes(list(most_significant.values()), len(tests), notes)


def _count_respondents(reports: Reports, key: str) -> dict[str, int]:
    reports = reports.without_opinion_filters()
    if not reports.has_several_questions:
        return {row["value"]: row["count"] - row["unscored"] for row in reports.breakdown(key).rows}
    get_group = reports.build_group_key([key])
    rows = reports.count_respondents([key]).rows
    return {str(value): row["respondents"] for row in rows if (value := get_group(row)[0]) is not None}


def _find_constant_questions(reports: Reports, key: str, comparison: Comparison) -> list[str]:
    """Return the questions asked for every value of `key`, or [] if all were. A new question adds new complaints."""
    if not reports.has_several_questions or key == "question":
        return []
    reports = reports.without_opinion_filters()
    totals = _count_respondents(reports, key)
    answers: dict[str, Counter[str]] = defaultdict(Counter)
    get_group = reports.build_group_key([key])
    for row in reports.count_respondents([key, "question"]).rows:
        if row["question"] and str(get_group(row)[0]) in totals:
            answers[row["question"]][str(get_group(row)[0])] = row["respondents"]
    if sum(counts.total() for counts in answers.values()) <= sum(totals.values()):
        return []  # Each respondent has one answer, so these are one question under several headers.
    if comparison.key:
        [sides] = _iter_sides(comparison, totals)
        sequence = [sides.before, sides.after]
    else:
        sequence = [{period} for period in sorted(totals)]
    constant = [
        question for question, counts in answers.items() if _is_asked_throughout(counts, totals, sequence)
    ]
    return sorted(constant) if len(constant) < len(answers) else []


def _is_asked_throughout(answers: Counter[str], totals: dict[str, int], sequence: Sequence[Set[str]]) -> bool:
    """Return whether the gaps in `answers` at either end of `sequence` are consistent with chance."""
    sizes = [sum(totals[value] for value in values) for values in sequence]
    counts = [sum(answers[value] for value in values) for values in sequence]
    answered = [index for index, count in enumerate(counts) if count]
    if not answered:
        return False
    first, last = answered[0], answered[-1]
    rate = sum(counts) / sum(sizes[first : last + 1])
    gap = max(sum(sizes[:first]), sum(sizes[last + 1 :]))
    return gap < MIN_RESPONDENTS or (1 - rate) ** gap > _GAP_SIGNIFICANCE


def _explain_no_test(totals: dict[str, int], all_sides: Sequence[_Sides]) -> str:
    if not totals:
        return "the documents have no dates"
    if not all_sides:
        return f"all the dated documents are of {min(totals)}"
    smaller_side = max(
        min(sum(totals[value] for value in side) for side in (sides.before, sides.after))
        for sides in all_sides
    )
    if smaller_side < MIN_RESPONDENTS:
        return f"each side needs {MIN_RESPONDENTS} respondents, and the smaller one has {smaller_side}"
    return "no theme has enough complaints"


def _choose_period(reports: Reports, comparison: Comparison) -> str:
    """Return the period key for `comparison`: "day" or "month"."""
    if comparison.split:
        return "day"
    months = reports.without_opinion_filters().breakdown("month").rows
    return "month" if len(months) >= _MIN_MONTHS else "day"


def _iter_sides(comparison: Comparison, totals: dict[str, int]) -> Iterator[_Sides]:
    if comparison.key:
        first, second = (
            _match_values(name, comparison.key, totals) for name in (comparison.first, comparison.second)
        )
        yield _Sides(first, second, min(first), min(second))
        return
    for split in [str(comparison.split)] if comparison.split else _list_split_dates(sorted(totals)):
        before = {period for period in totals if period < split}
        name = split.removesuffix("-01") if len(split) > len("2025-01") else split
        yield _Sides(before, totals.keys() - before, f"before {name}", f"from {name}")


def _match_values(name: str, key: str, totals: dict[str, int]) -> set[str]:
    matches = {value for value in totals if value.casefold() == name.casefold()}
    if not matches:
        raise InputError(f"no document has the {key} {name!r}: see `report --by {key}`")
    return matches


def _list_split_dates(periods: Sequence[str]) -> list[str]:
    """Return evenly spaced split dates in `periods`, including the latest: months or, for a short range, days."""
    months = sorted({period[:7] for period in periods})
    starts = months[1:] if len(months) >= _MIN_MONTHS else periods[1:]
    return list(starts[:: -math.ceil(len(starts) / _MAX_SPLITS)]) if starts else []


def _test_proportions(
    theme: str, complaints: Counter[str], totals: dict[str, int], sides: _Sides
) -> Row | None:
    """Run a two-proportion z-test with Yates's correction for `theme`. Return None if the sample is too small."""
    sizes = [sum(totals[value] for value in side) for side in (sides.before, sides.after)]
    counts = [sum(complaints[value] for value in side) for side in (sides.before, sides.after)]
    if min(sizes) < MIN_RESPONDENTS:
        return None
    pooled = sum(counts) / sum(sizes)
    if min(sizes) * min(pooled, 1 - pooled) < _MIN_EXPECTED_COUNT:
        return None
    before, after = counts[0] / sizes[0], counts[1] / sizes[1]
    inverse_size_sum = 1 / sizes[0] + 1 / sizes[1]
    return {
        "theme": theme,
        "before": before,
        "after": after,
        "z": max(0, abs(after - before) - inverse_size_sum / 2)
        / math.sqrt(pooled * (1 - pooled) * inverse_size_sum),
        "before_documents": sizes[0],
        "after_documents": sizes[1],
        "before_name": sides.before_name,
        "after_name": sides.after_name,
    }
