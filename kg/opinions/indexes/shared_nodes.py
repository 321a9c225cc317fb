"""Garbage collection of shared nodes and facts that no document or user edit refers to."""

from collections.abc import Collection

from ...store.database import WritableDatabase
from ...vocab import RDF, RDFS, SG, G, Iri, Minter, get_local_name
from .index import Index, IndexUpdate, Summary


class TopicFactIndex(Index[None]):
    """The kinds and broader topics of topics, and the labels of merge targets."""

    def update(
        self, writer: WritableDatabase, minter: Minter, update: IndexUpdate, summary: Summary[None]
    ) -> None:
        if update.find_changed_edits(SG.mergedInto):
            _describe_merge_targets(writer)
        if update.released_nodes:
            writer.run_update("indexes/delete_unused_topic_facts", nodes=update.released_nodes)

    def rebuild(self, writer: WritableDatabase, minter: Minter) -> None:
        _describe_merge_targets(writer)
        writer.run_update(
            "indexes/delete_unused_topic_facts", nodes=writer.select_column("indexes/all_shared_nodes")
        )


class OrphanIndex(Index[None]):
    """The index that deletes unreferenced shared nodes."""

    def update(
        self, writer: WritableDatabase, minter: Minter, update: IndexUpdate, summary: Summary[None]
    ) -> None:
        _delete_orphans(writer, update.released_nodes)

    def rebuild(self, writer: WritableDatabase, minter: Minter) -> None:
        _delete_orphans(writer, writer.select_column("indexes/all_shared_nodes"))


def _describe_merge_targets(writer: WritableDatabase) -> None:
    for topic in {row["into"] for row in writer.select_rows("corrections/merges")}:
        writer.add_triples(
            G.topics, [(topic, RDF.type, SG.Topic), (topic, RDFS.label, get_local_name(topic))]
        )


def _delete_orphans(writer: WritableDatabase, candidates: Collection[Iri]) -> None:
    if candidates:
        writer.run_update("indexes/delete_orphans", nodes=candidates)
        writer.run_update("indexes/delete_orphaned_links")
