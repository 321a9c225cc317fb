"""Validation of a whole input, followed by streaming it as Documents."""

import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ..document import Document, Span
from ..errors import InputError
from ..notices import DamagedTextNotice, PossibleSpeakerNotice, UnreadColumnsNotice
from .columns import DETAIL_ROLES, Columns, choose_columns, format_headers, is_survey
from .dates import ORDERS, DateOrderDetector, Order, parse_date
from .exclusions import Exclusions
from .files import RowReader
from .long_format import find_respondent_column
from .row import Hints, Row, SkippedItem
from .sample import Sample
from .speakers import list_speaker_candidates
from .text_columns import TextColumnFinder
from .values import is_json, normalise_cell, to_cell

_TARGET = re.compile(r"\[(\d{1,9})(?:\.0)?, ?(\d{1,9})(?:\.0)?\]")
_DETECT_COLUMNS = Columns()


class Source:
    """A validated input. The constructor reads all of it, so that any error is raised before a document is stored."""

    def __init__(
        self, reader: RowReader, sample: Sample, columns: Columns, *, name: str, text_only: bool = False
    ) -> None:
        self.name = name
        self.size = 0
        """The number of documents."""
        self.empty_rows = 0
        self.bad_rows: list[SkippedItem] = []
        self.left_out: list[SkippedItem] = []
        """The skipped files, sheets, titles and secondary headers."""
        self.marked_empty = 0
        """The number of text cells that contain the file's null marker, such as "NA"."""
        self.unread_dates = 0
        """The number of rows whose date cell cannot be parsed. It is stored as an ordinary column."""
        self.damaged_texts = 0
        self.headers = tuple(sample.headers)
        self._reader, self._sample, self._text_only = reader, sample, text_only
        if not self.headers:
            cause = f"; {sample.first_skipped_item}" if sample.first_skipped_item else ""
            raise InputError(f"{name} has no rows that can be read{cause}")
        self.columns = choose_columns(sample, columns, text_only=text_only)
        self._text_headers = self.columns.texts
        if not self._text_headers or (text_only and self._has_row_with_multiple_texts()):
            raise InputError(
                f"name the text column of {name} with --text-column: one of {format_headers(self.headers)}"
            )
        self.unread_columns = (
            []
            if columns.texts
            else TextColumnFinder(sample, [self.columns.question or ""]).find_unread_columns(
                self._text_headers
            )
        )
        """The columns that look like prose but were not selected as text."""
        is_speaker_open = columns.speaker is None and not self.columns.speaker
        self._possible_speaker_columns = (
            list_speaker_candidates(sample, excluded=self._text_headers)
            if is_speaker_open and not is_survey(self._text_headers, self.columns.question)
            else []
        )
        self.respondent_column = None
        """In a long-format survey, the column whose value the rows of one person share."""
        if self.columns.question and not text_only:
            self.respondent_column = self.columns.id or find_respondent_column(
                sample, self.columns.question, excluded=self._text_headers
            )
        self.exclusions = Exclusions(sample, self.columns, text_only=text_only)
        self._validate_rows()
        self.exclusions.check_staff_values()

    def describe_columns(self) -> str:
        descriptions = [f"text {' and '.join(map(repr, self._text_headers))}"]
        descriptions += [f"{role} {name!r}" for role in DETAIL_ROLES if (name := getattr(self.columns, role))]
        if self.respondent_column not in (None, self.columns.id, self.columns.author):
            descriptions.append(f"respondent {self.respondent_column!r}")
        if self.columns.date and self.columns.date_order:
            descriptions.append(self.columns.date_order)
        # Unicode encodings are detected reliably; any other is a guess that the user should see.
        guessed_encodings = sorted(
            name for name in self._reader.encodings if not name.lower().startswith(("utf", "ascii"))
        )
        return f"Columns of {self.name}: {', '.join(descriptions)}" + "".join(
            f" (encoding {name})" for name in guessed_encodings
        )

    def list_warnings(self) -> list[str]:
        """Return a warning for everything in the input that was skipped, unparsed or corrupt."""
        warnings = self.exclusions.list_warnings()
        warnings += [
            PossibleSpeakerNotice(f"The column {name!r} may tell customers from staff, but all rows are read")
            for name in self._possible_speaker_columns[:1]
        ]
        if self.unread_columns:
            warnings.append(
                UnreadColumnsNotice(f"Kept as cells and not read: {format_headers(self.unread_columns)}")
            )
        if self.unread_dates:
            warnings.append(
                f"Dates not understood: {self.unread_dates:,}. Those rows are in no month or trend"
            )
        if self.damaged_texts:
            warnings.append(
                DamagedTextNotice(f"Texts with damaged characters (\ufffd): {self.damaged_texts:,}")
            )
        return warnings + [f"Left out: {item}" for item in self.left_out]

    def iter_documents(self, *, every_row: bool = False) -> Iterator[Document]:
        """Yield the documents. With `every_row`, an empty or invalid row yields a blank one, to keep rows aligned."""
        first_positions: dict[tuple[str | None, str], int] = {}
        for position, row in enumerate(self._iter_rows(), 1):
            row_error = self._find_row_error(row)
            headers = [] if row_error else self._list_answered_columns(row)
            respondent_position = position
            if respondent := self._get_cell(row, self.respondent_column):
                # Unless they are the id column, numbers may restart in each file or sheet.
                part = None if self.columns.id else row.part
                respondent_position = first_positions.setdefault((part, respondent), position)
            yield from (self._build_document(row, header, respondent_position) for header in headers)
            if every_row and not headers:
                text = "" if row_error else row.cells.get(self._text_headers[0], "")
                yield Document("" if normalise_cell(text) else text, row=position)

    def _iter_rows(self, skipped: list[SkippedItem] | None = None) -> Iterator[Row]:
        textless_parts = {
            part for part, headers in self._sample.parts.items() if headers.isdisjoint(self._text_headers)
        }
        skipped_row_counts: Counter[str | None] = Counter()
        skipped_items = []
        for item in self._reader:
            if isinstance(item, SkippedItem):
                skipped_items.append(item)
            elif item.part in textless_parts:
                skipped_row_counts[item.part] += 1
            elif not item.is_container or self._list_answered_columns(item):
                yield item
        if skipped is not None:
            skipped += [
                skipped_item
                for skipped_item in skipped_items
                if skipped_item.part not in textless_parts or not skipped_item.number
            ]
            for part, count in skipped_row_counts.items():
                skipped.append(
                    SkippedItem(
                        None, f"it has no column {format_headers(self._text_headers)} (rows: {count:,})", part
                    )
                )

    def _validate_rows(self) -> None:
        row_numbers_by_id: dict[tuple[str, str | None], int] = {}
        order_detector = DateOrderDetector()
        unparsed_counts: Counter[Order] = Counter()
        for row in self._iter_rows(self.left_out):
            if row_error := self._find_row_error(row):
                self.bad_rows.append(SkippedItem(row.number, row_error, row.part))
                continue
            headers = self._list_answered_columns(row)
            has_exclusions = self.exclusions.count_row(row, self._list_filled_columns(row))
            self.marked_empty += sum(
                self._sample.is_missing(name, row.cells.get(name, "").strip()) for name in self._text_headers
            )
            if not headers:
                self.empty_rows += not has_exclusions
                continue
            self.size += len(headers)
            self.damaged_texts += sum("\ufffd" in row.cells[name] for name in headers)
            if key := self._get_cell(row, self.columns.id):
                question = self._get_cell(row, self.columns.question)
                if (key, question) in row_numbers_by_id:
                    raise InputError(
                        f"{self.columns.id!r} cannot be the id column of {self.name}: "
                        f"rows {row_numbers_by_id[key, question]} and {row.number} both have {key!r}"
                        + (f" and the question {question!r}" if question else "")
                    )
                row_numbers_by_id[key, question] = row.number
            if date := self._get_cell(row, self.columns.date):
                order_detector.add_value(date, row.number)
                unparsed_counts.update(order for order in ORDERS if not parse_date(date, order))
        if self.columns.date_order is None:
            self.columns = replace(self.columns, date_order=order_detector.infer_order())
        self.unread_dates = unparsed_counts[self.columns.date_order or "month-first"]

    def _has_row_with_multiple_texts(self) -> bool:
        return any(sum(name in row for name in self._text_headers) > 1 for row in self._sample.rows)

    def _list_answered_columns(self, row: Row) -> list[str]:
        """Return the text columns in which `row` has a customer's answer."""
        if self.exclusions.is_staff_row(row):
            return []
        return [
            name for name in self._list_filled_columns(row) if not self.exclusions.is_excluded_cell(row, name)
        ]

    def _list_filled_columns(self, row: Row) -> list[str]:
        return [name for name in self._text_headers if self._get_cell(row, name) and name not in row.merged]

    def _find_row_error(self, row: Row) -> str | None:
        if row.problem:
            return row.problem
        if not row.sparse and not any(name in row.cells for name in self._text_headers):
            return f"it has no {self._text_headers[0]!r} cell"
        for name in self._list_answered_columns(row):
            if row.sparse and is_json(row.cells[name]):
                return f"its {name!r} holds JSON, not text"
            if self.columns.id and not self._get_cell(row, self.columns.id):
                return f"its {self.columns.id!r} is empty"
            if (span := self._parse_target(row)) and not span[0] < span[1] <= len(row.cells[name]):
                return f"its target {list(span)} is not a span of its text"
        return None

    def _parse_target(self, row: Row) -> Span | None:
        """Return the target span of `row`. Only a pair counts: in many data sets a "target" column holds the label."""
        value = row.cells.get("target", "") if self._text_only else ""
        if not value.startswith("[") or value == "[]":
            return None
        match = _TARGET.fullmatch(value.replace('"', ""))
        return (int(match[1]), int(match[2])) if match else (0, 0)

    def _build_document(self, row: Row, header: str, position: int) -> Document:
        columns = self.columns
        author, subject = self._get_cell(row, columns.author), self._get_cell(row, columns.subject)
        date_cell = self._get_cell(row, columns.date)
        date = parse_date(date_cell or "", columns.date_order)
        role_columns = (
            header,
            author and columns.author,
            subject and columns.subject,
            date and columns.date,
        )
        cells = {
            name: normalise_cell(row.cells[name])
            for name in self.headers
            if name in row.cells and name not in role_columns
        }
        question = self._get_cell(row, columns.question) if header == columns.answer else None
        return Document(
            text=row.cells[header],
            key=self._get_cell(row, columns.id) or "",
            author=author,
            date=date,
            subject=subject,
            columns={name: value for name, value in cells.items() if value},
            target=self._parse_target(row),
            question=" ".join(question.split()) if question else header,
            row=position,
            date_cell=date_cell if date and date_cell != date.isoformat() else None,
        )

    def _get_cell(self, row: Row, header: str | None) -> str | None:
        value = normalise_cell(row.cells.get(header, "")) if header else ""
        return value if header and value and not self._sample.is_missing(header, value) else None


