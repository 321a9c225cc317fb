"""An opinion's reasons follow the sense of its words in context."""

import re

import pytest

from senticgraph.nlp.english.rules import load_reason_rules
from senticgraph.opinions.core.lexicon import GraphLexicon
from senticgraph.vocab import PRIMITIVE


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The cabin was filthy and cramped.", {"DIRTY", "CRAMPED"}),
        ("The cabin was awful and filthy.", {"DIRTY"}),
        ("The cabin was not clean.", {"DIRTY"}),
        ("The browser keeps shutting down.", {"BROKEN"}),
        ("The map does not load.", {"BROKEN"}),
        ("The stew was too salty.", {"SALTY"}),
        ("The form is too complicated.", {"CONFUSING"}),
        ("The fees are too high.", {"EXPENSIVE"}),
        ("The salary is low.", {"UNDERPAID"}),
        ("The receptionist was cold.", {"UNFRIENDLY"}),
        ("The soup was cold.", {"COLD"}),
        ("The pool was freezing.", {"COLD"}),
        ("The hotel is too remote.", {"REMOTE"}),
        ("I am not happy with the lid.", {"DISAPPOINTED"}),
        ("The chicken was not greasy at all.", set()),
    ],
)
def test_opinion_has_expected_reasons(read_opinions, text, expected):
    [opinion] = read_opinions(text)
    assert set(opinion["reasons"]) == expected
    assert opinion["reason"] == next(iter(opinion["reasons"]), None)


def test_stronger_reason_comes_first(read_opinions):
    [opinion] = read_opinions("The cabin was slightly noisy and extremely filthy.", "graph")
    assert opinion["reasons"] == ["DIRTY", "NOISY"]


def test_rules_give_only_known_reasons_and_discovered_qualities_are_excluded(graph):
    qualities = GraphLexicon(graph.knowledge()).reason_qualities
    assert {PRIMITIVE[rule.reason] for rule in load_reason_rules() if rule.reason} <= qualities.keys()
    assert PRIMITIVE.CLOSE not in qualities
    assert not [quality for quality in qualities if re.search("_(ADJECTIVE|NOUN|VERB)$", quality)]
    assert (qualities[PRIMITIVE.CLEAN].sign, qualities[PRIMITIVE.DIRTY].sign) == (1, -1)
