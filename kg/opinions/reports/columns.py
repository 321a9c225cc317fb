"""Lookup of the ingested files' columns by header."""

from collections.abc import Iterable
from functools import cached_property

from ...errors import InputError
from ...store.database import Database
from ...vocab import Iri
from .linked import LinkedProperties, LinkedProperty


class Columns:
    """The non-text columns of a store, looked up by case-insensitive header."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.by_header: dict[str, Iri] = {
            row["name"]: row["column"] for row in database.select_rows("reports/columns")
        }

    @cached_property
    def linked(self) -> LinkedProperties:
        return LinkedProperties(self._database)

    def find_key(self, header: str) -> Iri | LinkedProperty:
        """Return the column `header` or, as a fallback, the linked property of that name."""
        try:
            return self.find_column(header)
        except InputError as error:
            if linked_property := self.linked.find_property(header):
                return linked_property
            if names := self.linked.list_names(self.by_header):
                raise InputError(f"{error}; the subjects' links give {', '.join(names)}") from error
            raise

    def find_all(self, header: str) -> tuple[Iri, ...]:
        """Return the column `header`, and the columns of other sources whose headers differ only in case."""
        column = self.find_column(header)
        [spelling] = (name for name, iri in self.by_header.items() if iri == column)
        others = [
            self.by_header[name] for name in match_names(self.by_header, [spelling]) if name != spelling
        ]
        is_in_same_rows = bool(others) and self._database.select_column(
            "reports/shared_rows", column=column, others=others
        )
        return (column,) if is_in_same_rows else tuple(sorted([column, *others]))

    def find_column(self, header: str) -> Iri:
        for spelling in (header, header.removeprefix("column:").strip()):
            if spelling in self.by_header:
                return self.by_header[spelling]
            if matches := match_names(self.by_header, [spelling]):
                return self.by_header[matches[0]]
        raise InputError(
            f"there is no column {header!r}: the columns are {', '.join(self.by_header) or 'none'} "
            "(a file's subject, date and author columns go by the names subject, month and holder)"
        )


def match_names(stored: Iterable[str], requested: Iterable[str]) -> list[str]:
    """Return the `stored` names that equal one of `requested`, ignoring case."""
    names = {name.strip().casefold() for name in requested}
    return [name for name in stored if name.casefold() in names]
