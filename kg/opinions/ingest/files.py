"""Ingestion of files. All files are validated before the first write."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ... import progress
from ...document import Document, Layout
from ...nlp.types import Mode
from ...sources import Columns, Source, open_source
from ...store.directory import Store
from ..core.workers import Workers
from . import pipeline
from .plan import Ingested, IngestInput, IngestPermissions

_MAX_WARNINGS_SHOWN = 50
_ROLES = ("author", "date", "subject")


@dataclass
class IngestedFile(Ingested):
    """An ingest outcome that also counts what was skipped while reading the file."""

    marked_empty: int = 0
    parts_left_out: int = 0
    """The number of skipped files and sheets."""
    warnings: list[str] = field(default_factory=list)
    staff_rows: int = 0
    placeholders: int = 0
    """The number of text cells that a system filled in."""
    closed_answers: int = 0
    """The number of rows of a long-format survey that answer a closed question."""

    @classmethod
    def from_source(cls, file: Source) -> "IngestedFile":
        return cls(
            file.name,
            empty_rows=file.empty_rows,
            bad_rows=list(map(str, file.bad_rows)),
            marked_empty=file.marked_empty,
            parts_left_out=sum(item.number is None for item in file.left_out),
            warnings=file.list_warnings(),
            staff_rows=file.exclusions.staff_counts.total(),
            placeholders=file.exclusions.placeholder_counts.total(),
            closed_answers=file.exclusions.closed_counts.total(),
            layout=_build_layout(file),
        )

    def __str__(self) -> str:
        parts = [
            super().__str__(),
            self.marked_empty and f"{self.marked_empty:,} cells with no answer (NA)",
            self.placeholders and f"{self.placeholders:,} placeholders left out",
            self.staff_rows and f"{self.staff_rows:,} staff rows left out",
            self.closed_answers and f"{self.closed_answers:,} answers to closed questions left out",
            self.parts_left_out and f"{self.parts_left_out:,} files or sheets left out",
        ]
        return ", ".join(map(str, filter(None, parts)))


def _build_layout(file: Source) -> Layout:
    roles = {role: header for role in _ROLES if (header := getattr(file.columns, role))}
    if file.columns.question:
        roles |= {"question": file.columns.question, "text": file.columns.answer}
    return Layout(file.headers, roles)


def ingest_files(
    store: Store,
    paths: Sequence[str],
    columns: Columns,
    mode: Mode,
    workers: Workers,
    *,
    source: str | None,
    encoding: str | None,
    allowed: IngestPermissions,
) -> list[IngestedFile]:
    with ExitStack() as stack:
        inputs = []
        outcomes = []
        for path in paths:
            file = stack.enter_context(open_source(path, columns, name=source, encoding=encoding))
            progress.note(file.describe_columns())
            outcome = IngestedFile.from_source(file)
            outcomes.append(outcome)
            for warning in outcome.warnings[:_MAX_WARNINGS_SHOWN]:
                progress.note(warning)
            was_ingested_into = (
                None if source else partial(store.inputs.was_ingested_into, Path(path), file.name)
            )
            inputs.append(IngestInput(_iter_documents(file), outcome, was_ingested_into))
        pipeline.ingest_inputs(store, inputs, mode, workers, allowed)
    for path, ingest_input in zip(paths, inputs, strict=True):
        store.inputs.record_source(Path(path), ingest_input.outcome.source)
    return outcomes


def _iter_documents(file: Source) -> Iterator[Document]:
    """Yield the documents of `file`. Iteration starts once the lock is held, so a cancelled ingest stops here."""
    with progress.step("Comparing with the store", file.size) as advance:
        for document in file.iter_documents():
            yield document
            advance(1)
