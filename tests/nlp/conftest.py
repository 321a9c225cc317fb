"""Fixtures for tests that read single texts."""

import pytest

from senticgraph import OpinionGraph
from senticgraph.document import Document


@pytest.fixture(scope="session")
def read_opinions(tmp_path_factory):
    """A function that returns the opinion records of a text, read with the default knowledge."""
    with OpinionGraph(tmp_path_factory.mktemp("reading") / "store") as graph:
        yield lambda text, mode="full", **row: next(graph.analyze_many([Document(text, **row)], mode=mode))[
            "opinions"
        ]
