"""Selection of the cells that are customers' answers, with a count of what is excluded and why."""

from collections import Counter

from ..errors import StaffValuesError
from ..notices import PlaceholderNotice, StaffRowsNotice
from .columns import Columns, format_headers
from .long_format import find_closed_questions
from .row import Row
from .sample import Sample, truncate_cell
from .speakers import get_side
from .values import normalise_cell


class Exclusions:
    """The rules that exclude staff rows, placeholders and the rows of closed questions."""

    def __init__(self, sample: Sample, columns: Columns, *, text_only: bool) -> None:
        self.staff_counts: Counter[str] = Counter()
        """The number of staff rows, by their value in the speaker column."""
        self.placeholder_counts: Counter[tuple[str, str]] = Counter()
        """The number of placeholders, by header and value."""
        self.closed_counts: Counter[str] = Counter()
        """The number of answers to closed questions, by question."""
        self._sample, self._columns = sample, columns
        self._staff_values = {normalise_cell(value).casefold() for value in columns.staff_values}
        self._placeholders = {
            name: set() if columns.keep_placeholders or text_only else sample.placeholders[name]
            for name in columns.texts
        }
        self._closed_questions = (
            find_closed_questions(sample, columns.question, columns.answer)
            if columns.question and not text_only
            else set()
        )

    def is_staff_row(self, row: Row) -> bool:
        if not (header := self._columns.speaker):
            return False
        value = _get_value(row, header)
        if self._staff_values:
            return value.casefold() in self._staff_values
        return get_side(header, value) == "staff"

    def is_excluded_cell(self, row: Row, header: str) -> bool:
        return self._is_placeholder(row, header) or self._answers_closed_question(row, header)

    def count_row(self, row: Row, filled_headers: list[str]) -> bool:
        """Count what is excluded of the text cells `filled_headers` in `row`, and return whether anything is."""
        if filled_headers and self.is_staff_row(row):
            self.staff_counts[_get_value(row, self._columns.speaker)] += 1
            return True
        excluded_headers = [header for header in filled_headers if self.is_excluded_cell(row, header)]
        for header in excluded_headers:
            if self._is_placeholder(row, header):
                self.placeholder_counts[header, _get_value(row, header)] += 1
            else:
                self.closed_counts[_get_value(row, self._columns.question)] += 1
        return bool(excluded_headers)

    def check_staff_values(self) -> None:
        """Raise StaffValuesError if `staff_values` matched none of the counted rows."""
        if (header := self._columns.speaker) and self._staff_values and not self.staff_counts:
            values = format_headers(dict.fromkeys(self._sample.get_values()[header]))
            raise StaffValuesError(
                f"no text has {format_headers(self._columns.staff_values)} in the speaker column {header!r}, "
                f"whose values are {values}"
            )

    def list_warnings(self) -> list[str]:
        warnings: list[str] = []
        if self.staff_counts:
            warnings.append(
                StaffRowsNotice(
                    f"Left out: rows that staff wrote, whose {self._columns.speaker!r} is "
                    f"{format_headers(self.staff_counts)} (rows: {self.staff_counts.total():,})"
                )
            )
        warnings += [
            PlaceholderNotice(
                f"Left out: {format_headers([value])} in {header!r}, which a system filled in (cells: {count:,})"
            )
            for (header, value), count in self.placeholder_counts.items()
        ]
        return warnings + [
            f"Left out: the answers to the closed question {format_headers([question])} (rows: {count:,})"
            for question, count in self.closed_counts.items()
        ]

    def _is_placeholder(self, row: Row, header: str) -> bool:
        placeholders = self._placeholders[header]
        return bool(placeholders) and _get_value(row, header) in placeholders

    def _answers_closed_question(self, row: Row, header: str) -> bool:
        return (
            bool(self._closed_questions)
            and header == self._columns.answer
            and _get_value(row, self._columns.question) in self._closed_questions
        )


def _get_value(row: Row, header: str | None) -> str:
    return truncate_cell(row.cells.get(header or "", ""))
