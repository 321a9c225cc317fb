"""Cache of slow query results, stored in the directory of the immutable snapshot and deleted with it."""

import contextlib
import secrets
import time
from collections.abc import Callable
from pathlib import Path

from ..vocab import compute_digest

SLOW_SECONDS = 0.02
MAX_ENTRIES = 500
MAX_RESULT_BYTES = 8 << 20


def get_cached_result(snapshot: Path, sparql: str, run_query: Callable[[], bytes]) -> bytes:
    file = snapshot / "answers" / compute_digest(sparql, size=16)
    with contextlib.suppress(OSError):
        # A power failure can leave a file empty.
        if result := file.read_bytes():
            return result
    start_time = time.monotonic()
    result = run_query()
    if time.monotonic() - start_time >= SLOW_SECONDS and len(result) <= MAX_RESULT_BYTES:
        # The disk may be full, or read-only for this user.
        with contextlib.suppress(OSError):
            _write_entry(file, result)
    return result


def _write_entry(file: Path, result: bytes) -> None:
    file.parent.mkdir(exist_ok=True)
    entries = list(file.parent.iterdir())
    if len(entries) >= MAX_ENTRIES:
        min(entries, key=lambda entry: entry.stat().st_mtime).unlink()
    temporary_file = file.with_name(secrets.token_hex(8))
    temporary_file.write_bytes(result)
    temporary_file.rename(file)
