"""Conditions on a column's cells, such as Rating<=2."""

import operator
from collections.abc import Callable, Collection, Sequence
from decimal import Decimal
from typing import NamedTuple

from ...errors import InputError
from .numbers import NumericColumn, parse_column

COMPARISONS: dict[str, Callable[[Decimal, Decimal], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}


class Condition(NamedTuple):
    header: str
    operator: str
    value: str


def select_cells(cells: Collection[str], conditions: Sequence[Condition], notes: list[str]) -> set[str]:
    """Return the `cells` that satisfy all `conditions`. Multiple = conditions are combined with OR.

    Any assumption about the column's number format is appended to `notes`.
    """
    column = parse_column(conditions[0].header, cells)
    selected = set(cells)
    alternatives = []
    for condition in conditions:
        if condition.operator == "=":
            alternatives.append(_select_equal(column, cells, condition.value))
        elif condition.operator == "!=":
            selected -= _select_equal(column, cells, condition.value)
        elif cells:
            selected &= _select_ordered(column, condition)
    if column.assumption and any(condition.operator in COMPARISONS for condition in conditions):
        notes.append(column.assumption)
    return selected & set().union(*alternatives) if alternatives else selected


def _select_equal(column: NumericColumn, cells: Collection[str], value: str) -> set[str]:
    equal = {cell for cell in cells if cell.casefold() == value.strip().casefold()}
    if column.numbers and (parsed := column.parse_typed(value)):
        equal |= _select_numbers(column, operator.eq, *parsed)
    return equal


def _select_ordered(column: NumericColumn, condition: Condition) -> set[str]:
    parsed = column.parse_typed(condition.value)
    if parsed is None:
        raise InputError(f"{condition.operator} compares numbers, and {condition.value.strip()!r} is not one")
    column.check_usable()
    return _select_numbers(column, COMPARISONS[condition.operator], *parsed)


def _select_numbers(
    column: NumericColumn,
    compare: Callable[[Decimal, Decimal], bool],
    limit: Decimal,
    limit_scale: int | None,
) -> set[str]:
    """Return the cells of `column` that satisfy `compare` with `limit`; as fractions if both sides have a scale."""
    scales = sorted(set(column.scales.values()))
    if len(scales) > 1 and limit_scale is None:
        raise InputError(
            f"the column {column.header!r} is ambiguous, since it mixes scales out of {scales[0]} and {scales[1]}: "
            f"give the number with its scale, as in {limit}/{scales[0 if limit <= scales[0] else -1]}"
        )
    selected = set()
    for cell, number in column.numbers.items():
        cell_scale = column.scales.get(cell)
        operands = (
            (number * limit_scale, limit * cell_scale) if cell_scale and limit_scale else (number, limit)
        )
        if compare(*operands):
            selected.add(cell)
    return selected
