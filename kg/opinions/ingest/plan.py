"""Planning of an ingest, so that every validation error is raised before the first write."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import IO, Literal, NamedTuple

from ...document import Document, Layout
from ...errors import IdCollisionError, InputError
from ...notices import JoinedSourceNotice, SeparateSourceNotice
from ...store.database import Database
from ...vocab import Iri, Minter
from ..core.batches import find_exceeded_limit, split_into_batches
from ..core.quads import DocumentRecord
from .catalog import Catalog, Input, Matches, map_rows
from .identity import IncomingRecord, StoredRecord
from .matching import Relation


@dataclass
class Ingested:
    """The outcome of ingesting one file."""

    source: str
    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    empty_rows: int = 0
    bad_rows: list[str] = field(default_factory=list)
    updated: int = 0
    """The number of documents in which only non-text cells changed."""
    repeats: dict[str, int] = field(default_factory=dict)
    """The number of answers skipped as duplicates, keyed by the name of the source that stores them."""
    layout: Layout | None = field(default=None, repr=False)
    source_note: str | None = None
    """How the source was chosen, if a source with the file's name already existed."""

    def __str__(self) -> str:
        parts = [
            f"{self.added:,} documents stored",
            self.replaced and f"{self.replaced:,} replaced",
            self.updated and f"{self.updated:,} with new cells",
            self.unchanged and f"{self.unchanged:,} already there",
            *(f"{count:,} skipped as already in {name!r}" for name, count in self.repeats.items()),
            self.empty_rows and f"{self.empty_rows:,} rows with no text",
            self.bad_rows and f"{len(self.bad_rows):,} bad rows",
        ]
        return f"{self.source}: {', '.join(map(str, filter(None, parts)))}"


class IngestPermissions(NamedTuple):
    """Opt-ins for duplicates and replacements, which are otherwise skipped or rejected."""

    repeats: bool = False
    replacing: bool = False


class IngestInput(NamedTuple):
    documents: Iterable[Document]
    outcome: Ingested
    was_ingested_into: Callable[[str], bool] | None = None
    """A test of whether this path was previously ingested into a source. None if the source name is explicit."""


class _Step(NamedTuple):
    """A planned write: analyse the document ("read"), or write only its row ("row")."""

    action: Literal["read", "row"]
    record: StoredRecord
    source: str
    spool_offset: int


