"""Parsing of a column's cells as numbers. The number format is inferred from the whole column."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from ...errors import InputError

_MAX_CELL_CHARACTERS = 100
_MAX_SPREADSHEET_DIGITS = 15
"""A longer integer is an id."""
_DIGITS = r"\d(?:[\d.,'’]|\s(?=\d{3}(?!\d)))*(?<![,'’])(?:e[-+]?\d{1,3})?|\.\d+"
_CURRENCY = r"[a-z]{0,2}[$€£¥₹₩₽₺₪]|usd|eur|gbp|chf|cad|aud|inr|jpy|rs\.?|kr\.?"
_AMOUNT = re.compile(
    rf"(?P<sign>[-+]?)(?:(?P<currency>{_CURRENCY}) ?)?(?P<inner_sign>-?)(?P<digits>{_DIGITS})(?P<thousands>k\b)?"
    r"(?: ?(?:/|out of|of) ?(?P<scale>[1-9]\d{0,2})(?:\.0)?)? ?(?P<unit>[%$€£¥₹₽★⭐]|[^\W\d_]+\.?)?"
)
_LABELLED_POINT = re.compile(r"(?P<point>-?\d{1,2})(?: ?[-–—:=.)(] ?| )(?P<label>[^\W\d][^\d]*)")
_TRAILING_POINT = re.compile(r"(?P<label>[^\W\d][^\d]*?)(?: [-–—] |: ?| ?= ?| ?\()(?P<point>-?\d{1,2})\)?")
_CONVENTIONS = {
    ".": re.compile(r"(\d+|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})?(\.\d*)?(e[-+]?\d+)?"),
    ",": re.compile(r"(\d+|[1-9]\d{0,2}(?:\.\d{3})+)(,\d+)?(e[-+]?\d+)?"),
}
"""The numerals that are valid under each decimal mark."""
_VERSION = re.compile(r"v\d+(\.\d+)+|\d+(\.\d+){2,}")
_VERSION_HEADER = re.compile(r"version|\b(ver|build|release|firmware)\b")
_NEUTRAL_UNITS = {"", "star", "★", "⭐", "point", "pt", "%"}
_CURRENCY_SYMBOLS = {
    "usd": "$",
    "us$": "$",
    "eur": "€",
    "euro": "€",
    "gbp": "£",
    "inr": "₹",
    "rs": "₹",
    "jpy": "¥",
}

_YES = "yes|y|true|recommended|recommend|would recommend|thumbs up|up|liked|like|👍|✓|✔"
_NO = "no|n|false|not recommended|would not recommend|thumbs down|down|disliked|dislike|👎|✗|✘"
_BINARY = dict.fromkeys(_YES.split("|"), 1) | dict.fromkeys(_NO.split("|"), 0)
_LIKERT = re.compile(
    r"(?P<neutral>neutral|neither \w+ nor \w+)|(?:(?P<strong>strongly|very|extremely) |somewhat |slightly |fairly )?"
    r"(?P<negative>dis|un)?(?:agree|satisfied|likely|happy)"
)


class Numeral(NamedTuple):
    """The parts of a numeric cell, before the column's decimal mark is determined."""

    digits: str
    factor: int = 1
    scale: int | None = None
    """The denominator: 10 in "8/10"."""
    unit: str = ""
    """A currency, a unit, or the label of a scale point."""


@dataclass
class NumericColumn:
    header: str
    numbers: dict[str, Decimal] = field(default_factory=dict)
    """The value of each numeric cell. Non-numeric cells, such as "Don't know", are absent."""
    scales: dict[str, int] = field(default_factory=dict)
    """The denominator of each cell that has one."""
    decimal_mark: str = "."
    problem: str | None = None
    """The reason why the column is not numeric, if any."""
    assumption: str | None = None
    """The assumption made about an ambiguous number format, if any."""

    def check_usable(self) -> None:
        if self.problem:
            raise InputError(f"the column {self.header!r} {self.problem}")

    def parse_typed(self, text: str) -> tuple[Decimal, int | None] | None:
        """Parse the user-supplied `text` as (number, denominator) in this column's format, or return None."""
        if text.strip() in self.numbers:
            return self.numbers[text.strip()], self.scales.get(text.strip())
        numeral = _split_numeral(_normalise_cell(text))
        if numeral is None or not _list_decimal_marks(numeral.digits):
            return None
        return _to_decimal(numeral, self.decimal_mark), numeral.scale


