"""A sentence's `requested` and `destination` spans in JSON, in RDF and in exports."""

import io

import pytest

from senticgraph.nlp.analysis import TokenSpan
from senticgraph.nlp.english.language import English

REQUEST = "Please send a cheap spare lid to ann.lee@example.org"
LEAVING = "We are moving to the old app"
CLASSES_BY_FIRST_WORD = {"please": {"request": [TokenSpan(2, 8)]}, "we": {"leaving": [TokenSpan(5, 7)]}}
SPANS_QUERY = "SELECT ?words { ?sentence sg:requested|sg:destination ?words } ORDER BY ?words"


@pytest.fixture(autouse=True)
def _stub_sentence_classes(monkeypatch):
    """Replace the encoder's classes with `CLASSES_BY_FIRST_WORD`."""
    analyze_passages = English._analyze_passages

    def analyze_with_classes(self, passages, *arguments):
        return [
            [
                analysis._replace(classes=CLASSES_BY_FIRST_WORD.get(segment.tokens[0].word, {}))
                for segment, analysis in zip(passage.segments, analyses, strict=True)
            ]
            for passage, analyses in zip(passages, analyze_passages(self, passages, *arguments), strict=True)
        ]

    monkeypatch.setattr(English, "_analyze_passages", analyze_with_classes)


@pytest.mark.parametrize(
    ("text", "requested", "destination"),
    [(REQUEST, [[12, len(REQUEST)]], []), (LEAVING, [], [[21, 28]]), ("It is fine.", [], [])],
)
def test_sentence_record_has_intent_spans(graph, text, requested, destination):
    [sentence] = graph.analyze(text)["sentences"]
    assert (sentence["requested"], sentence["destination"]) == (requested, destination)


def test_stored_spans_are_valid_and_persist_after_corrections(graph):
    graph.ingest_texts([REQUEST, LEAVING], source="notes")
    expected = [{"words": REQUEST[12:]}, {"words": "old app"}]
    assert graph.query(SPANS_QUERY).rows == expected
    graph.lexicon_set("cheap", -0.8)
    graph.lexicon_set("move", -0.5)
    assert graph.query(SPANS_QUERY).rows == expected
    assert not graph.check().problems


def test_export_masks_personal_data_in_spans(graph):
    graph.ingest_texts([REQUEST], source="notes")
    graph.export(output := io.BytesIO(), format="nq")
    assert b'#requested> "a cheap spare lid to ' in output.getvalue()
    assert b"ann.lee" not in output.getvalue()