class Plan:
    def __init__(
        self,
        database: Database,
        minter: Minter,
        spool: IO[bytes],
        allowed: IngestPermissions,
        unfinished_sources: Container[str],
    ) -> None:
        self.replaced: set[Iri] = set()
        self._minter = minter
        self._allowed = allowed
        self._unfinished_sources = unfinished_sources
        self._catalog = Catalog(database, minter, spool)
        self._steps: dict[Iri, _Step] = {}

    def add_input(self, ingest_input: IngestInput) -> None:
        """Plan the documents of `ingest_input`, and record their source and their counts in its outcome."""
        outcome = ingest_input.outcome
        incoming = self._catalog.spool_input(
            _filter_within_limits(ingest_input.documents, outcome), outcome.layout
        )
        _check_unique_ids(incoming.records, outcome.source)
        relation, matches = self._choose_source(incoming, ingest_input)
        source = outcome.source
        self._check_id_collisions(incoming, matches, source, relation)
        repeated = set() if self._allowed.repeats else self._find_repeats(incoming, matches, outcome)
        get_row = _build_row_numbering(incoming, matches, list(self._catalog.sources[source].values()))
        has_question_column = any(
            layout and "question" in layout.roles
            for layout in (outcome.layout, self._catalog.layouts.get(source))
        )
        occurrences: Counter[str] = Counter()
        for index, record in enumerate(incoming.records):
            if index in repeated:
                continue
            old = matches.get(index)
            new = StoredRecord(
                old.iri if old else self._mint_document_iri(record, source, occurrences),
                record.fingerprint,
                record.question or (old.question if old else None),
                record.id or (old.id if old else None),
                get_row(record, old),
                record.date_cell,
            )
            self._catalog.add_record(source, new, record.spool_offset)
            needs_analysis = (
                old is None
                or old.fingerprint.content_hash != new.fingerprint.content_hash
                or (has_question_column and old.question != new.question)
            )
            _count_outcome(old, new, outcome, needs_analysis=needs_analysis)
            self._add_step(old, new, source, record.spool_offset, needs_analysis=needs_analysis)
        if outcome.layout:
            self._catalog.layouts[source] = outcome.layout

    def has_documents(self, source: str) -> bool:
        return bool(self._catalog.sources[source])

    def count_steps(self, action: str) -> int:
        return sum(step.action == action for step in self._steps.values())

    def iter_batches(self, action: str) -> Iterator[list[DocumentRecord]]:
        """Return the documents planned for `action` in batches, sorted by text hash.

        Duplicate texts then share a batch and are analysed once, and the first batches are an unbiased sample.
        """
        self._catalog.sources.clear()  # The records are needed only by `add_input`, and grow with the store.
        steps = (step for step in self._steps.values() if step.action == action)
        return split_into_batches(
            map(self._build_entry, sorted(steps, key=lambda step: step.record.fingerprint))
        )

    def _build_entry(self, step: _Step) -> DocumentRecord:
        record = step.record
        document = self._catalog.read_spooled(step.spool_offset)
        author = self._catalog.get_author_iri(document.author) if document.author else None
        document = replace(document, key=record.id or "", row=record.row, question=record.question)
        return DocumentRecord(
            record.iri, self._minter.mint_node("source", step.source), author, document, record.fingerprint
        )

    def _choose_source(self, incoming: Input, ingest_input: IngestInput) -> tuple[Relation, Matches]:
        """Set the source of `ingest_input`. A file joins a source of its name only if they share rows or a path."""
        _, outcome, was_ingested_into = ingest_input
        name = outcome.source
        if was_ingested_into is None:
            return Relation.SAME_SOURCE, self._match_source(incoming, name, Relation.SAME_SOURCE)
        pattern = re.compile(re.escape(name) + r"( \(\d+\))?")
        same_name_sources = [source for source in sorted(self._catalog.sources) if pattern.fullmatch(source)]
        candidates = []
        for source in filter(self.has_documents, same_name_sources):
            is_same_file = was_ingested_into(source) and _is_similar(
                incoming.layout, self._catalog.layouts.get(source)
            )
            relation = Relation.SAME_SOURCE if is_same_file else Relation.SAME_NAME
            matches = self._match_source(incoming, source, relation)
            if matches or is_same_file:
                candidates.append((source, relation, matches))
        if candidates:
            outcome.source, relation, matches = max(candidates, key=lambda candidate: len(candidate[2]))
            if len(matches) < len(incoming.records):
                outcome.source_note = JoinedSourceNotice(
                    f"The new rows join the stored source {outcome.source!r}"
                )
            return relation, matches
        if self.has_documents(name):
            outcome.source = next(
                candidate_name
                for number in count(2)
                if not self.has_documents(candidate_name := f"{name} ({number})")
            )
            outcome.source_note = SeparateSourceNotice(
                f"The source {name!r} came from another file, so this one is stored as {outcome.source!r}"
            )
        return Relation.SAME_SOURCE, {}

    def _match_source(self, incoming: Input, source: str, relation: Relation) -> Matches:
        indexes = range(len(incoming.records))
        return self._catalog.match_records(
            incoming, indexes, source, relation, is_resumed=source in self._unfinished_sources
        )

    def _find_repeats(self, incoming: Input, matches: Matches, outcome: Ingested) -> set[int]:
        """Return the indexes of the `incoming` records that other sources contain, and count them in `outcome`."""
        repeated: set[int] = set()
        texts = {
            record.fingerprint.text_hash
            for index, record in enumerate(incoming.records)
            if index not in matches
        }
        for source, records in sorted(self._catalog.sources.items()):
            if source == outcome.source or texts.isdisjoint(
                record.fingerprint.text_hash for record in records.values()
            ):
                continue
            indexes = [
                index
                for index in range(len(incoming.records))
                if index not in matches and index not in repeated
            ]
            if source_matches := self._catalog.match_records(incoming, indexes, source, Relation.OTHER):
                outcome.repeats[source] = len(source_matches)
                repeated.update(source_matches)
        return repeated

    def _mint_document_iri(self, record: IncomingRecord, source: str, occurrences: Counter[str]) -> Iri:
        name = record.id or record.fingerprint
        while True:
            occurrences[name] += 1
            key = name if occurrences[name] == 1 else f"{name}\0{occurrences[name]}"
            if (iri := self._minter.mint_document(source, key)) not in self._catalog.sources[source]:
                return iri

    def _add_step(
        self,
        old: StoredRecord | None,
        new: StoredRecord,
        source: str,
        spool_offset: int,
        *,
        needs_analysis: bool,
    ) -> None:
        if old == new:
            return
        # An earlier file of this ingest may contain the same review; the later file's row takes precedence.
        if earlier := self._steps.get(new.iri):
            needs_analysis = needs_analysis or earlier.action == "read"
        if old and needs_analysis:
            self.replaced.add(new.iri)
        self._steps[new.iri] = _Step("read" if needs_analysis else "row", new, source, spool_offset)

    def _check_id_collisions(
        self, incoming: Input, matches: Matches, source: str, relation: Relation
    ) -> None:
        """Raise IdCollisionError if most ids in `matches` belong to other rows: ids such as 1, 2, 3 recur in files."""
        records = incoming.records
        shared = {
            index: stored for index, stored in matches.items() if stored.id and stored.id == records[index].id
        }
        compares_subjects = relation == Relation.SAME_NAME
        collisions = [
            index for index in shared if _is_other_row(records[index], shared[index], compares_subjects)
        ]
        for index in collisions:
            if shared[index].iri in self._steps:
                raise InputError(f"Two rows of {source} have the id {records[index].id!r}")
        is_single_edit = len(records) == 1 and relation == Relation.SAME_SOURCE
        if 2 * len(collisions) > len(shared) and not is_single_edit and not self._allowed.replacing:
            raise IdCollisionError(
                f"{len(collisions):,} of the ids in {source} belong to other texts in the stored source of that name"
            )


