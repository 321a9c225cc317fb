"""Report filters. Each field's definition determines its option, its form field and its query fragment."""

import dataclasses
import datetime
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from senticgraph.queries import Parameter

from . import filter_resolvers as resolvers
from .conditions import Condition
from .filter_resolvers import FilterContext

Choice = str | Sequence[str] | None
"""One name, or several alternatives. Matching is case-insensitive."""


class FilterDefinition(NamedTuple):
    """The definition of a filter. queries/reports/filters/NAME.rq gets the result of `resolve` as `selected_NAME`."""

    metavar: str
    help: str
    resolve: Callable[[FilterContext, Any], Any] | None = None
    """None for a date, which is passed unchanged."""
    level: Literal["document", "statement", "opinion"] = "document"
    """The unit that the filter selects. A statement is an opinion, or a sentence without opinions."""
    control: Literal["menu", "completion", "text", "date", "hidden", "condition"] = "hidden"
    """The type of the form control. A hidden control is set only by links."""
    label: str = ""
    """The label of the form control, if it differs from the filter's name."""
    placeholder: str = "All"


@dataclass(frozen=True)
class Filters:
    """The filters of a report, combined with AND."""

    source: Annotated[
        Choice, FilterDefinition("NAME", "Only this source.", resolvers.resolve_sources, control="menu")
    ] = None
    subject: Annotated[
        Choice, FilterDefinition("NAME", "Only this subject.", resolvers.resolve_subjects, control="menu")
    ] = None
    holder: Annotated[
        Choice,
        FilterDefinition(
            "NAME",
            "Only this holder's opinions.",
            resolvers.resolve_holders,
            "opinion",
            "completion",
            placeholder="Anyone",
        ),
    ] = None
    topic: Annotated[
        Choice,
        FilterDefinition(
            "NAME",
            "Only opinions on this topic and its narrower ones.",
            resolvers.resolve_topics,
            "opinion",
            "completion",
        ),
    ] = None
    since: Annotated[
        datetime.date | None,
        FilterDefinition("YYYY-MM-DD", "From this day on.", control="date", label="From"),
    ] = None
    until: Annotated[
        datetime.date | None,
        FilterDefinition("YYYY-MM-DD", "Up to and including this day.", control="date", label="To"),
    ] = None
    cells: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    """The required value, or alternative values, of other columns, by header. Combined with `where`."""
    kind: Annotated[
        Choice,
        FilterDefinition(
            "CONCEPT",
            "Only topics of this kind: car covers Jeep and Honda.",
            resolvers.resolve_kinds,
            "opinion",
        ),
    ] = None
    question: Annotated[
        Choice,
        FilterDefinition(
            "QUESTION",
            "Only the answers to this question, or in this column.",
            resolvers.resolve_questions,
            control="menu",
        ),
    ] = None
    where: Annotated[
        Sequence[str],
        FilterDefinition(
            "CONDITION",
            "Only rows with such a cell: Country=UK, Rating<=2.",
            resolvers.resolve_conditions,
            control="condition",
        ),
    ] = ()
    words: Annotated[
        Sequence[str],
        FilterDefinition(
            "TEXT",
            "Only texts that hold this word or phrase.",
            resolvers.resolve_words,
            control="text",
            placeholder="Any",
        ),
    ] = ()
    theme: Annotated[
        Choice,
        FilterDefinition(
            "NAME", "Only this theme and its narrower ones.", resolvers.resolve_themes, "statement", "menu"
        ),
    ] = None
    reason: Annotated[
        Choice,
        FilterDefinition(
            "NAME", "Only opinions with this reason, such as late.", resolvers.resolve_reasons, "opinion"
        ),
    ] = None
    intent: Annotated[
        Choice,
        FilterDefinition(
            "request|leaving",
            "Only documents with a request, or whose writer is leaving.",
            resolvers.resolve_intents,
        ),
    ] = None

    @classmethod
    def from_values(
        cls, values: Mapping[str, Sequence[Any]], cells: Mapping[str, str] | None = None
    ) -> "Filters":
        """Build filters from `values`, keyed by filter name, and the column conditions `cells`."""
        defaults = cls()
        fields: dict[str, Any] = {
            name: filter_values[0]
            if len(filter_values) == 1 and getattr(defaults, name) is None
            else tuple(filter_values)
            for name, filter_values in values.items()
            if filter_values
        }
        return cls(**fields, cells=cells or {})

    def format_conditions(self) -> list[str]:
        """Format the active filters, for example ["subject: Echo or Dot", "Rating<=2"]."""
        field_values = dataclasses.asdict(self)
        cells, where = field_values.pop("cells"), field_values.pop("where")
        pairs = [*field_values.items(), *cells.items()]
        return [f"{name}: {' or '.join(to_list(value))}" for name, value in pairs if value] + to_list(where)

    def __bool__(self) -> bool:
        return bool(self.format_conditions())

    @property
    def selects_opinions(self) -> bool:
        return any(
            getattr(self, name) for name, definition in FILTERS.items() if definition.level == "opinion"
        )

    def to_parameters(self, context: FilterContext) -> dict[str, Parameter]:
        """Return the parameters of queries/reports/parts/filters.rq."""
        values: dict[str, list[Any]] = {name: to_list(getattr(self, name)) for name in FILTERS}
        values["where"] += (
            Condition(header, "=", value)
            for header, choice in self.cells.items()
            for value in to_list(choice)
        )
        active = {name: definition for name, definition in FILTERS.items() if values[name]}
        parameters: dict[str, Parameter] = {
            f"selected_{name}": definition.resolve(context, values[name])
            if definition.resolve
            else getattr(self, name)
            for name, definition in active.items()
        }
        parameters["document_filters"] = [name for name in active if active[name].level == "document"]
        parameters["item_filters"] = [name for name in active if active[name].level != "document"]
        return parameters


FILTERS: dict[str, FilterDefinition] = {
    member.name: get_args(member.type)[1]
    for member in dataclasses.fields(Filters)
    if get_origin(member.type) is Annotated
}


def to_list(choice: object) -> list[str]:
    if isinstance(choice, list | tuple | set | frozenset):
        return list(map(str, choice))
    return [] if choice is None or choice == "" else [str(choice)]
