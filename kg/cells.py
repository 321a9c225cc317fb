"""Sanitisation of users' text for output, so that a terminal or a spreadsheet cannot interpret it."""

import csv
import io
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence

# Terminal escapes and bidirectional controls, excluding tab and line endings.
_CONTROL = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def to_single_line(text: str) -> str:
    return strip_control_characters(" ".join(text.split()))


def strip_control_characters(text: str) -> str:
    return _CONTROL.sub("", text)


def format_json(value: object, *, indent: int | None = None) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=indent, default=str)
    # Some readers of JSON Lines split at the Unicode line and paragraph separators.
    text = text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def format_csv_lines(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """Yield `columns` and `rows` as CSV lines, prefixing an apostrophe to text that a spreadsheet would evaluate."""
    for row in itertools.chain([columns], rows):
        line = io.StringIO()
        csv.writer(line).writerow(map(_sanitise_cell, row))
        yield line.getvalue()


def _sanitise_cell(cell: object) -> object:
    if isinstance(cell, list | tuple):
        cell = " | ".join(map(str, cell))
    if not isinstance(cell, str):
        return cell
    text = strip_control_characters(cell)
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text
