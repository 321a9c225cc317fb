"""Date parsing in any common format. The day is taken as written, ignoring the time zone."""

import datetime
import re
from functools import lru_cache
from typing import Literal, get_args

from ..errors import DateOrderError

Order = Literal["day-first", "month-first", "year-first"]
ORDERS: tuple[Order, ...] = get_args(Order)

_GROUPS = {"day-first": (3, 2, 1), "month-first": (3, 1, 2), "year-first": (1, 2, 3)}
"""The regex groups of the year, month and day in each order."""
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?(?![\d/.-])|((?:19|20)\d\d)(\d\d)(\d\d)$")
_YEAR_LAST = re.compile(r"(?:[A-Za-z]+,? )?(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)(?!\d)")
_NUMBER = re.compile(r"\d+(\.\d+)?")
_MONTH_NAME = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:[\d.]+)?( ?[ap]m)?( ?[-+]\d\d:?\d\d)?", re.IGNORECASE)
_SPREADSHEET_EPOCH = datetime.date(1899, 12, 30)
_MAX_DATE_LENGTH = 80


class DateOrderDetector:
    """A detector of the field order of dates such as 03/04/24, from a column's values."""

    def __init__(self) -> None:
        self._examples: dict[Order | None, str] = {}
        self._date_ranges: dict[Order, tuple[datetime.date, datetime.date]] = {}
        self._may_be_year_first = True

    def add_value(self, value: str, row: int) -> None:
        if not (match := _YEAR_LAST.match(value)):
            return
        dates = {order: date for order in ORDERS if (date := parse_date(value, order))}
        for order, date in dates.items():
            earliest, latest = self._date_ranges.get(order, (date, date))
            self._date_ranges[order] = min(earliest, date), max(latest, date)
        if dates:
            is_padded = all(len(part) == 2 for part in match.groups())
            is_past = dates.get("year-first", datetime.date.max) <= datetime.date.today()
            self._may_be_year_first &= is_padded and is_past
        if dates.get("day-first") != dates.get("month-first"):
            valid_orders = [order for order in ORDERS[:2] if order in dates]
            self._examples.setdefault(
                valid_orders[0] if len(valid_orders) == 1 else None, f"{value!r} in row {row}"
            )

    def infer_order(self) -> Order | None:
        """Return the field order, or None if no value depends on it. Raise DateOrderError if it is ambiguous."""
        examples = self._examples
        if "day-first" in examples and "month-first" in examples:
            raise DateOrderError(
                f"{examples['day-first']} has the day first but {examples['month-first']} the month"
            )
        if list(examples) == [None]:
            raise DateOrderError(f"the date {examples[None]} could be day-first or month-first")
        order = next((order for order in examples if order), None)
        # Parsed in the wrong order, the days of a month span thirty years.
        if (
            order
            and self._may_be_year_first
            and self._get_date_range("year-first") < self._get_date_range(order)
        ):
            raise DateOrderError(f"the date {examples[order]} could be year-first or {order}")
        return order

    def _get_date_range(self, order: Order) -> datetime.timedelta:
        earliest, latest = self._date_ranges[order]
        return latest - earliest


def parse_date(value: str, order: Order | None) -> datetime.date | None:
    try:
        if match := _YEAR_FIRST.match(value):
            year, month, day = match.groups()[:3] if match[1] else match.groups()[3:]
            return datetime.date(int(year), int(month), int(day or 1))
        if match := _YEAR_LAST.match(value):
            year, month, day = (match[group] for group in _GROUPS[order or "month-first"])
            century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
            return datetime.date(century + int(year), int(month), int(day))
        if _NUMBER.fullmatch(value):
            return _parse_numeric_date(float(value))
        if len(value) <= _MAX_DATE_LENGTH and _MONTH_NAME.search(value):
            return _parse_textual_date(_TIME_OF_DAY.sub("", value))
    except (ValueError, OverflowError):
        pass
    return None


def _parse_numeric_date(number: float) -> datetime.date | None:
    """Parse `number` as spreadsheet days or Unix time in any unit. From 1980 to 2065 their ranges are disjoint."""
    if 29_000 < number < 60_000:
        return _SPREADSHEET_EPOCH + datetime.timedelta(days=int(number))
    for per_second in (1, 1e3, 1e6, 1e9):
        if 3.1e8 < number / per_second < 3e9:
            return datetime.datetime.fromtimestamp(number / per_second, datetime.UTC).date()
    return None


@lru_cache(maxsize=10_000)
def _parse_textual_date(value: str) -> datetime.date | None:
    from dateutil.parser import parse

    # The parser takes missing fields from its default, so two defaults agree only if the year and month are given.
    first, second = (
        parse(
            value,
            default=datetime.datetime(2000 + default_month, default_month, 1),
            fuzzy=True,
            ignoretz=True,
        )
        for default_month in (1, 3)
    )
    return first.date() if first == second else None
