"""The tables of a report, each the result of one query."""

import datetime
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Literal

from senticgraph.queries import Parameter

from ... import progress
from ...errors import InputError
from ...scale import NEUTRAL_POLARITY
from ...store.database import Database
from ...vocab import DCT, MARL, SG, Iri, Minter, Row
from ..core.table import Table
from ..ingest.catalog import read_layouts
from .columns import Columns
from .filter_resolvers import FilterContext
from .filters import FILTERS, Filters, to_list
from .linked import LinkedProperty
from .quotes import GroupKey
from .values import select_distinct_values

Side = Literal["positive", "negative"]

KEYS = ("subject", "month", "day", "week", "quarter", "source", "question", "theme", "holder")
"""The built-in grouping keys. A file's other columns are also valid keys."""
PERIODS = ("day", "week", "month", "quarter")

_LABELS = {
    "positive": MARL.Positive,
    "negative": MARL.Negative,
    "neutral": MARL.Neutral,
    "unscored": SG.Unscored,
}
_INDEXED_BREAKDOWNS = {
    "subject": ("subject", None),
    "source": ("source", None),
    "month": ("day", 7),
    "day": ("day", 10),
}
_KEY_PROPERTIES = dict.fromkeys(PERIODS, DCT.date) | {
    "subject": SG.subject,
    "question": SG.question,
    "theme": SG.hasTheme,
}
_RANKED_BY = {"positive": SG.tallyPositive, "negative": SG.tallyNegative, None: SG.tallyCount}
_MAX_DAILY_TREND_SPAN = datetime.timedelta(days=45)
_DOCUMENTS_PER_COMMON_OPINION = 2000


