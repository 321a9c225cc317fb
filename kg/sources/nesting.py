"""Extraction of rows from a JSON value, at any depth and inside any wrapper."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .names import (
    AUTHOR,
    TEXT,
    UNAMBIGUOUS_TEXT,
    has_word,
    is_named,
    is_question,
    is_text_header,
    split_header,
)
from .row import Row
from .values import PROSE_WORDS, count_words, may_be_first_names, may_be_people, to_cell

Cells = dict[str, str]

_THREAD_WORDS = split_header("reply replies comment children answer review thread post message tweet")
_CONTENT_WORDS = split_header("data result item record payload response review feedback")


class NestedRows(NamedTuple):
    """Nested values that are separate rows, with their key and the cells that they inherit."""

    key: str
    items: Sequence[Any]
    cells: Cells


class JsonFlattener:
    def __init__(self, text_headers: Sequence[str]) -> None:
        """Create a flattener for `text_headers`, the text columns that the user specified."""
        self._text_headers = text_headers

    def iter_file_rows(self, value: Any) -> Iterator[Row]:
        if not isinstance(value, dict):
            yield from self._iter_rows(NestedRows("", value if isinstance(value, list) else [value], {}))
            return
        # The wrapper fields of an export, such as a count, do not apply to its rows.
        cells, nested = self._split_object(value, "")
        if not nested:
            yield from self.iter_record_rows(value)
        elif any(map(self._is_text_key, cells)):
            yield Row(0, cells, sparse=True, is_container=True)
        for child in nested:
            yield from self._iter_rows(child)

    def iter_record_rows(self, value: Any) -> Iterator[Row]:
        return self._iter_rows(NestedRows("", [value], {}))

    def _iter_rows(self, nested: NestedRows) -> Iterator[Row]:
        for item in nested.items:
            if isinstance(item, dict):
                yield from self._iter_object_rows(item, nested)
            elif isinstance(item, list) and all(isinstance(part, dict) for part in item):
                yield from self._iter_rows(nested._replace(items=item))
            elif isinstance(item, str | None):
                is_header = is_question(nested.key) or is_named(nested.key, self._text_headers)
                yield Row(
                    0,
                    nested.cells | {to_cell(nested.key) if is_header else "text": to_cell(item)},
                    sparse=True,
                )
            else:
                yield Row(0, {}, "it is not a JSON object")

    def _iter_object_rows(self, item: Mapping[str, Any], parent: NestedRows) -> Iterator[Row]:
        cells, nested = self._split_object(item, "")
        answers = {name for name in cells if nested and self._may_be_answer(name)}
        is_review = any(map(self._is_text_key, answers))
        if answers or not nested:
            yield Row(0, parent.cells | cells, sparse=True, is_container=bool(nested) and not is_review)
        # Reviews inherit a product's name; replies do not inherit a review's author.
        prefix = to_cell(parent.key) or "parent"
        inherited_cells = {
            f"{prefix}.{name}": cells[name] for name in cells if name not in answers and not is_review
        }
        for child in nested:
            yield from self._iter_rows(child._replace(cells=parent.cells | inherited_cells | child.cells))

    def _split_object(
        self, item: Mapping[str, Any], path: str, *, in_review: bool = False
    ) -> tuple[Cells, list[NestedRows]]:
        """Return the cells of `item`, with dotted names such as user.name, and its nested rows."""
        if isinstance(item.get("message"), str) and any(_is_content(key, part) for key, part in item.items()):
            item = {key: part for key, part in item.items() if key != "message"}  # A server's status message.
        if not in_review and (table := self._parse_table(item, path)):
            return {}, table
        containers = {key: part for key, part in item.items() if isinstance(part, dict | list) and part}
        in_review = in_review or (bool(containers) and self._is_review(item, path))
        row_keys = [
            key for key, part in containers.items() if self._contains_rows(path + key, part, in_review)
        ]
        keyed_rows = self._find_keyed_rows(item, row_keys, path)
        cells: Cells = {}
        nested = list(keyed_rows.values())
        for key, part in item.items():
            if key in keyed_rows:
                continue
            if isinstance(part, dict):
                child_cells, child_rows = self._split_object(part, f"{path}{key}.", in_review=in_review)
                cells |= child_cells
                nested += child_rows
            elif key in row_keys:
                nested.append(NestedRows(key, part, {}))
            else:
                cells[to_cell(path + key)] = to_cell(part)
        return cells, nested

    def _parse_table(self, item: Mapping[str, Any], path: str) -> list[NestedRows]:
        """Return the rows of `item` if it is a column-oriented table or a mapping from ids to texts."""
        parts = list(item.values())
        has_text_key = any(self._may_be_answer(key) for key in item)
        if len(parts) > 1 and all(isinstance(part, str | None) for part in parts) and not has_text_key:
            if (
                all(any(map(str.isdigit, key)) for key in item)
                and any(map(_is_prose, parts))
                and self._is_collection_path(path)
            ):
                return [NestedRows("", [text], {"key": to_cell(key)}) for key, text in item.items()]
        elif parts and all(isinstance(part, dict | list) and part for part in parts):
            columns = [part if isinstance(part, dict) else dict(enumerate(part)) for part in parts]
            is_flat = not any(
                isinstance(value, dict | list) for column in columns for value in column.values()
            )
            is_indexed = all(isinstance(key, str) and key.isdecimal() for key in columns[0])
            is_aligned = all(column.keys() == columns[0].keys() for column in columns)
            if (
                is_aligned
                and (is_indexed or (has_text_key and len(parts) > 1 and isinstance(parts[0], list)))
                and is_flat
            ):
                rows = [
                    dict(zip(item, (column[index] for column in columns), strict=True))
                    for index in columns[0]
                ]
                return [NestedRows("", rows, {})]
        return []

    def _is_collection_path(self, path: str) -> bool:
        return not path or has_word(path, (*TEXT, *_CONTENT_WORDS))

    def _find_keyed_rows(
        self, item: Mapping[str, Any], row_keys: Sequence[str], path: str
    ) -> dict[str, NestedRows]:
        """Return the entries of `item` if its keys are data, such as ids or products, and not field names."""
        if not row_keys or any(
            has_word(key, (*TEXT, *_THREAD_WORDS, *_CONTENT_WORDS)) or is_question(key) for key in row_keys
        ):
            return {}
        first = item[row_keys[0]]
        keys = [key for key, part in item.items() if _have_same_shape(part, first)]
        if len(keys) < 2:
            return {}
        are_groups = isinstance(first, list) or any(
            isinstance(part, list) for part in first.values() if _contains_prose(part)
        )
        are_codes = any(" " not in key and any(map(str.isdigit, key)) for key in keys)
        are_people = may_be_people(keys) or may_be_first_names(keys) or has_word(path, AUTHOR)
        are_items = are_groups and not (are_codes or are_people)
        return {
            key: NestedRows(
                "",
                item[key] if isinstance(first, list) else [item[key]],
                {"item" if are_items else "key": to_cell(key)},
            )
            for key in keys
        }

    def _contains_rows(self, path: str, part: Any, in_review: bool) -> bool:
        """Return whether `part` contains rows.

        In a review only replies do, not hashtags, translations or annotations.
        """
        if in_review and not has_word(path, _THREAD_WORDS):
            return False
        if isinstance(part, list) and any(isinstance(child, str) for child in part):
            return self._may_be_answer(path.rpartition(".")[2]) or (_contains_prose(part) and not in_review)
        return self._contains_text(part, "") or (_contains_prose(part) and (not in_review))

    def _contains_text(self, part: Any, path: str) -> bool:
        if isinstance(part, list):
            return any(self._contains_text(child, "") for child in part)
        if isinstance(part, dict):
            return any(self._contains_text(child, f"{path}.{key}".lstrip(".")) for key, child in part.items())
        return bool(path) and (self._is_text_key(path) or (isinstance(part, str) and is_question(path)))

    def _is_review(self, item: Mapping[str, Any], path: str) -> bool:
        """Return whether `item` has a text field of its own."""
        return any(
            not isinstance(part, dict | list)
            and (self._is_text_key(path + key) or (is_question(key) and _is_prose(part)))
            for key, part in item.items()
        )

    def _is_text_key(self, name: str) -> bool:
        return is_named(name, self._text_headers) or is_text_header(name, UNAMBIGUOUS_TEXT)

    def _may_be_answer(self, name: str) -> bool:
        return is_named(name, self._text_headers) or is_text_header(name) or is_question(name)


def _is_prose(value: object) -> bool:
    return isinstance(value, str) and count_words(value) >= PROSE_WORDS


def _contains_prose(part: object) -> bool:
    if isinstance(part, dict | list):
        return any(map(_contains_prose, part.values() if isinstance(part, dict) else part))
    return _is_prose(part)


def _is_content(key: str, part: object) -> bool:
    return has_word(key, _CONTENT_WORDS) and isinstance(part, dict | list) and _contains_prose(part)


def _have_same_shape(first: object, second: object) -> bool:
    """Return whether `first` and `second` are lists of one value type, or objects that share most of their keys."""
    if isinstance(first, list) and isinstance(second, list):
        return not first or (
            isinstance(first[0], str | None) == isinstance(second[0], str | None)
            and (not isinstance(first[0], dict) or _have_same_shape(first[0], second[0]))
        )
    if isinstance(first, dict) and isinstance(second, dict):
        return 2 * len(first.keys() & second.keys()) > min(len(first), len(second))
    return False
