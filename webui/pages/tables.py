"""Named tables and chart data, so that a page, its CSV download and its SPARQL use the same query."""

import datetime
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from flask import abort, request

from ...api import OpinionGraph
from ...errors import InputError
from ...opinions.reports import Filters, Reports, Table
from ...opinions.reports.drivers import build_driver_table
from ...opinions.reports.filters import FILTERS
from ...opinions.reports.themes import build_theme_table, count_theme_totals, select_theme_quotes
from .display import parse_page_number

CELL_PREFIX = "column."
"""The parameter prefix of an equality filter on a metadata column."""
CONDITION_PREFIX = "where."
"""The parameter prefix of a column filter whose value starts with a comparison operator."""
ROWS_PER_PAGE = 25
RANKING_LIMIT, EXPANDED_RANKING_LIMIT = 10, 100

State = Mapping[str, str]

_FILTER_PARAMETERS = {
    name: definition for name, definition in FILTERS.items() if definition.control != "condition"
}
_CACHE_SIZE = 256


class TableCache:
    def __init__(self, graph: OpinionGraph) -> None:
        self._graph = graph
        self._get_cached_page = lru_cache(_CACHE_SIZE)(self._build_page)
        self._get_cached_reports = lru_cache(_CACHE_SIZE)(self._create_reports)
        self._revision: str | None = None

    def parse_request_filters(self) -> dict[str, str]:
        filters = _extract_filters(request.args)
        if (header := request.args.get("cell")) and (value := request.args.get("is", "").strip()):
            filters[(CONDITION_PREFIX if value.startswith(("<", ">", "!=")) else CELL_PREFIX) + header] = (
                value
            )
        if "topic" in filters:
            filters["topic"] = self._graph.topic_reported_as(filters["topic"])
        return filters

    def get_page(self, name: str, state: State, **overrides: str | None) -> Table:
        """Return one page of the table `name` for `state` and `overrides`, cached per immutable snapshot."""
        parameters = frozenset((key, value) for key, value in {**state, **overrides}.items() if value)
        return self._get_cached_page(self.refresh_revision(), name, parameters)

    def get_all_rows(self, name: str, state: State) -> Table:
        return self._build_table(name, state, None, 0)

    def get_reports(self, state: State) -> Reports:
        """Return the cached `Reports` for the filters in `state`, so that a page's panels share their totals."""
        return self._get_cached_reports(self.refresh_revision(), frozenset(_extract_filters(state).items()))

    def refresh_revision(self) -> str:
        """Return the store's revision, and clear the caches if it has changed."""
        revision = self._graph.revision()
        if revision != self._revision:
            # Cached reports would keep an outdated snapshot on disk.
            self._get_cached_reports.cache_clear()
            self._get_cached_page.cache_clear()
            self._revision = revision
        return revision

    def _create_reports(self, _revision: str, parameters: frozenset[tuple[str, str]]) -> Reports:
        values: dict[str, list[Any]] = {
            name: [_parse_date(value) if FILTERS[name].control == "date" else value]
            for name, value in parameters
            if name in _FILTER_PARAMETERS
        }
        values["where"] = [
            key.removeprefix(CONDITION_PREFIX) + value
            for key, value in sorted(parameters)
            if key.startswith(CONDITION_PREFIX)
        ]
        cells = {
            key.removeprefix(CELL_PREFIX): value for key, value in parameters if key.startswith(CELL_PREFIX)
        }
        return self._graph.reports(Filters.from_values(values, cells))

    def _build_page(self, _revision: str, name: str, parameters: frozenset[tuple[str, str]]) -> Table:
        state = dict(parameters)
        return self._build_table(
            name, state, ROWS_PER_PAGE, ROWS_PER_PAGE * (parse_page_number(state.get("page", "1")) - 1)
        )

    def _build_table(self, name: str, state: State, limit: int | None, offset: int) -> Table:
        graph, reports, iri = self._graph, self.get_reports(state), state.get("iri", "")
        ranking_limit = limit and (EXPANDED_RANKING_LIMIT if state.get("more") else RANKING_LIMIT)

        def select_quotes() -> Table:
            if state.get("theme"):
                return select_theme_quotes(
                    reports, state.get("label"), limit or reports.summary().rows[0]["count"], offset
                )
            select_rows = reports.quotes if reports.get_unit() == "opinions" else reports.documents
            return select_rows(state.get("label"), limit or reports.summary().rows[0]["count"], offset)

        builders: dict[str, Callable[[], Table]] = {
            "summary": reports.summary,
            "themes": lambda: build_theme_table(reports, narrower=True),
            "theme_totals": lambda: count_theme_totals(reports),
            "drivers": lambda: build_driver_table(reports, state.get("drivers", "")),
            "criticism": lambda: reports.criticism(ranking_limit),
            "trend": reports.trend,
            "praised": lambda: reports.topics("positive", ranking_limit),
            "criticised": lambda: reports.topics("negative", ranking_limit),
            "narrower": lambda: reports.narrower(ranking_limit),
            "compare": lambda: reports.breakdown(state.get("by", "subject"), ranking_limit),
            "quotes": select_quotes,
            "corrections": graph.lexicon_list,
            "history": graph.lexicon_history,
            "facts": lambda: graph.facts(iri),
            # Fetch one extra row to detect whether a next page exists.
            "referrers": lambda: graph.referrers(iri, limit and limit + 1, offset),
            "links": lambda: graph.links(iri, limit, offset),
            "path": lambda: graph.path_table(state.get("from", ""), state.get("to", "")),
            "priors": lambda: graph.priors(state.get("concepts", "").split()),
        }
        return builders[name]() if name in builders else abort(404, f"There is no table {name!r}.")


def _extract_filters(state: State) -> dict[str, str]:
    return {
        key: value
        for key, value in state.items()
        if value and (key in _FILTER_PARAMETERS or key.startswith((CELL_PREFIX, CONDITION_PREFIX)))
    }


def _parse_date(text: str | None) -> datetime.date | None:
    try:
        return datetime.date.fromisoformat(text) if text else None
    except ValueError as error:
        raise InputError(f"A date is written like 2025-01-31, not {text!r}") from error
