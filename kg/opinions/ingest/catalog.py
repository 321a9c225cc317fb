"""The stored and planned documents of each source, which an ingest matches its inputs against."""

import datetime
import json
import pickle
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import islice
from typing import IO

from ...document import Document, Layout
from ...store.database import Database
from ...vocab import Iri, Minter, from_term, get_local_name
from .identity import Fingerprint, IncomingRecord, StoredRecord
from .matching import AnswerMatcher, Relation
from .row_comparison import RowComparer

Matches = dict[int, StoredRecord]
"""A mapping from the index of an incoming record to its stored record."""

_DOCUMENTS_PER_QUERY = 2000


@dataclass
class Input:
    """The answers from one file or one Python API call."""

    layout: Layout | None
    records: list[IncomingRecord] = field(default_factory=list)
    headers: set[str] = field(default_factory=set)
    """The headers of the non-text cells."""


class Catalog:
    """The document records of each source. Incoming documents are spooled to `spool`; only records are in memory."""

    def __init__(self, database: Database, minter: Minter, spool: IO[bytes]) -> None:
        self.sources = _read_records(database)
        self.layouts = read_layouts(database)
        self._database = database
        self._minter = minter
        self._spool = spool
        self._planned_offsets: dict[Iri, int] = {}
        self._find_documents_with_cell = cache(partial(_query_documents_with_cell, database, minter))

    def spool_input(self, documents: Iterable[Document], layout: Layout | None) -> Input:
        incoming = Input(layout)
        self._spool.seek(0, 2)
        for document in documents:
            incoming.records.append(IncomingRecord.from_document(document, self._spool.tell()))
            incoming.headers.update(document.columns)
            pickle.dump(document, self._spool)
        return incoming

    def read_spooled(self, offset: int) -> Document:
        self._spool.seek(offset)
        document: Document = pickle.load(self._spool)
        return document

    def get_author_iri(self, name: str) -> Iri:
        """Return the stored IRI of the author `name`, or mint one. An imported store's IRIs used a different secret."""
        return self._authors.get(name) or self._minter.mint_author(name)

    @cached_property
    def _authors(self) -> dict[str, Iri]:
        return {name.value: Iri(author.value) for name, author in self._database.run_query("store/authors")}

    def add_record(self, source: str, record: StoredRecord, spool_offset: int) -> None:
        self.sources[source][record.iri] = record
        self._planned_offsets[record.iri] = spool_offset

    def match_records(
        self,
        incoming: Input,
        indexes: Iterable[int],
        source: str,
        relation: Relation,
        *,
        is_resumed: bool = False,
    ) -> Matches:
        """Match the records of `incoming` at `indexes` against the documents of `source`."""
        incoming_by_question = defaultdict(list)
        for index in sorted(indexes, key=lambda index: incoming.records[index].row or 0):
            incoming_by_question[incoming.records[index].question].append(index)
        stored_by_question = defaultdict(list)
        for record in sorted(self.sources[source].values(), key=lambda record: (record.row or 0, record.iri)):
            stored_by_question[record.question].append(record)
        matches: Matches = {}
        for question, unmatched in incoming_by_question.items():
            for stored_question in sorted(stored_by_question, key=lambda other: other != question):
                stored = stored_by_question[stored_question]
                if not unmatched:
                    break
                if not stored or not self._is_same_question(
                    incoming, incoming.records[unmatched[0]], stored, source
                ):
                    continue
                records = [incoming.records[index] for index in unmatched]
                build_comparer = partial(self._build_comparer, incoming, records, stored, source, relation)
                pairs = AnswerMatcher(records, stored, relation, build_comparer).find_pairs(
                    is_resumed=is_resumed
                )
                matches |= {unmatched[index]: stored[stored_index] for index, stored_index in pairs.items()}
                unmatched[:] = [index for index in unmatched if index not in matches]
                paired = set(pairs.values())
                stored[:] = [record for index, record in enumerate(stored) if index not in paired]
        unmatched = [index for group in incoming_by_question.values() for index in group]
        return matches | _match_sibling_answers(incoming, unmatched, matches, self.sources[source].values())

    def _is_same_question(
        self, incoming: Input, record: IncomingRecord, stored: Sequence[StoredRecord], source: str
    ) -> bool:
        """Return whether `record` may answer the same question as `stored`, which are documents of `source`.

        Two values of a question column are two questions, but the choice of that column may have changed.
        """
        roles = incoming.layout.roles if incoming.layout else {}
        stored_roles = layout.roles if (layout := self.layouts.get(source)) else {}
        stored_question = stored[0].question
        if record.question == stored_question or ("question" not in roles and "question" not in stored_roles):
            return self._is_same_column(incoming, record.question, stored)
        if "question" not in stored_roles:
            return stored_question in (None, roles["text"])
        if "question" not in roles:
            return record.question == stored_roles["text"]
        return roles["question"] != stored_roles["question"] and (
            self.read_spooled(record.spool_offset).columns.get(stored_roles["question"]) == stored_question
        )

    def _is_same_column(self, incoming: Input, question: str | None, stored: Sequence[StoredRecord]) -> bool:
        """Return whether `question` and `stored` are the same column, allowing for a renamed header.

        They differ if either header is among the other side's cells.
        """
        if question == stored[0].question:
            return True
        if stored[0].question in incoming.headers:
            return False
        return question is None or self._find_documents_with_cell(question).isdisjoint(
            record.iri for record in stored
        )

    def _build_comparer(
        self,
        incoming: Input,
        records: Sequence[IncomingRecord],
        stored: Sequence[StoredRecord],
        source: str,
        relation: Relation,
        incoming_indexes: Sequence[int],
        stored_indexes: Sequence[int],
    ) -> RowComparer:
        unplanned = [
            stored[index] for index in stored_indexes if stored[index].iri not in self._planned_offsets
        ]
        documents = read_stored_rows(self._database, [record.iri for record in unplanned])
        return RowComparer(
            {index: self.read_spooled(records[index].spool_offset) for index in incoming_indexes},
            {
                index: documents.get(iri := stored[index].iri)
                or self.read_spooled(self._planned_offsets[iri])
                for index in stored_indexes
            },
            incoming.layout,
            self.layouts.get(source),
            is_same_origin=relation != Relation.OTHER,
        )


