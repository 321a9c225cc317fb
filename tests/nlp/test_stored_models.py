"""What the reader takes from a store: its own patterns, and the parses of an earlier model."""

import pytest

from senticgraph import OpinionGraph
from senticgraph.nlp import registry
from senticgraph.nlp.encoder import Encoder
from senticgraph.nlp.english.rules import load_shipped_patterns
from senticgraph.nlp.types import ENGLISH
from senticgraph.opinions.core.lexicon import GraphLexicon
from senticgraph.vocab import SG, G

TEXT = "The room was anything save clean."


def add_negation_phrase(graph):
    with graph.store.open_writer() as writer:
        writer.add_triples(G.patterns, [(SG["not"], SG.word, "anything save")])
        writer.commit()


def list_patterns(record):
    return [
        pattern for sentence in record["sentences"] for cue in sentence["cues"] for pattern in cue["patterns"]
    ]


def test_default_store_has_shipped_patterns(graph):
    stored, shipped = GraphLexicon(graph.knowledge()).get_patterns(ENGLISH), load_shipped_patterns()
    assert (stored.rules, stored.operators) == (shipped.rules, shipped.operators)


def test_store_negation_applies_only_to_that_store(graph, tmp_path):
    graph.ingest_texts([TEXT], source="notes", mode="graph")
    assert graph.analyze(TEXT, mode="graph")["label"] == "positive"
    add_negation_phrase(graph)
    record = graph.analyze(TEXT, mode="graph")
    assert record["label"] == "negative" and "negation: anything save" in list_patterns(record)
    with OpinionGraph(tmp_path / "other") as other:
        assert other.analyze(TEXT, mode="graph")["label"] == "positive"
    assert graph.reanalyze(workers=1) == 1
    assert graph.query("ASK { ?document a sg:Document ; marl:hasPolarity marl:Negative }")
    assert graph.reanalyze(workers=1) == 0


def test_worker_processes_use_store_patterns(graph, monkeypatch):
    add_negation_phrase(graph)
    # Only a worker process can encode now. The padding makes enough batches for two workers.
    monkeypatch.setattr(Encoder, "encode_sentences", None)
    records = list(graph.analyze_many([TEXT + " " * 5000] * 60, mode="graph", workers=2))
    assert {record["label"] for record in records} == {"negative"}


def test_store_without_patterns_is_still_read(graph):
    with graph.store.open_writer() as writer:
        writer.remove_triples(G.patterns)
        writer.commit()
    assert graph.analyze("The room was not clean!", mode="graph")["label"] == "positive"


@pytest.mark.parametrize(
    ("changed_version", "expected_call_count"), [("rules_version", 0), ("encoder_version", 2)]
)
def test_stored_parse_is_reused_unless_encoder_changed(
    graph, monkeypatch, changed_version, expected_call_count
):
    graph.ingest_texts(["The kettle went glorp."], source="notes")
    [row] = graph.query("SELECT ?document { ?document a sg:Document }").rows
    calls, encode_sentences = [], Encoder.encode_sentences
    monkeypatch.setattr(
        Encoder, "encode_sentences", lambda *args: calls.append(args) or encode_sentences(*args)
    )
    monkeypatch.setattr(registry.LANGUAGES[0], changed_version, "changed")
    assert not graph.analyze_stored(row["document"])["is_stored_reading"]
    graph.lexicon_set("went glorp", -1)
    assert graph.analyze_stored(row["document"])["is_stored_reading"]
    assert len(calls) == expected_call_count
