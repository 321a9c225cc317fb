import json

import pyshacl
import pytest
import rdflib
from hypothesis import given, settings
from hypothesis import strategies as st

from senticgraph import InputError, LimitError, OpinionGraph, ontology
from senticgraph.opinions.core import batches
from senticgraph.opinions.core.batches import MAX_DOCUMENT_CHARACTERS
from senticgraph.sample import SAMPLE
from senticgraph.scale import HALF_POLARITY_TOTAL
from senticgraph.vocab import MARL, NIF

WORDS = (
    'I the car staff is was not very rather but although love hate good awful old she said . ! , 😀 \n " \\ é'
)
TEXTS = st.lists(st.sampled_from(WORDS.split(" ")), max_size=25).map(" ".join)
PATTERN_EXAMPLE = "The car is very old but it is rather not expensive."
both_modes = pytest.mark.parametrize("mode", ["full", "graph"])


@pytest.fixture(scope="module")
def storeless_graph(tmp_path_factory):
    return OpinionGraph(tmp_path_factory.mktemp("analysis") / "absent")


@both_modes
@settings(max_examples=40, derandomize=True, deadline=None)
@given(texts=st.lists(TEXTS | st.text(max_size=30), min_size=1, max_size=4))
def test_scores_are_additive_and_independent_of_batch(storeless_graph, mode, texts):
    records = list(storeless_graph.analyze_many(texts, mode=mode))
    assert records == [storeless_graph.analyze(text, mode=mode) for text in texts]
    for text, record in zip(texts, records, strict=True):
        assert record["text"] == text
        for sentence in record["sentences"]:
            cues, total = sentence["cues"], sentence["total"]
            for cue in cues:
                assert cue["contribution"] == pytest.approx(
                    cue["gain"] * cue["prior"] + cue["context"], abs=1e-8
                )
            assert total == pytest.approx(
                sentence["remainder"] + sum(c["contribution"] for c in cues), abs=1e-8
            )
            assert sentence["polarity"] == pytest.approx(total / (abs(total) + HALF_POLARITY_TOTAL))
        for opinion in record["opinions"]:
            cues = record["sentences"][opinion["sentence"]]["cues"]
            cue_total = opinion["orientation"] * sum(cues[index]["contribution"] for index in opinion["cues"])
            assert opinion["total"] == pytest.approx(cue_total + opinion["remainder"], abs=1e-8)


@both_modes
def test_document_polarity_is_independent_of_repetition(storeless_graph, mode):
    single, repeated = storeless_graph.analyze_many(
        ["The room was nice. ", "The room was nice. " * 30], mode=mode
    )
    assert repeated["polarity"] == pytest.approx(single["polarity"])


@both_modes
def test_unpunctuated_text_is_scored_completely(storeless_graph, mode):
    text = "we went there and then " * 200 + "the food was awful"
    record = storeless_graph.analyze(text, mode=mode)
    assert record["sentences"][-1]["end"] == len(text)
    assert "awful" in [cue["concept"] for cue in record["sentences"][-1]["cues"]]


@both_modes
def test_harmful_event_inverts_participant_polarity(storeless_graph, mode):
    opinions = storeless_graph.analyze("I am glad the minister was dismissed.", mode=mode)["opinions"]
    [(opinion, role)] = [(opinion, role) for opinion in opinions for role in opinion["roles"]]
    assert (role["topic"], role["polarity"]) == ("minister", -opinion["polarity"])
    assert opinion["polarity"] > 0


def test_invalid_arguments_raise(storeless_graph):
    with pytest.raises(LimitError):
        storeless_graph.analyze("a" * (MAX_DOCUMENT_CHARACTERS + 1))
    with pytest.raises(InputError, match="not a span"):
        storeless_graph.analyze("Good.", target=(3, 9))
    with pytest.raises(InputError, match="mode"):
        storeless_graph.analyze("Good.", mode="fast")
    with pytest.raises(InputError, match="Text 2 is a float"):
        list(storeless_graph.analyze_many(["Good.", float("nan")]))


def test_table_output_shows_patterns_without_creating_store(cli, tmp_path):
    lines = cli("analyze", PATTERN_EXAMPLE + " \x1b[31mRed.").stdout.splitlines()
    assert "amplified" in next(line for line in lines if line.startswith("old"))
    expensive = next(line for line in lines if line.startswith("expensive"))
    assert "inverted" in expensive and "weakened" in expensive
    assert "\x1b" not in "".join(lines)
    assert not list(tmp_path.iterdir())


def test_jsonl_output_preserves_order_and_scores_targets(cli):
    text = "The food was great but the service was awful."
    rows = [{"text": text, "target": [4, 8]}, {"text": ""}, {"text": text, "target": [27, 34]}]
    output = cli(
        "analyze", "--input", "-", "--format", "jsonl", stdin="\n".join(map(json.dumps, rows))
    ).stdout
    food, empty, service = map(json.loads, output.splitlines())
    assert (food["target_label"], service["target_label"]) == ("positive", "negative")
    assert (empty["polarity"], empty["label"], empty["sentences"]) == (0, "neutral", [])


@both_modes
def test_turtle_output_conforms_to_shapes(cli, mode):
    turtle = cli("analyze", "--input", SAMPLE, "--format", "turtle", "--mode", mode).stdout
    data = rdflib.Graph().parse(data=turtle)
    # Given a path, pyshacl reads it through deprecated parts of rdflib, which warn at every look-up.
    shapes = rdflib.Graph().parse(f"{ontology.__path__[0]}/shapes.ttl")
    conforms, _, report = pyshacl.validate(data, shacl_graph=shapes)
    assert conforms, report

    document = next(data.subjects(rdflib.URIRef(NIF.isString)))
    data.set((document, rdflib.URIRef(MARL.polarityValue), rdflib.Literal(7.0)))
    assert not pyshacl.validate(data.cbd(document), shacl_graph=shapes)[0]


@pytest.mark.parametrize(
    "arguments", [["analyze"], ["analyze", "--input", "absent.csv"], ["analyse"], ["remove", "x"]]
)
def test_cli_errors_are_single_line(cli, arguments):
    result = cli(*arguments, check=False)
    assert result.returncode != 0
    assert (result.stdout, len(result.stderr.splitlines())) == ("", 1)


def test_workers_apply_corrections_and_match_single_process(graph, monkeypatch):
    graph.lexicon_set("kind", -1)
    texts = [f"Room {number} was {word}." for number in range(20) for word in ("kind", "dirty")]
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 300)
    records = list(graph.analyze_many(texts, workers=2))
    assert records == list(graph.analyze_many(texts, workers=1))
    assert records[0]["sentences"][0]["cues"][-1]["via"] == "correction"
