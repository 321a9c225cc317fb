"""The ingest and re-analysis pipeline: workers annotate the documents, and the writer stores their quads."""

import json
import tempfile
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing

from ... import progress
from ...document import Layout
from ...knowledge.build import find_stale_graphs, refresh_graphs
from ...nlp.types import Mode, Reading
from ...store.directory import Store
from ...store.snapshots import Snapshot
from ...store.writer import Writer
from ...vocab import SG, G, Iri, Minter
from ..core.annotator import Model, annotate_entries
from ..core.batches import split_into_batches
from ..core.lexicon import GraphLexicon
from ..core.quads import DocumentRecord, serialise_parses
from ..core.stored import attach_parses, read_stored_entries
from ..core.workers import Job, Workers, run_batches
from ..indexes.registry import Summaries
from .plan import IngestInput, IngestPermissions, Plan
from .sample_themes import discard_sample_themes
from .segments import Batch, write_batches, write_rows
from .theme_discovery import EarlyDiscovery, ensure_themes


def ingest_inputs(
    store: Store,
    inputs: Sequence[IngestInput],
    mode: Mode,
    workers: Workers,
    allowed: IngestPermissions,
) -> None:
    """Store the new and changed documents of `inputs`, and record the counts in each input's outcome."""
    with store.open_writer() as writer, tempfile.TemporaryFile(dir=writer.work_directory) as spool:
        minter = store.minter
        plan = Plan(store.get_snapshot(), minter, spool, allowed, store.unfinished)
        for ingest_input in inputs:
            plan.add_input(ingest_input)
            outcome = ingest_input.outcome
            if outcome.source_note:
                progress.note(outcome.source_note)
            if outcome.layout and plan.has_documents(outcome.source):
                _write_layout(writer, minter.mint_node("source", outcome.source), outcome.layout)
        if plan.count_steps("row"):
            write_rows(writer, minter, plan.iter_batches("row"))
        sources = {ingest_input.outcome.source for ingest_input in inputs}
        if plan.count_steps("read"):
            discard_sample_themes(writer, store, sources)
            snapshot = _refresh_snapshot(store, writer)
            if _find_outdated_models(snapshot, minter, None):
                progress.note(
                    "Some stored documents were scored by older models: `senticgraph reanalyze` updates them"
                )
            scored = _score_batches(snapshot, minter, mode, plan.iter_batches("read"), workers)
            discovery = EarlyDiscovery(
                snapshot, minter, (minter.mint_node("source", name) for name in sources)
            )
            with store.unfinished.mark_until_done(sources), closing(scored):
                write_batches(writer, minter, scored, plan.count_steps("read"), plan.replaced, discovery)
        else:
            store.unfinished.clear_marks(sources)
        ensure_themes(writer, store, plan.count_steps("read"))


def _write_layout(writer: Writer, source: Iri, layout: Layout) -> None:
    """Write the `layout` of `source`, so that `rows` can reproduce its table. The ingest's first commit saves it."""
    writer.remove_triples(G.columns, source, SG.layout)
    writer.add_triples(G.columns, [(source, SG.layout, json.dumps(layout))])


def reanalyze_documents(store: Store, mode: Mode | None, workers: Workers) -> int:
    """Re-analyse the documents scored by outdated models, in `mode` or else their stored mode. Return the count."""
    minter, document_count = store.minter, 0
    with store.open_writer() as writer:
        snapshot = _refresh_snapshot(store, writer)
        discovery = EarlyDiscovery(snapshot, minter, ())
        for old, new in _find_outdated_models(snapshot, minter, mode):
            documents = snapshot.select_column("store/model_documents", model=old)
            entries = (
                attach_parses(snapshot, batch, old, new)
                for batch in split_into_batches(read_stored_entries(snapshot, documents))
            )
            with closing(_score_batches(snapshot, minter, new.mode, entries, workers)) as scored:
                write_batches(
                    writer, minter, scored, len(documents), set(documents), discovery, keeps_rows=True
                )
            document_count += len(documents)
        ensure_themes(writer, store, 0)
    return document_count


def _score_batches(
    snapshot: Snapshot,
    minter: Minter,
    mode: Mode,
    entries: Iterable[Sequence[DocumentRecord]],
    workers: Workers,
) -> Generator[Batch, None, None]:
    lexicon = GraphLexicon(snapshot)
    # An explicit worker count also limits the encoder's threads, so that the other cores stay free.
    return run_batches(
        _annotate_batch,
        Job.from_snapshot(snapshot, lexicon.rules, minter, mode),
        entries,
        workers._replace(threads=workers.processes),
        lexicon,
    )


def _annotate_batch(
    job: Job, entries: Sequence[DocumentRecord], readings: Sequence[Reading], lexicon: GraphLexicon
) -> Batch:
    annotation = annotate_entries(entries, readings, lexicon, job.minter, job.model)
    nquads = annotation.documents + "".join(serialise_parses(entries, readings).values()).encode()
    documents = [entry.iri for entry in entries]
    summaries = Summaries()
    summaries.add_documents(annotation.scratch, documents)
    return Batch(documents, nquads, annotation.shared, summaries)


def _refresh_snapshot(store: Store, writer: Writer) -> Snapshot:
    """Refresh stale graphs and return a snapshot. The reader was trained with this version's calibration and rules."""
    if find_stale_graphs(store.get_snapshot()):
        refresh_graphs(writer)
        writer.commit()
    return store.get_snapshot()


def _find_outdated_models(snapshot: Snapshot, minter: Minter, mode: Mode | None) -> list[tuple[Iri, Model]]:
    """Return each outdated model in `snapshot`, paired with its replacement."""
    pairs = [
        (row["model"], Model.from_knowledge(minter, mode or row["mode"], snapshot))
        for row in snapshot.select_rows("store/models")
    ]
    return [(old, new) for old, new in pairs if old != new.iri]
