"""Migration of a store to the current format, in one commit. Scores are unchanged until `reanalyze`."""

import copy
from functools import partial

from pyoxigraph import NamedNode, Quad

from . import progress
from .knowledge.build import refresh_graphs
from .knowledge.rebuild import rebuild_database
from .opinions.history import EditState, read_history, rewrite_history
from .opinions.indexes.delta import rebuild_indexes
from .opinions.ingest.catalog import read_stored_rows
from .opinions.ingest.identity import Fingerprint
from .store.directory import FORMAT
from .store.writer import Writer
from .vocab import (
    DCT,
    SG,
    SKOS,
    G,
    Iri,
    Minter,
    Triple,
    compute_digest,
    get_local_name,
    get_object,
    get_subject,
)

_DOCUMENTS_PER_STEP = 2000
_FORMAT_2_CODEBOOK_SIMILARITY = 0.08
"""Only this threshold distinguishes a format 2 codebook from discovered themes."""


def migrate_store(writer: Writer, minter: Minter) -> None:
    # The ontology is replaced in the same commit, so its format shows whether that commit was made.
    stored_format = writer.get_value(G.ontology, SG.format) or 1
    if stored_format == FORMAT:
        return
    progress.note(f"Upgrading the store to format {FORMAT}; this is done once")
    if stored_format == 1:
        _migrate_from_format_1(writer, minter)
    _migrate_from_format_2(writer, minter)
    # Reasons are selected with the data in g:triggers, which no stored score depends on.
    refresh_graphs(writer, [G.ontology, G.triggers])
    writer.commit()


def _migrate_from_format_1(writer: Writer, minter: Minter) -> None:
    _identify_rows(writer, minter)
    writer.run_update("migration/unscored")
    writer.run_update("migration/standard_terms", base=minter.base)
    writer.run_update("migration/join_subjects", base=minter.base)
    rebuild_indexes(writer, minter)
    rebuild_database(writer)


def _identify_rows(writer: Writer, minter: Minter) -> None:
    """Write new fingerprints, and the ids that format 1 stored only as a cell and a hash in the document IRI."""
    documents = writer.select_column("store/documents")
    for start in range(0, len(documents), _DOCUMENTS_PER_STEP):
        chunk = documents[start : start + _DOCUMENTS_PER_STEP]
        triples: list[Triple] = []
        for iri, document in read_stored_rows(writer, chunk).items():
            source = get_local_name(writer.get_value(iri, SG.source))
            triples.append((iri, SG.fingerprint, str(Fingerprint.from_document(document))))
            ids = (
                cell
                for cell in document.columns.values()
                if compute_digest(source, cell) == get_local_name(iri)
            )
            triples += ((iri, DCT.identifier, key) for key in ids)
        writer.run_update("migration/delete_fingerprints", documents=chunk)
        writer.add_triples(G.columns, triples)


def _migrate_from_format_2(writer: Writer, minter: Minter) -> None:
    """Record the origin of each theme and link fixes to themes, in the current state and in the history."""
    additions = [record for record in read_history(writer) if record.description == "find more themes"]
    added_themes = {
        get_subject(quad)
        for record in additions
        for quad in record.added.themes
        if quad.predicate.value == SKOS.inScheme
    }
    sources = set(writer.select_column("store/sources"))
    rewrite_history(
        writer, partial(_upgrade_state, minter=minter, sources=sources, added_themes=added_themes)
    )
    writer.remove_triples(G.history, None, SG.inDocument)


def _upgrade_state(state: EditState, minter: Minter, sources: set[Iri], added_themes: set[str]) -> EditState:
    scheme = copy.deepcopy(state.get_scheme(minter))
    is_codebook = scheme.is_edited and scheme.least_similarity == _FORMAT_2_CODEBOOK_SIMILARITY
    scheme.sources = set() if is_codebook else sources
    for theme in scheme.themes.values():
        theme.is_discovered = not is_codebook or theme.iri in added_themes
    owners = {prototype: theme.iri for theme in scheme.themes.values() for prototype in theme.prototypes}
    quads = set(state.corrections)
    for quad in state.select_corrections(SG.example):
        if owner := owners.get(get_object(quad)):
            quads.add(Quad(quad.subject, NamedNode(SG.fixedTheme), NamedNode(owner), quad.graph_name))
        else:
            quads.remove(quad)
    return state._replace(corrections=frozenset(quads)).replace_scheme(scheme)
