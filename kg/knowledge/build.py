"""The knowledge graphs that seed every store: built once and cached under a digest of their inputs.

SenticNet and the network are cached separately from the small graphs, so a change to those does not rebuild them.
"""

import gzip
import hashlib
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import pyoxigraph as ox

from senticgraph import ontology

from .. import progress
from ..cache import get_cache_directory, get_or_build_entry
from ..store.database import Database, WritableDatabase, clone_database
from ..vocab import KNOWLEDGE_GRAPHS, RDFS, SG, G, Iri, compute_digest
from . import senticnet

_ONTOLOGY_DIRECTORY = Path(ontology.__file__).parent
_TRAINED_DIRECTORY = Path(__file__).parents[1] / "trained"
_GRAPHS_BY_FILE = {
    "senticgraph": G.ontology,
    "patterns": G.patterns,
    "triggers": G.triggers,
    **dict.fromkeys(("words", "spellings", "people", "wordings", "reasons"), G.triggers),
    **dict.fromkeys(("calibration", "emotions"), G.calibration),
}
"""The graph of each Turtle file in the package, by stem. Unlisted files belong to the network."""
_READER_VERSION = "1"
"""Increment when the same SenticNet file starts to produce different triples."""
_DERIVATION_VERSION = "2"
"""Increment when the output of `derivation` changes."""


def get_knowledge_directory(release: Path | None = None) -> Path:
    """Return a closed database that holds the SenticNet `release` (default: 6) and the package's graphs."""
    path = release or senticnet.get_packaged_path()
    version = _compute_release_version(release)

    def load_senticnet(directory: Path) -> None:
        progress.note(f"Building the knowledge graph from {path.name}; this is done once")
        database = WritableDatabase(ox.Store(str(directory)))
        chunks = senticnet.serialise_release(path, G.senticnet)
        with ThreadPoolExecutor(1) as executor:
            chunk = next(chunks)
            while chunk:
                # The next chunk is parsed while this one loads.
                pending_load = executor.submit(database.bulk_load_nquads, chunk)
                chunk = next(chunks, b"")
                pending_load.result()
        database.add_triples(
            G.senticnet, [(G.senticnet, SG.version, version), (G.senticnet, RDFS.label, path.name)]
        )
        _load_package_graph(database, G.network)
        _compact_database(database)

    def load_package_graphs(directory: Path) -> None:
        clone_database(
            get_or_build_entry(
                f"senticnet-{compute_digest(version, _compute_package_versions()[G.network])}", load_senticnet
            ),
            directory,
        )
        database = WritableDatabase(ox.Store(str(directory)))
        refresh_graphs(database)
        database.oxigraph.flush()

    return get_or_build_entry(_get_cache_name(version), load_package_graphs)


def find_matching_knowledge(database: Database) -> Path | None:
    """Return the cached knowledge for the SenticNet release of `database`, or None for an evicted custom release."""
    version = str(database.get_value(G.senticnet, SG.version))
    if version == _compute_release_version(None):
        return get_knowledge_directory()
    directory = get_cache_directory() / _get_cache_name(version)
    return directory if directory.exists() else None


def _compute_release_version(release: Path | None) -> str:
    if release:
        return compute_digest(_READER_VERSION, _hash_file(release))
    # Hashing the default release would cost every command that runs without a store 50 ms.
    path = senticnet.get_packaged_path()
    return compute_digest(_READER_VERSION, f"{path.name} {path.stat().st_size}")


def _get_cache_name(version: str) -> str:
    return f"knowledge-{compute_digest(version, *_compute_package_versions().values())}"


def find_stale_graphs(database: Database) -> list[Iri]:
    """Return the package graphs in `database` that came from another version of the package."""
    return [
        graph
        for graph, version in _compute_package_versions().items()
        if database.get_value(graph, SG.version) != version
    ]


def refresh_graphs(database: WritableDatabase, graphs: Collection[Iri] = KNOWLEDGE_GRAPHS) -> None:
    """Reload those of `graphs` that are stale in `database`."""
    for graph in filter(graphs.__contains__, find_stale_graphs(database)):
        database.remove_triples(graph)
        _load_package_graph(database, graph)


def _load_package_graph(database: WritableDatabase, graph: Iri) -> None:
    load = database.oxigraph.bulk_load if graph == G.network else database.oxigraph.load
    for file in _list_package_files()[graph]:
        turtle = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        load(turtle, ox.RdfFormat.TURTLE, to_graph=ox.NamedNode(graph))
    if graph == G.network:
        from .derivation import derive_network

        derive_network(database)
    database.add_triples(graph, [(graph, SG.version, _compute_package_versions()[graph])])


def get_knowledge_version(database: Database) -> str:
    """Return a digest of the knowledge in `database`. Equal digests imply equal priors."""
    return compute_digest(
        *(str(database.get_value(graph, SG.version)) for graph in KNOWLEDGE_GRAPHS if graph != G.ontology)
    )


def _compact_database(database: WritableDatabase) -> None:
    with progress.step("Compacting the knowledge graph"):
        database.oxigraph.flush()
        database.oxigraph.optimize()


@cache
def _list_package_files() -> dict[Iri, list[Path]]:
    files: dict[Iri, list[Path]] = {}
    for file in sorted(
        [*_ONTOLOGY_DIRECTORY.glob("*.ttl"), *_TRAINED_DIRECTORY.glob("*.ttl.gz")], key=lambda file: file.name
    ):
        if (name := file.name.partition(".")[0]) != "shapes":
            files.setdefault(_GRAPHS_BY_FILE.get(name, G.network), []).append(file)
    return files


@cache
def _compute_package_versions() -> dict[Iri, str]:
    return {
        graph: compute_digest(_DERIVATION_VERSION, *map(_hash_file, files))
        for graph, files in _list_package_files().items()
    }


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
