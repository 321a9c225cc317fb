"""Import of a full export into a new database, in constant memory."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import pyoxigraph as ox

from .. import progress
from ..errors import InputError
from ..syntaxes import RDF_SYNTAXES, parse_format, read_rdf
from ..vocab import SG, G
from .database import Database

# One bulk load holds all its quads in memory.
_QUADS_PER_LOAD = 200_000


def load_export(path: Path, directory: Path) -> str | None:
    """Load the export `path` into a new database in `directory`. Return its base IRI, or None if it minted no IRI."""
    syntax, _ = parse_format(path.name)
    if not RDF_SYNTAXES[syntax].supports_datasets:
        raise InputError(f"{path.name} cannot hold named graphs: import reads .nq, .trig or .jsonld.")
    database = Database(ox.Store(str(directory)))
    add_in_chunks(database.oxigraph, read_rdf(path, streaming=True), "Importing")
    # An export of the opinions describes some terms and concepts too, but never a knowledge graph itself.
    if not all(database.get_value(graph, SG.version) for graph in (G.ontology, G.senticnet)):
        raise InputError(f"{path} is not a full export: make one with `export --scope everything`.")
    database.oxigraph.flush()
    return next(iter(database.select_column("exchange/base")), None)


def add_in_chunks(store: ox.Store, quads: Iterator[ox.Quad], description: str) -> None:
    with progress.step(description, unit="quads") as advance:
        while chunk := list(itertools.islice(quads, _QUADS_PER_LOAD)):
            store.bulk_extend(chunk)
            advance(len(chunk))
