"""The `Language` protocol, checked with a minimal Spanish implementation that uses no English code."""

import re

import pytest

from senticgraph import Document
from senticgraph.nlp import registry
from senticgraph.nlp.reader import Reader
from senticgraph.nlp.types import Cue, Frame, Pattern, Reading, Sentence, Topic
from senticgraph.opinions.core.annotator import Model
from senticgraph.opinions.core.lexicon import GraphLexicon
from senticgraph.vocab import PROV, SG, G

MIXED_TEXT = "La comida estaba muy sucia. The waiter was rude. Die Bedienung war leider sehr schlecht."
NEGATED_TEXT = "La habitación no estaba sucia cuando llegamos."


class MinimalSpanish:
    """Tokenizes by itself, maps adjectives to shared concepts, and applies the store's Spanish operators."""

    codes = frozenset({"es"})
    encoder_version = "none"
    rules_version = "1"

    def fetch_model(self):
        pass

    def read_passages(self, passages, lexicon, mode, threads):
        return [
            Reading(
                "es", tuple(self._read_sentence(document.text, segment.span, lexicon) for segment in segments)
            )
            for document, segments in passages
        ]

    def _read_sentence(self, text, span, lexicon):
        operators, sense = lexicon.get_patterns("es").operators, ("dirty", "adjective")
        words, patterns = list(re.compile(r"\w+").finditer(text, *span)), ()
        for word in words:
            for _, rule in operators.get(word[0], ()):
                patterns = (Pattern(rule.kind, rule.name, word.span(), rule.gain),)
            if word[0] == "sucia":
                gain, prior = patterns[0].gain if patterns else 1.0, lexicon.get_priors([sense])[sense]
                cue = Cue(word.span(), *sense, 0, gain, patterns, prior.value)
                frame = Frame((cue.span,), (0,), (words[1].span(),), Topic(words[1][0]))
                return Sentence(span, (cue,), frames=(frame,))
        return Sentence(span)


@pytest.fixture
def register_spanish(monkeypatch):
    return lambda: monkeypatch.setattr(registry, "LANGUAGES", (*registry.LANGUAGES, MinimalSpanish()))


def test_reader_dispatches_each_sentence_to_its_language(graph):
    documents, lexicon = [Document(MIXED_TEXT), Document(NEGATED_TEXT)], GraphLexicon(graph.knowledge())
    english_only, unscored = Reader().read_documents(documents, lexicon)
    mixed, spanish = Reader(languages=[*registry.LANGUAGES, MinimalSpanish()]).read_documents(
        documents, lexicon
    )
    assert [sentence.is_scored for sentence in english_only.sentences] == [False, True, False]
    assert [sentence.is_scored for sentence in mixed.sentences] == [True, True, False]
    assert mixed.sentences[0].frames[0].topic.name == "comida"
    assert (mixed.language, mixed.sentences[1:], mixed.analyses) == (
        "en", english_only.sentences[1:], english_only.analyses,
    )  # fmt: skip
    assert (unscored.language, unscored.is_scored, spanish.language, spanish.is_scored) == (
        "es",
        False,
        "es",
        True,
    )


def test_registered_language_is_scored_with_its_own_operator_words(graph, register_spanish):
    register_spanish()
    record = graph.analyze(NEGATED_TEXT)
    # The untagged operator "no" is English.
    assert (record["language"], record["label"]) == ("es", "negative")
    assert [(opinion["topic"], opinion["reason"]) for opinion in record["opinions"]] == [
        ("habitación", "DIRTY")
    ]
    with graph.store.open_writer() as writer:
        writer.load_nquads(f'<{SG["not"]}> <{SG.word}> "no"@es <{G.patterns}> .'.encode())
        writer.commit()
    assert graph.analyze(NEGATED_TEXT)["label"] == "positive"


def test_new_language_keeps_stored_parses_and_reanalyze_scores_its_texts(graph, register_spanish):
    graph.ingest_texts([NEGATED_TEXT], source="notes")
    [row] = graph.query("SELECT ?document { ?document a sg:Document }").rows
    assert not graph.query("ASK { ?opinion a sg:Opinion }")
    register_spanish()
    snapshot = graph.store.get_snapshot()
    stored_model = snapshot.get_value(row["document"], PROV.wasGeneratedBy)
    assert Model.from_knowledge(graph.store.minter, "full", snapshot).can_reuse_parses(snapshot, stored_model)
    assert graph.reanalyze(workers=1) == 1
    assert graph.query("ASK { ?opinion a sg:Opinion ; marl:hasPolarity marl:Negative }")
    assert not graph.check().problems
