"""Collects the texts that have a theme or a key point, on which the vector teacher is tuned."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from .examples import Example, read_rows

HELD_OUT_DOMAIN = "rentals"
"""Its categories are never trained on, so that it measures transfer."""
_FILE_NAME = "vector_labels.json"
_OVERALL = "overall"
_OVERALL_WORDS = frozenset(
    {"general", "miscellaneous", "overall", "hotel", "restaurant", "satisfaction", "recommendable"}
)


class LabelSet(NamedTuple):
    """Texts with one label each, from a set of labels that exclude each other."""

    level: Literal["theme", "key point"]
    pairs: list[tuple[str, str]]


def write_vector_labels(work_directory: Path, data_directory: Path, examples: Iterable[Example]) -> None:
    """Write the label sets of the train splits in `data_directory`, and of the project's `examples`."""
    pairs: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for path in sorted(data_directory.glob("*/*.train.jsonl")):
        if path.parent.name in ("aspects", "feedback", "key_points") and HELD_OUT_DOMAIN not in path.name:
            level = "key point" if path.parent.name == "key_points" else "theme"
            pairs[level, path.name] += iter_labelled_texts(path)
    for example in examples:
        if example.theme:
            pairs["theme", example.source].append((example.text, example.theme))
        if example.key_point:
            pairs["key point", example.source].append((example.text, example.key_point))
    label_sets = [(level, set_pairs) for (level, _), set_pairs in pairs.items() if set_pairs]
    (work_directory / _FILE_NAME).write_text(json.dumps(label_sets), "utf-8")


def read_vector_labels(work_directory: Path) -> list[LabelSet]:
    return [LabelSet(*row) for row in json.loads((work_directory / _FILE_NAME).read_text("utf-8"))]


def iter_labelled_texts(path: Path) -> Iterator[tuple[str, str]]:
    """Yield the texts of `path` that have exactly one label, with that label."""
    for row in read_rows(path):
        opinions = row.get("opinions") or row.get("categories") or ()
        labels = {format_category(opinion["category"]) for opinion in opinions}
        labels.update(row.get("matches", ()), [row["group"]] if "group" in row else ())
        if len(labels) == 1:
            yield row["text"], labels.pop()


def format_category(category: str) -> str:
    """Return a plain name for `category`, such as "rooms cleanliness" or "Logistics#Speed"."""
    words = category.lower().translate(str.maketrans("#/_", "   ")).split()
    if _OVERALL_WORDS.issuperset(set(words) - {"buyer", "attitude"}):
        return _OVERALL
    return " ".join(dict.fromkeys(word for word in words if word not in _OVERALL_WORDS))
