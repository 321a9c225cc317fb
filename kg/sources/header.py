"""Detection of a table's header, if any, among titles, notes and data rows."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile, zip_longest
from typing import NamedTuple

from ..errors import AmbiguousHeaderError
from .names import is_common_header, is_named, is_question, is_text_header, split_header
from .row import Hints
from .values import PROSE_WORDS, are_titles, compute_mean_word_count, count_words, is_json

HEAD_LINES = 200
"""The number of lines that are inspected to detect a table's layout."""

_MAX_TITLE_LINES = 30
_MAX_SECONDARY_HEADERS = 3
_MIN_CATEGORY_VALUES = 12
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d.,:/ TZ+-]*( ?[AP]M)?")
_QUESTION_CODE = re.compile(r"[A-Za-z]{1,3}\d[\w.]*")
_SURVEY_PROMPT = re.compile(
    r"^(please )?(tell us|describe|explain|share your|give your|rate (the|our|your))\b|^any\b[^.!]*\?$"
    r"|^(what|how|why|which)\b[^.!]* (you (think|like|dislike|feel|rate|give|choose|say)|we|us|our)\b",
    re.IGNORECASE,
)


class Line(NamedTuple):
    number: int
    cells: Sequence[str]
    merged: frozenset[int] = frozenset()
    """The indexes of the cells that are merged with the cell above."""


def count_filled_cells(line: Line) -> int:
    return sum(bool(cell.strip()) for cell in line.cells)


def is_text_column_name(cell: str, text_headers: Sequence[str]) -> bool:
    return is_named(cell, text_headers) or (is_text_header(cell) and not cell.endswith((".", "!")))


