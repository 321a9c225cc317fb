"""The index of theme assignments, consistent with the scheme and the user's fixes."""

from collections.abc import Collection, Sequence

from ...store.database import Database, WritableDatabase
from ...vocab import SG, Iri, Minter, Row, get_object, get_subject
from ..themes.scheme import Scheme
from ..themes.statements import StatementRows, select_statement_rows
from .index import Index, IndexUpdate, Summary

DocumentRows = tuple[Iri, list[Row]]
"""A document, and the rows that its statements are built from."""

_DOCUMENTS_PER_UPDATE = 2000


class ThemeAssignmentIndex(Index[DocumentRows]):
    watched_predicates = (
        SG.hasTheme,
        SG.inSentence,
        SG.namedTopic,
        SG.expression,
        SG.hasReason,
        SG.concept,
        SG.fixedBy,
    )
    is_in_document_graphs = True

    def summarise_documents(
        self, database: Database, documents: Collection[Iri], sign: int
    ) -> list[DocumentRows]:
        rows = select_statement_rows(database, list(documents)) if sign > 0 else {}
        return [(document, document_rows) for document, document_rows in rows.items() if document_rows]

    def update(
        self, writer: WritableDatabase, minter: Minter, update: IndexUpdate, summary: Summary[DocumentRows]
    ) -> None:
        rows = dict(summary.entries)
        documents = rows.keys() | _find_fixed_documents(writer, update)
        if update.earlier_edits.themes != update.edits.themes:
            schemes = update.earlier_edits.get_scheme(minter), update.edits.get_scheme(minter)
            documents.update(_find_movable_documents(writer, *schemes))
        _delete_assignments(writer, sorted(documents - update.inserted_documents))
        _assign_themes(writer, minter, sorted(documents), rows)

    def rebuild(self, writer: WritableDatabase, minter: Minter) -> None:
        documents = sorted(writer.select_column("store/documents"))
        _delete_assignments(writer, documents)
        _assign_themes(writer, minter, documents, {})


def _assign_themes(
    writer: WritableDatabase, minter: Minter, documents: Sequence[Iri], rows: StatementRows
) -> None:
    if documents and (scheme := Scheme.from_database(writer, minter)).themes:
        # Most writes have no theme to assign, so the models are imported only here.
        from ..themes.assignment import Assigner

        writer.load_nquads(b"".join(Assigner(scheme).serialise_assignments(writer, documents, rows)))


def _delete_assignments(writer: WritableDatabase, documents: Sequence[Iri]) -> None:
    for start in range(0, len(documents), _DOCUMENTS_PER_UPDATE):
        writer.run_update(
            "indexes/delete_theme_assignments", documents=documents[start : start + _DOCUMENTS_PER_UPDATE]
        )


def _find_fixed_documents(database: Database, update: IndexUpdate) -> set[Iri]:
    """Return the stored documents that have a theme fix changed by `update`."""
    fixes = set(map(get_subject, update.find_changed_edits(SG.fixedTheme)))
    links = update.earlier_edits.union(update.edits).select_corrections(SG.inDocument) if fixes else []
    documents = {Iri(get_object(quad)) for quad in links if get_subject(quad) in fixes}
    return {document for document in documents if database.get_value(document, SG.source)}


def _find_movable_documents(database: Database, before: Scheme, after: Scheme) -> list[Iri]:
    """Return the documents whose theme assignments may differ between the schemes `before` and `after`."""
    if _can_move_any_statement(before, after):
        return database.select_column("store/documents")
    reduced = [
        iri
        for iri, theme in before.themes.items()
        if iri not in after.themes or theme.prototypes - after.themes[iri].prototypes
    ]
    moved_topics = {topic for _, topic in _list_moved_topics(before) ^ _list_moved_topics(after)}
    return database.select_column("indexes/theme_documents", themes=reduced, topics=moved_topics)


def _can_move_any_statement(before: Scheme, after: Scheme) -> bool:
    """Return whether `after` has a new prototype or a different vector space from `before`."""
    old, new = (
        {packed for theme in scheme.themes.values() for packed in theme.prototypes}
        for scheme in (before, after)
    )
    spaces = [(scheme.centres, scheme.wholes, scheme.least_similarity) for scheme in (before, after)]
    return not new <= old or spaces[0] != spaces[1]


def _list_moved_topics(scheme: Scheme) -> set[tuple[Iri, Iri]]:
    return {(theme.iri, topic) for theme in scheme.themes.values() for topic in theme.topics}
