import csv
import random
import subprocess
import sys

import pytest

from senticgraph.opinions.core.annotator import Reader
from senticgraph.sample import SAMPLE

TEXTS = [
    "The plastic feels cheap, but the sound is wonderful.",
    "The ticket was not cheap.",
    "The battery life is terrible. The queue is terrible.",
    "It went glorp after a week, and the screen went glorp too.",
    "They lost the blue tooth adapter.",
    "I am glad the minister was dismissed.",
]
CORRECTIONS = [
    ("cheap", -0.9, None),
    ("cheap", 0.9, "ticket"),
    ("terrible", 0.8, "battery"),
    ("glorp", -1, None),
    ("blue tooth", 0.5, None),
    ("tooth", -0.5, None),
    ("glad", -0.7, None),
]


def find_cues(graph, text, concept):
    return [
        (sentence, cue)
        for sentence in graph.analyze(text)["sentences"]
        for cue in sentence["cues"]
        if cue["concept"] == concept
    ]


@pytest.mark.parametrize("mode", ["full", "graph"])
def test_rescoring_matches_fresh_ingest_and_unset_restores_quads(graph, twin, contents, mode):
    graph.ingest_texts(TEXTS, source="s", mode=mode)
    original = contents(graph)
    for correction in CORRECTIONS[:: 1 if mode == "full" else 3]:
        graph.lexicon_set(*correction)
        twin.lexicon_set(*correction)
    twin.ingest_texts(TEXTS, source="s", mode=mode)
    assert contents(graph) == contents(twin) != original

    for concept, _, topic in CORRECTIONS[:: 1 if mode == "full" else 3]:
        twin.lexicon_unset(concept, topic)
    assert contents(twin) == original


def test_random_corrections_of_sample_match_fresh_ingest(graph, twin, contents, tmp_path):
    graph.ingest_sample()
    original, generator = contents(graph), random.Random(0)
    texts = [row["text"].split() for row in csv.DictReader(SAMPLE.read_text("utf-8").splitlines())]
    phrases = ["the", "is"]
    for words in generator.sample(texts, 10):
        start = generator.randrange(len(words))
        phrases.append(" ".join(words[start : start + generator.randint(1, 2)]))
    for words in phrases:
        graph.lexicon_set(words, generator.uniform(-1, 1), generator.choice([None, None, "battery", "app"]))
    graph.topic_merge("app", "battery")
    (tmp_path / "made.ttl").write_text(graph.lexicon_export(), "utf-8")
    twin.lexicon_import(tmp_path / "made.ttl")
    twin.ingest_sample()
    assert contents(graph) == contents(twin)
    while graph.lexicon_history().rows:
        graph.lexicon_undo()
    assert contents(graph) == original


@pytest.mark.parametrize("mode", ["full", "graph"])
def test_rescoring_loads_no_model(graph, mode):
    graph.ingest_texts(TEXTS, source="s", mode=mode)
    program = """
import sys, senticgraph
print(senticgraph.OpinionGraph().lexicon_set("went glorp", -1).reread, {"onnxruntime", "spacy"} & {*sys.modules})
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1 set()\n"


def test_rescoring_uses_current_model_for_outdated_document(graph, twin, contents, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Reader, "get_version", lambda mode: "older")
        graph.ingest_texts(TEXTS[3:4], source="s")
    for target_graph in graph, twin:
        target_graph.lexicon_set("went glorp", -1)
    twin.ingest_texts(TEXTS[3:4], source="s")
    assert contents(graph) == contents(twin)


def test_correction_disables_context_only_in_its_clause(graph):
    [(_, other_clause_cue)] = find_cues(graph, TEXTS[0], "wonderful")
    graph.lexicon_set("cheap", -0.9)
    [(sentence, cue)] = find_cues(graph, TEXTS[0], "cheap")
    assert (cue["via"], cue["prior"], cue["relevance"], cue["context"]) == ("correction", -0.9, 1, 0)
    assert cue["contribution"] == pytest.approx(-0.9 * cue["pattern_gain"])
    assert sentence["remainder"] == 0
    assert find_cues(graph, TEXTS[0], "wonderful")[0][1] == other_clause_cue
    assert graph.analyze(TEXTS[1])["label"] == "positive"


def test_correction_is_selected_by_topic(graph):
    graph.lexicon_set("terrible", -0.6)
    graph.lexicon_set("terrible", 0.8, "battery")
    assert [cue["prior"] for _, cue in find_cues(graph, TEXTS[2], "terrible")] == [0.8, -0.6]


def test_analyze_applies_topic_merges(graph):
    graph.ingest_texts(["The queue is terrible."], source="s")
    graph.topic_rename("queue", "wait")
    assert "wait" in [opinion["topic"] for opinion in graph.analyze("The queue is awful.")["opinions"]]
