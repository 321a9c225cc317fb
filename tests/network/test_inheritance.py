"""Qualities, the priors that concepts inherit from them, and the words that must stay neutral."""

import json
import random

import pytest

from senticgraph import OpinionGraph
from senticgraph.opinions.core.lexicon import resolve_priors
from senticgraph.vocab import get_local_name

REVIEWS = [
    "The bathroom was filthy. The staff were kind.",
    "Our room was not dirty at all.",
    "What kind of carpet is that? There is a stain on it.",
    "The sheets were grubby, but good luck finding better.",
    "The lobby is on the left.",
]


@pytest.fixture(scope="module")
def knowledge(tmp_path_factory):
    with OpinionGraph(tmp_path_factory.mktemp("inheritance") / "store") as graph:
        graph.init()
        yield graph


def get_cues(graph, text, mode="graph"):
    return {
        cue["concept"]: cue
        for sentence in graph.analyze(text, mode=mode)["sentences"]
        for cue in sentence["cues"]
    }


def test_each_quality_has_one_opposite_and_each_word_one_quality(knowledge):
    rows = knowledge.query(
        """SELECT ?quality (COUNT(?other) AS ?opposites) {
          ?quality a sg:Quality OPTIONAL { ?quality sg:opposedTo ?other . ?other sg:opposedTo ?quality }
        } GROUP BY ?quality"""
    )
    assert len(rows) > 250 and {row["opposites"] for row in rows} == {1}
    duplicates_query = (
        "SELECT ?word { ?q a sg:Quality . ?word sg:hasPrimitive ?q } GROUP BY ?word HAVING (COUNT(*) > 1)"
    )
    assert list(knowledge.query(duplicates_query)) == []


def test_opposed_qualities_have_opposite_signs(knowledge):
    rows = knowledge.query(
        """SELECT ?quality ?one ?other {
          ?quality sg:aspect [] ; sg:calibratedPolarity ?one ; sg:opposedTo/sg:calibratedPolarity ?other }"""
    )
    assert rows and [row for row in rows if row["one"] * row["other"] >= 0] == []


@pytest.mark.parametrize(
    ("words", "quality"),
    [
        (["filthy", "dirtier", "filthiness"], "DIRTY"),
        (["sluggish", "took forever"], "SLOW"),
        (["fell apart", "faulty", "stopped working"], "BROKEN"),
    ],
)
def test_synonyms_share_quality(knowledge, words, quality):
    assert [record["path"][1:] for record in knowledge.concepts(words)] == [[quality]] * len(words)


def test_reason_only_quality_has_no_concepts(knowledge):
    assert (
        knowledge.query("SELECT ?quality { ?quality sg:reasonSign [] . [] sg:hasPrimitive ?quality }").rows
        == []
    )


def test_prior_is_primitive_value_plus_offset(knowledge):
    rows = knowledge.query(
        """SELECT ?word ?value (COALESCE(?own, 0) AS ?offset) {
          ?quality sg:aspect [] ; sg:calibratedPolarity ?value . ?word sg:hasPrimitive ?quality .
          OPTIONAL { ?word sg:offset ?own } FILTER NOT EXISTS { ?word sg:onlyAs|sg:adjectiveOffset [] }
        } ORDER BY ?word"""
    )
    sample = {
        (get_local_name(row["word"]), "adjective"): row for row in random.Random(0).sample(list(rows), 300)
    }
    priors = resolve_priors(knowledge.knowledge(), sample)
    for sense, row in sample.items():
        assert priors[sense].inherited == row["value"]
        assert priors[sense].value == pytest.approx(max(-1, min(1, row["value"] + row["offset"])))


def test_quality_can_be_restricted_to_word_class(knowledge):
    assert knowledge.concept("kind", word_class="adjective")["path"] == ["kind", "KIND"]
    assert "KIND" not in knowledge.concept("kind", word_class="noun")["path"]


def test_cli_prints_inheritance_path(cli):
    [cue] = json.loads(cli("analyze", "It was filthy.", "--format", "jsonl").stdout)["sentences"][0]["cues"]
    line = f"filthy → DIRTY {cue['inherited']:.2f}".replace("-", "−")
    assert line in cli("analyze", "It was filthy.").stdout
    assert line in cli("concept", "filthy").stdout


