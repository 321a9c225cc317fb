"""Matching of a store's names to a remote endpoint's nodes. A match is a proposal until it is accepted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

from pyoxigraph import Literal

from senticgraph import queries

from .. import progress
from ..errors import InputError
from ..store.database import WritableDatabase
from ..store.directory import Store
from ..store.remote import Endpoint, PartialAnswerError
from ..vocab import PROV, RDF, RDFS, SG, G, Iri, Minter, Row
from .review import add_link

NAMES_PER_REQUEST = 25
MATCHES_PER_NAME = 5

# On Wikidata, a name that is the same in most languages has only a "mul" label.
_LANGUAGES = ("en", "mul", None)


def propose_links(
    store: Store, endpoint: Endpoint, names: Sequence[str] | None, limit: int, *, again: bool
) -> list[Row]:
    """Query `endpoint` for up to `limit` of `names`, and store the proposals from each complete response.

    Names that were already queried there are skipped unless `again` is set.
    """
    require_contact(endpoint)
    source, snapshot = Iri(endpoint.url), store.get_snapshot()
    for name in names or ():
        if not snapshot.get_values(store.minter.mint_node("entity", name), RDF.type):
            raise InputError(f"No text in the store has the name {name!r}")
    name_rows = snapshot.select_rows(
        "links/unqueried_names", endpoint=None if again else source, names=names and set(names)
    )
    name_rows = name_rows[:limit]
    with progress.step(f"Asking {endpoint.url}", len(name_rows), "names") as advance:
        for start in range(0, len(name_rows), NAMES_PER_REQUEST):
            for batch, matches in _fetch_matches(endpoint, name_rows[start : start + NAMES_PER_REQUEST]):
                with store.open_writer() as writer:
                    for row in batch:
                        ranked = _rank_matches(matches[row["name"]])
                        row["matches"] = len(ranked)
                        _store_proposals(writer, store.minter, row["entity"], source, ranked)
                    writer.commit()
                advance(len(batch))
    return [{key: row[key] for key in ("name", "mentions", "matches")} for row in name_rows]


def require_contact(endpoint: Endpoint) -> None:
    if f".{urlsplit(endpoint.url).hostname}".endswith(".wikidata.org") and not endpoint.has_contact:
        raise InputError(
            "Wikidata blocks clients that it cannot write to: give your email address with --contact, "
            "or in $SENTICGRAPH_CONTACT"
        )


def _fetch_matches(endpoint: Endpoint, batch: list[Row]) -> Iterator[tuple[list[Row], dict[str, list[Row]]]]:
    """Yield `batch` with its matches by name. If `endpoint` truncates the result, query each half separately."""
    labels = [Literal(row["name"], language=language) for row in batch for language in _LANGUAGES]
    try:
        result = endpoint.query(queries.load("links/remote_matches", labels=labels))
    except PartialAnswerError:
        if len(batch) == 1:
            raise
        middle = len(batch) // 2
        yield from _fetch_matches(endpoint, batch[:middle])
        yield from _fetch_matches(endpoint, batch[middle:])
        return
    matches = defaultdict(list)
    for candidate in result:
        matches[candidate["label"]].append(candidate)
    yield batch, matches


def _rank_matches(matches: list[Row]) -> list[Row]:
    """Return the top distinct `matches`: the best known first, with ties broken by label before alias."""
    distinct: dict[Iri, Row] = {}
    for candidate in sorted(
        matches, key=lambda candidate: (-(candidate["renown"] or 0), candidate["alias"], candidate["match"])
    ):
        distinct.setdefault(candidate["match"], candidate)
    return list(distinct.values())[:MATCHES_PER_NAME]


def _store_proposals(
    writer: WritableDatabase, minter: Minter, entity: Iri, source: Iri, matches: list[Row]
) -> None:
    """Replace the proposals for `entity` from `source` with `matches`, preserving accepted and rejected links."""
    reviewed = set()
    for existing in writer.select_rows("links/node_links", node=entity):
        if existing["status"] != "proposed":
            reviewed.add(existing["match"])
        elif existing["origin"] == source:
            writer.remove_triples(G.links, existing["link"])
    writer.add_triples(G.links, [(entity, SG.soughtAt, source)])
    for rank, candidate in enumerate(matches, 1):
        if candidate["match"] not in reviewed:
            link = add_link(writer, minter, entity, candidate["match"], source)
            writer.add_triples(G.links, [(link, SG.rank, rank), (link, PROV.wasDerivedFrom, source)])
            if candidate["description"]:
                writer.add_triples(G.links, [(link, RDFS.comment, candidate["description"])])
