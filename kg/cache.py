"""The user's cache of downloaded models and built knowledge. Entries are created atomically."""

import contextlib
import fcntl
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path

_MAX_UNUSED_SECONDS = 30 * 24 * 3600


def get_cache_directory() -> Path:
    return Path(os.environ.get("SENTICGRAPH_CACHE") or user_cache_path("senticgraph"))


def get_or_build_entry(name: str, build: Callable[[Path], object]) -> Path:
    """Return the cache directory `name`, calling `build` to populate it if it does not exist.

    Building `KIND-VERSION` evicts the other versions of that kind that are unused for `_MAX_UNUSED_SECONDS`.
    """
    directory = get_cache_directory() / name
    if directory.exists():
        with contextlib.suppress(OSError):  # The cache may be read-only.
            os.utime(directory)
        return directory
    from filelock import FileLock

    directory.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(directory.with_name(directory.name + ".lock")):
        if not directory.exists():
            partial_directory = directory.with_name(directory.name + ".partial")
            shutil.rmtree(partial_directory, ignore_errors=True)
            partial_directory.mkdir()
            try:
                build(partial_directory)
                partial_directory.rename(directory)
                _evict_unused_entries(name.rpartition("-")[0], partial_directory)
            finally:
                shutil.rmtree(partial_directory, ignore_errors=True)
    return directory


def _evict_unused_entries(kind: str, trash_directory: Path) -> None:
    """Delete the expired entries of `kind`.

    Eviction is by age, since other installations and SenticNet releases may share the cache.
    """
    # Only a directory with a sibling lock file was created by this module.
    for lock in get_cache_directory().glob(f"{kind}-*.lock"):
        entry = lock.with_suffix("")
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            descriptor = os.open(entry, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            if time.time() - entry.stat().st_mtime > _MAX_UNUSED_SECONDS:
                # An open snapshot holds a shared lock on its directory.
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                entry.rename(trash_directory)
                shutil.rmtree(trash_directory)