def parse_column(header: str, cells: Iterable[str]) -> NumericColumn:
    """Parse the distinct `cells` of the column `header`.

    >>> parse_column("spend", ["900", "1,200", "$2.50"]).numbers
    {'900': Decimal('900'), '1,200': Decimal('1200'), '$2.50': Decimal('2.50')}
    """
    normalised = {cell: _normalise_cell(cell) for cell in cells}
    candidates = {cell: numeral for cell, text in normalised.items() if (numeral := _split_numeral(text))}
    numerals = {cell: numeral for cell, numeral in candidates.items() if _list_decimal_marks(numeral.digits)}
    column = NumericColumn(header)
    column.problem = _find_text_problem(header, normalised, numerals) or _find_unit_problem(numerals)
    if column.problem:
        return column
    if not numerals:
        column.numbers = _parse_words(normalised)
        column.problem = None if column.numbers else "holds no numbers"
        return column
    _choose_decimal_mark(column, numerals)
    if not column.problem:
        column.numbers = {
            cell: _to_decimal(numeral, column.decimal_mark) for cell, numeral in numerals.items()
        }
        column.scales = {cell: numeral.scale for cell, numeral in numerals.items() if numeral.scale}
    return column


def _normalise_cell(cell: str) -> str:
    return " ".join(
        cell[: _MAX_CELL_CHARACTERS + 1].casefold().replace("−", "-").replace("\ufe0f", "").split()
    )


def _split_numeral(text: str) -> Numeral | None:
    if len(text) > _MAX_CELL_CHARACTERS:
        return None
    if re.fullmatch("[★⭐☆]+", text):
        return Numeral(str(len(text.replace("☆", ""))))
    is_accounting_negative = text.startswith("(") and text.endswith(")")
    if match := _AMOUNT.fullmatch(text[1:-1] if is_accounting_negative else text):
        is_negative = is_accounting_negative or "-" in (match["sign"], match["inner_sign"])
        factor = (-1 if is_negative else 1) * (1000 if match["thousands"] else 1)
        unit = (match["currency"] or match["unit"] or "").removesuffix(".")
        unit = _CURRENCY_SYMBOLS.get(unit, unit).removesuffix("s")
        scale = int(match["scale"]) if match["scale"] else None
        return Numeral(re.sub(r"[\s'’]", "", match["digits"]).removesuffix("."), factor, scale, unit)
    if match := _LABELLED_POINT.fullmatch(text) or _TRAILING_POINT.fullmatch(text):
        point = int(match["point"])
        return Numeral(str(abs(point)), -1 if point < 0 else 1, unit=match["label"].strip(" )"))
    return None


def _list_decimal_marks(digits: str) -> list[str]:
    return [mark for mark, pattern in _CONVENTIONS.items() if pattern.fullmatch(digits)]


def _to_decimal(numeral: Numeral, preferred_mark: str) -> Decimal:
    marks = _list_decimal_marks(numeral.digits)
    mark = preferred_mark if preferred_mark in marks else marks[0]
    digits = numeral.digits.replace("," if mark == "." else ".", "").replace(",", ".")
    return Decimal(digits) * numeral.factor


def _find_text_problem(header: str, normalised: dict[str, str], numerals: dict[str, Numeral]) -> str | None:
    """Return an error message if `numerals` are version numbers or ids, or else None."""
    digits = {numeral.digits for numeral in numerals.values() if not numeral.unit}
    fractions = sorted(text for text in digits if re.fullmatch(r"\d+\.[1-9]\d?", text))
    # 2.1 and 2.10 are distinct versions but equal numbers, which no exporter would format in two ways.
    versions = [f"{text}0" for text in fractions if f"{text}0" in digits and len(text.partition(".")[2]) == 1]
    if _VERSION_HEADER.search(header.casefold().replace("_", " ").replace("conversion", "")):
        versions += fractions
    versions += [
        cell for cell, text in normalised.items() if cell not in numerals and _VERSION.fullmatch(text)
    ]
    if versions:
        return f"holds versions such as {versions[0]!r}, which are text: use = or !="
    ids = [
        text
        for text in sorted(digits)
        if re.fullmatch(rf"0\d{{2,}}|\d{{{_MAX_SPREADSHEET_DIGITS + 1},}}", text)
    ]
    return f"holds ids such as {ids[0]!r}, which are text: use = or !=" if ids else None