def _count_outcome(
    old: StoredRecord | None, new: StoredRecord, outcome: Ingested, *, needs_analysis: bool
) -> None:
    if old is None:
        outcome.added += 1
    elif needs_analysis:
        outcome.replaced += 1
    elif old.fingerprint != new.fingerprint:
        outcome.updated += 1
    else:
        outcome.unchanged += 1


def _filter_within_limits(documents: Iterable[Document], outcome: Ingested) -> Iterator[Document]:
    for document in documents:
        if exceeded_limit := find_exceeded_limit(document.text):
            outcome.bad_rows.append(f"{document.text[:40]!r}... has {exceeded_limit}")
        else:
            yield document


def _check_unique_ids(records: Iterable[IncomingRecord], source: str) -> None:
    counts = Counter((record.id, record.question) for record in records if record.id)
    for (key, _), row_count in counts.items():
        if row_count > 1:
            raise InputError(f"Two rows of {source} have the id {key!r}")


def _is_other_row(incoming: IncomingRecord, stored: StoredRecord, compares_subjects: bool) -> bool:
    new, old = incoming.fingerprint, stored.fingerprint
    if incoming.has_author and new.author_date_hash == old.author_date_hash:
        return False
    return new.text_hash != old.text_hash or (compares_subjects and new.subject_hash != old.subject_hash)


def _is_similar(incoming: Layout | None, stored: Layout | None) -> bool:
    """Return whether most headers of the narrower layout are in the other. An unknown layout matches any."""
    if incoming is None or stored is None:
        return True
    header_sets = [set(map(str.casefold, layout.headers)) for layout in (incoming, stored)]
    return 2 * len(header_sets[0] & header_sets[1]) > min(map(len, header_sets))


def _build_row_numbering(
    incoming: Input, matches: Matches, stored: Sequence[StoredRecord]
) -> Callable[[IncomingRecord, StoredRecord | None], int | None]:
    """Return a function that assigns row numbers.

    If `incoming` contains all of `stored`, its order is used; otherwise its new rows are appended.
    """
    matched = {record.iri for record in matches.values()}
    # A column of this file that was ingested separately has the same row numbers.
    sibling_columns = incoming.headers - {record.question for record in incoming.records}
    if all(
        record.iri in matched or record.row is None or record.question in sibling_columns for record in stored
    ):
        return lambda record, old: record.row
    last_row = max(record.row or 0 for record in stored)
    stored_rows = map_rows(incoming, matches)
    rows_by_id: dict[str | None, int | None] = {record.id: record.row for record in stored if record.id}

    def get_row(record: IncomingRecord, old: StoredRecord | None) -> int | None:
        if old:
            return old.row
        if record.id in rows_by_id:
            return rows_by_id[record.id]  # A stored respondent answers another question.
        return record.row and stored_rows.get(record.row, last_row + record.row)

    return get_row
