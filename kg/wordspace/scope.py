"""Selects the stored documents in a tagger's scope, and tags those that have no tag yet."""

from collections import defaultdict
from typing import NamedTuple

from ..errors import InputError
from ..store.database import Database
from ..store.directory import Store
from ..vocab import MARL, RDF, RDFS, SG, G, Iri, Minter, Row, Triple


class TaggingScope(NamedTuple):
    source: str | None
    label: str | None


def select_stored_texts(store: Store, scope: TaggingScope) -> list[Row]:
    """Return the `document` and `text` of each document of `store` in `scope`."""
    if not store.exists():
        return []
    snapshot = store.get_snapshot()
    if scope.source and not snapshot.get_values(store.minter.mint_node("source", scope.source), RDF.type):
        raise InputError(f"The store has no source {scope.source!r}")
    return _select_texts(snapshot, store.minter, scope, None)


def tag_new_documents(store: Store) -> dict[str, list[str]]:
    """Tag the untagged documents of `store`, and return the new tags by column.

    Tags form an ordinary column, so reports can filter and group by them.
    """
    tags: dict[str, list[str]] = defaultdict(list)
    if not (taggers := store.get_snapshot().select_rows("network/taggers")):
        return tags
    from .features import extract_features
    from .tagger import Tagger

    with store.open_writer() as writer:
        for row in taggers:
            header, column = row["header"], store.minter.mint_column(row["header"])
            if untagged := _select_texts(
                writer, store.minter, TaggingScope(row["source"], row["label"]), column
            ):
                features = extract_features((document_row["text"] for document_row in untagged), writer)
                tags[header] = list(map(Tagger.from_base64(row["model"]).predict_label, features))
                triples: list[Triple] = [
                    (column, RDF.type, SG.Column),
                    (column, RDFS.label, header),
                    (column, SG.macroF1, row["score"]),
                ]
                triples += (
                    (document_row["document"], column, tag)
                    for document_row, tag in zip(untagged, tags[header], strict=True)
                )
                writer.add_triples(G.columns, triples)
        if tags:
            writer.commit()
    return tags


def _select_texts(
    database: Database, minter: Minter, scope: TaggingScope, missing_column: Iri | None
) -> list[Row]:
    source = minter.mint_node("source", scope.source) if scope.source else None
    label = MARL[scope.label.capitalize()] if scope.label else None
    return database.select_rows("network/texts", source=source, label=label, lacking=missing_column)
