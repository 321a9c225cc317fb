"""Resolution of user-supplied filter values to the stored terms that the query fragments select."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from senticgraph.queries import escape_regex

from ...errors import InputError
from ...store.database import Database
from ...vocab import CONCEPT, PRIMITIVE, SG, Iri, Minter, get_local_name
from ..core.topics import find_topic, resolve_merges
from ..themes.scheme import Scheme
from .columns import Columns, match_names
from .conditions import Condition, select_cells
from .linked import LinkedProperty
from .values import select_distinct_values

INTENTS = {"request": SG.Request, "leaving": SG.Leaving}
_OPERATOR_AND_VALUE = "(<=|>=|!=|<|>|=)(.*)"


@dataclass
class FilterContext:
    database: Database
    minter: Minter
    sources: Sequence[str]
    """The values of the `source` filter, which limit the cells used to infer a column's number format."""
    notes: list[str] = field(default_factory=list)
    """The assumptions made during resolution."""


def resolve_sources(context: FilterContext, names: Sequence[str]) -> list[Iri]:
    stored = (row["name"] for row in context.database.select_rows("store/sources"))
    return [context.minter.mint_node("source", name) for name in match_names(stored, names)]


def resolve_subjects(context: FilterContext, names: Sequence[str]) -> list[str]:
    return match_names(select_distinct_values(context.database, SG.subject), names)


def resolve_questions(context: FilterContext, names: Sequence[str]) -> list[str]:
    return match_names(select_distinct_values(context.database, SG.question), names)


def resolve_topics(context: FilterContext, names: Sequence[str]) -> list[Iri]:
    database, minter = context.database, context.minter
    topics = {resolve_merges(database, find_topic(database, minter, name)) for name in names}
    # A subject keeps its case, and is the same topic when a review of another subject mentions it.
    subjects = match_names(
        database.select_column("reports/subject_topics"), [*names, *map(get_local_name, topics)]
    )
    spellings = {spelling for name in subjects for spelling in (name, name.lower())}
    return sorted(topics | {resolve_merges(database, minter.mint_node("topic", name)) for name in spellings})


def resolve_themes(context: FilterContext, names: Sequence[str]) -> list[Iri]:
    scheme = Scheme.from_database(context.database, context.minter)
    return sorted(
        {theme.iri for top in map(scheme.require_theme, names) for theme in (top, *scheme.list_children(top))}
    )


def resolve_holders(context: FilterContext, names: Sequence[str]) -> list[Iri]:
    return context.database.select_column("reports/holders", names=[name.strip().lower() for name in names])


def resolve_kinds(context: FilterContext, names: Sequence[str]) -> list[Iri]:
    from ...nlp.english.concepts import to_concept_name

    return [CONCEPT[to_concept_name(name)] for name in names]


def resolve_reasons(context: FilterContext, names: Sequence[str]) -> list[Iri]:
    return [PRIMITIVE["_".join(name.upper().split())] for name in names]


def resolve_intents(context: FilterContext, names: Sequence[str]) -> list[Iri]:
    for name in names:
        if name.lower() not in INTENTS:
            raise InputError(f"an intent is {' or '.join(INTENTS)}, not {name!r}")
    return [INTENTS[name.lower()] for name in names]


def resolve_words(context: FilterContext, phrases: Sequence[str]) -> str:
    """Return a regex for any of `phrases` at a word start: "delay" matches "delayed", "rude" not "intruder"."""
    alternatives = (r"\s+".join(map(escape_regex, phrase.split())) for phrase in phrases)
    return rf"(^|\W)({'|'.join(alternatives)})"


def resolve_conditions(
    context: FilterContext, conditions: Sequence[str | Condition]
) -> list[list[tuple[Iri, str]]]:
    """Return, for each column that `conditions` are on, the predicates and values that satisfy them."""
    columns = Columns(context.database)
    by_column: dict[tuple[Iri, ...] | LinkedProperty, list[Condition]] = defaultdict(list)
    for raw_condition in conditions:
        condition = (
            _parse_condition(raw_condition, columns) if isinstance(raw_condition, str) else raw_condition
        )
        key = columns.find_key(condition.header)
        by_column[key if isinstance(key, LinkedProperty) else columns.find_all(condition.header)].append(
            condition
        )
    return [
        _select_subjects(context, key, column_conditions)
        if isinstance(key, LinkedProperty)
        else _select_stored_cells(context, key, column_conditions)
        for key, column_conditions in by_column.items()
    ]


def _select_stored_cells(
    context: FilterContext, columns: Sequence[Iri], conditions: Sequence[Condition]
) -> list[tuple[Iri, str]]:
    sources = resolve_sources(context, context.sources) if context.sources else None
    rows = context.database.select_rows("reports/cells", columns=columns, sources=sources)
    selected = select_cells({row["cell"] for row in rows}, conditions, context.notes)
    return [(row["column"], row["cell"]) for row in rows if row["cell"] in selected]


def _select_subjects(
    context: FilterContext, linked: LinkedProperty, conditions: Sequence[Condition]
) -> list[tuple[Iri, str]]:
    resolved_conditions = [
        condition._replace(value=linked.resolve_value(condition.value)) for condition in conditions
    ]
    values = select_cells({row.value for row in linked.values}, resolved_conditions, context.notes)
    return sorted({(SG.subject, row.subject) for row in linked.values if row.value in values})


def _parse_condition(text: str, columns: Columns) -> Condition:
    # A header may contain an operator, as in "Wait > 5 min".
    headers = [header for header in columns.by_header if text.casefold().startswith(header.casefold())]
    for header in sorted(headers, key=len, reverse=True):
        if match := re.fullmatch(rf"\s*{_OPERATOR_AND_VALUE}", text[len(header) :], re.DOTALL):
            return Condition(text[: len(header)], *match.groups())
    if not (match := re.fullmatch(f"(.+?){_OPERATOR_AND_VALUE}", text, re.DOTALL)):
        raise InputError(f"a condition is written COLUMN=VALUE, or with !=, <, <=, > or >=, not {text!r}")
    return Condition(*match.groups())
