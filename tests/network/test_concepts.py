"""The concept, primitive and entity levels of the network, and traversal across them."""

import json

import networkx as nx
import pytest

from senticgraph import OpinionGraph
from senticgraph.errors import InputError
from senticgraph.vocab import get_local_name


@pytest.fixture(scope="module")
def knowledge(tmp_path_factory):
    with OpinionGraph(tmp_path_factory.mktemp("knowledge") / "store") as graph:
        graph.init()
        yield graph


@pytest.mark.parametrize(
    ("pattern", "min_count"),
    [("?x a sg:Primitive", 200), ("?x sg:hasPrimitive []", 50_000), ("?x a sg:Entity ; sg:isA []", 7_000)],
)
def test_new_store_has_all_three_network_levels(knowledge, pattern, min_count):
    assert (
        knowledge.query(f"SELECT (COUNT(DISTINCT ?x) AS ?n) {{ GRAPH g:network {{ {pattern} }} }}")[0]["n"]
        >= min_count
    )


def test_unknown_phrase_reduces_to_primitives(cli):
    record = json.loads(cli("concept", "Munch toast", "--format", "jsonl").stdout)
    assert (record["name"], record["via"], record["published"]) == ("munch_toast", "primitive", None)
    assert record["primitives"] == ["INGEST", "FOOD"]
    assert "Decrease → PAIN" in cli("concept", "lessen_the_torment").stdout


@pytest.mark.parametrize(
    ("phrase", "sign"),
    [
        *(("decrease_pain", 1), ("increase_pain", -1), ("decrease_gain", -1), ("increase_gain", 1)),
        *(("repair_friendship", 1), ("repair_damage", 1), ("worsen_anguish", -1), ("ruin_happiness", -1)),
    ],
)
def test_phrase_polarity_multiplies_primitive_signs(knowledge, phrase, sign):
    record = knowledge.concept(phrase)
    assert record["via"] == "primitive"
    assert sign * record["polarity"] > 0


def test_antonyms_have_opposed_primitives(knowledge):
    assert knowledge.query("ASK { primitive:INCREASE sg:opposedTo primitive:DECREASE }")
    for pair in (("win", "lose"), ("approve", "reject"), ("success", "failure")):
        first, second = ({*knowledge.concept(word)["primitives"]} for word in pair)
        assert first and second and first.isdisjoint(second)


def test_word_without_value_inherits_from_nearest_ancestor(knowledge):
    record = knowledge.concept("inharmoniousness", word_class="noun")
    assert record["via"] == "isa"
    assert record["path"][1:2] == record["isa"]
    assert knowledge.concept(record["path"][-1])["via"] in ("primitive", "calibration", "senticnet")


def test_affective_space_is_last_tier_and_scores_primitives(knowledge):
    assert knowledge.concept("wonderful_gazebo")["via"] == "space"
    assert knowledge.concept("xqzzyv")["via"] == "none"
    [row] = knowledge.query(
        "SELECT * { primitive:PAIN sg:spacePolarity ?pain . primitive:GAIN sg:spacePolarity ?gain }"
    )
    assert row["pain"] < 0 < row["gain"]


def test_similar_concepts_have_same_sign(knowledge):
    similar = knowledge.concept("agony", similar=8)["similar"]
    assert len(similar) == 8 and "agony" not in similar
    assert sum((record["published"] or 0) < 0 for record in knowledge.concepts(list(similar))) >= 5


def test_correction_overrides_other_tiers(graph):
    graph.lexicon_set("cheap", -0.9)
    assert [graph.concept("Cheap")[key] for key in ("polarity", "via")] == [-0.9, "correction"]


def test_shortest_path_spans_network_levels(knowledge, cli):
    assert cli("path", "munch", "INGEST").stdout == "munch -hasPrimitive-> INGEST\n"
    steps = knowledge.path("Albert Einstein", "concept:pizza")
    assert (get_local_name(steps[0]["from"]), steps[0]["relation"]) == ("Albert_Einstein", "isA")
    assert [step["to"] for step in steps[:-1]] == [step["from"] for step in steps[1:]]
    for step in steps:
        endpoints = (step["from"], step["to"])[:: 1 if step["forward"] else -1]
        assert knowledge.query("ASK {{ <{}> sg:{relation} <{}> }}".format(*endpoints, **step))
    with pytest.raises(InputError, match="There is no concept"):
        knowledge.path("no such: thing>", "pizza")


def test_graphml_export_round_trips(sample_graph, tmp_path):
    sample_graph.graphml(tmp_path / "neighbourhood.graphml", ["jeep"], depth=1)
    neighbourhood = nx.read_graphml(tmp_path / "neighbourhood.graphml")
    labels = nx.get_node_attributes(neighbourhood, "label")
    assert ("jeep", "car", "isA") in {
        (labels[source], labels[target], relation)
        for source, target, relation in neighbourhood.edges(data="relation")
    }

    sample_graph.graphml(tmp_path / "topics.graphml")
    topics = nx.read_graphml(tmp_path / "topics.graphml")
    [stored] = sample_graph.query("SELECT (COUNT(*) AS ?n) { [] sg:hasTopic [] }")
    assert sum(nx.get_node_attributes(topics, "opinions").values()) == stored["n"]
    assert len({*nx.get_node_attributes(topics, "community").values()}) > 1


def test_isa_query_finds_topics_of_kind(graph):
    texts = [
        "Cars like Honda last.",
        "Honda is excellent.",
        "My new Jeep is terrible.",
        "The sedan is lovely.",
    ]
    graph.ingest_texts([*texts, "I love Boston.", "Amazon is terrible."], source="cars")

    def find_topics_of_kind(concept):
        sparql = f"SELECT ?name {{ [] sg:hasTopic ?t . ?t rdfs:label ?name ; sg:denotes/sg:isA* concept:{concept} }}"
        return {row["name"] for row in graph.query(sparql)}

    assert find_topics_of_kind("car") - {"car"} == {"honda", "jeep", "sedan"}
    assert find_topics_of_kind("city") == {"boston"}
    assert not find_topics_of_kind("river")


def test_proper_name_ignores_polarity_of_its_words(graph):
    for text in ("We met Joy Savage at the station.", "The letter came from Best Buy on Monday."):
        assert graph.analyze(text)["label"] == "neutral"
