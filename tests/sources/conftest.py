import csv

import pytest

from senticgraph.sources import Columns, open_source


@pytest.fixture
def read_table(tmp_path):
    """A function that writes `header` and `rows` as a CSV file, and returns its Source and its documents."""

    def read_table(header, rows, *, text_only=False, **columns):
        path = tmp_path / "export.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *rows])
        with open_source(path, Columns(**columns), text_only=text_only) as source:
            return source, list(source.iter_documents())

    return read_table


@pytest.fixture
def comments():
    """Sixty distinct sentences."""
    topics = ["lift", "car park", "reception desk", "pool", "breakfast room", "booking page"]
    templates = [
        "The {} was closed when we came.",
        "I liked the {}, on the whole",
        "Nobody could tell me where the {} is",
        "What a lovely {} you have!",
        "too much noise near the {}",
        "The {} needs a good clean; it smells.",
        "Please open the {} earlier",
        "We had no trouble with the {}.",
        "Great {}, poor signs",
        "The {} is too small for families.",
    ]
    return [template.format(topic) for template in templates for topic in topics]
