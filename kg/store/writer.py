"""The exclusive writer. It modifies a private copy of the latest snapshot, so a crash cannot corrupt the store."""

import contextlib
import shutil
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import pyoxigraph as ox

from .. import progress
from ..errors import StoreError
from ..runtime import raise_open_file_limit
from . import snapshots
from .database import WritableDatabase, clone_database

_MAX_LAYERS = 12
"""Each commit adds one or two layers of files. Each layer slows every read, and at 20 RocksDB throttles writes."""
_POLL_INTERVAL_SECONDS, _IDLE_TIMEOUT_SECONDS = 0.02, 2
_INDEX_COUNT = 7
_MAX_OPEN_DATABASES = 3
"""These share the open-file limit: a writer, its snapshot, and an older snapshot that is still being read."""
_FULL_FILE_BYTES = 64 << 20


class Writer(WritableDatabase):
    """A database whose changes are visible only to itself, and not durable, until `commit`.

    While it is open, RocksDB compacts its files in the background, which can rewrite the whole database, so it is
    open only while in use. If there are too many files, each commit waits for only part of the compaction.
    """

    def __init__(self, snapshot_directory: Path, work_directory: Path) -> None:
        self.work_directory = work_directory
        """A directory for temporary files, emptied after the writer is closed."""
        self._snapshot_directory = snapshot_directory
        self._directory = work_directory / "database"
        self._open_store: ox.Store | None = None
        self._closed = False
        self._max_files = min(_MAX_LAYERS * _INDEX_COUNT, raise_open_file_limit() // _MAX_OPEN_DATABASES)
        self._publish_lock = threading.Lock()
        clone_database(snapshots.find_latest_snapshot(snapshot_directory), self._directory)

    @property
    def oxigraph(self) -> ox.Store:
        if self._closed:
            raise StoreError("This writer has been closed")
        if self._open_store is None:
            self._open_store = ox.Store(str(self._directory))
        return self._open_store

    def commit(self, *, is_long_job: bool = False) -> None:
        """Publish the changes as a new snapshot.

        With `is_long_job`, leave headroom for another commit and compact further when compaction is needed, so that
        small jobs need not wait.
        """
        limit = self._max_files - _INDEX_COUNT if is_long_job else self._max_files
        with self._publish_lock:
            self._publish_snapshot()
            if (
                _count_excess_files(
                    _list_table_sizes(snapshots.find_latest_snapshot(self._snapshot_directory))
                )
                > limit
            ):
                self._wait_for_compaction(self._max_files // 2 if is_long_job else limit)
                self._publish_snapshot()
            # pyoxigraph closes a database when its last reference is dropped.
            self._open_store = None

    @contextlib.contextmanager
    def replace_database(self, seed: Path | None) -> Iterator[ox.Store]:
        """Switch to a copy of the closed database `seed`, or to an empty one. Yield the previous content, read-only."""
        self.oxigraph.flush()
        self._open_store = None
        previous_directory = self._directory.rename(self.work_directory / "earlier")
        if seed:
            clone_database(seed, self._directory)
        yield ox.Store.read_only(str(previous_directory))
        shutil.rmtree(previous_directory)

    def close(self) -> None:
        with self._publish_lock:
            self._closed, self._open_store = True, None

    def _wait_for_compaction(self, max_files: int) -> None:
        """Wait until at most `max_files` excess files remain, or compaction stalls.

        RocksDB compacts one index at a time.
        """
        previous_sizes: list[int] = []
        last_change_time = time.monotonic()
        with progress.step("Compacting the store"):
            while _count_excess_files(sizes := _list_table_sizes(self._directory)) > max_files:
                if sizes != previous_sizes:
                    previous_sizes, last_change_time = sizes, time.monotonic()
                elif time.monotonic() - last_change_time > _IDLE_TIMEOUT_SECONDS:
                    return
                time.sleep(_POLL_INTERVAL_SECONDS)

    def _publish_snapshot(self) -> None:
        backup_path = self.work_directory / "snapshot"
        self.oxigraph.backup(str(backup_path))
        snapshots.publish_snapshot(backup_path, self._snapshot_directory)


def _list_table_sizes(directory: Path) -> list[int]:
    sizes = []
    for file in directory.glob("*.sst"):
        with contextlib.suppress(FileNotFoundError):  # Compaction has just deleted it.
            sizes.append(file.stat().st_size)
    return sorted(sizes)


def _count_excess_files(sizes: list[int]) -> float:
    """Return how many more table files there are than the total of `sizes` requires."""
    return len(sizes) - sum(sizes) / _FULL_FILE_BYTES
