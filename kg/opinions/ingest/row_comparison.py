"""Cell-by-cell comparison of incoming and stored rows that have the same text."""

import re
from collections.abc import Iterable, Mapping
from functools import cache

from ...document import Document, Layout
from ...sources.names import split_header

AUTHOR, DATE, SUBJECT, ID = "@author", "@date", "@subject", "@id"
"""The keys of the role columns, which are compared regardless of their headers."""

Values = Mapping[str, str]

_KEY_WORDS = {*split_header("id uuid guid key ref reference email mail phone url link permalink sku asin")}
_NUMBERED_WORDS = {*split_header("order ticket case response respondent review booking invoice customer")}
_NUMBER_WORDS = {"no", "nr", "num", "number"}
_COUNTER_WORDS = {
    *split_header(
        "count total vote upvote downvote helpful helpfulness useful funny cool like liked dislike thumb view "
        "share retweet favorite favourite reaction follower reply replies comment rank position index row unnamed"
    )
}
_EXPORT_STATE_WORDS = {
    *split_header("status updated modified edited exported scraped fetched retrieved reply replied ago")
}
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w#-]+")
_PLACEHOLDER_AUTHOR = re.compile(
    r"(.* )?(anonymous|anon|unknown|guest|customer|user|n/?a|none)|\W+", re.IGNORECASE
)
_MIN_GLOBAL_KEY_LENGTH = 6
"""Shorter ids, such as 1, 2, 3, recur in unrelated files."""


class RowComparer:
    """A comparer of `incoming` and `stored` rows on the columns that both sides have."""

    def __init__(
        self,
        incoming: Mapping[int, Document],
        stored: Mapping[int, Document],
        incoming_layout: Layout | None,
        stored_layout: Layout | None,
        *,
        is_same_origin: bool,
    ) -> None:
        """Select the columns to compare. A role can move or be missing only if `is_same_origin` is true."""
        moved_roles = _find_moved_roles(incoming_layout, stored_layout) if is_same_origin else set()
        uses_date_cells = is_same_origin and _has_same_date_cells(incoming.values(), stored.values())
        self.incoming = {
            index: _get_values(document, incoming_layout, moved_roles, uses_date_cells)
            for index, document in incoming.items()
        }
        self.stored = {
            index: _get_values(document, stored_layout, moved_roles, uses_date_cells)
            for index, document in stored.items()
        }
        incoming_columns = _list_columns(self.incoming.values(), incoming_layout)
        stored_columns = _list_columns(self.stored.values(), stored_layout)
        columns = incoming_columns & stored_columns
        if incoming_layout is None and stored_layout is None:
            columns = incoming_columns | stored_columns
        if not is_same_origin or incoming_layout is None:
            columns |= {AUTHOR, DATE, SUBJECT}
        self._stable_columns = sorted(column for column in columns if not self._is_volatile(column))
        self._key_columns = [column for column in self._stable_columns if self._is_key(column)]

    def ignore_columns(self, columns: Iterable[str]) -> None:
        """Exclude `columns` from subsequent comparisons."""
        self._stable_columns = sorted(set(self._stable_columns).difference(columns))

    def get_stable_values(self, values: Values) -> tuple[str | None, ...]:
        return tuple(map(values.get, self._stable_columns))

    def find_differences(self, incoming_index: int, stored_index: int) -> list[str] | None:
        """Return the stable columns in which two rows differ, or None if their ids or subjects differ."""
        incoming, stored = self.incoming[incoming_index], self.stored[stored_index]
        for column in (SUBJECT, *self._key_columns):
            if column in incoming and column in stored and incoming[column] != stored[column]:
                return None
        return [column for column in self._stable_columns if incoming.get(column) != stored.get(column)]

    def has_named_author(self, incoming_index: int) -> bool:
        author = self.incoming[incoming_index].get(AUTHOR, "")
        return AUTHOR in self._stable_columns and bool(author) and not _PLACEHOLDER_AUTHOR.fullmatch(author)

    def has_date(self, incoming_index: int) -> bool:
        return DATE in self._stable_columns and DATE in self.incoming[incoming_index]

    def get_key_values(self, incoming_index: int, *, is_global: bool) -> tuple[str, ...]:
        """Return the ids of row `incoming_index`; with `is_global`, only those long enough to be globally unique."""
        values = filter(None, map(self.incoming[incoming_index].get, self._key_columns))
        return tuple(value for value in values if not is_global or len(value) >= _MIN_GLOBAL_KEY_LENGTH)

    def _is_key(self, column: str) -> bool:
        words = set(column.split())
        is_numbering = bool(words & _NUMBERED_WORDS and words & _NUMBER_WORDS)
        if column == ID or is_numbering or (len(words) <= 3 and words & _KEY_WORDS):
            return True
        cells = [values[column] for values in self.incoming.values() if column in values]
        are_unique = len(set(cells)) == len(cells) > 1
        return not column.startswith("@") and are_unique and all(map(_CODE.fullmatch, cells))

    def _is_volatile(self, column: str) -> bool:
        """Return whether `column` is expected to change between two exports of one row."""
        words = set(column.split())
        if len(words) > 4 or words & _KEY_WORDS:
            return False
        cells = (values[column] for values in self.incoming.values() if column in values)
        is_counter = column in ("column 1", "") or bool(words & _COUNTER_WORDS)
        return bool(words & _EXPORT_STATE_WORDS) or (is_counter and all(map(_is_count, cells)))


def _is_count(cell: str) -> bool:
    return bool(re.match(r"-?\d", cell))


@cache
def _normalise_header(header: str) -> str:
    return " ".join(split_header(header))


def _find_moved_roles(incoming: Layout | None, stored: Layout | None) -> set[str]:
    """Return the roles that map to different columns in `incoming` and `stored`, excluding renamed columns."""
    if incoming is None or stored is None:
        return set()
    return {
        role
        for role in {*incoming.roles, *stored.roles}
        if incoming.roles.get(role) != stored.roles.get(role)
        and (stored.roles.get(role) in incoming.headers or incoming.roles.get(role) in stored.headers)
    }


def _has_same_date_cells(incoming: Iterable[Document], stored: Iterable[Document]) -> bool:
    """Return whether `incoming` and `stored` share a date format.

    Raw cells are unaffected by a corrected date order.
    """
    stored_cells = {document.date_cell for document in stored}
    return None not in stored_cells and any(document.date_cell in stored_cells for document in incoming)


def _get_values(
    document: Document, layout: Layout | None, moved_roles: set[str], uses_date_cells: bool
) -> Values:
    values = {_normalise_header(header): cell for header, cell in document.columns.items()}
    date = document.date.isoformat() if document.date else None
    if uses_date_cells or "date" in moved_roles:
        date = document.date_cell or date
    roles = {"author": document.author, "date": date, "subject": document.subject, "id": document.key}
    for role, value in roles.items():
        if value and layout and role in moved_roles and role in layout.roles:
            values[_normalise_header(layout.roles[role])] = value
        elif value:
            values[f"@{role}"] = value
    return values


def _list_columns(rows: Iterable[Values], layout: Layout | None) -> set[str]:
    columns = {column for values in rows for column in values}
    if layout:
        columns.update(map(_normalise_header, layout.headers))
        columns.update(f"@{role}" for role in layout.roles)
    return columns
