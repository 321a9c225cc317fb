"""Numbered, immutable copies of the database. The highest number is the store's current content.

A reader holds a shared lock on its snapshot's directory. The kernel releases that lock when the reader exits, even
abnormally, and only then can the directory be deleted.
"""

import contextlib
import fcntl
import os
import shutil
import weakref
from functools import partial
from pathlib import Path, PurePath

import pyoxigraph as ox

from ..errors import StoreError
from ..runtime import raise_open_file_limit
from .database import Database
from .query_cache import get_cached_result


class Snapshot(Database):
    """A read-only database, leased for as long as this object lives. Other processes may open `path` too."""

    def __init__(self, path: Path) -> None:
        """Open the snapshot at `path`. Raise FileNotFoundError if it has been deleted."""
        self.path = path
        raise_open_file_limit()
        self._lease = Lease(path)
        try:
            super().__init__(ox.Store.read_only(str(path)))
        except (OSError, RuntimeError) as error:
            raise StoreError(f"The database in {path} is damaged; restore a backup ({error})") from error

    def _fetch_json_result(self, name: str, sparql: str) -> bytes:
        run_query = partial(super()._fetch_json_result, name, sparql)
        return (
            get_cached_result(self.path, sparql, run_query)
            if PurePath(name).parent.name == "reports"
            else run_query()
        )


class Lease:
    """A shared lock that prevents deletion of a snapshot, without opening it, for the lifetime of this object."""

    def __init__(self, path: Path) -> None:
        self.path = path
        locked_path = path.parent if path == get_public_copy_path(path.parent) else path
        descriptor = os.open(locked_path, os.O_RDONLY)
        weakref.finalize(self, _release_lease, descriptor, locked_path)
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        # The snapshot may have been deleted between the open and the lock.
        path.stat()


def get_public_copy_path(snapshot: Path) -> Path:
    """Return the path of the public copy of `snapshot`, which is inside it so that both are deleted together."""
    return snapshot / f"public-{snapshot.name}"


def find_latest_snapshot(directory: Path) -> Path:
    snapshots = _list_snapshots(directory)
    if not snapshots:
        raise StoreError(f"The store in {directory.parent} is damaged: it has no snapshot")
    return snapshots[-1]


def publish_snapshot(database_path: Path, directory: Path) -> None:
    """Atomically make the closed database at `database_path` the latest snapshot in `directory`."""
    snapshots = _list_snapshots(directory)
    database_path.rename(directory / str(int(snapshots[-1].name) + 1 if snapshots else 1))
    sync_path(directory)
    delete_unused_snapshots(directory)


def sync_path(path: Path) -> None:
    """Flush the content of the file `path`, or the entries of the directory, to disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def delete_unused_snapshots(directory: Path) -> None:
    """Delete the old snapshots in `directory` that have no reader."""
    for path in _list_snapshots(directory)[:-1]:
        # It has a reader, another process deleted it first, or this user has no write permission.
        with contextlib.suppress(OSError):
            descriptor = os.open(path, os.O_RDONLY)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.rename(path.with_suffix(".old"))
            finally:
                os.close(descriptor)
    for path in directory.glob("*.old"):
        shutil.rmtree(path, ignore_errors=True)


def _list_snapshots(directory: Path) -> list[Path]:
    return sorted(
        (path for path in directory.glob("*") if path.name.isdecimal()), key=lambda path: int(path.name)
    )


def _release_lease(descriptor: int, path: Path) -> None:
    os.close(descriptor)
    if path.name.isdecimal():
        delete_unused_snapshots(path.parent)
