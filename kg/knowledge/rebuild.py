"""Rebuilding of a store into a new database that starts as a copy of the cached knowledge."""

from collections.abc import Iterator, Set
from itertools import chain, islice

import pyoxigraph as ox

from .. import progress
from ..store.writer import Writer
from ..vocab import KNOWLEDGE_GRAPHS, G, Iri
from .build import find_matching_knowledge, refresh_graphs

_QUADS_PER_LOAD = 200_000
_METADATA_GRAPHS = (G.columns, G.parses, G.priors, G.catalog, G.authors)
"""The shared graphs that describe a document, its parse, a prior or an author."""


def rebuild_database(writer: Writer, without: Set[Iri] = frozenset()) -> None:
    """Rebuild the database of `writer` with this version's knowledge, physically dropping deleted data.

    `without` holds the IRIs of the graphs, documents, priors and authors to omit.
    """
    seed = find_matching_knowledge(writer)
    with (
        writer.replace_database(seed) as old_store,
        progress.step("Rewriting the store", unit="quads") as advance,
    ):
        skipped = {*without, *(KNOWLEDGE_GRAPHS if seed else ())}
        graphs = [graph for graph in old_store.named_graphs() if graph.value not in skipped]
        quads = chain.from_iterable(_iter_retained_quads(old_store, graph, without) for graph in graphs)
        while chunk := list(islice(quads, _QUADS_PER_LOAD)):
            writer.oxigraph.bulk_extend(chunk)
            advance(len(chunk))
    refresh_graphs(writer)


def _iter_retained_quads(
    old_store: ox.Store, graph: ox.NamedNode | ox.BlankNode, without: Set[Iri]
) -> Iterator[ox.Quad]:
    quads = old_store.quads_for_pattern(None, None, None, graph)
    if without and graph.value in _METADATA_GRAPHS:
        return (quad for quad in quads if str(quad.subject)[1:-1].removesuffix("/parse") not in without)
    return quads
