"""Selection of a report's quotes from the candidates that its queries return."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...store.database import Database
from ...vocab import PRIMITIVE, Iri, Row

QUOTE_COUNT = 3
GENERIC_REASONS = (PRIMITIVE.GOOD, PRIMITIVE.BAD)

GroupKey = tuple[Any, ...]

_CANDIDATES_PER_REASON = 6
_READABLE_LENGTHS = range(30, 170)


class QuoteRequest(NamedTuple):
    """A request for the quotes of one theme or topic. Quotes are unique within `group`."""

    group: GroupKey
    name: str
    reasons: list[Row]
    """Rows with `documents`, `candidates` and an optional `reason`."""


def choose_quotes(database: Database, requests: Sequence[QuoteRequest]) -> list[list[str]]:
    """Return the quotes for each of `requests`, taken round-robin from its main reasons.

    Ranking prefers a readable length, then a mention of the name, then strength.
    """
    candidates = [
        [_list_strongest_candidates(row) for row in _select_main_reasons(request.reasons)]
        for request in requests
    ]
    items = {item for item_lists in candidates for item_list in item_lists for item in item_list}
    rows_by_item = {
        row["item"]: row for row in database.select_rows("reports/quote_sentences", items=sorted(items))
    }
    used: set[tuple[GroupKey, str]] = set()
    selected_quotes: list[list[str]] = []
    for request, item_lists in zip(requests, candidates, strict=True):
        selected_quotes.append([])
        queues = [
            sorted(
                (rows_by_item[item] for item in item_list),
                key=_build_quote_ranker(request.name),
                reverse=True,
            )
            for item_list in item_lists
        ]
        for queue in queues * QUOTE_COUNT:
            quote = next((row["quote"] for row in queue if (request.group, row["quote"]) not in used), None)
            if quote and len(selected_quotes[-1]) < QUOTE_COUNT:
                selected_quotes[-1].append(quote)
                used.add((request.group, quote))
    return selected_quotes


def _select_main_reasons(rows: Sequence[Row]) -> list[Row]:
    """Return up to QUOTE_COUNT of `rows`, specific reasons first, without those under a tenth of the most frequent."""
    specific_rows = [row for row in rows if row.get("reason") and row["reason"] not in GENERIC_REASONS]
    ranked = [*specific_rows, *(row for row in rows if not any(row is other for other in specific_rows))]
    common = [
        row
        for row in ranked
        if 10 * row["documents"] >= max(other["documents"] for other in specific_rows or rows)
    ]
    return common[:QUOTE_COUNT]


def _list_strongest_candidates(row: Row) -> list[Iri]:
    """Return the strongest candidates in `row`, one per polarity value, to exclude duplicate sentences."""
    fields = row["candidates"].split()
    by_strength = dict(sorted(zip(map(float, fields[::2]), fields[1::2], strict=True), reverse=True))
    return list(map(Iri, by_strength.values()))[:_CANDIDATES_PER_REASON]


def _build_quote_ranker(name: str) -> Callable[[Row], tuple[bool, bool, float]]:
    stems = [word.removesuffix("s")[:6] for word in name.lower().split() if word != "and"]

    def rank_quote(row: Row) -> tuple[bool, bool, float]:
        quote = row["quote"].lower()
        return len(quote) in _READABLE_LENGTHS, any(stem in quote for stem in stems), row["agrees"]

    return rank_quote
