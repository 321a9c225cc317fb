import doctest

import pytest

from senticgraph import api

EXAMPLES = [test_case for test_case in doctest.DocTestFinder().find(api) if test_case.examples]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_api_docstring_examples_pass(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert doctest.DocTestRunner().run(example).failed == 0


def test_star_import_exposes_opinion_graph():
    namespace = {}
    exec("from senticgraph.api import *", namespace)
    assert "OpinionGraph" in namespace
