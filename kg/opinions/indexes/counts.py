"""Incrementally maintained counts, so that the overview report need not scan every opinion."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ...store.database import Database, WritableDatabase
from ...vocab import MARL, SG, G, Iri, Minter
from .index import Index, IndexUpdate, Summary

_DOCUMENTS_PER_UPDATE = 10_000


class Count(NamedTuple):
    """The count and polarity sum of a group of opinions (with a topic) or of documents (with a source)."""

    topic: Iri | None
    month: str | None
    source: Iri | None
    subject: str | None
    day: str | None
    label: Iri
    number: int
    amount: int
    """The polarity sum, in millionths."""


class CountIndex(Index[Count]):
    """The running counts in g:tallies, and the broader topic that each topic is counted under."""

    watched_predicates = (SG.hasTopic, SG.namedTopic, MARL.polarityValue, MARL.hasPolarity)

    def summarise_documents(self, database: Database, documents: Collection[Iri], sign: int) -> list[Count]:
        counts = [
            Count(**row)
            for row in database.select_rows("indexes/document_counts", documents=documents, sign=sign)
        ]
        # A participant adds nothing to the counts, but may give a counted topic a broader topic.
        participants = database.select_column("indexes/participants", documents=documents) if sign > 0 else []
        return counts + [Count(topic, None, None, None, None, MARL.Neutral, 0, 0) for topic in participants]

    def update(
        self, writer: WritableDatabase, minter: Minter, update: IndexUpdate, summary: Summary[Count]
    ) -> None:
        topics = {count.topic for count in summary.entries if count.topic} | update.released_nodes
        groups = _find_outdated_groups(writer, None if update.find_changed_edits(SG.mergedInto) else topics)
        if not groups:
            _add_counts(writer, minter, summary.entries)
            return
        # Subtract each count from the group that it was added to.
        documents = writer.select_column("indexes/topic_documents", topics=[topic for topic, _ in groups])
        unchanged = set(documents) - summary.documents
        _add_counts(writer, minter, [count for count in summary.entries if count.number < 0])
        self._count_documents(writer, minter, unchanged, -1)
        writer.run_update("indexes/set_topic_groups", heads=groups)
        self._count_documents(writer, minter, unchanged, 1)
        _add_counts(writer, minter, [count for count in summary.entries if count.number > 0])

    def rebuild(self, writer: WritableDatabase, minter: Minter) -> None:
        writer.remove_triples(G.tallies)
        writer.run_update("indexes/set_topic_groups", heads=_find_outdated_groups(writer, None))
        self._count_documents(writer, minter, writer.select_column("store/documents"), 1)

    def _count_documents(
        self, writer: WritableDatabase, minter: Minter, documents: Collection[Iri], sign: int
    ) -> None:
        ordered = list(documents)
        for start in range(0, len(ordered), _DOCUMENTS_PER_UPDATE):
            _add_counts(
                writer,
                minter,
                self.summarise_documents(writer, ordered[start : start + _DOCUMENTS_PER_UPDATE], sign),
            )


def _add_counts(writer: WritableDatabase, minter: Minter, counts: Sequence[Count]) -> None:
    if nonzero := [count for count in counts if count.number]:
        writer.run_update("indexes/add_counts", counts=nonzero, base=minter.base)


def _find_outdated_groups(database: Database, topics: Collection[Iri] | None) -> list[tuple[Iri, Iri | None]]:
    """Return (topic, correct group) for each of `topics` (None means all) whose stored group is outdated."""
    return [
        (row["topic"], row["head"])
        for row in database.select_rows("indexes/outdated_topic_groups", topics=topics)
    ]
