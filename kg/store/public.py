"""The public view of a store: a copy of each snapshot without the personal data.

No query on such a copy can return personal data, so its readers need no filtering.
"""

import shutil
import tempfile
import threading
from pathlib import Path
from typing import NoReturn

import pyoxigraph as ox

from ..errors import RefusedError, StoreError
from ..vocab import KNOWLEDGE_GRAPHS, G, Minter
from .database import WritableDatabase, clone_database
from .directory import Store
from .export import OPINION_GRAPHS, PERSONAL_CORRECTION_PROPERTIES
from .languages import list_language_graphs
from .loaded import list_loaded_graphs
from .redaction import Redactor
from .snapshots import Lease, get_public_copy_path

PUBLIC_GRAPHS = (*KNOWLEDGE_GRAPHS, *OPINION_GRAPHS, G.tallies, G.rowNumbers)
"""Retained along with the documents, added languages and public loaded graphs. All other graphs are removed."""


class PublicStore(Store):
    """A read-only, redacted view that tracks the store in `path`."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._copy_lock = threading.Lock()

    @property
    def minter(self) -> Minter:
        return Minter(super().minter.base)

    def acquire_lease(self) -> Lease:
        private_lease = super().acquire_lease()
        copy = get_public_copy_path(private_lease.path)
        with self._copy_lock:
            try:
                if not copy.exists():
                    _create_public_copy(private_lease.path, copy, super().minter)
            except OSError as error:
                # Another server may have created it concurrently.
                if not copy.exists():
                    raise StoreError(f"Cannot make the store's public copy: {error}") from error
        return Lease(copy)

    def open_writer(self) -> NoReturn:
        raise RefusedError("The public view of a store cannot be changed.")


def _create_public_copy(snapshot: Path, copy: Path, minter: Minter) -> None:
    temporary_directory = Path(tempfile.mkdtemp(dir=snapshot))
    try:
        clone_database(snapshot, temporary_directory)
        _remove_personal_data(temporary_directory, minter)
        temporary_directory.rename(copy)
    finally:
        shutil.rmtree(temporary_directory, ignore_errors=True)


def _remove_personal_data(directory: Path, minter: Minter) -> None:
    database = WritableDatabase(ox.Store(str(directory)))
    public_graphs = {*PUBLIC_GRAPHS, *list_language_graphs(database).values(), G.loaded}
    # Reports count respondents by row number, which is not personal.
    database.run_update("store/copy_row_numbers")
    for row in list_loaded_graphs(database):
        if row["public"]:
            public_graphs.add(row["graph"])
        else:
            database.remove_triples(G.loaded, row["graph"])
    for graph in list(database.oxigraph.named_graphs()):
        if graph.value not in public_graphs and not graph.value.startswith(minter.base + "document/"):
            database.oxigraph.remove_graph(graph)
    for property_ in PERSONAL_CORRECTION_PROPERTIES:
        database.remove_triples(G.corrections, None, property_)
    _redact_database(database, minter)
    database.oxigraph.flush()


def _redact_database(database: WritableDatabase, minter: Minter) -> None:
    redactor = Redactor(database, minter)
    affected = redactor.find_affected_quads()
    redacted = set(redactor.redact_quads(affected))
    for quad in affected - redacted:
        database.oxigraph.remove(quad)
    database.oxigraph.extend(redacted - affected)