def _find_unit_problem(numerals: dict[str, Numeral]) -> str | None:
    """Return an error message if `numerals` mix units, unless each unit labels one point of a scale."""
    cells_by_unit = defaultdict(list)
    for cell, numeral in sorted(numerals.items()):
        if numeral.unit not in _NEUTRAL_UNITS:
            cells_by_unit[numeral.unit].append(cell)
    if len(cells_by_unit) < 2:
        return None
    is_scale = all(
        _is_scale_label(unit, {numerals[cell].digits for cell in cells})
        for unit, cells in cells_by_unit.items()
    )
    first, second, *_ = (cells[0] for cells in cells_by_unit.values())
    return None if is_scale else f"mixes units, as in {first!r} and {second!r}: convert them to one"


def _is_scale_label(unit: str, points: Collection[str]) -> bool:
    is_measure = re.fullmatch(
        rf"{_CURRENCY}|sec|second|min|minute|h|hr|hour|day|week|month|year|k?g|lb|km|mile", unit
    )
    return not is_measure and all(point.isdecimal() and int(point) <= 10 for point in points)


def _choose_decimal_mark(column: NumericColumn, numerals: dict[str, Numeral]) -> None:
    """Infer the decimal mark of `column` from `numerals`. It affects only numerals such as 1,200 or 1.200."""
    evidence: dict[str, str] = {}
    ambiguous = []
    for cell, numeral in sorted(numerals.items()):
        marks = _list_decimal_marks(numeral.digits)
        if len(marks) == 1:
            evidence.setdefault(marks[0], cell)
        elif not numeral.digits.isdecimal() and "e" not in numeral.digits:
            ambiguous.append(cell)
    if len(evidence) == 1:
        [column.decimal_mark] = evidence
    elif ambiguous and evidence:
        column.problem = (
            f"is ambiguous: {evidence['.']!r} has a decimal point and {evidence[',']!r} a decimal comma, so "
            f"{ambiguous[0]!r} could have either"
        )
    elif ambiguous:
        _assume_decimal_mark(column, numerals, ambiguous)


def _assume_decimal_mark(column: NumericColumn, numerals: dict[str, Numeral], ambiguous: list[str]) -> None:
    cells_by_separator = {numerals[cell].digits[-4]: cell for cell in ambiguous}
    if len(cells_by_separator) > 1:
        column.problem = (
            f"is ambiguous: in {cells_by_separator[',']!r} and {cells_by_separator['.']!r}, either mark could "
            "separate the thousands"
        )
        return
    [separator] = cells_by_separator
    # A program that pads decimals with zeros would pad the integers too, and prices do not have three decimals.
    has_integers = any(numeral.digits.isdecimal() for numeral in numerals.values())
    is_padded = any(numerals[cell].digits.endswith("0") for cell in ambiguous)
    is_money = any(re.fullmatch(_CURRENCY, numerals[cell].unit) for cell in ambiguous)
    if is_money or (has_integers and is_padded):
        column.decimal_mark = "," if separator == "." else "."
    else:
        example = ambiguous[0]
        column.assumption = (
            f"The column {column.header!r} is ambiguous: {example!r} is taken in the English way, as "
            f"{_to_decimal(numerals[example], '.')}."
        )


def _parse_words(normalised: dict[str, str]) -> dict[str, Decimal]:
    """Parse the `normalised` cells as words: yes and no as 1 and 0, or a five-point Likert scale as 1 to 5."""
    binary = {cell: Decimal(_BINARY[text]) for cell, text in normalised.items() if text in _BINARY}
    points = {}
    for cell, text in normalised.items():
        if match := _LIKERT.fullmatch(text):
            distance = 0 if match["neutral"] else 2 if match["strong"] else 1
            points[cell] = Decimal(3 - distance if match["negative"] else 3 + distance)
    # If few of the distinct values match, the column is free text, not a scale.
    return next(
        (numbers for numbers in (points, binary) if numbers and 3 * len(numbers) >= len(normalised)), {}
    )
