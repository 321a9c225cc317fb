"""The pattern rules, on explicit parses, so that no model is involved."""

import pytest

from senticgraph.nlp.analysis import TokenSpan, Tree
from senticgraph.nlp.english.cues import find_candidates
from senticgraph.nlp.english.parse import Parse
from senticgraph.nlp.english.rules import load_shipped_patterns
from senticgraph.nlp.english.tokenizer import split_sentences
from senticgraph.nlp.english.topics import extract_topic
from senticgraph.nlp.types import Prior

POLAR = {"great", "good", "expensive", "happier", "fail"}


class StubLexicon:
    corrected = frozenset()
    calibrated_phrases = frozenset({"can_not_wait", "waste_money"})
    published_phrases = frozenset({"great_meal", "order_meal"})

    def get_priors(self, senses):
        return {sense: Prior(0.5, "calibration") for sense in senses if sense[0] in POLAR}

    def get_patterns(self, language):
        return load_shipped_patterns()


def find_patterns_by_concept(annotated):
    """Return the pattern names by concept. `annotated` has word/TAG/head/relation items, with heads counted from 0."""
    words, tags, heads, deps = zip(*(word.split("/") for word in annotated.split()), strict=True)
    parse = Parse(split_sentences(" ".join(words))[0], Tree(tags, list(map(int, heads)), deps))
    candidates = find_candidates([parse], StubLexicon())[0]
    return {
        candidate.match.sense[0]: sorted(pattern.name for pattern in candidate.patterns)
        for candidate in candidates
    }


@pytest.mark.parametrize(
    ("annotated", "expected"),
    [
        (
            "it/PRP/1/nsubj is/VBZ/1/ROOT very/RB/3/advmod old/JJ/1/acomp but/CC/1/cc rather/RB/6/advmod "
            "not/RB/7/neg expensive/JJ/3/conj",
            {"old": ["beforeBut", "very"], "expensive": ["but", "not", "rather"]},
        ),
        (
            "although/IN/1/mark slow/JJ/4/advcl ,/,/4/punct it/PRP/4/nsubj works/VBZ/4/ROOT",
            {"slow": ["although"], "work": []},
        ),
        ("not/RB/2/neg very/RB/2/advmod good/JJ/2/ROOT", {"good": ["negatedDegree", "not"]}),
        ("not/RB/2/preconj only/RB/0/advmod good/JJ/2/ROOT", {"good": []}),
        (
            "no/DT/1/det queue/NN/1/ROOT and/CC/1/cc kind/JJ/4/amod staff/NN/1/conj",
            {"absence_of": [], "queue": ["no"], "kind": [], "staff": []},
        ),
        ("could/MD/2/aux not/RB/2/neg be/VB/2/ROOT happier/JJR/2/acomp", {"happier": ["unsurpassed"]}),
        (
            "it/PRP/1/nsubj never/RB/2/neg fails/VBZ/2/ROOT to/TO/4/aux impress/VB/2/xcomp",
            {"fail": ["never"], "impress": ["lack", "never"]},
        ),
        ("losses/NNS/1/nsubj fell/VBD/1/ROOT", {"loss": ["fall"], "fall": []}),
        ("too/RB/1/advmod sweet/JJ/1/ROOT", {"too_much": [], "sweet": ["too"]}),
        ("sweet/JJ/0/ROOT too/RB/0/advmod", {"sweet": []}),
        ("pretty/JJ/1/amod room/NN/1/ROOT", {"pretty": [], "room": []}),
        ("we/PRP/1/nsubj watched/VBD/1/ROOT Joy/NNP/1/dobj", {"watch": [], "joy": ["properName"]}),
        ("ca/MD/2/aux n't/RB/2/neg wait/VB/2/ROOT", {"can_not_wait": []}),
        ("wasted/VBD/0/ROOT our/PRP$/2/poss money/NN/0/dobj", {"waste_money": []}),
        ("great/JJ/1/amod meal/NN/1/ROOT", {"great": [], "meal": []}),
        ("ordered/VBD/0/ROOT the/DT/2/det meal/NN/0/dobj", {"order_meal": []}),
    ],
)
def test_concepts_get_expected_patterns(annotated, expected):
    assert find_patterns_by_concept(annotated) == expected


def test_name_with_measure_noun_stays_the_topic():
    tree = Tree(["NNS", "IN", "NNP"], [0, 0, 1], ["ROOT", "prep", "pobj"], {TokenSpan(0, 3): "ORG"})
    assert (
        extract_topic(Parse(split_sentences("lots of luck")[0], tree), TokenSpan(0, 1)).name == "lots of luck"
    )
