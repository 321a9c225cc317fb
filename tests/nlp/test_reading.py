"""The shipped models, through the public API."""

import subprocess
import sys

import pytest

from senticgraph import OpinionGraph
from senticgraph.document import Document

BOTH_MODES = pytest.mark.parametrize("mode", ["full", "graph"])


@pytest.fixture(scope="module")
def analyze(tmp_path_factory):
    with OpinionGraph(tmp_path_factory.mktemp("reading") / "store") as graph:
        yield lambda text, mode="full", **row: next(graph.analyze_many([Document(text, **row)], mode=mode))


def summarize_frames(record):
    return {(opinion["holder_name"], opinion["topic"], opinion["label"]) for opinion in record["opinions"]}


@BOTH_MODES
@pytest.mark.parametrize(("connective", "sign"), [("but", 1), ("although", -1)])
def test_connective_decides_sentence_sign(graph, mode, connective, sign):
    """Check the sentic-patterns paper's example, which treats both adjectives as negative."""
    for word in ("old", "expensive"):
        graph.lexicon_set(word, -0.5)
    record = graph.analyze(f"The car is very old {connective} it is rather not expensive.", mode=mode)
    assert record["polarity"] * sign > 0
    cues = {cue["concept"]: cue for cue in record["sentences"][0]["cues"]}
    assert "intensifier: very" in cues["old"]["patterns"]
    assert {"negation: not", "diminisher: rather"} <= set(cues["expensive"]["patterns"])
    assert cues["expensive"]["gain"] < 0 < cues["old"]["gain"]
    assert "car" not in cues


@BOTH_MODES
@pytest.mark.parametrize("end", ["", "."])
def test_words_in_proper_name_have_zero_gain(analyze, mode, end):
    text = "Joy Ride is not an interesting film but the director John Dahl made a perfect work" + end
    record = analyze(text, mode)
    assert (None, "joy ride", "negative") in summarize_frames(record)
    assert {(None, "work", "positive"), (None, "john dahl", "positive")} & summarize_frames(record)
    assert all(cue["gain"] == 0 for cue in record["sentences"][0]["cues"] if cue["concept"] == "joy")


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("The parcel contains two cables and a manual.", "neutral"),
        ("Is this kettle good for hard water?", "neutral"),
        ("If the light is broken, ring the caretaker.", "neutral"),
        ("Quarterly profit rose by a third.", "positive"),
        ("The firm's losses widened in March.", "negative"),
        ("The cream reduces swelling.", "positive"),
        ("I couldn’t be happier with these boots", "positive"),
        ("The tea was far too sweet.", "negative"),
        ("Oh wonderful, the app has deleted my photos again.", "negative"),
        ("My new lamp 😍", "positive"),
    ],
)
def test_sentences_get_expected_label(analyze, text, label):
    assert analyze(text)["label"] == label


@BOTH_MODES
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "The rooms are lovely but the breakfast is awful.",
            {(None, "room", "positive"), (None, "breakfast", "negative")},
        ),
        ("Residents said the new bridge is ugly.", {("residents", "bridge", "negative")}),
        ("The plan was praised by teachers.", {("teachers", "plan", "positive")}),
        ("According to the inspectors, the kitchen is filthy.", {("inspectors", "kitchen", "negative")}),
        ("The tea is nicer than the coffee.", {(None, "tea", "positive"), (None, "coffee", "negative")}),
        ("The lamp arrived on Monday. It is beautiful.", {(None, "lamp", "positive")}),
        ("The shop opens at nine.", set()),
    ],
)
def test_sentences_get_expected_frames(analyze, mode, text, expected):
    actual = {
        (holder, topic and topic.removeprefix("new "), label)
        for holder, topic, label in summarize_frames(analyze(text, mode))
    }
    assert actual == expected


@BOTH_MODES
def test_approved_harmful_event_is_negative_for_participant(analyze, mode):
    opinion = analyze("I am glad the minister was dismissed.", mode)["opinions"][0]
    assert (opinion["topic"], opinion["label"]) == ("dismiss minister", "positive")
    assert [(role["topic"], role["polarity"] < 0) for role in opinion["roles"]] == [("minister", True)]


@pytest.mark.parametrize("text", ["Love it!", "Works great."])
def test_implicit_target_resolves_to_row_subject(analyze, text):
    assert summarize_frames(analyze(text, subject="Kettle")) == {(None, "Kettle", "positive")}


def test_multi_sentence_quotation_holder_is_speaker(analyze):
    record = analyze('"The pitch is terrible. The fans are wonderful," said Ada Marsh.')
    assert summarize_frames(record) == {("Ada Marsh", "pitch", "negative"), ("Ada Marsh", "fan", "positive")}


@BOTH_MODES
def test_target_span_gets_its_own_label(analyze, mode):
    text = "The food was delicious but the service was terrible."
    assert [analyze(text, mode, target=span)["target_label"] for span in [(4, 8), (31, 38)]] == [
        "positive",
        "negative",
    ]


def test_other_languages_are_not_scored(analyze):
    record = analyze("Este producto es terrible, no funciona para nada.")
    assert (record["language"], record["polarity"], record["opinions"]) == ("es", 0, [])


@BOTH_MODES
def test_reading_needs_neither_torch_nor_spacy(mode):
    script = (
        "import sys; sys.modules.update(torch=None, spacy=None); from senticgraph import OpinionGraph;"
        f"print(OpinionGraph().analyze('Good.', mode={mode!r})['label'])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "positive\n"


@pytest.mark.parametrize(
    ("text", "joined"), [("It will curtail the pain.", True), ("I ordered a disaster.", False)]
)
def test_verb_object_phrase_matches_only_if_it_inverts_polarity(analyze, text, joined):
    cues = analyze(text, "graph")["sentences"][0]["cues"]
    assert any(cue["via"] == "primitive" and "_" in cue["concept"] for cue in cues) == joined