def test_every_calibrated_node_has_type(knowledge):
    value_pattern = "{ ?node sg:offset [] } UNION { ?node sg:calibratedPolarity|sg:angerWeight [] }"
    assert not knowledge.query(f"SELECT ?node {{ {value_pattern} FILTER NOT EXISTS {{ ?node a [] }} }}").rows


def test_curated_sense_overrides_wordnet_without_isa_cycle(knowledge):
    assert knowledge.concept("battery")["isa"] == ["electrical_device"]
    rows = knowledge.query("SELECT * { GRAPH g:network { ?word sg:isA ?parent ; a sg:Concept } }")
    parents = {row["word"]: row["parent"] for row in rows}
    assert len(parents) == len(rows)
    ancestors = set(parents)
    for _ in range(30):
        ancestors = {parents[word] for word in ancestors if word in parents}
    assert not ancestors


def test_group_names_and_neutral_nouns_have_zero_prior(knowledge):
    groups = [
        get_local_name(row["word"]) for row in knowledge.query("SELECT ?word { ?word sg:namesGroup [] }")
    ]
    senses = [(word, word_class) for word in groups for word_class in ("noun", "adjective", "verb", "other")]
    senses += [(word, "noun") for word in ("waiter", "nurse", "pizza", "carpet", "landlord", "airport")]
    priors = resolve_priors(knowledge.knowledge(), senses)
    assert {priors[sense].value for sense in senses} == {0}


@pytest.mark.parametrize("frame", ["My neighbour is {}.", "The {} driver was rude.", "I love my {} friends."])
def test_graph_score_is_invariant_to_group_name(knowledge, frame):
    groups = "gay straight deaf disabled black white Muslim Jewish Mexican German female transgender liberal".split()
    records = knowledge.analyze_many([frame.format(group) for group in groups], mode="graph")
    assert len({record["polarity"] for record in records}) == 1


def test_phrase_containing_group_word_keeps_polarity(knowledge):
    assert knowledge.analyze("They were deaf to our complaints.", mode="graph")["label"] == "negative"
    assert get_cues(knowledge, "They are deaf to us.")["deaf_to"]["prior"] < 0


def test_primitive_correction_applies_unless_word_has_correction(graph):
    graph.lexicon_set("DIRTY", 0.8)
    graph.lexicon_set("grubby", -0.4)
    cues_by_concept = get_cues(graph, "It was filthy, grimy and grubby.", "full")
    assert [cues_by_concept[word]["prior"] for word in ("filthy", "grimy", "grubby")] == [0.8, 0.8, -0.4]
    assert (
        cues_by_concept["filthy"]["inherited"],
        get_local_name(cues_by_concept["filthy"]["path"][-1]),
    ) == (0.8, "DIRTY")
    assert [graph.concept(word)["polarity"] for word in ("filthy", "grubby")] == [0.8, -0.4]


def test_primitive_correction_does_not_affect_other_senses_or_phrases(graph):
    texts = ("This kind is red.", "It is hard to beat.")
    before = [graph.analyze(text) for text in texts]
    graph.lexicon_set("KIND", -1)
    graph.lexicon_set("DIFFICULT", -1)
    assert [graph.analyze(text) for text in texts] == before


@pytest.mark.parametrize(("primitive", "topic"), [("DIRTY", None), ("DIRTY", "bathroom"), ("FOOD", None)])
def test_primitive_correction_equals_fresh_ingest_and_is_undoable(graph, twin, contents, primitive, topic):
    texts = [*REVIEWS, "We had pizza and soup."]
    graph.ingest_texts(texts, source="s")
    before = contents(graph)
    assert graph.lexicon_set(primitive, 0.9, topic).flips
    graph.lexicon_set("kind", -0.5)
    twin.lexicon_set(primitive, 0.9, topic)
    twin.lexicon_set("kind", -0.5)
    twin.ingest_texts(texts, source="s")
    assert contents(graph) == contents(twin)
    graph.lexicon_undo()
    graph.lexicon_undo()
    assert contents(graph) == before


def test_imported_uppercase_name_is_primitive_unless_whole_file_is_uppercase(graph, tmp_path):
    for name, rows in (("mixed", "SLOW,0.5\nzany,-1"), ("capitals", "BAD,-1\nZANY,-1")):
        (tmp_path / f"{name}.csv").write_text(f"concept,polarity\n{rows}\n")
        graph.lexicon_import(tmp_path / f"{name}.csv")
    assert {row["concept"] for row in graph.lexicon_list().rows} == {"SLOW", "bad", "zany"}
