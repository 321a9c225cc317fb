"""Properties of subjects in user-loaded RDF, exposed as columns for grouping and filtering."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from ...errors import InputError
from ...store.database import Database
from ...vocab import Iri, get_local_name

PREFIX = "subject."
"""The prefix that distinguishes a linked property from a column of the same name."""


class LinkedValue(NamedTuple):
    subject: str
    value: str
    """A literal's text, or a node's name."""
    node: Iri | None


@dataclass(frozen=True)
class LinkedProperty:
    """A linked property and its value for each subject."""

    iri: Iri
    values: tuple[LinkedValue, ...]

    def list_pairs(self) -> list[tuple[str, str]]:
        return sorted({(row.subject, row.value) for row in self.values})

    def resolve_value(self, text: str) -> str:
        """Resolve `text`, which may be a node's IRI or local name, to the value that reports display."""
        iri = _strip_angle_brackets(text)
        if any(row.value.casefold() == iri.casefold() for row in self.values):
            return text
        nodes = (row for row in self.values if row.node and iri in (row.node, get_local_name(row.node)))
        return next((row.value for row in nodes), text)


class LinkedProperties:
    """The properties of the nodes that subjects are `owl:sameAs`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._spellings: dict[Iri, set[str]] = defaultdict(set)
        for row in database.select_rows("reports/linked_properties"):
            iri = row["property"]
            self._spellings[iri] |= {
                name.casefold() for name in (iri, get_local_name(iri), row["label"]) if name
            }

    def list_names(self, taken: Collection[str] = ()) -> list[str]:
        """Return a name for each property, with PREFIX added if it collides with one of `taken`."""
        folded_names = {name.casefold() for name in taken}
        names = (
            get_local_name(iri) if len(self._find_by_name(get_local_name(iri))) == 1 else iri
            for iri in self._spellings
        )
        return sorted(PREFIX * (name.casefold() in folded_names) + name for name in names)

    def find_property(self, name: str) -> LinkedProperty | None:
        """Return the property whose IRI, local name or label is `name`, or None."""
        matches = self._find_by_name(_strip_angle_brackets(name.strip().removeprefix(PREFIX)))
        if len(matches) > 1:
            raise InputError(f"several properties are called {name!r}: choose from {', '.join(matches)}")
        return LinkedProperty(matches[0], self._read_values(matches[0])) if matches else None

    def _read_values(self, property_: Iri) -> tuple[LinkedValue, ...]:
        """Return the subjects' values of `property_`. A node with several names uses the first."""
        values: dict[tuple[str, str], LinkedValue] = {}
        for row in self._database.select_rows("reports/linked_values", property=property_):
            node = row["node"]
            value = row["text"] or (node and (get_local_name(node) or node))
            if value:
                values.setdefault((row["subject"], node or value), LinkedValue(row["subject"], value, node))
        return tuple(values.values())

    def _find_by_name(self, name: str) -> list[Iri]:
        return [iri for iri, spellings in self._spellings.items() if name.casefold() in spellings]


def _strip_angle_brackets(text: str) -> str:
    return text.strip().removeprefix("<").removesuffix(">")
