"""Markers for sources whose last ingest was interrupted. They are files, so they persist if the process is killed."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..vocab import compute_digest

_PREFIX = "unfinished-"


class Unfinished:
    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def __contains__(self, source: object) -> bool:
        return self._get_marker_path(str(source)).exists()

    @contextmanager
    def mark_until_done(self, sources: Collection[str]) -> Iterator[None]:
        """Mark `sources` as unfinished, and clear the markers only if the block completes."""
        for source in sources:
            self._get_marker_path(source).touch()
        yield
        self.clear_marks(sources)

    def clear_marks(self, sources: Collection[str]) -> None:
        for source in sources:
            self._get_marker_path(source).unlink(missing_ok=True)

    def copy_to(self, directory: Path) -> None:
        for marker in self._directory.glob(f"{_PREFIX}*"):
            (directory / marker.name).touch()

    def _get_marker_path(self, source: str) -> Path:
        return self._directory / f"{_PREFIX}{compute_digest(source)}"