def read_layouts(database: Database) -> dict[str, Layout]:
    """Return the layout of each source that has one. Texts from Python, and files of format 1, have none."""
    rows = database.select_rows("store/layouts")
    return {row["name"]: Layout(*json.loads(row["layout"])) for row in rows if row["layout"]}


def read_stored_rows(database: Database, iris: Iterable[Iri]) -> dict[Iri, Document]:
    """Return the documents `iris` with their authors, ids and cells."""
    documents = {}
    remaining = iter(iris)
    while chunk := list(islice(remaining, _DOCUMENTS_PER_QUERY)):
        cells: dict[Iri, dict[str, str]] = defaultdict(dict)
        for row in database.select_rows("store/cells", documents=chunk):
            cells[row["document"]][row["header"]] = row["cell"]
        for row in database.select_rows("store/rows", documents=chunk):
            documents[row["document"]] = Document(
                row["text"],
                key=row["id"] or "",
                author=row["author"],
                date=row["date"] and datetime.date.fromisoformat(row["date"]),
                subject=row["subject"],
                columns=cells[row["document"]],
                date_cell=row["dateCell"],
            )
    return documents


def _query_documents_with_cell(database: Database, minter: Minter, header: str) -> set[Iri]:
    return set(database.select_column("store/column_documents", column=minter.mint_column(header)))


def _read_records(database: Database) -> dict[str, dict[Iri, StoredRecord]]:
    sources: dict[str, dict[Iri, StoredRecord]] = defaultdict(dict)
    get_name = cache(get_local_name)
    for solution in database.run_query("store/fingerprints"):
        iri, source, fingerprint, *details = map(from_term, solution)
        sources[get_name(source)][iri] = StoredRecord(iri, Fingerprint(fingerprint), *details)
    return sources


def map_rows(incoming: Input, matches: Mapping[int, StoredRecord]) -> dict[int | None, int]:
    """Return the stored row number for each incoming row that has a matched answer."""
    pairs = ((incoming.records[index].row, record.row) for index, record in matches.items())
    return {row: stored_row for row, stored_row in pairs if row is not None and stored_row is not None}


def _match_sibling_answers(
    incoming: Input, indexes: Sequence[int], matches: Matches, stored: Iterable[StoredRecord]
) -> Matches:
    """Match the answers at `indexes` whose rows were recognised by another of their answers."""
    rows = map_rows(incoming, matches)
    matched = {record.iri for record in matches.values()}
    unmatched = {
        (record.row, record.question, record.fingerprint.text_hash): record
        for record in stored
        if record.row is not None and record.iri not in matched
    }
    siblings = {}
    for index in indexes:
        record = incoming.records[index]
        if sibling := unmatched.pop(
            (rows.get(record.row, 0), record.question, record.fingerprint.text_hash), None
        ):
            siblings[index] = sibling
    return siblings