@contextmanager
def open_source(
    path: str | Path,
    columns: Columns = _DETECT_COLUMNS,
    *,
    name: str | None = None,
    text_only: bool = False,
    encoding: str | None = None,
) -> Iterator[Source]:
    """Open `path`: a file, a directory, or "-" for standard input.

    `text_only` reads one text per row and no metadata.
    """
    with _open_rereadable(path) as file:
        name = to_cell(name or (file.resolve().name if file.is_dir() else get_default_source_name(file.name)))
        reader = RowReader(file, Hints(columns.texts, encoding, columns.header, has_answers=True))
        yield Source(reader, Sample(reader), columns, name=name, text_only=text_only)


def get_default_source_name(file_name: str) -> str:
    """Return the source name for `file_name`: "reviews" for both reviews.csv and reviews.csv.gz."""
    return Path(re.sub(r"(?<=\w)(\.\w+)\.(gz|zip)$", r"\1", file_name, flags=re.IGNORECASE)).stem


@dataclass(frozen=True, slots=True)
class Preview:
    headers: tuple[str, ...]
    rows: list[dict[str, str]]
    columns: Columns
    error: InputError | None
    """The error that the user must resolve before the file can be ingested."""
    warnings: list[str]

    @property
    def problem(self) -> str | None:
        return str(self.error) if self.error else None


