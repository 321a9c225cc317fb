"""The `remove` command: deletion of documents from every file of the store.

Oxigraph never deletes a string from its files, so the remaining data is copied into a new database.
"""

from collections.abc import Sequence, Set

from ... import progress
from ...errors import InputError
from ...knowledge.rebuild import rebuild_database
from ...store.database import Database
from ...store.directory import Store
from ...store.writer import Writer
from ...vocab import RDF, SG, Iri, Minter
from ..history import EditState, rewrite_history
from ..indexes.delta import DocumentDelta, apply_delta
from ..themes.lookup import discover_scheme
from ..themes.sources import find_sample_sources
from .entity_kinds import rederive_entity_kinds
from .erased_names import ErasedNames
from .rescore import rescore_documents
from .scrubbing import Scrubber


def erase_documents(store: Store, source: str | None, ids: Sequence[str], iris: Sequence[str]) -> int:
    """Delete all of `source`, its documents with `ids`, or the documents `iris`. Return the number deleted."""
    minter = store.minter
    if (source is None) == (not iris) or (ids and source is None):
        raise InputError("Name either a source, with or without ids, or documents by IRI")
    with store.open_writer() as writer:
        stored = store.get_snapshot()
        documents = (
            _find_documents_by_iri(stored, minter, iris)
            if source is None
            else _find_source_documents(stored, minter, source, ids)
        )
        is_majority = 2 * len(documents) > len(stored.select_column("store/documents"))
        apply_delta(writer, minter, DocumentDelta(deleted_documents=documents))
        rederive_entity_kinds(
            writer, minter, stored.select_column("store/ambiguous_entities", documents=documents)
        )
        _scrub_user_edits(writer, stored, minter, documents, is_majority=is_majority)
        rebuild_database(writer)
        writer.commit()
        if source is not None and not ids:
            store.unfinished.clear_marks([source])
    return len(documents)


def _scrub_user_edits(
    writer: Writer, stored: Database, minter: Minter, documents: Set[Iri], *, is_majority: bool
) -> None:
    """Remove the names that occur only in `documents` from the themes, the corrections and the history."""
    before = EditState.from_database(writer)
    scheme = before.get_scheme(minter)
    has_lost_sources = bool(scheme.sources) and scheme.sources.isdisjoint(
        writer.select_column("store/sources")
    )
    is_from_sample = has_lost_sources and scheme.sources <= find_sample_sources(stored)
    is_outdated = bool(scheme.themes) and not scheme.is_edited and (is_majority or has_lost_sources)
    replacement = discover_scheme(writer, minter) if is_outdated or is_from_sample else None
    scrubber = Scrubber(writer, minter, documents, ErasedNames(stored, documents), replacement)
    rewrite_history(writer, scrubber.scrub_state, scrubber.scrub_description)
    rescore_documents(writer, minter, before)
    after = EditState.from_database(writer)
    edits = (SG.correctedPolarity, SG.mergedInto, SG.standsFor)
    if dropped_count := len(before.select_corrections(*edits)) - len(after.select_corrections(*edits)):
        progress.note(
            f"Merges and corrections dropped, since they named what only these documents had: {dropped_count:,}"
        )


def _find_documents_by_iri(database: Database, minter: Minter, iris: Sequence[str]) -> set[Iri]:
    for iri in iris:
        if not iri.startswith(minter.base) or SG.Document not in database.get_values(Iri(iri), RDF.type):
            raise InputError(f"There is no document {iri!r}")
    return set(map(Iri, iris))


def _find_source_documents(database: Database, minter: Minter, source: str, ids: Sequence[str]) -> set[Iri]:
    rows = database.select_rows("store/source_documents", source=minter.mint_node("source", source))
    if not rows:
        names = [row["name"] for row in database.select_rows("store/sources")]
        raise InputError(f"There is no source {source!r}; the store has {names}")
    requested_ids = set(ids)
    if missing := requested_ids - {row["id"] for row in rows}:
        raise InputError(f"There is no document {min(missing)!r}")
    return {row["document"] for row in rows if not requested_ids or row["id"] in requested_ids}
