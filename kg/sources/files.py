"""Selection of the reader for a file or directory."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from ..errors import InputError
from ..extras import require_extra
from . import delimited, grid, records, workbooks
from .archives import extract_archive
from .formats import MAX_FILE_BYTES, MAX_WORKBOOK_BYTES, detect_file_kind, reject_markup, reject_source_code
from .header import HEAD_LINES, find_named_header
from .names import Words, split_header
from .nesting import JsonFlattener
from .row import Hints, Item, Row, SkippedItem
from .text import detect_encoding, read_lines
from .values import to_cell

__all__ = ["MAX_FILE_BYTES", "MAX_WORKBOOK_BYTES", "RowReader"]

_TABLE_EXTENSIONS = {".csv", ".tsv", ".tab", ".psv"}
_JSON_EXTENSIONS = {".json", ".jsonl", ".ndjson"}
_PROSE_EXTENSIONS = {".txt", ".text", ".md"}
_SUPPORTED_EXTENSIONS = (
    _TABLE_EXTENSIONS
    | _JSON_EXTENSIONS
    | _PROSE_EXTENSIONS
    | {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".gz", ".zip"}
)
_SYSTEM_FILE = re.compile(r"\._|~\$|\.~lock|\.DS_Store$|Thumbs\.db$")
_DOCUMENTATION_FILE = re.compile(r"(read.?me|licen[cs]e)(\.\w+)?", re.IGNORECASE)
_MAX_ARCHIVE_DEPTH = 2


class RowReader:
    """An iterable of the rows and skipped items of a file or directory tree. Each iteration rereads the input."""

    def __init__(self, path: Path, hints: Hints) -> None:
        self.encodings: set[str] = set()
        """The encodings used for the text files read so far."""
        self._path, self._hints = path, hints
        self._spellings: dict[Words, str] = {}

    def __iter__(self) -> Iterator[Item]:
        try:
            yield from self._read_path(self._path, 0)
        except OSError as error:
            raise InputError(
                f"cannot read {error.filename or self._path}: {error.strerror or error}"
            ) from error

    def _read_path(self, path: Path, depth: int, *, document_name: str | None = None) -> Iterator[Item]:
        """Yield the items of `path`, which is nested in `depth` archives.

        With `document_name`, a plain text file is read as one document of that name.
        """
        if path.is_dir():
            yield from self._read_directory(path, path, depth)
            return
        match kind := detect_file_kind(path):
            case "gzip" | "zip":
                if depth == _MAX_ARCHIVE_DEPTH:
                    raise InputError(f"{path.name} lies in two other archives: unpack it first")
                with extract_archive(path, kind) as content:
                    yield from self._read_path(content, depth + 1)
            case "workbook":
                yield from self._read_workbook(path)
            case "parquet":
                yield from self._read_parquet(path)
            case "text":
                yield from self._read_text(path, document_name=document_name)
            case "empty" if document_name:
                yield Row(1, {"file": document_name, "text": ""})

    def _read_directory(self, root: Path, directory: Path, depth: int) -> Iterator[Item]:
        for path in sorted(directory.iterdir()):
            name = to_cell(path.relative_to(root).as_posix())
            if _SYSTEM_FILE.match(path.name):
                continue
            if reason := _get_skip_reason(path):
                yield SkippedItem(None, reason, name)
            elif path.is_dir():
                yield from self._read_directory(root, path, depth)
            else:
                document_name = name if path.suffix.lower() in _PROSE_EXTENSIONS else None
                yield from self._read_part(name, self._read_path(path, depth, document_name=document_name))

    def _read_workbook(self, path: Path) -> Iterator[Item]:
        for name, lines, is_only_sheet in workbooks.iter_sheets(path):
            if lines is None:
                yield SkippedItem(None, "it is hidden", f"sheet {name}")
            else:
                rows = grid.iter_grid_rows(lines, self._hints, sparse=True)
                yield from rows if is_only_sheet else self._read_part(f"sheet {name}", rows)

    def _read_part(self, name: str, items: Iterable[Item]) -> Iterator[Item]:
        """Yield `items` labelled with the file or sheet `name`. A read error skips only this part."""
        try:
            for item in items:
                if isinstance(item, Row):
                    item = replace(item, cells=self._normalise_headers(item.cells))
                yield replace(item, part=f"{name}, {item.part}" if item.part else name)
        except (InputError, OSError) as error:
            yield SkippedItem(None, str(error), name)

    def _normalise_headers(self, cells: Mapping[str, str]) -> Mapping[str, str]:
        """Return `cells` with the first spelling of each header, so "Review text" and "review_text" are one column."""
        normalised = {
            self._spellings.setdefault(split_header(name), name): value for name, value in cells.items()
        }
        return normalised if len(normalised) == len(cells) else cells

    def _read_text(self, path: Path, *, document_name: str | None) -> Iterator[Item]:
        encoding = self._hints.encoding or detect_encoding(path)
        self.encodings.add(encoding)
        open_lines = partial(read_lines, path, encoding)
        remaining_lines = open_lines()
        head = list(islice(remaining_lines, 2 * HEAD_LINES))
        lines = chain(head, remaining_lines)
        suffix, text_headers = path.suffix.lower(), self._hints.texts
        head_text = "".join(line[:200] for line in head)
        is_assignment = bool(records.ASSIGNMENT.match(head_text))
        reject_markup(path, head, check_extension=not is_assignment)
        if (
            suffix in _JSON_EXTENSIONS
            or is_assignment
            or "".join(head_text.split()).startswith(('{"', "[{", '["'))
        ):
            return records.iter_json_rows(lines, path.name, self._hints)
        separator = delimited.find_separator(open_lines, text_headers, is_table=suffix in _TABLE_EXTENSIONS)
        head_records = (
            list(islice(delimited.split_records(open_lines(), separator), HEAD_LINES)) if separator else []
        )
        if suffix not in _TABLE_EXTENSIONS and not find_named_header(head_records, text_headers):
            reject_source_code(path, head)
        is_table = (
            len(head_records) > 1
            and separator != delimited.SINGLE_COLUMN
            and find_named_header(head_records, text_headers)
        )
        if document_name and not is_table:
            return iter([Row(1, {"file": document_name, "text": "".join(lines).strip()})])
        if separator is None:
            return _iter_line_rows(lines)
        return grid.iter_grid_rows(delimited.read_table(open_lines, separator), self._hints)

    def _read_parquet(self, path: Path) -> Iterator[Row]:
        with require_extra("parquet", "Reading Parquet"):
            import pyarrow
            import pyarrow.parquet

        flattener = JsonFlattener(self._hints.texts)
        try:
            with pyarrow.parquet.ParquetFile(path) as file:
                batches = (batch.to_pylist() for batch in file.iter_batches(batch_size=1000))
                for number, record in enumerate(chain.from_iterable(batches), 1):
                    yield from (replace(row, number=number) for row in flattener.iter_record_rows(record))
        except pyarrow.ArrowException as error:
            raise InputError(f"{path.name} is not a readable Parquet file: {error}") from error


def _get_skip_reason(path: Path) -> str | None:
    if path.name.startswith("."):
        return "it is hidden"
    if path.is_dir():
        return "it is a link to a folder" if path.is_symlink() else None
    if _DOCUMENTATION_FILE.fullmatch(path.name):
        return "it describes the data"
    return (
        None
        if path.is_file() and path.suffix.lower() in _SUPPORTED_EXTENSIONS
        else "it is not a table, JSON or plain text"
    )


def _iter_line_rows(lines: Iterable[str]) -> Iterator[Row]:
    """Yield a row for each of `lines`. Blank lines give empty rows, except at the end."""
    previous_number = 0
    for number, line in enumerate(lines, 1):
        if text := line.strip():
            yield from (Row(blank, {"text": ""}) for blank in range(previous_number + 1, number))
            yield Row(number, {"text": text})
            previous_number = number
