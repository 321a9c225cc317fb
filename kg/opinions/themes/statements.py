"""Statements, the units of theme assignment: opinions, and sentences without opinions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

from ...store.database import Database
from ...vocab import SG, Iri, Row, get_local_name

StatementRows = Mapping[Iri, list[Row]]
"""The query rows that statements are built from, keyed by document."""

_DOCUMENTS_PER_QUERY = 500
_NON_WORD_TOKENS = re.compile(r"https?://\S+|@\w+|#|&\w+;|<[^<>]{1,40}>")


class Statement(NamedTuple):
    iri: Iri
    document: Iri
    sentence: str
    """The text without handles, links and the subject's name, which would cluster texts by addressee."""
    topic: str
    """Empty if there is no topic, or if it is the subject or a handle."""
    expression: str
    aspect: str
    """The aspect of the reason, such as cleanliness."""
    fixed_theme: Iri | None = None
    """The theme set by a user's fix."""

    @property
    def head(self) -> str:
        """The topic's last word: "service" in "customer service"."""
        return self.topic.rpartition(" ")[2]


def select_statement_rows(database: Database, documents: Sequence[Iri]) -> dict[Iri, list[Row]]:
    """Return the statement rows of each of `documents`. `database` needs to contain only their graphs."""
    rows_by_document: dict[Iri, list[Row]] = {document: [] for document in documents}
    for row in sorted(database.select_rows("themes/statements", documents=documents), key=itemgetter("item")):
        rows_by_document[row["document"]].append(row)
    return rows_by_document


def iter_statements(
    database: Database, documents: Sequence[Iri], cached_rows: StatementRows | None = None
) -> Iterator[list[Statement]]:
    """Yield the statements of `documents` in order, in chunks of complete documents, reusing `cached_rows`."""
    aspects: dict[str, str] = {}
    for start in range(0, len(documents), _DOCUMENTS_PER_QUERY):
        chunk = documents[start : start + _DOCUMENTS_PER_QUERY]
        rows_by_document = {
            document: cached_rows[document] for document in chunk if cached_rows and document in cached_rows
        }
        rows_by_document |= select_statement_rows(
            database, [document for document in chunk if document not in rows_by_document]
        )
        rows = [row for document in chunk for row in rows_by_document[document]]
        new_clues = {Iri(clue) for row in rows for clue in row["clues"].split()}.difference(aspects)
        aspects.update(dict.fromkeys(new_clues, ""))
        aspects.update(
            (row["clue"], get_local_name(row["aspect"]))
            for row in database.select_rows("themes/aspects", clues=new_clues)
        )
        yield [
            _build_statement(row, aspects, row["fix"] and database.get_value(row["fix"], SG.fixedTheme))
            for row in rows
        ]


def _build_statement(row: Row, aspects: Mapping[str, str], fixed_theme: Iri | None) -> Statement:
    aspect = min(filter(None, map(aspects.get, row["clues"].split())), default="")
    sentence = _NON_WORD_TOKENS.sub(" ", row["text"])
    if row["subject"] and len(row["subject"].split()) > 1:
        sentence = sentence.replace(row["subject"], "it")
    topic = get_local_name(row["topic"] or "")
    return Statement(
        row["item"],
        row["document"],
        " ".join(sentence.split()),
        "" if row["way"] == "subject" or topic.startswith("@") else topic,
        row["expression"] or "",
        aspect.replace("_", " "),
        fixed_theme,
    )
