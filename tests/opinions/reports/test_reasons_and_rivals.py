"""Stored opinions with several reasons or with rivals, in queries, rows and reports."""

import pytest

from senticgraph import Document
from senticgraph.opinions.reports import Filters
from senticgraph.vocab import MARL

RIVALS_QUERY = """SELECT ?rival ?label WHERE {
  ?opinion sg:comparedTo/rdfs:label ?rival ; marl:hasPolarity ?label
} ORDER BY ?rival"""


@pytest.fixture
def cabins(graph):
    texts = [
        "The cabin was slightly noisy and extremely filthy.",
        "The cabin was filthy.",
        "The cabin was damp.",
    ]
    graph.ingest_texts(texts, source="notes", mode="graph")
    return graph


@pytest.fixture
def comparisons(graph):
    texts = ["Far better than Viber.", "Skype is way better than this."]
    graph.ingest_texts([Document(text, subject="Chatter") for text in texts], source="notes")
    return graph


def test_opinion_with_two_reasons_has_one_row(cabins):
    rows = list(cabins.rows(Filters(reason=["dirty", "noisy"]), per="opinion"))
    assert sorted((row["reason"], row["reasons"]) for row in rows) == [
        ("DIRTY", ["DIRTY"]),
        ("DIRTY", ["DIRTY", "NOISY"]),
    ]
    assert not cabins.check().problems


def test_filter_on_two_reasons_counts_opinion_once(cabins):
    assert (
        cabins.report(filters=Filters(reason=["dirty", "noisy"])).summary
        == cabins.report(filters=Filters(reason=["dirty"])).summary
    )


def test_rivals_are_stored_and_not_criticised(comparisons):
    assert comparisons.query(RIVALS_QUERY).rows == [
        {"rival": "skype", "label": MARL.Negative},
        {"rival": "viber", "label": MARL.Positive},
    ]
    assert sorted((row["praised"], row["criticised"]) for row in comparisons.rows()) == [
        ([], ["Chatter"]),
        (["Chatter"], []),
    ]
    assert not comparisons.check().problems


def test_rivals_follow_merges_and_are_removed_with_documents(comparisons):
    comparisons.topic_merge("skype", "viber")
    assert {row["rival"] for row in comparisons.query(RIVALS_QUERY).rows} == {"viber"}
    comparisons.lexicon_undo()
    assert {row["rival"] for row in comparisons.query(RIVALS_QUERY).rows} == {"skype", "viber"}
    comparisons.remove("notes")
    assert comparisons.query("SELECT ?topic { ?topic a sg:Topic }").rows == []