def preview_file(
    path: str | Path, columns: Columns = _DETECT_COLUMNS, *, encoding: str | None = None, rows: int = 5
) -> Preview:
    reader = RowReader(Path(path), Hints(columns.texts, encoding, columns.header, has_answers=True))
    sample, chosen = Sample([]), columns
    failure, warnings = None, []
    try:
        sample = Sample(reader)
        chosen = choose_columns(sample, columns)
        source = Source(reader, sample, columns, name=get_default_source_name(Path(path).name))
        chosen, warnings = source.columns, source.list_warnings()
    except InputError as error:
        failure = error
    preview_rows = [{name: row.get(name, "") for name in sample.headers} for row in sample.rows[:rows]]
    return Preview(tuple(sample.headers), preview_rows, chosen, failure, warnings)


@contextmanager
def _open_rereadable(path: str | Path) -> Iterator[Path]:
    """Yield a path from which `path` can be read repeatedly, copying a pipe to a temporary file."""
    if path != "-" and not (Path(path).is_fifo() or Path(path).is_char_device()):
        yield Path(path)
        return
    with tempfile.TemporaryDirectory(prefix="senticgraph-") as directory:
        copy = Path(directory, "stdin")
        with copy.open("wb") as target:
            if path == "-":
                shutil.copyfileobj(sys.stdin.buffer, target)
            else:
                with Path(path).open("rb") as pipe:
                    shutil.copyfileobj(pipe, target)
        yield copy


def iter_texts(paths: Iterable[str | os.PathLike[str]], text_column: str | None = None) -> Iterator[str]:
    """Yield the text of each document in `paths`."""
    for path in paths:
        with open_source(os.fspath(path), Columns(text=text_column), text_only=True) as source:
            yield from (document.text for document in source.iter_documents())
