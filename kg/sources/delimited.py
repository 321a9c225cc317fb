"""Reader for CSV and other delimited text."""

import contextlib
import csv
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice

from ..errors import InputError
from .header import HEAD_LINES, Line, count_filled_cells, find_named_header, is_text_column_name
from .text import MAX_LINE_CHARACTERS

SINGLE_COLUMN = "\x1f"
"""The separator of a single-column table: a character that does not occur in text."""

_SEPARATORS = ",\t;|"
_MAX_REREAD_LINES = 200_000

OpenLines = Callable[[], Iterator[str]]
"""Returns a new iterator over a file's lines."""


def split_records(lines: Iterable[str], separator: str) -> Iterator[Line]:
    """Split `lines` into cells at `separator`.

    A line with unbalanced quotes keeps them as text and does not affect other lines.
    """
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    remaining_lines = iter(lines)
    pushed_back: deque[str] = deque()
    record_lines: list[str] = []

    def iter_lines() -> Iterator[str]:
        while line := pushed_back.popleft() if pushed_back else next(remaining_lines, ""):
            record_lines.append(line)
            yield line

    line_number, reread_count = 1, 0
    while True:
        try:
            for cells in csv.reader(iter_lines(), delimiter=separator, strict=True, skipinitialspace=True):
                yield Line(line_number, cells)
                line_number += len(record_lines)
                record_lines.clear()
            return
        except csv.Error as error:
            reread_count += len(record_lines) - 1
            if reread_count > _MAX_REREAD_LINES + 10 * line_number:
                raise InputError(f"the quotation marks do not pair up, from line {line_number} on") from error
            yield Line(line_number, record_lines[0].split(separator))
            line_number += 1
            pushed_back.extendleft(reversed(record_lines[1:]))
            record_lines.clear()


def read_table(open_lines: OpenLines, separator: str) -> Iterator[Line]:
    """Split a table whose header uses `separator`. Its rows may use another, as when a header was added manually."""
    head = _read_head(open_lines, separator)
    header_width = len(head[0].cells) if head else 0
    if header_width > 1 and _compute_width_ratio(head[1:], header_width) <= 0.5:
        for row_separator in _SEPARATORS.replace(separator, ""):
            if _compute_width_ratio(_read_head(open_lines, row_separator)[1:], header_width) > 0.9:
                rows = (
                    line
                    for line in split_records(open_lines(), row_separator)
                    if line.number > head[0].number
                )
                return chain(head[:1], rows)
    return split_records(open_lines(), separator)


def _compute_width_ratio(lines: Sequence[Line], width: int) -> float:
    return sum(len(line.cells) == width for line in lines) / max(len(lines), 1)


def _read_head(open_lines: OpenLines, separator: str) -> list[Line]:
    """Return the first records. A fixed number of lines could end inside a quoted cell."""
    head: list[Line] = []
    # With a wrong separator, the quotes may be unbalanced.
    with contextlib.suppress(InputError):
        head.extend(islice(filter(count_filled_cells, split_records(open_lines(), separator)), HEAD_LINES))
    return head


def find_separator(open_lines: OpenLines, text_headers: Sequence[str], *, is_table: bool) -> str | None:
    """Return the separator that best splits the first lines into a table, or None if they are plain text."""
    ranked = []
    first_line = next(open_lines(), "")
    for separator in _SEPARATORS:
        lines = _read_head(open_lines, separator)
        widths = Counter(len(line.cells) for line in lines if len(line.cells) > 1)
        if widths:
            width, count = widths.most_common(1)[0]
            header = find_named_header([line for line in lines if len(line.cells) > 1], text_headers)
            has_named_header = header is not None and (is_table or header.number == lines[0].number)
            ranked.append((has_named_header, count / len(lines), separator != ",", width, separator))
    has_named_header, width_ratio, _, _, best_separator = max(ranked, default=(False, 0, False, 0, ""))
    if has_named_header:
        return best_separator
    if is_text_column_name(first_line.strip(), text_headers):
        return SINGLE_COLUMN
    if is_table:
        return best_separator if width_ratio > 0.7 else SINGLE_COLUMN
    # Sentences contain commas too, but in varying numbers and followed by a space.
    return best_separator if width_ratio > 0.9 and f"{best_separator} " not in first_line else None
