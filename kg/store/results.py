"""The result of a user's query, as Python values, a data frame, an rdflib graph or a file."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyoxigraph as ox

from ..errors import InputError
from ..extras import require_extra
from ..syntaxes import RDF_SYNTAXES, RESULT_SYNTAXES, open_output_stream, write_rdf
from ..vocab import PREFIXES, Row, from_term

if TYPE_CHECKING:
    import pandas
    import rdflib


class Result:
    """A sequence of rows, each a dict from column to an IRI, number, bool, string or None.

    ASK gives one row, in the column `answer`, and is true or false itself. CONSTRUCT and DESCRIBE give the
    columns `subject`, `predicate` and `object`.
    """

    def __init__(self, body: bytes, syntax: str) -> None:
        self._body = body
        self._syntax = syntax

    @property
    def is_rdf(self) -> bool:
        return self._syntax in RDF_SYNTAXES

    @cached_property
    def columns(self) -> list[str]:
        if self.is_rdf:
            return ["subject", "predicate", "object"]
        parsed = self._parse_solutions()
        return (
            ["answer"]
            if isinstance(parsed, ox.QueryBoolean)
            else [variable.value for variable in parsed.variables]
        )

    @cached_property
    def rows(self) -> list[Row]:
        parsed: Any = self._parse_triples() if self.is_rdf else self._parse_solutions()
        if isinstance(parsed, ox.QueryBoolean):
            return [{"answer": bool(parsed)}]
        return [dict(zip(self.columns, map(_convert_term, terms), strict=True)) for terms in parsed]

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> Row:
        return self.rows[index]

    def __bool__(self) -> bool:
        parsed = None if self.is_rdf else self._parse_solutions()
        return bool(parsed if isinstance(parsed, ox.QueryBoolean) else self.rows)

    def to_frame(self) -> "pandas.DataFrame":
        with require_extra("pandas", "A data frame"):
            import pandas

        return pandas.DataFrame(self.rows, columns=self.columns)

    def to_rdflib(self) -> "rdflib.Graph":
        """Return the triples of a CONSTRUCT or DESCRIBE query as an rdflib graph."""
        if not self.is_rdf:
            raise InputError("Only CONSTRUCT and DESCRIBE queries give a graph.")
        return to_rdflib_graph(self._parse_triples())

    def write(self, write: Callable[[bytes], object], syntax: str) -> None:
        """Serialise the result to `write` in `syntax`, a key of RDF_SYNTAXES or RESULT_SYNTAXES by query type."""
        supported_syntaxes = RDF_SYNTAXES if self.is_rdf else RESULT_SYNTAXES
        if syntax not in supported_syntaxes:
            raise InputError(
                f"The answer to this kind of query can be written as {', '.join(supported_syntaxes)}."
            )
        if self.is_rdf:
            write_rdf(self._parse_triples(), write, syntax)
        else:
            self._parse_solutions().serialize(
                open_output_stream(write, RESULT_SYNTAXES[syntax]), RESULT_SYNTAXES[syntax]
            )

    def _parse_solutions(self) -> ox.QuerySolutions | ox.QueryBoolean:
        return ox.parse_query_results(self._body, RESULT_SYNTAXES[self._syntax])

    def _parse_triples(self) -> Iterator[ox.Triple]:
        return (quad.triple for quad in ox.parse(self._body, RDF_SYNTAXES[self._syntax]))


def to_rdflib_graph(triples: Iterable[ox.Triple | ox.Quad]) -> "rdflib.Graph":
    """Return `triples` as an in-memory rdflib graph on Oxigraph, which is much faster than the default store."""
    import oxrdflib
    import rdflib

    graph_name = ox.NamedNode(PREFIXES["g"] + "view")
    store = ox.Store()
    store.bulk_extend(
        ox.Quad(triple.subject, triple.predicate, triple.object, graph_name) for triple in triples
    )
    graph = rdflib.Graph(oxrdflib.OxigraphStore(store=store), graph_name.value, bind_namespaces="core")
    for prefix, namespace in PREFIXES.items():
        graph.bind(prefix, namespace)
    return graph


def _convert_term(term: Any) -> Any:
    """Convert `term` to a Python value. A query can create triple terms and blank nodes, which are never stored."""
    return str(term) if isinstance(term, ox.Triple | ox.BlankNode) else from_term(term)