def find_named_header(head: Sequence[Line], text_headers: Sequence[str]) -> Line | None:
    """Return the first line of `head` that names a text column and is neither a title nor a data row."""
    widths = sorted(map(count_filled_cells, head))
    for line in head[:_MAX_TITLE_LINES]:
        is_wide = 2 * count_filled_cells(line) > widths[len(widths) * 3 // 4]
        if is_wide and any(is_named(cell, text_headers) for cell in line.cells):
            return line
        text_columns = (
            [below for cell, below in _list_columns(line, head) if is_text_column_name(cell, ())]
            if is_wide
            else []
        )
        is_above_prose = line is head[0] and any(
            compute_mean_word_count(below) >= PROSE_WORDS for below in text_columns
        )
        if text_columns and (is_above_prose or not _is_data_row(line, head)):
            return line
    return None


def find_header_lines(head: Sequence[Line], hints: Hints) -> list[Line]:
    """Return the header in `head` and any secondary headers below it, as in a survey export; [] if there is none."""
    if hints.header is False:
        return []
    header, named_header = _find_first_full_line(head), find_named_header(head, hints.texts)
    preceding = [line for line in head if named_header and line.number < named_header.number][-1:]
    # A survey's questions precede a line that has "Response" in each column.
    if named_header and not (
        preceding
        and count_filled_cells(preceding[0]) >= count_filled_cells(named_header)
        and not _is_data_row(preceding[0], head)
    ):
        header = named_header
    elif named_header:
        header = preceding[0]
    elif not hints.header and not _is_header(header, head, hints.texts):
        return []
    below = [line for line in head if line.number > header.number][:_MAX_SECONDARY_HEADERS]
    return [header, *takewhile(lambda line: _is_secondary_header(line, header), below)]


def build_column_names(headers: Sequence[Line], width: int) -> list[str]:
    """Return `width` or more unique column names.

    A second line in `headers` adds the wording to a code such as Q2, and names the parts of a question.
    """
    primary = headers[0].cells if headers else ()
    secondary = headers[1].cells if headers[1:] else ()
    names: dict[str, None] = {}
    question = ""
    for position, (name, label, _) in enumerate(
        zip_longest(primary, secondary, range(width), fillvalue=""), 1
    ):
        question = name.strip() or question
        if label.strip() and not is_json(label) and (_QUESTION_CODE.fullmatch(name) or not name.strip()):
            name = f"{question}: {label}" if question else label
        name = " ".join(name.split()) or f"column {position}"
        while name in names:
            name += f" {position}"
        names[name] = None
    return list(names)


def _find_first_full_line(head: Sequence[Line]) -> Line:
    modal_width = Counter(map(count_filled_cells, head[1:] or head)).most_common(1)[0][0]
    # A data frame's index column has values and no name.
    return next(
        line
        for line in head
        if count_filled_cells(line) + (modal_width > 2 and not line.cells[0].strip()) >= modal_width
    )


def _is_header(line: Line, head: Sequence[Line], text_headers: Sequence[str]) -> bool:
    if _is_data_row(line, head) or any(re.fullmatch(r"column \d+", name) for name in text_headers):
        return False
    if any(map(_SURVEY_PROMPT.search, line.cells)):
        return True
    columns = _list_columns(line, head)
    if any(
        is_common_header(cell) or (_are_numbers_or_dates(below) and not _is_number_or_date(cell))
        for cell, below in columns
    ):
        return True
    if all(
        re.fullmatch(r"[a-z_.\d]+|\w+_\w+", cell) or _QUESTION_CODE.fullmatch(cell) for cell, _ in columns
    ):
        return True
    text_cell, texts = max(columns, key=lambda column: compute_mean_word_count(column[1]))
    if _is_title_row(columns) and not are_titles(texts):
        return True
    if is_question(text_cell) and count_words(text_cell) == 1:
        return True
    if (count_words(text_cell) > PROSE_WORDS and not is_question(text_cell)) or any(
        cell in below for cell, below in columns
    ):
        return False
    if _has_category_headers(columns):
        return True
    preview = ", ".join(repr(cell[:40]) for cell, _ in columns[:5])
    raise AmbiguousHeaderError(f"row {line.number} ({preview}) could be a header or an answer")


def _has_category_headers(columns: Sequence[tuple[str, list[str]]]) -> bool:
    """Return whether the cells in `columns` head categories: every value below recurs, and the cell is not one."""
    value_counts = [
        len(below)
        for cell, below in columns
        if cell not in below and min(Counter(below).values(), default=0) > 1
    ]
    return sum(value_counts) >= _MIN_CATEGORY_VALUES


def _is_title_row(columns: Sequence[tuple[str, list[str]]]) -> bool:
    """Return whether every cell in `columns` is in title case and absent below, while some column repeats values."""
    has_categories = any(len(set(below)) < len(below) for _, below in columns)
    return (
        len(columns) > 1
        and has_categories
        and all(cell.istitle() and cell not in below for cell, below in columns)
    )


def _is_data_row(line: Line, head: Sequence[Line]) -> bool:
    """Return whether `line` contains a statement, or a number or date in a column of such values."""
    columns = _list_columns(line, head)
    numeric_flags = [
        _is_number_or_date(cell) for cell, below in columns if _are_numbers_or_dates(below) or not below
    ]
    if numeric_flags and any(numeric_flags):
        return 2 * sum(numeric_flags) >= len(numeric_flags) and (
            len(head) > 1 or all(numeric_flags) or any(map(_is_statement, line.cells))
        )
    label_count = sum(is_common_header(cell) for cell, _ in columns)
    is_above_numbers = any(_are_numbers_or_dates(below) for _, below in columns)
    return not (is_above_numbers and label_count) and any(map(_is_statement, line.cells))


def _is_secondary_header(line: Line, header: Line) -> bool:
    pairs = [
        (cell.strip(), name) for cell, name in zip(line.cells, header.cells, strict=False) if cell.strip()
    ]
    if any(_is_number_or_date(cell) or _is_statement(cell) for cell, _ in pairs):
        return False
    repeat_count = sum(split_header(cell) == split_header(name) for cell, name in pairs)
    has_text_label = any(
        is_text_header(cell, ("response", "answer", "text")) and " " in cell for cell, _ in pairs
    )
    question_flags = [is_question(cell) for cell, name in pairs if _QUESTION_CODE.fullmatch(name)]
    return bool(pairs) and (
        repeat_count >= min(2, len(header.cells))
        or all(is_json(cell) for cell, _ in pairs)
        or (has_text_label and count_filled_cells(header) > 1)
        or all(cell == "Response" for cell, _ in pairs)
        or 2 * sum(question_flags) > len(question_flags)
    )


def _list_columns(line: Line, head: Sequence[Line]) -> list[tuple[str, list[str]]]:
    """Return each non-empty cell of `line` with the values below it in `head`."""
    below = [other.cells for other in head if other.number > line.number]
    return [
        (cell.strip(), [value for cells in below if index < len(cells) and (value := cells[index].strip())])
        for index, cell in enumerate(line.cells)
        if cell.strip()
    ]


def _is_number_or_date(cell: str) -> bool:
    return bool(_NUMBER_OR_DATE.fullmatch(cell))


def _are_numbers_or_dates(values: Sequence[str]) -> bool:
    return 2 * sum(map(_is_number_or_date, values)) > len(values)


def _is_statement(cell: str) -> bool:
    """Return whether `cell` is a sentence, and not a prompt ("Please tell us why.") or abbreviation ("Order no.")."""
    cell = cell.strip()
    is_abbreviation = (
        re.search(r"\b(no|nr|num|ref|avg|[a-z])\.$", cell, re.IGNORECASE) and count_words(cell) < 3
    )
    return cell.endswith((".", "!")) and not is_abbreviation and not _SURVEY_PROMPT.search(cell)
