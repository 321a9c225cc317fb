"""User-supplied RDF, stored as one named graph per file and listed in g:loaded."""

import itertools
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import pyoxigraph as ox

from ..errors import InputError
from ..syntaxes import read_rdf
from ..vocab import (
    CONCEPT,
    DCT,
    MARL,
    NIF,
    OWL,
    PREFIXES,
    PROV,
    RDF,
    RDFS,
    SG,
    SKOS,
    G,
    Iri,
    Minter,
    Row,
    compute_digest,
    shorten_iri,
    validate_iri,
)
from .database import Database, WritableDatabase
from .directory import Store
from .importing import add_in_chunks

_PACKAGE_NAMESPACES = (str(SG), str(SG).replace("#", "/"), str(CONCEPT))
_MINTED_KINDS = (
    *("alias", "author", "change", "column", "correction", "document", "entity", "fix", "holder"),
    *("link", "model", "prior", "scheme", "source", "subject", "tagger", "tally", "theme", "topic"),
)
_STORE_VOCABULARIES = tuple(PREFIXES.values())
_LINK_PROPERTIES = {
    *(OWL.sameAs, RDFS.seeAlso, DCT.subject, DCT.references, DCT.relation, SKOS.related),
    *(SKOS.exactMatch, SKOS.closeMatch, SKOS.broadMatch, SKOS.narrowMatch, SKOS.relatedMatch),
}
"""The properties from `_STORE_VOCABULARIES` that a loaded triple may use with the store's nodes."""
_SCORE_PROPERTIES = (MARL.hasPolarity, MARL.polarityValue)
"""Always rejected, because reports count every node that has one."""
_DOCUMENT_PROPERTIES = (
    DCT.date,
    DCT.language,
    str(NIF),
    str(MARL),
    PROV.wasAttributedTo,
    PROV.wasGeneratedBy,
)


def list_loaded_graphs(database: Database) -> list[Row]:
    """Return a row for each loaded graph in `database`: `graph`, `file`, the count of `triples`, and `public`."""
    return database.select_rows("exchange/loaded")


def load_graph(store: Store, path: Path, name: str | None, *, public: bool) -> Row:
    """Load `path` into the graph `name`. Return its `list_loaded_graphs` row, with a `replaced` flag."""
    with store.open_writer() as writer:
        minter = store.minter
        graph = validate_iri(name) if name else _choose_graph_iri(writer, minter, path.name)
        replaced = any(row["graph"] == graph for row in list_loaded_graphs(writer))
        is_name_taken = writer.oxigraph.contains_named_graph(ox.NamedNode(graph)) and not replaced
        if is_name_taken or graph.startswith(_get_reserved_prefixes(minter)):
            raise InputError(f"<{graph}> is one of the store's own names: choose another for the graph")
        _remove_loaded_graph(writer, graph)
        add_in_chunks(writer.oxigraph, _read_validated_quads(path, graph, minter), "Loading")
        (count,) = writer.select_column("exchange/size", graph=graph)
        if not count:
            raise InputError(f"{path.name} holds no triples")
        metadata: dict[Iri, Any] = {
            RDF.type: SG.LoadedGraph,
            SG.file: path.name,
            SG.triples: count,
            SG.public: public,
        }
        writer.add_triples(G.loaded, [(graph, property_, value) for property_, value in metadata.items()])
        writer.commit()
    return {"graph": graph, "file": path.name, "triples": count, "public": public, "replaced": replaced}


def unload_graph(store: Store, name: str | None) -> Iri:
    """Remove the loaded graph `name` from `store` and return its IRI.

    `name` is an IRI, a file name with or without its extension, or None if only one graph is loaded.
    """
    store.acquire_lease()  # Rejects a missing store, which `open_writer` would create.
    with store.open_writer() as writer:
        rows = list_loaded_graphs(writer)
        matches = [
            row for row in rows if name in (None, row["graph"]) or _matches_file_name(name, row["file"])
        ]
        if len(matches) != 1:
            graph_list = ", ".join(f"<{row['graph']}> ({row['file']})" for row in rows) or "none"
            raise InputError(f"Name one of the loaded graphs: {graph_list}")
        _remove_loaded_graph(writer, matches[0]["graph"])
        writer.commit()
    return Iri(matches[0]["graph"])


def _choose_graph_iri(database: Database, minter: Minter, file_name: str) -> Iri:
    """Return a graph IRI from the stem of `file_name`, or from the full name if another file has that stem."""
    by_stem, by_name = minter.mint_node("graph", _get_stem(file_name)), minter.mint_node("graph", file_name)
    files = {row["graph"]: row["file"] for row in list_loaded_graphs(database)}
    is_stem_taken = files.get(by_stem, file_name) != file_name
    return by_name if is_stem_taken or files.get(by_name) == file_name else by_stem


def _matches_file_name(name: str, file: str) -> bool:
    return Path(name).name == file or name == _get_stem(file)


def _get_stem(file: str) -> str:
    return Path(file.removesuffix(".gz")).stem


def _remove_loaded_graph(writer: WritableDatabase, graph: Iri) -> None:
    writer.remove_triples(graph)
    writer.remove_triples(G.loaded, graph)


def _get_reserved_prefixes(minter: Minter) -> tuple[str, ...]:
    """Return the IRI prefixes reserved for the store. The user may have other nodes under `minter.base`."""
    return (*_PACKAGE_NAMESPACES, *(f"{minter.base}{kind}/" for kind in _MINTED_KINDS))


def _read_validated_quads(path: Path, graph: Iri, minter: Minter) -> Iterator[ox.Quad]:
    """Yield the triples of `path` as quads of `graph`.

    Queries see the union of all graphs, so raise InputError on a triple that could be mistaken for the store's
    data.
    """
    reserved_prefixes, graph_node, counter = (
        _get_reserved_prefixes(minter),
        ox.NamedNode(graph),
        itertools.count(1),
    )

    @cache
    def skolemise_node(blank: ox.BlankNode) -> ox.NamedNode:
        """Return an IRI for `blank`, since only a node with an IRI has a page."""
        return ox.NamedNode(minter.mint_node("genid", f"{compute_digest(graph, size=4)}-{next(counter)}"))

    for subject, predicate, value, _ in read_rdf(path, base_iri=graph):
        if isinstance(value, ox.Triple):
            raise InputError(f"{path.name} has triples inside triples (RDF 1.2), which cannot be loaded")
        property_ = predicate.value
        uses_reserved_node = subject.value.startswith(reserved_prefixes) or (
            type(value) is ox.NamedNode and value.value.startswith(reserved_prefixes)
        )
        is_store_property = property_.startswith(_STORE_VOCABULARIES) and property_ not in _LINK_PROPERTIES
        if (
            property_.startswith(reserved_prefixes)
            or property_ in _SCORE_PROPERTIES
            or (uses_reserved_node and is_store_property)
        ):
            statement = " ".join(shorten_iri(term.value)[:80] for term in (subject, predicate, value))
            raise InputError(
                f"{path.name} speaks in the store's own terms, which would change its answers: {statement}. "
                "Link to its nodes with owl:sameAs or with properties of your own"
            )
        subject, value = (
            skolemise_node(term) if type(term) is ox.BlankNode else term for term in (subject, value)
        )
        # Queries identify a document by these properties of its graph IRI, so store them in g:loaded instead.
        is_document_metadata = subject == graph_node and property_.startswith(_DOCUMENT_PROPERTIES)
        yield ox.Quad(
            subject, predicate, value, ox.NamedNode(G.loaded) if is_document_metadata else graph_node
        )
