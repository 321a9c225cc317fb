"""Tests of each example query's rows, on the store in conftest.py."""

import re
from pathlib import Path

import pytest
from rdflib.plugins.sparql import prepareQuery

from senticgraph.queries.examples import list_examples
from senticgraph.vocab import CONCEPT, MARL, MOOD

EXAMPLES = {example.name: example for example in list_examples()}


@pytest.fixture
def rows(reviews, request):
    """The rows of the example that the test is named after."""
    return reviews.query(EXAMPLES[request.node.name.removeprefix("test_")].sparql).rows


def select_columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_each_example_is_valid_tested_and_documented():
    page = (Path(__file__).parents[2] / "docs/examples.md").read_text()
    assert set(re.findall(r"\(\.\./queries/examples/(\w+)\.rq\)", page)) == set(EXAMPLES)
    for name, question, sparql in EXAMPLES.values():
        prepareQuery(sparql)
        assert f"test_{name}" in globals()
        assert f"| [`{name}`](../queries/examples/{name}.rq) | {question} |" in page


def test_most_criticised_topics(rows):
    assert select_columns(rows[:1], "name", "complaints") == [("battery", 4)]
    assert ("screen", "The screen is awful.") in select_columns(rows, "name", "quote")
    assert all(row["mean"] < 0 and row["name"] in row["quote"] for row in rows)


def test_most_praised_topics(rows):
    assert select_columns(rows[:1], "name", "praises") == [("sound", 3)]
    assert ("battery",) not in select_columns(rows, "name")


def test_divisive_topics(rows):
    assert rows == [{"name": "screen", "positive": 1, "negative": 1}]


def test_sentiment_by_month(rows):
    assert select_columns(rows, "month", "documents") == [("2025-01", 4), ("2025-02", 4)]
    assert rows[0]["mean"] < 0 < rows[1]["mean"]


def test_sentiment_by_subject(rows):
    assert select_columns(rows, "subject", "documents", "negative") == [("Speaker", 4, 0), ("Phone", 4, 4)]


def test_complaints_by_subject(rows):
    assert rows[0] == {"subject": "Phone", "name": "battery", "complaints": 4}
    assert [row["name"] for row in rows if row["subject"] == "Speaker"] == ["cable"]


def test_quotes_on_a_topic(rows):
    assert sorted(select_columns(rows, "name", "quote")) == [
        ("battery", "I hate the battery."),
        ("battery", "The battery is not good."),
        ("battery", "The battery is terrible."),
        ("battery life", "The battery life is poor."),
    ]


def test_most_negative_documents(rows):
    assert sum("battery" in row["text"] for row in rows) == 4
    assert not any("sound" in row["text"] for row in rows)
    assert select_columns(rows, "polarity") == sorted(select_columns(rows, "polarity"))


def test_complaints_in_happy_reviews(rows):
    assert rows == [{"name": "cable", "complaints": 1, "quote": "The cable is flimsy."}]


def test_who_said_what(rows):
    assert select_columns(rows, "verb", "name") == [("said", "plan")]
    assert "union" in rows[0]["who"]
    assert rows[0]["polarity"] < 0


def test_most_critical_authors(rows):
    assert select_columns(rows[:1], "name", "complaints") == [("Annabel Quist", 2)]
    assert {row["name"] for row in rows[1:]} == {"Bartholomew", "Cressida"}


def test_stars_against_text(rows):
    assert select_columns(rows, "rating", "documents") == [("1", 4), ("5", 4)]
    assert rows[0]["mean"] < 0 < rows[1]["mean"]


def test_why_this_score(rows):
    (good,) = (row for row in rows if row["concept"] == CONCEPT.good)
    assert good["patternGain"] < 0 < good["prior"]
    for row in rows:
        terms = row["patternGain"] * row["relevance"] * row["prior"] + row["context"]
        assert row["contribution"] == pytest.approx(terms)


def test_words_behind_complaints(rows):
    concepts = {row["concept"] for row in rows}
    assert concepts >= {CONCEPT.terrible, CONCEPT.awful, CONCEPT.good}
    assert CONCEPT.excellent not in concepts


def test_negated_words(rows):
    assert rows == [{"concept": CONCEPT.good, "uses": 1}]


def test_where_priors_come_from(rows, reviews):
    assert rows[0]["via"] == "primitive"
    assert sum(row["cues"] for row in rows) == len(reviews.query("SELECT * { ?cue sg:hasPrior ?prior }"))


def test_moods_of_complaints(rows, reviews):
    moods = {row["mood"] for row in rows}
    assert reviews.query("SELECT ?mood { concept:terrible sg:primaryMood ?mood }")[0]["mood"] in moods
    assert MOOD.joy not in moods


def test_most_mentioned_names(rows):
    assert ("London", 1) in select_columns(rows, "name", "sentences")


def test_effect_of_corrections(rows):
    assert rows == [{"concept": CONCEPT.flimsy, "name": None, "polarity": -0.8, "cues": 1}]


def test_topics_as_marl(rows):
    battery = {row["predicate"]: row["object"] for row in rows if "/battery/" in row["subject"]}
    assert battery[MARL.opinionCount] == 3
    assert battery[MARL.polarityValue] < 0
