"""Wrapper of an open Oxigraph database that runs named query files and converts terms to Python values."""

import csv
import io
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, cast

import pyoxigraph as ox

from senticgraph import queries
from senticgraph.queries import Parameter

from ..nquads import build_delete_update
from ..vocab import Iri, Row, Triple, Value, from_json, from_term, to_term

_MIN_BULK_LOAD_BYTES = 2 << 20


class Database:
    """A database whose default graph is the union of all graphs. Without `oxigraph`, it is empty and in memory."""

    def __init__(self, oxigraph: ox.Store | None = None) -> None:
        self._oxigraph = ox.Store() if oxigraph is None else oxigraph

    @property
    def oxigraph(self) -> ox.Store:
        return self._oxigraph

    def run_query(self, name: str, /, **parameters: Parameter) -> Any:
        """Run the query `name` and return pyoxigraph's lazy result.

        Keep this object alive, and stay on this thread, while reading the result.
        """
        return self.oxigraph.query(queries.load(name, **parameters), use_default_graph_as_union=True)

    def select_table(self, name: str, /, **parameters: Parameter) -> tuple[tuple[str, ...], list[Row]]:
        """Return the variable names and the rows of the query `name`."""
        result = json.loads(self._fetch_json_result(name, queries.load(name, **parameters)))
        names, solutions = tuple(result["head"]["vars"]), result["results"]["bindings"]
        return names, [{name: from_json(solution.get(name)) for name in names} for solution in solutions]

    def select_rows(self, name: str, /, **parameters: Parameter) -> list[Row]:
        return self.select_table(name, **parameters)[1]

    def select_cells(self, name: str, /, **parameters: Parameter) -> Iterator[list[str]]:
        """Return the rows of the query `name` as strings, with "" for unbound variables.

        Serialising to CSV is ten times as fast as converting each term.
        """
        table = self.run_query(name, **parameters).serialize(format=ox.QueryResultsFormat.CSV)
        return islice(csv.reader(io.TextIOWrapper(io.BytesIO(table), "utf-8", newline="")), 1, None)

    def select_column(self, name: str, /, **parameters: Parameter) -> list[Any]:
        """Return the values of the first variable of the query `name`."""
        return [from_term(solution[0]) for solution in self.run_query(name, **parameters)]

    def construct_triples(self, name: str, /, **parameters: Parameter) -> bytes:
        """Return the result of the CONSTRUCT query `name` as N-Triples."""
        return cast(bytes, self.run_query(name, **parameters).serialize(format=ox.RdfFormat.N_TRIPLES))

    def get_values(self, subject: Iri, predicate: Iri) -> list[Any]:
        quads = self.oxigraph.quads_for_pattern(ox.NamedNode(subject), ox.NamedNode(predicate), None)
        return [from_term(quad.object) for quad in quads]

    def get_value(self, subject: Iri, predicate: Iri) -> Any:
        return next(iter(self.get_values(subject, predicate)), None)

    def _fetch_json_result(self, name: str, sparql: str) -> bytes:
        # Iterating over a result releases the GIL at every row, which costs up to 5 ms each time.
        solutions: Any = self.oxigraph.query(sparql, use_default_graph_as_union=True)
        return cast(bytes, solutions.serialize(format=ox.QueryResultsFormat.JSON))


class WritableDatabase(Database):
    def run_update(self, name: str, /, **parameters: Parameter) -> None:
        """Run the update `name`. Unlike a query, it must name the graphs that it reads."""
        self.oxigraph.update(queries.load(name, **parameters))

    def add_triples(self, graph: Iri, triples: Iterable[Triple]) -> None:
        graph_node = ox.NamedNode(graph)
        self.oxigraph.extend(
            ox.Quad(ox.NamedNode(s), ox.NamedNode(p), to_term(o), graph_node) for s, p, o in triples
        )

    def remove_triples(
        self, graph: Iri, subject: Iri | None = None, predicate: Iri | None = None, value: Value | None = None
    ) -> None:
        """Remove the triples of `graph` that match the pattern, or the graph itself if no pattern is given."""
        if subject is predicate is value is None:
            self.oxigraph.remove_graph(ox.NamedNode(graph))
            return
        pattern: list[Any] = [
            None if part is None else to_term(part) for part in (subject, predicate, value, graph)
        ]
        for quad in list(self.oxigraph.quads_for_pattern(*pattern)):
            self.oxigraph.remove(quad)

    def load_nquads(self, nquads: bytes) -> None:
        """Add `nquads` without validation; this package must have serialised them."""
        self.oxigraph.load(nquads, ox.RdfFormat.N_QUADS, lenient=True)

    def remove_nquads(self, nquads: bytes) -> None:
        """Remove `nquads` in a single update."""
        self.oxigraph.update(build_delete_update(nquads.splitlines()))

    def bulk_load_nquads(self, nquads: bytes) -> None:
        """Add `nquads` with the bulk loader: twice as fast as `load_nquads` on many quads, slower on few."""
        self.oxigraph.bulk_load(nquads, ox.RdfFormat.N_QUADS, lenient=True)

    def load_file(self, path: Path) -> None:
        """Add the N-Quads in `path` without validation, using the bulk loader if the file is large."""
        if path.stat().st_size < _MIN_BULK_LOAD_BYTES:
            self.load_nquads(path.read_bytes())
        else:
            self.oxigraph.bulk_load(path=path, format=ox.RdfFormat.N_QUADS, lenient=True)


def clone_database(source: Path, target: Path) -> None:
    """Copy the closed database `source` to `target`, hard-linking its immutable table files where possible."""
    target.mkdir(exist_ok=True)
    for file in filter(Path.is_file, source.iterdir()):
        if file.suffix == ".sst":
            try:
                os.link(file, target / file.name)
                continue
            except OSError:
                pass
        shutil.copyfile(file, target / file.name)
