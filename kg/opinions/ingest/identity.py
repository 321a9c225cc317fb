"""The records by which incoming documents are compared with stored ones."""

from typing import NamedTuple

from ...document import Document
from ...vocab import Iri, compute_digest

DISTINCTIVE_WORD_COUNT = 8
"""The word count from which two people rarely write an identical text."""


class Fingerprint(str):
    """Four concatenated hashes: of the text, the author and date, the subject, and the other cells."""

    __slots__ = ()

    @classmethod
    def from_document(cls, document: Document) -> "Fingerprint":
        text = "\n".join(document.text.strip().splitlines())
        cells = sorted((header.casefold(), cell) for header, cell in document.columns.items())
        return cls(
            compute_digest(text, size=8)
            + compute_digest(document.author or "", str(document.date), size=4)
            + compute_digest(document.subject or "", size=3)
            + compute_digest(*(part for cell in cells for part in cell), size=4)
        )

    @property
    def text_hash(self) -> str:
        return self[:16]

    @property
    def author_date_hash(self) -> str:
        return self[16:24]

    @property
    def subject_hash(self) -> str:
        return self[24:30]

    @property
    def content_hash(self) -> str:
        """The hashes of everything but the non-text cells, whose changes need no re-analysis."""
        return self[:30]


class StoredRecord(NamedTuple):
    iri: Iri
    fingerprint: Fingerprint
    question: str | None
    id: str | None
    row: int | None
    date_cell: str | None


class IncomingRecord(NamedTuple):
    fingerprint: Fingerprint
    question: str | None
    id: str | None
    row: int | None
    date_cell: str | None
    has_author: bool
    word_count: int
    """Capped just above DISTINCTIVE_WORD_COUNT."""
    spool_offset: int

    @classmethod
    def from_document(cls, document: Document, spool_offset: int) -> "IncomingRecord":
        return cls(
            Fingerprint.from_document(document),
            document.question,
            document.key or None,
            document.row,
            document.date_cell,
            bool(document.author),
            len(document.text.split(maxsplit=DISTINCTIVE_WORD_COUNT)),
            spool_offset,
        )
