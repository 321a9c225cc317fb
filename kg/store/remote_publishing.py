"""Publication of an export to a remote SPARQL store, using only idempotent updates."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter

from pyoxigraph import NamedNode, Quad, Triple

from senticgraph import queries

from .. import progress
from ..vocab import DCT, KNOWLEDGE_GRAPHS, PRIVATE_GRAPHS, Iri
from .export import OPINION_GRAPHS, Selection
from .loaded import list_loaded_graphs
from .remote import Endpoint

# Virtuoso cannot compile much more than 4,000 triples in one block.
_BATCH_SIZE = 2000
_SEPARATOR = ";\n"

Update = tuple[str, int]
"""A SPARQL update and the number of quads that it inserts."""


def publish_selection(selection: Selection, endpoint: Endpoint) -> int:
    """Publish `selection` to `endpoint` and return the quad count. Data published by other stores is preserved."""
    count = 0
    with progress.step("Publishing", unit="quads") as advance:
        for sparql, size in _iter_updates(selection):
            endpoint.update(sparql)
            count += size
            advance(size)
    return count


def _iter_updates(selection: Selection) -> Iterator[Update]:
    # The manifest lists the documents sent so far, to distinguish them from those deleted locally.
    manifest_graph = Iri(selection.minter.base + "publishing")
    drop_manifest = queries.load("exchange/publish/drop", graph=manifest_graph), 0
    if selection.scope != "network":
        yield drop_manifest
        yield from _batch_updates(_iter_document_updates(selection.iter_document_quads(), manifest_graph))
        documents, source = selection.document_prefix, selection.source
        yield (
            queries.load(
                "exchange/publish/delete_stale_documents",
                documents=documents,
                source=source,
                sent=manifest_graph,
            ),
            0,
        )
        yield drop_manifest
        if source is None:
            # The remote store may hold the original under a loaded graph's name.
            preserved_graphs = {
                *KNOWLEDGE_GRAPHS,
                *(row["graph"] for row in list_loaded_graphs(selection.snapshot)),
            }
            for graph in sorted(
                {*selection.list_shared_graphs(), *OPINION_GRAPHS, *PRIVATE_GRAPHS} - preserved_graphs
            ):
                yield (
                    queries.load(
                        "exchange/publish/delete_own_nodes", graph=graph, base=selection.minter.base
                    ),
                    0,
                )
    yield from _iter_node_updates(selection.iter_shared_quads())


def _iter_document_updates(quads: Iterable[Quad], manifest_graph: Iri) -> Iterator[Update]:
    for document, document_quads in itertools.groupby(quads, attrgetter("graph_name")):
        graph = Iri(document.value)
        manifest_entry = Triple(document, NamedNode(DCT.isPartOf), NamedNode(manifest_graph))
        # Sent with the first batch, so that a short document is replaced in one request.
        preamble = [
            queries.load("exchange/publish/drop", graph=graph),
            _build_insert(manifest_graph, [manifest_entry]),
        ]
        while triples := [quad.triple for quad in itertools.islice(document_quads, _BATCH_SIZE)]:
            yield _SEPARATOR.join([*preamble, _build_insert(graph, triples)]), len(triples)
            preamble = []


def _iter_node_updates(quads: Iterable[Quad]) -> Iterator[Update]:
    """Yield updates that replace `quads` node by node, since their graphs may also hold other stores' nodes."""
    pending_triples: dict[Iri, list[Triple]] = defaultdict(list)
    for (name, _), description in itertools.groupby(quads, attrgetter("graph_name.value", "subject")):
        graph = Iri(name)
        pending_triples[graph] += (quad.triple for quad in description)
        if len(pending_triples[graph]) >= _BATCH_SIZE:
            yield _build_replacement(graph, pending_triples.pop(graph))
    yield from itertools.starmap(_build_replacement, pending_triples.items())


def _build_replacement(graph: Iri, triples: list[Triple]) -> Update:
    nodes = dict.fromkeys(map(Iri, map(attrgetter("subject.value"), triples)))
    delete_update = queries.load("exchange/publish/delete_nodes", graph=graph, nodes=nodes)
    return delete_update + _SEPARATOR + _build_insert(graph, triples), len(triples)


def _build_insert(graph: Iri, triples: Iterable[Triple]) -> str:
    lines = "".join(f"{triple} .\n" for triple in triples)
    return queries.load("exchange/publish/insert", graph=graph).replace("#triples\n", lines)


def _batch_updates(updates: Iterable[Update]) -> Iterator[Update]:
    batch, size = [], 0
    for update, count in updates:
        batch.append(update)
        size += count
        if size >= _BATCH_SIZE:
            yield _SEPARATOR.join(batch), size
            batch, size = [], 0
    if batch:
        yield _SEPARATOR.join(batch), size
