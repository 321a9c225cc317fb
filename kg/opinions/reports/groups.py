"""The totals, themes and most praised and criticised topics, overall or per group."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...vocab import Row
from .options import ReportOptions
from .quotes import GroupKey, QuoteRequest, choose_quotes
from .tables import KEYS, Reports, Side, get_label_class
from .themes import summarise_themes_by_group

COUNTS = ("count", "positive", "negative", "neutral", "unscored", "mean")
TOPIC_COLUMNS = (
    "topic",
    "name",
    "count",
    "positive",
    "negative",
    "neutral",
    "mean",
    "positive_mean",
    "negative_mean",
    "trend",
)

_SIDES: tuple[Side, Side] = ("positive", "negative")

Topics = dict[Side, list[Row]]


@dataclass(frozen=True)
class Group:
    values: dict[str, str | None]
    """The group's value for each key; empty for the overall group."""
    totals: Row
    praised: list[Row]
    """Rows with TOPIC_COLUMNS and `quotes`."""
    criticised: list[Row]
    themes: list[Row]
    """Rows with `theme`, `documents`, `complaints`, `praise`, `share`, `reasons`, `narrower` and `quotes`."""
    complaints: int
    """The number of documents with a complaint: the denominator of each theme's `share`."""

    @property
    def title(self) -> str:
        return ", ".join(_format_group_value(key, value) for key, value in self.values.items())


def build_overall_group(reports: Reports, options: ReportOptions) -> Group:
    """Return the single group of an ungrouped report."""
    topics: Topics = {
        side: reports.topics(side, options.limit).rows if options.topics else [] for side in _SIDES
    }
    _add_quotes(reports, (), {(): topics})
    totals = _select_columns(reports.summary().rows[0], COUNTS)
    return Group({}, totals, topics["positive"], topics["negative"], [], 0)


def _add_quotes(reports: Reports, by: Sequence[str], groups: dict[GroupKey, Topics]) -> None:
    keyed_topics = [
        ((*values, get_label_class(side), topic["topic"]), topic)
        for values, sides in groups.items()
        for side, topics in sides.items()
        for topic in topics
    ]
    if not keyed_topics:
        return
    quoted = sorted({topic["topic"] for _, topic in keyed_topics})
    table = reports.run_query("topic_quotes", quoted=quoted, **reports.build_key_parameters(by))
    get_group = reports.build_group_key(by)
    candidates = {(*get_group(row), row["class"], row["topic"]): row for row in table.rows}
    # One sentence may be the only quote for two topics, so quotes are deduplicated per topic.
    requests = [QuoteRequest(key, topic["name"], [candidates[key]]) for key, topic in keyed_topics]
    for (_, topic), quotes in zip(keyed_topics, choose_quotes(reports.database, requests), strict=True):
        topic["quotes"] = quotes


def build_groups(reports: Reports, options: ReportOptions) -> tuple[list[Group], int]:
    """Return the `options.groups` largest groups, sorted by value, and the number of omitted groups."""

    def rank_topics(rows: list[Row], side: Side) -> list[Row]:
        ranked = sorted(rows, key=lambda row: (-row[side], row["count"], row["topic"]))
        return [_select_columns(row, TOPIC_COLUMNS) for row in ranked[: options.limit] if row[side]]

    get_group, totals = reports.build_group_key(options.by), reports.count_groups(options.by).rows
    theme_summaries = summarise_themes_by_group(reports, options.by, options.limit)
    topics = defaultdict(list)
    for row in reports.count_group_topics(options.by).rows if options.topics else ():
        topics[get_group(row)].append(row)
    largest = sorted(
        totals[: options.groups], key=lambda row: [(value is None, value) for value in get_group(row)]
    )
    groups = [
        Group(
            dict(zip(options.by, get_group(row), strict=True)),
            _select_columns(row, COUNTS),
            rank_topics(topics[get_group(row)], "positive"),
            rank_topics(topics[get_group(row)], "negative"),
            theme_summaries[get_group(row)].themes,
            theme_summaries[get_group(row)].complaints,
        )
        for row in largest
    ]
    sides: list[Topics] = [{"positive": group.praised, "negative": group.criticised} for group in groups]
    _add_quotes(reports, options.by, dict(zip(map(get_group, largest), sides, strict=True)))
    return groups, len(totals) - len(groups)


def _select_columns(row: Row, columns: Iterable[str]) -> Row:
    return {column: row[column] for column in columns}


def _format_group_value(key: str, value: str | None) -> str:
    if value is None:
        return f"no {key}"
    return value if key in KEYS else f"{key} {value}"
