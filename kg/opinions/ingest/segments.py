"""Writing of scored documents to a store, one segment per commit."""

import contextlib
import ctypes
import itertools
from collections.abc import Callable, Iterable, Sequence, Set
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ... import progress
from ...nquads import format_triples
from ...store.writer import Writer
from ...vocab import SG, Iri, Minter
from ..core.quads import DocumentRecord, QuadBuilder
from ..indexes.delta import DocumentDelta, apply_delta
from ..indexes.registry import Summaries
from .theme_discovery import EarlyDiscovery

SEGMENT_BYTES = 80 << 20
"""The size of the N-Quads per commit, about 6,000 sentences. It bounds the writer's memory."""
READING_STEP = "Reading"
"""The progress step whose completed documents are committed even if the ingest fails."""
_MIN_SEGMENT_FRACTION = 0.25


class Batch(NamedTuple):
    """A batch of scored documents for the writer."""

    documents: list[Iri]
    nquads: bytes
    shared: set[str]
    summaries: Summaries


class Segment:
    """Scored batches that are buffered in the file `path`, to be written together."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.documents: list[Iri] = []
        self._summaries: list[Summaries] = []
        self._shared: set[str] = set()
        self._size = 0

    def add_batch(self, batch: Batch) -> None:
        with self.path.open("ab") as file:
            # An interrupted call may have left part of a batch.
            file.truncate(self._size)
            file.write(batch.nquads)
            file.write("".join(batch.shared - self._shared).encode())
            size = file.tell()
        documents, summaries = self.documents + batch.documents, [*self._summaries, batch.summaries]
        self.documents, self._summaries, self._size = documents, summaries, size
        self._shared |= batch.shared

    def is_due(self, remaining_count: int) -> bool:
        """Return whether to write now, given `remaining_count` documents to go.

        Late segments are smaller, because the last write does not overlap with the workers.
        """
        if self._size < SEGMENT_BYTES * _MIN_SEGMENT_FRACTION:
            return False
        return (
            self._size >= SEGMENT_BYTES
            or len(self.documents) / 4 < remaining_count <= len(self.documents) / 2
        )

    def to_delta(self, replaced: Set[Iri], *, keeps_rows: bool) -> DocumentDelta:
        with self.path.open("ab") as file:
            file.truncate(self._size)
        delta = DocumentDelta(
            deleted_documents=[iri for iri in self.documents if iri in replaced],
            keeps_rows=keeps_rows,
            inserted_quads=[self.path],
            inserted_documents=set(self.documents),
        )
        for summaries in self._summaries:
            delta.summaries.extend(summaries)
        return delta


def write_batches(
    writer: Writer,
    minter: Minter,
    scored: Iterable[Batch],
    total: int,
    replaced: Set[Iri],
    discovery: EarlyDiscovery,
    *,
    keeps_rows: bool = False,
) -> None:
    """Write each segment while the next is analysed. If `scored` raises, the completed batches are committed.

    `keeps_rows` preserves the cells of stored documents that are being re-analysed.
    """
    segments = (Segment(writer.work_directory / f"segment-{number}.nq") for number in itertools.count())
    remaining_count = total
    pending: Future[None] | None = None

    def write_segment(segment: Segment) -> None:
        if segment.documents:
            delta = segment.to_delta(replaced, keeps_rows=keeps_rows)
            delta.earlier_edits = discovery.save_scheme(writer)
            apply_delta(writer, minter, delta)
            segment.path.unlink()
            writer.commit(is_long_job=len(segment.documents) < total)

    def run_after(earlier: Future[None] | None, job: Callable[[], None]) -> None:
        # Re-raises a failed write, so that nothing is committed after a partial segment.
        if earlier:
            earlier.result()
        job()
        _trim_heap()

    with ThreadPoolExecutor(1) as executor:
        segment = next(segments)
        try:
            with progress.step(READING_STEP, total) as advance:
                for batch in scored:
                    segment.add_batch(batch)
                    remaining_count -= len(batch.documents)
                    if discovery.collect_batch(batch.summaries, is_last=not remaining_count):
                        pending = executor.submit(run_after, pending, discovery.discover_themes)
                    advance(len(batch.documents))
                    if segment.is_due(remaining_count):
                        if pending:
                            pending.result()
                        full_segment, segment = segment, next(segments)
                        pending = executor.submit(run_after, pending, partial(write_segment, full_segment))
        finally:
            # SIGINT reaches only the main thread, and the executor joins its thread on exit, so the write completes.
            executor.submit(run_after, pending, partial(write_segment, segment)).result()


def write_rows(writer: Writer, minter: Minter, batches: Iterable[Sequence[DocumentRecord]]) -> None:
    """Replace the cells, row numbers and questions of stored documents, in one commit and without analysis."""
    path = writer.work_directory / "rows.nq"
    documents: list[Iri] = []
    with path.open("w", encoding="utf-8", newline="") as file:
        for entries in batches:
            quads = QuadBuilder(minter, Iri(), {}, {})
            for entry in entries:
                documents.append(entry.iri)
                quads.add_row(entry)
                if entry.document.question:
                    file.writelines(
                        format_triples(entry.iri, [(entry.iri, SG.question, entry.document.question)])
                    )
            file.writelines([*quads.details, *quads.shared])
    apply_delta(writer, minter, DocumentDelta(replaced_rows=documents, inserted_quads=[path]))
    writer.commit()


def _trim_heap() -> None:
    """Release freed memory. Each load runs on new threads, whose heaps glibc would keep."""
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
