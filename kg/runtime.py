"""Settings of the running process."""

import contextlib
import gc
import resource

_MAX_OPEN_FILES = 10_240
"""The maximum that macOS allows."""


def raise_gc_threshold() -> None:
    """Make garbage collection rarer in this package's processes, which allocate many small objects and few cycles."""
    gc.set_threshold(100_000)


def raise_open_file_limit() -> int:
    """Raise the open-file limit to `_MAX_OPEN_FILES` or the hard limit, and return it.

    Each open database may hold over 100 files, a process may have several, and macOS's default is 256.
    """
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    target_limit = _MAX_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _MAX_OPEN_FILES)
    if soft == resource.RLIM_INFINITY or soft >= target_limit:
        return target_limit
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (target_limit, hard))
        return target_limit
    return soft
