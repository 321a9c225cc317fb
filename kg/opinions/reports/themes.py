"""Complaints and praise by theme, each with its share, reasons and quotes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...vocab import MARL, Row, get_local_name
from ..core.table import Table
from ..themes.scheme import OTHER, Scheme, Theme
from .filter_resolvers import INTENTS
from .quotes import GENERIC_REASONS, GroupKey, QuoteRequest, choose_quotes
from .tables import Reports, Side, get_label_class

MAX_REASONS = 5


def build_theme_table(reports: Reports, by: Sequence[str] = (), *, narrower: bool = False) -> Table:
    """Return the count of `documents` per theme and group of `by`, and of those with `complaints` and `praise`."""
    return reports.run_query("themes", valued=False, narrower=narrower, **reports.build_key_parameters(by))


def build_complaint_table(reports: Reports, by: Sequence[str]) -> Table:
    """Return the theme table for complaints only, grouped by `by`. It is faster than `build_theme_table`."""
    return reports.run_query(
        "themes", label=MARL.Negative, valued=False, narrower=False, **reports.build_key_parameters(by)
    )


def count_complainers(reports: Reports, by: Sequence[str] = ()) -> Table:
    return reports.run_query(
        "complainer_counts", label=MARL.Negative, valued=False, **reports.build_key_parameters(by)
    )


def build_reason_table(
    reports: Reports, side: Side, by: Sequence[str] = (), *, narrower: bool = False
) -> Table:
    """Return the reasons of the opinions on `side` per theme and group of `by`, most frequent first."""
    table = reports.run_query(
        "reasons", label=get_label_class(side), narrower=narrower, **reports.build_key_parameters(by)
    )
    table.rows.sort(key=lambda row: (-row["documents"], row["reason"] or ""))
    return table


def select_theme_quotes(reports: Reports, label: str | None, limit: int, offset: int = 0) -> Table:
    return reports.run_query(
        "theme_quotes", label=get_label_class(label), narrower=False, limit=limit, offset=offset
    )


def count_theme_totals(reports: Reports) -> Table:
    """Return the number of documents in `theme_quotes`, in total and per label."""
    return reports.run_query("theme_totals", valued=False, narrower=False)


def build_intent_table(reports: Reports) -> Table:
    return reports.run_query("intents")


class Complaints(NamedTuple):
    themes: list[Row]
    """The top-level themes by descending complaint count, with Other and the overall theme last."""
    complaints: int = 0
    """The number of documents with a complaint."""
    unassigned: int = 0


def summarise_themes_by_group(
    reports: Reports, by: Sequence[str] = (), limit: int | None = None
) -> dict[GroupKey, Complaints]:
    """Return the complaints of each group of `by`. Without keys the only group is `()`; a missing group is empty."""
    get_group = reports.build_group_key(by)
    reasons, narrower = defaultdict(list), defaultdict(list)
    for row in build_reason_table(reports, "negative", by).rows:
        reasons[get_group(row), row["node"]].append(row)
    for row in build_theme_table(reports, by, narrower=not by or "theme" in by).rows:
        narrower[get_group(row), row["parent"]].append(row)

    groups: dict[GroupKey, Complaints] = defaultdict(lambda: Complaints([]))
    complainer_counts = {get_group(row): row for row in count_complainers(reports, by).rows}
    for values in dict.fromkeys([*complainer_counts, *(values for values, _ in narrower)]):
        totals = complainer_counts.get(values, {"complaints": 0, "assigned": 0})
        total = totals["complaints"]
        top_rows = sorted(
            narrower[values, None], key=lambda row: (bool(row["overall"]), row["name"] == OTHER)
        )
        themes = [
            _build_theme_row(row, total)
            | {
                "overall": bool(row["overall"]),
                "reasons": rank_reasons(reasons[values, row["node"]]),
                "narrower": [_build_theme_row(child, total) for child in narrower[values, row["name"]]],
            }
            for row in top_rows[:limit]
        ]
        groups[values] = Complaints(themes, total, total - totals["assigned"])
    group_themes = [(values, theme) for values, summary in groups.items() for theme in summary.themes]
    requests = [
        QuoteRequest(values, theme["theme"], reasons[values, theme["iri"]]) for values, theme in group_themes
    ]
    for (_, theme), quotes in zip(group_themes, choose_quotes(reports.database, requests), strict=True):
        theme["quotes"] = quotes
    return groups


def summarise_intents(reports: Reports) -> list[Row]:
    """Return the count of `documents` and the `quotes` for each intent: request and leaving."""
    names = {iri: name for name, iri in INTENTS.items()}
    rows = build_intent_table(reports).rows
    quotes = choose_quotes(reports.database, [QuoteRequest((), "", [row]) for row in rows])
    return [
        {"intent": names[row["intent"]], "documents": row["documents"], "quotes": intent_quotes}
        for row, intent_quotes in zip(rows, quotes, strict=True)
    ]


def rank_reasons(rows: Iterable[Row]) -> list[Row]:
    """Return the first MAX_REASONS reasons in `rows`, with the generic GOOD and BAD last."""
    ranked = sorted((row for row in rows if row["reason"]), key=lambda row: row["reason"] in GENERIC_REASONS)
    return [
        {"reason": get_local_name(row["reason"]).lower().replace("_", " "), "documents": row["documents"]}
        for row in ranked[:MAX_REASONS]
    ]


def _build_theme_row(row: Row, complaints: int) -> Row:
    counts = {name: row[name] for name in ("documents", "complaints", "praise")}
    return {
        "theme": row["name"],
        "iri": row["node"],
        **counts,
        "share": row["complaints"] / max(complaints, 1),
    }


def list_themes(reports: Reports) -> list[Row]:
    """Return every top-level theme, each followed by its narrower themes. Hidden themes have zero counts."""
    scheme = Scheme.from_database(reports.database, reports.minter)
    rows_by_theme = {row["node"]: row for row in build_theme_table(reports, narrower=True).rows}

    def build_row(theme: Theme, parent: str | None) -> Row:
        counts = {
            name: rows_by_theme.get(theme.iri, {}).get(name, 0)
            for name in ("documents", "complaints", "praise")
        }
        return {
            "theme": theme.name,
            "parent": parent,
            **counts,
            "hidden": theme.is_hidden,
            "path": scheme.get_path(theme),
            "iri": theme.iri,
        }

    def rank_themes(themes: Iterable[Theme], parent: str | None) -> list[Row]:
        return sorted(
            (build_row(theme, parent) for theme in themes), key=lambda row: (-row["documents"], row["theme"])
        )

    top_rows = rank_themes((theme for theme in scheme.themes.values() if not theme.parent), None)
    return [
        row
        for top in top_rows
        for row in (top, *rank_themes(scheme.list_children(scheme.themes[top["iri"]]), top["theme"]))
    ]
