import pytest

from senticgraph.network.emotions import iter_onyx_quads
from senticgraph.store.results import to_rdflib_graph
from senticgraph.vocab import ONYX, get_local_name

POSITIVE_MOODS = {"joy", "calmness", "pleasantness", "eagerness"}
SCORED_NODES_QUERY = """SELECT ?node ?polarity ?label {
  ?node sg:total [] ; marl:polarityValue ?polarity ; marl:hasPolarity ?label }"""
FIRST_EMOTION_QUERY = (
    "SELECT ?node ?mood { ?node onyx:hasEmotionSet/onyx:hasEmotion/onyx:hasEmotionCategory ?mood }"
)


def get_moods(emotions):
    return {emotion["mood"] for emotion in emotions}


@pytest.mark.parametrize(
    ("text", "mood"),
    [
        ("I am furious.", "anger"),
        ("What a bunch of idiots.", "anger"),
        ("I am heartbroken.", "sadness"),
        ("I was terrified.", "fear"),
        ("The smell was disgusting.", "disgust"),
        ("We had a wonderful day.", "joy"),
        ("I am so relieved.", "calmness"),
    ],
)
def test_first_emotion_matches_expressed_mood(graph, text, mood):
    assert graph.emotions(text)[0]["emotions"][0]["mood"] == mood


def test_negation_inverts_emotion(graph):
    happy, unhappy, neutral = graph.emotions("I am happy. I am not happy. It is on the table.")
    assert "joy" in get_moods(happy["emotions"]) <= POSITIVE_MOODS
    assert unhappy["emotions"][0]["mood"] == "sadness" and not get_moods(unhappy["emotions"]) & POSITIVE_MOODS
    assert neutral["emotions"] == []


def test_emotion_sign_matches_polarity(sample_graph):
    rows = sample_graph.query(SCORED_NODES_QUERY)
    emotions = sample_graph.emotions_of([row["node"] for row in rows])
    assert sum(map(bool, emotions.values())) > 50
    for row in rows:
        for emotion in emotions[row["node"]]:
            assert not row["label"].endswith("Neutral")
            assert (emotion["mood"] in POSITIVE_MOODS) == (emotion["value"] > 0) == (row["polarity"] > 0)
            assert abs(emotion["value"]) <= 1


def test_stored_first_emotion_matches_derived_one(sample_graph):
    sentences = [row["node"] for row in sample_graph.query("SELECT ?node { ?node a sg:Sentence }")]
    derived = {
        node: emotions[0]["mood"]
        for node, emotions in sample_graph.emotions_of(sentences).items()
        if emotions
    }
    stored = [(row["node"], get_local_name(row["mood"])) for row in sample_graph.query(FIRST_EMOTION_QUERY)]
    assert len(stored) > 50 and sorted(stored) == sorted(derived.items())


def test_correction_updates_emotions(graph, cli):
    graph.ingest_texts(["The battery is wonderful.", "The battery life is wonderful."], source="s")
    topic = graph.store.minter.mint_node("topic", "battery")
    assert set() < get_moods(graph.emotions_of([topic])[topic]) <= POSITIVE_MOODS
    graph.lexicon_set("wonderful", -1)
    corrected_moods = get_moods(graph.emotions_of([topic])[topic])
    assert corrected_moods and not corrected_moods & POSITIVE_MOODS
    assert (
        set() < {get_local_name(row["mood"]) for row in graph.query(FIRST_EMOTION_QUERY)} <= corrected_moods
    )
    assert all(mood in cli("emotions").stdout for mood in corrected_moods)


def test_emotions_are_independent_of_published_moods(graph, tmp_path):
    release = tmp_path / "senticnet5.py"
    release.write_text(
        "senticnet['furious'] = ['-0.8', '0', '0.7', '0', '#sadness', '#fear', 'negative', '-0.9', 'a', 'b']\n"
    )
    graph.init(senticnet=release)
    graph.ingest_texts(["I am furious with the battery."], source="s")
    assert graph.concept("furious")["moods"] == ["sadness", "fear"]
    angry_nodes = to_rdflib_graph(quad.triple for quad in iter_onyx_quads(graph.store.get_snapshot())).query(
        "SELECT DISTINCT ?node { ?node onyx:hasEmotionSet/onyx:hasEmotion/onyx:hasEmotionCategory mood:anger }"
    )
    assert len(angry_nodes) == 3, "the sentence, its opinion and the topic"


def test_emotion_export_has_one_set_per_node(sample_graph):
    exported = sample_graph.to_rdflib(emotions=True)
    owners = [node for node, link, _ in exported if str(link) == ONYX.hasEmotionSet]
    assert owners and len(owners) == len(set(owners))
