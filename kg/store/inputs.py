"""Registry of ingested files, which no command may overwrite. Only hashes of their paths are stored."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError
from ..vocab import compute_digest

_FILE = "inputs"
_TABLE_EXTENSIONS = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".xlsx")


class Inputs:
    def __init__(self, store: Path) -> None:
        self._file = store / _FILE

    @contextmanager
    def record_paths(self, paths: Iterable[Path]) -> Iterator[None]:
        """Record the files in or below `paths` when the block exits, even if the ingest was interrupted."""
        try:
            yield
        finally:
            if self._file.with_name("store.json").exists():
                files = (file for path in paths for file in (path, *path.rglob("*")))
                self._add_digests(_hash_path(file) for file in files if file.is_file())

    def record_names(self, sources: Iterable[str]) -> None:
        """Record the possible table file names of `sources`, for an old store whose input paths are unknown."""
        self._add_digests(
            _hash_file_name(source + extension) for source in sources for extension in _TABLE_EXTENSIONS
        )

    def record_source(self, path: Path, source: str) -> None:
        self._add_digests([_hash_source(path, source), _hash_source(path, "")])

    def was_ingested_into(self, path: Path, default_source: str, source: str) -> bool:
        """Return whether `path` was ingested into `source`, assuming `default_source` if none was recorded."""
        digests = self._read_digests()
        if _hash_source(path, "") in digests:
            return _hash_source(path, source) in digests
        was_ingested = not path.is_file() or not digests.isdisjoint(
            {_hash_path(path), _hash_file_name(path.name)}
        )
        return source == default_source and was_ingested and not path.is_dir()

    def check_output_path(self, output: Path) -> None:
        if output.is_file() and not self._read_digests().isdisjoint(
            {_hash_path(output), _hash_file_name(output.name)}
        ):
            raise InputError(
                f"{output} was ingested into this store, and is not written over: choose another name"
            )

    def copy_to(self, store: Path) -> None:
        Inputs(store)._add_digests(self._read_digests())

    def _read_digests(self) -> set[str]:
        return set(self._file.read_text("ascii").split()) if self._file.exists() else set()

    def _add_digests(self, digests: Iterable[str]) -> None:
        with self._file.open("a", encoding="ascii") as file:
            file.writelines(f"{digest}\n" for digest in set(digests) - self._read_digests())


def _hash_path(path: Path) -> str:
    return compute_digest("path", os.fsencode(path.resolve()).hex())


def _hash_source(path: Path, source: str) -> str:
    # Standard input and pipes have no persistent path.
    return compute_digest("source", _hash_path(path) if path.is_file() or path.is_dir() else "", source)


def _hash_file_name(name: str) -> str:
    return compute_digest("name", os.fsencode(name).hex())
