"""The dashboard, and the page of quotes that each of its counts links to."""

from functools import lru_cache
from typing import Any

from flask import Blueprint, abort, render_template, request
from markupsafe import Markup

from ...api import OpinionGraph
from ...opinions.reports.filters import FILTERS
from ...opinions.reports.tables import KEYS
from ...vocab import Row
from .display import parse_page_number
from .tables import (
    CELL_PREFIX,
    CONDITION_PREFIX,
    EXPANDED_RANKING_LIMIT,
    RANKING_LIMIT,
    ROWS_PER_PAGE,
    TableCache,
)
from .themes import build_theme_context
from .trend import build_trend_chart

_PANELS = ("summary", "trend", "praised", "criticised", "narrower", "compare", "quotes", "criticism")
_THEME_CACHE_SIZE = 64
_PANEL_OPTIONS = ("by", "more", "label")
_PRECOUNTED_KEYS = ("subject", "source")
_FILTER_KEYS = tuple(key for key in KEYS if key in FILTERS)


def register_routes(routes: Blueprint, graph: OpinionGraph, tables: TableCache) -> None:
    constants = {
        "CELL_PREFIX": CELL_PREFIX,
        "CONDITION_PREFIX": CONDITION_PREFIX,
        "FILTERS": FILTERS,
        "FILTER_KEYS": _FILTER_KEYS,
        "RANKING_LIMIT": RANKING_LIMIT,
        "EXPANDED_RANKING_LIMIT": EXPANDED_RANKING_LIMIT,
    }
    routes.record_once(lambda state: state.app.jinja_env.globals.update(constants))

    routes.add_app_template_filter(_group_duplicate_quotes, "group_duplicate_quotes")

    def build_menus() -> dict[str, list[str]]:
        return {
            by: sorted(
                (row["value"] for row in tables.get_page("compare", {"by": by, "more": "1"}).rows),
                key=str.casefold,
            )
            for by in _PRECOUNTED_KEYS
        } | graph.choices()

    def render_panel(name: str, **options: str | None) -> Markup:
        filters = tables.parse_request_filters()
        state = filters | {key: value for key, value in options.items() if value}
        table, reports = tables.get_page(name, state), tables.get_reports(filters)
        return Markup(
            render_template(
                f"panels/{name}.html",
                name=name,
                rows=table.rows,
                filters=filters,
                state=state,
                unit=reports.get_unit([state.get("by", "")]),
                keys=[
                    *_FILTER_KEYS,
                    *(f"column:{name}" if name in KEYS else name for name in graph.columns()),
                    *graph.linked_properties(),
                ],
                chart=build_trend_chart(table.rows, reports.filters) if name == "trend" else None,
            )
        )

    def render_themes_panel() -> str:
        filters = tables.parse_request_filters()
        context = get_cached_theme_context(
            graph.revision(), frozenset(filters.items()), request.args.get("drivers")
        )
        return render_template(
            "panels/themes.html",
            name="themes",
            filters=filters,
            state=filters,
            columns=[*graph.columns(), *graph.linked_properties()],
            **context,
        )

    @lru_cache(_THEME_CACHE_SIZE)
    def get_cached_theme_context(
        _revision: str, filters: frozenset[tuple[str, str]], column: str | None
    ) -> dict[str, Any]:
        return build_theme_context(tables.get_reports(dict(filters)), column)

    @routes.get("/")
    def show_overview() -> str:
        if not tables.get_page("summary", {}).rows[0]["count"]:
            return render_template("empty.html")
        filters, menus = tables.parse_request_filters(), build_menus()
        reports = tables.get_reports(filters)  # Reject an invalid filter once here, instead of in each panel.
        by = request.args.get("by") or ("subject" if menus["subject"] else "source")
        return render_template(
            "overview.html",
            filters=filters,
            menus=menus,
            by=by,
            notes=reports.notes,
            precounted_keys=_PRECOUNTED_KEYS,
            render_panel=render_panel,
            columns=[*graph.columns(), *graph.linked_properties()],
            has_themes=graph.has_themes(),
        )

    @routes.get("/panel")
    def show_panel() -> str:
        """Render the panel `name`. A filtered panel scans its opinions, so the overview loads it asynchronously."""
        if (name := request.args.get("name")) == "themes":
            return render_themes_panel()
        if name not in _PANELS:
            abort(404, f"There is no panel {name!r}.")
        return render_panel(name, **{key: request.args.get(key) for key in _PANEL_OPTIONS})

    @routes.get("/quotes")
    def show_quotes() -> str:
        filters, label, page = tables.parse_request_filters(), request.args.get("label"), parse_page_number()
        reports = tables.get_reports(filters)
        rows = tables.get_page("quotes", filters, label=label, page=str(page)).rows
        summary = tables.get_page("theme_totals" if "theme" in filters else "summary", filters).rows[0]
        return render_template(
            "quotes.html",
            filters=filters,
            menus=build_menus(),
            columns=[*graph.columns(), *graph.linked_properties()],
            label=label,
            rows=rows,
            summary=summary,
            unit=reports.get_theme_unit() if "theme" in filters else reports.get_unit(),
            page=page,
            has_next_page=page * ROWS_PER_PAGE < (summary.get(label or "count") or 0),
        )


def _group_duplicate_quotes(quotes: list[Row]) -> list[list[Row]]:
    """Group the `quotes` that would render identically, because exported files often repeat a row."""
    groups: dict[tuple[object, ...], list[Row]] = {}
    for row in quotes:
        visible_values = tuple(value for key, value in row.items() if key not in ("document", "opinion"))
        groups.setdefault(visible_values, []).append(row)
    return list(groups.values())
