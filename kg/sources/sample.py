"""Column statistics and sample rows, collected in one pass over an input."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from ..errors import LimitError
from .placeholders import find_placeholders
from .row import Item, SkippedItem
from .values import normalise_cell

MAX_COLUMNS = 5000

_HEAD_ROW_COUNT = 2000
_MIN_ROWS_PER_COLUMN = 200
"""Additional rows are sampled for a sparse column, or one that begins in a later sheet or file."""
_MAX_CATEGORIES = 64
_MIN_ROWS_PER_CATEGORY = 30
"""Additional rows are sampled for a value that begins late, as in a file that is sorted by question."""
_MAX_CHARACTERS_PER_CELL = 400
_NULL_MARKERS = {"NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "NaN", "nan", "\\N"}
"""The strings that programs write for an empty cell."""

Values = Mapping[str, Sequence[str]]
"""The non-empty sampled values, by header."""


def truncate_cell(cell: str) -> str:
    """Return `cell` in the form in which a sample holds it."""
    return normalise_cell(cell.strip()[:_MAX_CHARACTERS_PER_CELL])


class Sample:
    def __init__(self, items: Iterable[Item]) -> None:
        self.size = 0
        self.rows: list[dict[str, str]] = []
        """The non-empty cells of each sampled row, truncated."""
        self.filled: Counter[str] = Counter()
        """The number of non-empty values in the whole input, by header in file order."""
        self.parts: defaultdict[str | None, set[str]] = defaultdict(set)
        """The headers of each file or sheet."""
        self.category_counts: dict[str, Counter[str]] = {}
        """The count of each value in the whole input, for the columns that have few distinct values."""
        self.first_skipped_item: SkippedItem | None = None
        self._null_marker_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for item in items:
            if isinstance(item, SkippedItem):
                self.first_skipped_item = self.first_skipped_item or item
            elif item.problem:
                self.first_skipped_item = self.first_skipped_item or SkippedItem(
                    item.number, item.problem, item.part
                )
            else:
                self.parts[item.part].update(item.cells)
                self._add_row(item.cells)

    @property
    def headers(self) -> list[str]:
        # A trailing separator on every line creates a column with no name and no values.
        unnamed = (f"column {position}" for position in range(1, len(self.filled) + 1))
        absent = {name for name in unnamed if not self.filled[name]}
        return [name for name in self.filled if name not in absent]

    @cached_property
    def placeholders(self) -> dict[str, set[str]]:
        """The values that a system filled in, by header. They are meaningful only for a text column."""
        return {name: find_placeholders(values) for name, values in self.get_values().items()}

    def get_values(self, required_columns: Sequence[str] = ()) -> Values:
        """Return the sampled values by header, from the rows that have any of `required_columns` if it is given."""
        values: dict[str, list[str]] = {name: [] for name in self.headers}
        for row in self.rows:
            if not required_columns or any(name in row for name in required_columns):
                for name, value in row.items():
                    values[name].append(value)
        return values

    def have_common_row(self, first: str, second: str) -> bool:
        return any(first in row and second in row for row in self.rows)

    def is_missing(self, header: str, value: str) -> bool:
        """Return whether `value` is the file's null marker in column `header`. An isolated "NA" is a typed answer."""
        counts = self._null_marker_counts.get(value)
        return counts is not None and (len(counts) > 1 or counts[header] >= max(3, self.size / 20))

    def _add_row(self, cells: Mapping[str, str]) -> None:
        self.size += 1
        filled_names = []
        for name, cell in cells.items():
            value = cell.strip()
            if value in _NULL_MARKERS:
                self._null_marker_counts[value][name] += 1
            elif value:
                filled_names.append(name)
            self.filled[name] += bool(value) and value not in _NULL_MARKERS
        if len(self.filled) > MAX_COLUMNS:
            raise LimitError(f"the rows have over {MAX_COLUMNS:,} different columns")
        has_rare_category = self._count_categories(cells, filled_names)
        if (
            self.size <= _HEAD_ROW_COUNT
            or has_rare_category
            or any(self.filled[name] <= _MIN_ROWS_PER_COLUMN for name in filled_names)
        ):
            self.rows.append({name: truncate_cell(cells[name]) for name in filled_names})

    def _count_categories(self, cells: Mapping[str, str], filled_names: Sequence[str]) -> bool:
        """Update `category_counts` with `cells`, and return whether one of them has been seen only a few times."""
        has_rare_category = False
        for name in filled_names:
            if self.filled[name] == 1:
                self.category_counts[name] = Counter()
            if (counts := self.category_counts.get(name)) is not None:
                value = cells[name].strip()[:_MAX_CHARACTERS_PER_CELL]
                counts[value] += 1
                has_rare_category = has_rare_category or counts[value] <= _MIN_ROWS_PER_CATEGORY
                if len(counts) > _MAX_CATEGORIES:
                    del self.category_counts[name]
        return has_rare_category
