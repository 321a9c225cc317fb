"""Selection of the quads to export, and their serialisation to a file."""

import contextlib
import gzip
import itertools
from collections.abc import Iterable, Iterator
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import IO, Literal, get_args

from pyoxigraph import NamedNode, Quad

from ..errors import InputError
from ..outputs import write_atomically
from ..syntaxes import RDF_SYNTAXES, parse_format, write_rdf
from ..vocab import DCT, KNOWLEDGE_GRAPHS, PRIVATE_GRAPHS, RDF, RDFS, SG, SHARED_GRAPHS, G, Iri, Minter
from .conformance import add_implied_quads
from .languages import list_language_graphs
from .redaction import Redactor
from .snapshots import Snapshot

Scope = Literal["opinions", "network", "everything"]
SCOPES: tuple[Scope, ...] = get_args(Scope)
OPINION_GRAPHS = (*SHARED_GRAPHS, G.corrections)
"""The graphs that are exported with the documents."""
PERSONAL_CORRECTION_PROPERTIES = (DCT.creator, RDFS.comment)
"""The personal properties of a correction: its creator and their note."""

# RDF is so repetitive that a fast level compresses nearly as well as Python's slow default.
_GZIP_LEVEL = 3


class Selection:
    """The quads of an export. Graphs are allowlisted, so a new kind of graph is not exported until it is listed."""

    def __init__(
        self, snapshot: Snapshot, minter: Minter, scope: Scope, source: str | None, personal: bool
    ) -> None:
        if scope not in SCOPES:
            raise InputError(f"The scope must be one of {', '.join(SCOPES)}, not {scope!r}.")
        if source is not None and scope != "opinions":
            raise InputError(f"A source narrows the opinions; it cannot be used with the scope {scope!r}.")
        self.snapshot, self.minter, self.scope = snapshot, minter, scope
        self.source = None if source is None else self._resolve_source(source)
        self._shared_graphs = (*OPINION_GRAPHS, *(PRIVATE_GRAPHS if personal else ()))
        self._includes_personal = personal or scope == "everything"
        self.document_prefix = minter.base + "document/"
        self._linked_nodes: set[str] = set()

    def iter_quads(self) -> Iterator[Quad]:
        return itertools.chain(self.iter_document_quads(), self.iter_shared_quads())

    def iter_document_quads(self) -> Iterator[Quad]:
        """Iterate over the quads of the selected documents, grouped by graph."""
        quads = self._iter_graph_quads(() if self.scope == "network" else self._iter_document_iris())
        return self._add_implied_quads(
            self._redact_quads(self._record_links(quads) if self.source else quads)
        )

    def iter_shared_quads(self) -> Iterator[Quad]:
        """Iterate over the non-document quads, grouped by graph and subject. Consume the document quads first."""
        quads = self._add_implied_quads(self._redact_quads(self._iter_stored_shared_quads()))
        return (
            quads if self._includes_personal else itertools.filterfalse(_is_personal_correction_quad, quads)
        )

    def get_exported_iri(self, node: Iri) -> Iri:
        return self._redactor.get_alias(node) if self._redactor else node

    def _redact_quads(self, quads: Iterator[Quad]) -> Iterator[Quad]:
        return self._redactor.redact_quads(quads) if self._redactor else quads

    @cached_property
    def _redactor(self) -> Redactor | None:
        return (
            None
            if self._includes_personal or self.scope == "network"
            else Redactor(self.snapshot, self.minter)
        )

    def _add_implied_quads(self, quads: Iterator[Quad]) -> Iterator[Quad]:
        """Add implied quads to `quads` in the "opinions" scope only, so that importing a full export gives the same
        store.
        """
        return add_implied_quads(quads) if self.scope == "opinions" else quads

    def _iter_stored_shared_quads(self) -> Iterator[Quad]:
        if self.scope == "everything":
            return self._iter_graph_quads(self.list_shared_graphs())
        if self.scope == "network":
            return self._iter_graph_quads([*KNOWLEDGE_GRAPHS, *list_language_graphs(self.snapshot).values()])
        moods = self.snapshot.select_column("exchange/moods")
        if self.source:
            self._linked_nodes.update(moods)
            return self._iter_quads_linked_from_source()
        mentioned = dict.fromkeys(
            [*self.snapshot.select_column("exchange/mentioned_nodes", graphs=SHARED_GRAPHS), *moods]
        )
        described = (self._describe_node(node, KNOWLEDGE_GRAPHS) for node in mentioned)
        return itertools.chain(
            self._iter_graph_quads(self._shared_graphs), itertools.chain.from_iterable(described)
        )

    def list_shared_graphs(self) -> list[Iri]:
        """Return the IRIs of all graphs that are not documents."""
        names = (graph.value for graph in self.snapshot.oxigraph.named_graphs())
        return [Iri(name) for name in names if not name.startswith(self.document_prefix)]

    def _record_links(self, quads: Iterable[Quad]) -> Iterator[Quad]:
        """Yield `quads`, recording the non-document nodes that they link to."""
        documents, linked = self.document_prefix, self._linked_nodes
        for quad in quads:
            node = quad.object
            if type(node) is NamedNode and not (iri := node.value).startswith(documents):
                linked.add(iri)
            yield quad

    def _iter_quads_linked_from_source(self) -> Iterator[Quad]:
        """Yield the shared nodes reachable from the source's documents, stopping at the first network node."""
        for document in self._iter_document_iris():
            for quad in self._record_links(self._describe_node(document, self._shared_graphs)):
                # A column is the property of its cells.
                if _get_graph_iri(quad) == G.columns:
                    self._linked_nodes.add(quad.predicate.value)
                yield quad
        described: set[str] = set()
        while nodes := self._linked_nodes - described:
            described |= nodes
            for node in sorted(nodes):
                yield from self._record_links(self._describe_node(node, self._shared_graphs))
                yield from self._describe_node(node, KNOWLEDGE_GRAPHS)

    def _iter_document_iris(self) -> Iterator[str]:
        source = NamedNode(self.source) if self.source else None
        return map(
            _get_graph_iri, self.snapshot.oxigraph.quads_for_pattern(None, NamedNode(SG.source), source)
        )

    def _iter_graph_quads(self, names: Iterable[str]) -> Iterator[Quad]:
        find_quads = self.snapshot.oxigraph.quads_for_pattern
        return itertools.chain.from_iterable(find_quads(None, None, None, NamedNode(name)) for name in names)

    def _describe_node(self, node: str, graphs: Iterable[str]) -> list[Quad]:
        quads = self.snapshot.oxigraph.quads_for_pattern(NamedNode(node), None, None)
        return sorted((quad for quad in quads if _get_graph_iri(quad) in graphs), key=_get_graph_iri)

    def _resolve_source(self, name: str) -> Iri:
        source = self.minter.mint_node("source", name)
        if not self.snapshot.get_values(source, RDF.type):
            names = ", ".join(row["name"] for row in self.snapshot.select_rows("store/sources")) or "none"
            raise InputError(f"The store has no source {name!r}. Its sources: {names}.")
        return source


_get_graph_iri = attrgetter("graph_name.value")


def _is_personal_correction_quad(quad: Quad) -> bool:
    return _get_graph_iri(quad) == G.corrections and quad.predicate.value in PERSONAL_CORRECTION_PROPERTIES


def write_quads(quads: Iterable[Quad], file: IO[bytes], syntax: str, gzipped: bool) -> None:
    with contextlib.ExitStack() as stack:
        write = (
            stack.enter_context(gzip.GzipFile("", "wb", _GZIP_LEVEL, file)).write if gzipped else file.write
        )
        has_graphs = RDF_SYNTAXES[syntax].supports_datasets
        write_rdf(quads if has_graphs else map(attrgetter("triple"), quads), write, syntax)


def write_file(quads: Iterable[Quad], output: Path | IO[bytes], extension: str | None) -> None:
    """Write `quads` to `output` in the format of `extension`, such as "ttl" or "nq.gz".

    The default is the extension of `output`, or Turtle for a stream.
    """
    if not isinstance(output, Path):
        write_quads(quads, output, *parse_format(extension or "ttl"))
        return
    syntax, gzipped = parse_format(extension or output.name)
    with write_atomically(output) as file:
        write_quads(quads, file, syntax, gzipped)
