"""Extraction of gzip and zip files into a temporary directory."""

import gzip
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError, LimitError
from .formats import Kind

MAX_UNPACKED_BYTES = 2_000_000_000


@contextmanager
def extract_archive(path: Path, kind: Kind) -> Iterator[Path]:
    """Extract the archive `path` and yield its only file, or the directory if it has several."""
    with tempfile.TemporaryDirectory(prefix="senticgraph-") as temporary:
        directory = Path(temporary)
        try:
            (_extract_gzip if kind == "gzip" else _extract_zip)(path, directory)
        except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError) as error:
            raise InputError(f"{path.name} cannot be unpacked: {error}") from error
        files = [entry for entry in directory.rglob("*") if entry.is_file()]
        yield files[0] if len(files) == 1 else directory


def _extract_gzip(path: Path, directory: Path) -> None:
    with gzip.open(path) as compressed, (directory / path.stem).open("wb") as file:
        while chunk := compressed.read(1 << 20):
            _check_size(path, file.tell() + len(chunk))
            file.write(chunk)


def _extract_zip(path: Path, directory: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        members = [entry for entry in archive.infolist() if not entry.filename.startswith("__MACOSX/")]
        _check_size(path, sum(member.file_size for member in members))
        archive.extractall(directory, members)


def _check_size(path: Path, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise LimitError(f"{path.name} unpacks to over {MAX_UNPACKED_BYTES:,} bytes: unpack it first")
