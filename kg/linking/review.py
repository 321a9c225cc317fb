"""Acceptance and rejection of links. Only an accepted link is an `owl:sameAs`."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from ..errors import InputError
from ..store.database import Database, WritableDatabase
from ..store.directory import Store
from ..vocab import OWL, RDF, SG, G, Iri, Minter, Row, compute_digest, validate_iri

Kind = Literal["subject", "name", "topic"]


class LinkableIndex:
    """An index of a store's subjects, names and topics by case-folded label."""

    def __init__(self, database: Database) -> None:
        self._rows_by_name: dict[str, list[Row]] = defaultdict(list)
        for row in database.select_rows("links/linkable"):
            self._rows_by_name[row["name"].casefold()].append(row)

    def find_by_name(self, name: str, kind: Kind | None) -> list[Iri]:
        """Return the nodes labelled `name`, restricted to `kind` if given.

        Case only breaks ties between kinds, and a topic is returned only if no subject or name matches.
        """
        rows = [row for row in self._rows_by_name[name.strip().casefold()] if kind in (None, row["kind"])]
        kinds = {row["kind"] for row in rows if row["name"] == name} or {row["kind"] for row in rows}
        kinds = kinds - {"topic"} or kinds
        return [row["node"] for row in rows if row["kind"] in kinds]


@contextmanager
def open_link_writer(store: Store) -> Iterator[WritableDatabase]:
    store.acquire_lease()  # Rejects a missing store, which `open_writer` would create.
    with store.open_writer() as writer:
        yield writer
        writer.commit()


def accept_link(store: Store, name: str, match: str | None, kind: Kind | None) -> list[str]:
    """Accept the link from `name` to the IRI `match`, or to its first proposal if `match` is None."""
    with open_link_writer(store) as writer:
        nodes = _find_nodes(writer, name, kind)
        match_iri = validate_iri(match) if match else _find_links(writer, nodes, name, None)[0]["match"]
        for node in nodes:
            accept_node_match(writer, store.minter, node, match_iri)
    return [match_iri]


def reject_link(store: Store, name: str, match: str | None, kind: Kind | None) -> list[str]:
    with open_link_writer(store) as writer:
        links = _find_links(writer, _find_nodes(writer, name, kind), name, match)
        for row in links:
            _set_status(writer, row["link"], "rejected")
            writer.remove_triples(G.links, row["node"], OWL.sameAs, row["match"])
    return list(dict.fromkeys(row["match"] for row in links))


def accept_node_match(writer: WritableDatabase, minter: Minter, node: Iri, match: Iri) -> list[Iri]:
    """Accept the links that propose `match` for `node`, creating one if needed, and return them."""
    links = [
        row["link"] for row in writer.select_rows("links/node_links", node=node) if row["match"] == match
    ]
    links = links or [add_link(writer, minter, node, match)]
    for link in links:
        _set_status(writer, link, "accepted")
    writer.add_triples(G.links, [(node, OWL.sameAs, match)])
    return links


def add_link(writer: WritableDatabase, minter: Minter, node: Iri, match: Iri, origin: str = "") -> Iri:
    link = minter.mint_node("link", compute_digest(node, origin, match))
    writer.add_triples(
        G.links, [(link, RDF.type, SG.Link), (link, SG.linkedEntity, node), (link, SG.match, match)]
    )
    _set_status(writer, link, "proposed")
    return link


def _set_status(writer: WritableDatabase, link: Iri, status: str) -> None:
    writer.remove_triples(G.links, link, SG.status)
    writer.add_triples(G.links, [(link, SG.status, status)])


def _find_nodes(database: Database, name: str, kind: Kind | None) -> list[Iri]:
    if nodes := LinkableIndex(database).find_by_name(name, kind):
        return nodes
    raise InputError(f"The store has no {kind or 'subject, name or topic'} {name!r}")


def _find_links(database: Database, nodes: list[Iri], name: str, match: str | None) -> list[Row]:
    rows = (row for node in nodes for row in database.select_rows("links/node_links", node=node))
    if links := [row for row in rows if match in (None, row["match"])]:
        return links
    raise InputError(f"{name!r} has no match{f' {match}' if match else ''}; see `senticgraph link list`")
