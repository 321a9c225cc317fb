"""Atomic writing of output files."""

import contextlib
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from .errors import InputError


@contextlib.contextmanager
def write_atomically(path: Path) -> Iterator[IO[bytes]]:
    """Yield a file that replaces `path` only when the block completes."""
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to write into.")
    if path.exists() and not path.is_file():
        # A pipe or a device is written to, never replaced.
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    partial_path = path.with_name(f"{path.name}.{secrets.token_hex(4)}.partial")
    try:
        with partial_path.open("xb") as file:
            if path.exists():
                shutil.copymode(path, partial_path)
            yield file
        partial_path.replace(path)
    finally:
        partial_path.unlink(missing_ok=True)
