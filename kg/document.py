"""An input text and the metadata from its row."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

Span = tuple[int, int]
"""Code point offsets into the original text, end exclusive."""


@dataclass(frozen=True, slots=True)
class Document:
    text: str
    key: str = ""
    """The id column's value, if there is one."""
    author: str | None = None
    date: datetime.date | None = None
    subject: str | None = None
    """What the row is about, such as the product reviewed."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The row's other non-empty cells, its other answers too, by header and in the file's order."""
    target: Span | None = None
    """The span whose sentiment is requested."""
    question: str | None = None
    """The row's cell in the question column, or else the header of the text's column, such as "Cons"."""
    row: int | None = None
    """The 1-based index of its row in the input. The answers of one respondent share the first's."""
    date_cell: str | None = None
    """The date as it was written, such as "5/25/2019 15:54", unless that is its ISO form."""


class Layout(NamedTuple):
    """A file's headers in order, and those that hold the author, the date and the subject.

    A long-format survey also has the roles "question" and "text", the column of the answers to it.
    """

    headers: Sequence[str]
    roles: dict[str, str]


def spans_overlap(spans: Sequence[Span], other_spans: Sequence[Span]) -> bool:
    return any(start < other[1] and other[0] < end for start, end in spans for other in other_spans)
