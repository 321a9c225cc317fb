"""The labels that a change flips, and the opinions that it adds or removes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from ...store.database import Database
from ...vocab import NIF, Iri, Row, get_local_name


@dataclass(frozen=True, slots=True)
class Flip:
    """A document or an opinion whose label changed. An added opinion has no `before`, a removed one no `after`."""

    kind: Literal["document", "opinion"]
    quote: str
    topic: str | None
    iri: Iri
    before: float | None
    after: float | None
    before_label: str | None
    after_label: str | None

    @property
    def size(self) -> float:
        return abs((self.after or 0.0) - (self.before or 0.0))


def read_scores(database: Database) -> dict[Iri, Row]:
    """Return the polarity row of each document and opinion in `database`, keyed by IRI."""
    return {row["node"]: row for row in database.select_rows("polarity/scores")}


def find_flips(
    before: Mapping[Iri, Row], after: Mapping[Iri, Row], text_database: Database
) -> Iterator[Flip]:
    """Yield the nodes whose label differs between `before` and `after`, with quotes from `text_database`."""
    for node in before.keys() | after.keys():
        old, new = before.get(node), after.get(node)
        if old and new and old["label"] == new["label"]:
            continue
        row = new or old or {}
        yield Flip(
            kind="opinion" if row["sentence"] else "document",
            quote=(row["sentence"] and text_database.get_value(row["sentence"], NIF.anchorOf))
            or text_database.get_value(row["document"], NIF.isString),
            topic=row["topic"] and get_local_name(row["topic"]),
            iri=node,
            before=old["polarity"] if old else None,
            after=new["polarity"] if new else None,
            before_label=_get_label(old),
            after_label=_get_label(new),
        )


def _get_label(row: Row | None) -> str | None:
    return get_local_name(row["label"]).lower() if row else None