class Reports:
    """The report queries for one snapshot and set of filters. Without filters, the main tables use the count index."""

    def __init__(self, database: Database, minter: Minter, filters: Filters) -> None:
        self.filters = filters
        self.database = database
        self.minter = minter
        self._uses_count_index = not filters
        context = FilterContext(database, minter, to_list(filters.source))
        self._selection = filters.to_parameters(context)
        self.notes = context.notes
        """The assumptions made to apply the filters."""
        for note in self.notes:
            progress.note(note)
        self._breakdowns: dict[tuple[str, int | None], Table] = {}

    def get_unit(self, by: Sequence[str] = ()) -> Literal["documents", "opinions"]:
        """Return the unit of the totals grouped by `by`. Topics and holders apply to opinions, not documents."""
        return "opinions" if self.filters.selects_opinions or "holder" in by else "documents"

    def get_theme_unit(self) -> Literal["people", "documents"]:
        """Return the unit of theme counts. With one answer per row, people and documents are equivalent."""
        return "people" if self.has_several_questions else "documents"

    def summary(self) -> Table:
        return self._summary

    def trend(self) -> Table:
        """Return the totals by day or, for a range over _MAX_DAILY_TREND_SPAN, by month."""
        first, last = (self._summary.rows[0][end] for end in ("first", "last"))
        parse = datetime.date.fromisoformat
        is_daily = first and parse(last) - parse(first) <= _MAX_DAILY_TREND_SPAN
        period = "day" if is_daily else "month"
        # Without dates, `breakdown` would take a file's column of that name.
        table = self.breakdown(period, None if self.is_builtin_key(period) else 0)
        columns = ("period", *table.columns[1:])
        rows = [dict(zip(columns, row.values(), strict=True)) for row in table.rows]
        return replace(table, columns=columns, rows=rows)

    def breakdown(self, by: str, limit: int | None = None) -> Table:
        """Return the totals for each value of `by`: a subject, month, day, source, holder or column."""
        if (by, limit) not in self._breakdowns:
            self._breakdowns[by, limit] = self._query_breakdown(by, limit)
        return self._breakdowns[by, limit]

    def _query_breakdown(self, by: str, limit: int | None) -> Table:
        order: dict[str, Parameter] = {"in_time_order": by in PERIODS, "limit": limit}
        if self._uses_count_index and by in _INDEXED_BREAKDOWNS and self.is_builtin_key(by):
            kind, length = _INDEXED_BREAKDOWNS[by]
            return self.run_query("indexed_breakdown", kind=kind, date_length=length, **order)
        return self.run_query(
            "breakdown", unit=self._get_unit_class([by]), **self.build_key_parameters([by]), **order
        )

    def with_filters(self, **changes: Any) -> "Reports":
        """Return the reports of the same snapshot with `changes` applied to the filters."""
        filters = replace(self.filters, **changes)
        if filters == self.filters:
            return self
        with progress.listening(progress.Listener()):  # Suppress the notes, which were already emitted.
            return Reports(self.database, self.minter, filters)

    def without_opinion_filters(self) -> "Reports":
        """Return the reports with only the document-level filters."""
        return self.with_filters(
            **{name: None for name, definition in FILTERS.items() if definition.level != "document"}
        )

    def count_respondents(self, by: Sequence[str]) -> Table:
        """Return the `respondents` with a scored answer in each group, and their `answers`."""
        return self.run_query("respondents", unit=SG.Document, **self.build_key_parameters(by))

    def topics(self, side: Side | None = None, limit: int | None = 10) -> Table:
        """Return up to `limit` topics, ranked by their opinions on `side` or, if it is None, by all their opinions.

        With a `side`, subjects are excluded; `breakdown` compares them.
        """
        parameters = {
            "latest": self._latest_month,
            "limit": limit,
            "left_out": side and self._excluded_topic_kind,
        }
        if self._uses_count_index:
            query_topics = partial(self.run_query, "indexed_topics", ranked_by=_RANKED_BY[side], **parameters)
        else:
            query_topics = partial(self.run_query, "topics", side=side or "all", **parameters)
        # Most topics are rare, and can be skipped if enough exceed a minimum count.
        min_count = self._summary.rows[0]["count"] // _DOCUMENTS_PER_COMMON_OPINION
        if limit and min_count and len((table := query_topics(floor=min_count)).rows) == limit:
            return table
        return query_topics(floor=0)

    def narrower(self, limit: int | None = 20) -> Table:
        """Return up to `limit` narrower topics of the filter's topic."""
        return self.run_query("narrower", latest=None, limit=limit)

    def subtopics(self, limit: int | None = 10) -> Table:
        """Return the polarity totals of up to `limit` event participants."""
        return self.run_query("subtopics", limit=limit)

    def attitudes(self, by_holder: bool = False, limit: int | None = 20) -> Table:
        """Return each topic's fuzzy membership in the classes strongly negative ... strongly positive, and divisive."""
        return self.run_query(
            "attitudes", latest=None, limit=limit, **self.build_key_parameters(["holder"] * by_holder)
        )

    def quotes(self, label: str | None = None, limit: int = 20, offset: int = 0) -> Table:
        return self.run_query("quotes", label=get_label_class(label), limit=limit, offset=offset)

    def documents(self, label: str | None = None, limit: int = 20, offset: int = 0) -> Table:
        return self.run_query(
            "documents", unit=self._get_unit_class(), label=get_label_class(label), limit=limit, offset=offset
        )

    def criticism(self, limit: int | None = 10) -> Table:
        """Return up to `limit` pairs of named `holder` and criticised `target`, with their count of `documents`."""
        return self.run_query("criticism", limit=limit)

    def count_groups(self, by: Sequence[str]) -> Table:
        """Return the totals of each group of the keys `by`. A column's value is returned as `cell`."""
        return self.run_query("groups", unit=self._get_unit_class(by), **self.build_key_parameters(by))

    def count_group_topics(self, by: Sequence[str]) -> Table:
        latest = None if {*PERIODS} & {*by} else self._latest_month
        return self.run_query(
            "group_topics", latest=latest, left_out=self._excluded_topic_kind, **self.build_key_parameters(by)
        )

    @cached_property
    def _summary(self) -> Table:
        return (
            self.run_query("indexed_summary")
            if self._uses_count_index
            else self.run_query("summary", unit=self._get_unit_class())
        )

    @property
    def _latest_month(self) -> str | None:
        last = self._summary.rows[0]["last"]
        return last[:7] if last else None

    @property
    def _excluded_topic_kind(self) -> str | None:
        return None if self.filters.topic or self.filters.kind else "subject"

    def _get_unit_class(self, by: Sequence[str] = ()) -> Iri:
        return SG.Opinion if self.get_unit(by) == "opinions" else SG.Document

    @cached_property
    def has_several_questions(self) -> bool:
        """Whether a respondent can have more than one document."""
        return len(select_distinct_values(self.database, SG.question)) > 1

    def is_builtin_key(self, name: str) -> bool:
        """Return whether `name` is a built-in key.

        A column of that name overrides a key that no document has a value for.
        """
        if name not in KEYS or name not in self._column_headers:
            return name in KEYS
        return name not in _KEY_PROPERTIES or bool(
            self.database.select_column("reports/any_value", property=_KEY_PROPERTIES[name])
        )

    def describe_ambiguous_keys(self, by: Sequence[str]) -> list[str]:
        return [
            f"The key {name!r} is the report's own. For the file's column of that name, write column:{name}."
            for name in by
            if name in self._column_headers and self.is_builtin_key(name) and not self._is_role_header(name)
        ]

    def _is_role_header(self, name: str) -> bool:
        """Return whether the key `name` takes its values from the column of that name, as "question" can."""
        layouts = read_layouts(self.database).values()
        return any(layout.roles.get(name, "").casefold() == name for layout in layouts)

    def build_group_key(self, by: Sequence[str]) -> Callable[[Row], GroupKey]:
        """Return a function that extracts a row's values for the keys `by`. A column's value is read from `cell`."""
        variables = [name if self.is_builtin_key(name) else "cell" for name in by]
        return lambda row: tuple(row[variable] for variable in variables)

    @cached_property
    def _column_headers(self) -> set[str]:
        return set(map(str.casefold, Columns(self.database).by_header))

    def build_key_parameters(self, by: Sequence[str]) -> dict[str, Parameter]:
        """Return the parameters of queries/reports/parts/keys.rq for the keys `by`."""
        builtin_keys = set(filter(self.is_builtin_key, by))
        columns = [Columns(self.database).find_key(name) for name in by if name not in builtin_keys]
        if len(columns) > 1:
            raise InputError(f"a report can be grouped by {', '.join(KEYS)} and only one other column")
        keys: dict[str, Parameter] = {f"by_{key}": key in builtin_keys for key in KEYS}
        keys |= {"by_column": bool(columns), "grouped": bool(by)}
        periods = None
        if "week" in builtin_keys or "quarter" in builtin_keys:
            days = map(datetime.date.fromisoformat, select_distinct_values(self.database, DCT.date))
            periods = [
                (
                    day,
                    _format_week(day) if "week" in by else None,
                    _format_quarter(day) if "quarter" in by else None,
                )
                for day in days
            ]
        column = columns[0] if columns else None
        if isinstance(column, LinkedProperty):
            return keys | {"by_cell": None, "by_link": column.list_pairs(), "periods": periods}
        return keys | {"by_cell": column, "by_link": None, "periods": periods}

    def run_query(self, name: str, unit: Parameter = SG.Opinion, **parameters: Parameter) -> Table:
        """Run the query `name` of queries/reports with the filters. `unit` is the RDF class that it counts."""
        parameters = (
            {"label": None, "valued": True, "several_answers": self.has_several_questions}
            | self._selection
            | parameters
        )
        scan = not self.filters.selects_opinions
        parameters |= {
            "scan": scan,
            "of_documents": scan and unit == SG.Document,
            "neutral_polarity": NEUTRAL_POLARITY,
        }
        return Table.from_query(self.database, f"reports/{name}", **parameters)


def _format_week(day: datetime.date) -> str:
    return day.strftime("%G-W%V")


def _format_quarter(day: datetime.date) -> str:
    return f"{day.year}-Q{(day.month + 2) // 3}"


def get_label_class(label: str | None) -> Iri | None:
    if label is not None and label not in _LABELS:
        raise InputError(f"a label is one of {', '.join(_LABELS)}, not {label!r}")
    return None if label is None else _LABELS[label]
