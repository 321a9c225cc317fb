"""The input options and output types that all readers share."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Hints:
    """The user's options for reading a file."""

    texts: tuple[str, ...] = ()
    """The headers of its text columns."""
    encoding: str | None = None
    header: bool | None = None
    """Whether a table has a header."""
    has_answers: bool = False
    """Whether the rows are survey answers or reviews. In a word list or a codebook, "total" is an ordinary entry."""


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    """The line or sheet row where it starts, as an editor numbers it, or its position in a list."""
    cells: Mapping[str, str]
    """Values by header. A short table row lacks the trailing headers."""
    problem: str | None = None
    """The reason why it could not be parsed."""
    sparse: bool = False
    """Whether a missing cell is empty, as in JSON, rather than a sign of corruption."""
    part: str | None = None
    """Its file within a directory, or its sheet."""
    is_container: bool = False
    """Whether it only contains nested rows, as a product contains its reviews."""
    merged: frozenset[str] = frozenset()
    """The headers of the cells merged with the row above. An answer in such a cell is counted once."""


@dataclass(frozen=True, slots=True)
class SkippedItem:
    """A row that yields no document, or a whole file or sheet if `number` is None."""

    number: int | None
    reason: str
    part: str | None = None

    def __str__(self) -> str:
        location = ", ".join(filter(None, [self.part, f"row {self.number}" if self.number else None]))
        return f"{location}: {self.reason}"


Item = Row | SkippedItem
