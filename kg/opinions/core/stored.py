"""Loading of stored documents for re-analysis."""

import datetime
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from ...document import Document
from ...store.database import Database
from ...vocab import Iri
from .annotator import Model
from .quads import DocumentRecord, get_parse_iri

_DOCUMENTS_PER_QUERY = 2000


def read_stored_entries(database: Database, documents: Iterable[Iri]) -> Iterator[DocumentRecord]:
    remaining = iter(documents)
    while chunk := list(islice(remaining, _DOCUMENTS_PER_QUERY)):
        for row in database.select_rows("store/entries", documents=chunk):
            date = row["date"] and datetime.date.fromisoformat(row["date"])
            document = Document(row["text"], date=date, subject=row["subject"], question=row["question"])
            yield DocumentRecord(row["document"], row["source"], row["author"], document)


def attach_parses(
    database: Database, entries: Sequence[DocumentRecord], stored_model: Iri, model: Model
) -> list[DocumentRecord]:
    """Return `entries` with their stored parses, if `model` can reuse those that `stored_model` made."""
    if not model.can_reuse_parses(database, stored_model):
        return list(entries)
    rows = database.select_rows("store/parses", parses=[get_parse_iri(entry.iri) for entry in entries])
    parses = {row["parse"]: row["analyses"] for row in rows}
    return [replace(entry, parse=parses.get(get_parse_iri(entry.iri))) for entry in entries]
