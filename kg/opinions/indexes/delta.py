"""The single write path: every change to the stored documents is a `DocumentDelta`."""

from collections.abc import Collection, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path

from ... import nquads, progress
from ...knowledge.rebuild import rebuild_database
from ...store.writer import Writer
from ...vocab import SG, G, Iri, Minter, get_object, get_subject
from ..core.quads import get_parse_iri
from ..history import EMPTY_STATE, EditState
from .index import IndexUpdate
from .registry import INDEXES, Summaries

_DOCUMENTS_PER_STEP = 200
"""Small enough that their blocks stay in the database's cache between queries."""


@dataclass
class DocumentDelta:
    """A set of writes. Deletions apply first, so a document that is both deleted and inserted is replaced."""

    deleted_documents: Collection[Iri] = ()
    keeps_rows: bool = False
    """Whether to keep the cells of `deleted_documents`, for replacements that have no cells."""
    replaced_rows: Collection[Iri] = ()
    """Documents whose cells and questions are in `inserted_quads`."""
    replaced_parses: Collection[Iri] = ()
    deleted_quads: Sequence[bytes] = ()
    """Chunks of N-Quads."""
    inserted_quads: Sequence[bytes | Path] = ()
    """Chunks or files of N-Quads."""
    inserted_documents: Set[Iri] = frozenset()
    """The documents that `inserted_quads` contains in full."""
    summaries: Summaries = field(default_factory=Summaries)
    """The summaries of the inserted and the revised documents."""
    earlier_edits: EditState | None = None
    """The themes and corrections before the caller changed them, if it did."""


def apply_delta(writer: Writer, minter: Minter, delta: DocumentDelta) -> None:
    """Write `delta`, and update every index. The caller commits."""
    if _deletes_majority(writer, delta):
        _copy_remaining_documents(writer, minter, set(delta.deleted_documents))
        return
    released_nodes = _delete_documents(writer, delta) | _find_released_nodes(delta, minter)
    if delta.replaced_rows:
        released_nodes.update(row["column"] for row in writer.select_rows("reports/columns"))
        writer.run_update("store/remove_rows", documents=delta.replaced_rows, is_replacement=True)
    if delta.replaced_parses:
        writer.run_update("store/remove_parses", parses=delta.replaced_parses)
    for chunk in filter(None, delta.deleted_quads):
        writer.remove_nquads(chunk)
    for quads in delta.inserted_quads:
        if isinstance(quads, Path):
            writer.load_file(quads)
        else:
            writer.load_nquads(quads)
    edits = (
        (delta.earlier_edits, EditState.from_database(writer))
        if delta.earlier_edits
        else (EMPTY_STATE, EMPTY_STATE)
    )
    update = IndexUpdate(delta.inserted_documents, released_nodes, *edits)
    for quad in update.find_changed_edits(SG.mergedInto, SG.forTopic):
        released_nodes.update([Iri(get_subject(quad)), Iri(get_object(quad))])
    if released_nodes:
        released_nodes.update(writer.select_column("indexes/topic_references", nodes=released_nodes))
    for index in INDEXES:
        index.update(writer, minter, update, delta.summaries.get(type(index)))


def rebuild_indexes(writer: Writer, minter: Minter) -> None:
    for index in INDEXES:
        index.rebuild(writer, minter)


def _delete_documents(writer: Writer, delta: DocumentDelta) -> set[Iri]:
    """Delete the documents of `delta`, add them to its summaries, and return the shared nodes that they used."""
    documents = list(delta.deleted_documents)
    shared_nodes: set[Iri] = set()
    if not documents:
        return shared_nodes
    with progress.step("Removing", len(documents)) as advance:
        for start in range(0, len(documents), _DOCUMENTS_PER_STEP):
            chunk = documents[start : start + _DOCUMENTS_PER_STEP]
            shared_nodes.update(writer.select_column("indexes/document_shared_nodes", documents=chunk))
            delta.summaries.add_documents(writer, chunk, sign=-1)
            writer.run_update("store/remove_parses", parses=list(map(get_parse_iri, chunk)))
            if not delta.keeps_rows:
                writer.run_update("store/remove_rows", documents=chunk, is_replacement=False)
            for document in chunk:
                writer.remove_triples(document)
            advance(len(chunk))
    return shared_nodes


def _find_released_nodes(delta: DocumentDelta, minter: Minter) -> set[Iri]:
    """Return the shared nodes that the deleted quads of `delta` refer to."""
    values = {nquads.split_line(line).value for chunk in delta.deleted_quads for line in chunk.splitlines()}
    nodes = filter(None, map(nquads.parse_iri, values))
    return {
        node
        for node in nodes
        if node.startswith(minter.base) and not node.startswith(f"{minter.base}document/")
    }


def _deletes_majority(writer: Writer, delta: DocumentDelta) -> bool:
    if not delta.deleted_documents or delta.inserted_quads or delta.earlier_edits:
        return False
    return 2 * len(delta.deleted_documents) > len(writer.select_column("store/documents"))


def _copy_remaining_documents(writer: Writer, minter: Minter, deleted: Set[Iri]) -> None:
    """Rebuild the database without `deleted`: copying a minority is faster than deleting the majority."""
    remaining = [document for document in writer.select_column("store/documents") if document not in deleted]
    used_nodes = writer.select_column("indexes/document_shared_nodes", documents=remaining)
    unused_nodes = set(writer.select_column("store/priors_and_authors")).difference(used_nodes)
    rebuild_database(writer, without={*deleted, *unused_nodes, G.tallies})
    for index in INDEXES:
        if not index.is_in_document_graphs:
            index.rebuild(writer, minter)
