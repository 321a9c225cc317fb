"""The token type, which every language and the encoder share."""

from enum import IntEnum
from typing import NamedTuple

MAX_SENTENCE_TOKENS = 96
"""A longer token sequence without a full stop is split into several sentences."""


class Shape(IntEnum):
    LOWER = 0
    TITLE = 1
    CAPITALS = 2
    ELONGATED = 3
    PICTURE = 4
    """An emoji or emoticon."""
    ADDRESS = 5
    """A URL, e-mail address or @name, whose spelling has no sentiment."""


class Token(NamedTuple):
    start: int
    end: int
    text: str
    """The normalized spelling, in the writer's case."""
    word: str
    """`text` in lower case."""
    shape: Shape
