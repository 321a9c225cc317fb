import json
import random
import subprocess
import sys

import numpy as np
import pyoxigraph as ox
import pytest
from huggingface_hub import try_to_load_from_cache
from safetensors.numpy import save_file

from senticgraph import OpinionGraph
from senticgraph.errors import InputError, LimitError
from senticgraph.nlp.checkpoint import fetch_base_file, load_base_weights
from senticgraph.nlp.pretrained import TOKENIZER, WEIGHTS
from senticgraph.substitution import Slot, rank_candidates
from senticgraph.substitution.bert import MODEL, BertRanker
from senticgraph.vocab import SG, get_local_name

CANDIDATES = ["clever", "sunny"]
WITH_BERT = pytest.mark.skipif(
    not isinstance(try_to_load_from_cache(MODEL.name, WEIGHTS, revision=MODEL.revision), str),
    reason="BERT is 440 MB: run `senticgraph substitute` once to fetch it",
)


@pytest.fixture(scope="module")
def small_bert(tmp_path_factory):
    """Return a BERT ranker built from the encoder's base model and a pass-through head."""
    directory = tmp_path_factory.mktemp("small-bert")
    weights = load_base_weights()
    pieces, width = weights["embeddings.word_embeddings.weight"].shape
    head = {
        "transform.dense.weight": np.eye(width) + 1e-3,
        "transform.dense.bias": np.zeros(width),
        "transform.LayerNorm.gamma": np.ones(width),
        "transform.LayerNorm.beta": np.zeros(width),
        "bias": np.zeros(pieces),
    }
    weights |= {f"cls.predictions.{name}": values.astype(np.float32) for name, values in head.items()}
    save_file(weights, directory / WEIGHTS)
    (directory / TOKENIZER).symlink_to(fetch_base_file(TOKENIZER))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(MODEL.environment_variable, str(directory))
        patch.setenv("SENTICGRAPH_CACHE", str(directory / "cache"))
        return BertRanker()


@pytest.fixture(scope="module")
def shared_graph(tmp_path_factory):
    """Return a graph that keeps its models loaded between tests."""
    return OpinionGraph(tmp_path_factory.mktemp("substitution") / "store")


@pytest.mark.parametrize(
    "options",
    [pytest.param({}, marks=WITH_BERT), {"model": "bilstm"}, {"model": "bilstm", "index": "product"}],
)
def test_context_determines_ranking(shared_graph, options):
    pupil, day = "She is a bright student who solves every problem.", "It was a bright day with a blue sky."
    assert shared_graph.substitute(pupil, "bright", CANDIDATES, **options) == ["clever", "sunny"]
    assert shared_graph.substitute(day, (9, 15), CANDIDATES, **options) == ["sunny", "clever"]


@pytest.mark.parametrize("model", [pytest.param("bert", marks=WITH_BERT), "bilstm"])
def test_proposes_lemmas_without_candidates(shared_graph, model):
    proposals = shared_graph.substitute("They purchased a new house last year.", "purchased", model=model)
    assert len(proposals) == 10 and "buy" in proposals and "purchase" not in proposals


def test_masked_model_ranks_synonym_first_and_scores_independently(small_bert):
    slot = Slot.from_target("They live in a big house.", "big")
    assert rank_candidates(small_bert, slot, ["purple", "large", "spoon"], 3)[0] == "large"
    [alone], [among_others, _] = (
        small_bert.score_candidates(slot, ["large"]),
        small_bert.score_candidates(slot, ["large", "tiny"]),
    )
    assert alone == pytest.approx(among_others, abs=1e-3)


def test_ranking_returns_every_unusual_candidate(small_bert):
    unusual = ["", "well-lit", "full of light", "😀", "\ud800", "clever", "clever", *map(str, range(70))]
    assert sorted(
        rank_candidates(small_bert, Slot.from_target("word " * 999 + "bright", "bright"), unusual, 10)
    ) == sorted(unusual)
    assert rank_candidates(small_bert, Slot.from_target("bright", "bright"), [], 10) == []


@pytest.mark.parametrize("target", ["absent", (3, 99), (4, 2), (1, 2), None])
def test_invalid_target_raises_input_error(shared_graph, target):
    with pytest.raises(InputError, match="target"):
        shared_graph.substitute("A bright boy", target)


def test_too_many_candidates_raise_limit_error(shared_graph):
    with pytest.raises(LimitError):
        shared_graph.substitute("A bright boy", "bright", ["a"] * 1001, model="bilstm")


def test_substitute_command_runs_without_torch(tmp_path):
    rows = [
        {"text": "A bright boy .", "target": [2, 8], "candidates": CANDIDATES},
        {"text": "A big dog", "target": "big"},
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    script = "import sys; sys.modules['torch'] = None; from senticgraph.cli import main; main()"
    command = [
        sys.executable,
        "-c",
        script,
        "substitute",
        "--input",
        tmp_path / "rows.jsonl",
        "--format=jsonl",
        "--model=bilstm",
    ]
    first, second = map(json.loads, subprocess.check_output(command).splitlines())
    assert sorted(first["substitutes"]) == CANDIDATES
    assert {"large", "huge"} & set(second["substitutes"])


@pytest.fixture
def corpus(tmp_path):
    frames = {
        "The bank will {} its prices this year.": "increase raise boost decrease reduce lower",
        "He will {} the gate by hand.": "lock bolt latch unlock unbolt unlatch tie bind untie unbind",
        "We drove the {} down the road.": "car truck sedan jeep automobile",
        "She cooked the {} for dinner.": "meat soup pasta",
    }
    lines = [frame.format(word) for frame, words in frames.items() for word in words.split()] * 10
    random.Random(0).shuffle(lines)
    (tmp_path / "corpus.jsonl").write_text("\n".join(json.dumps({"text": line}) for line in lines))
    return tmp_path / "corpus.jsonl"


def parse_primitives(turtle):
    links = (
        quad for quad in ox.parse(turtle, ox.RdfFormat.TURTLE) if quad.predicate.value == SG.hasPrimitive
    )
    return {get_local_name(link.subject.value): get_local_name(link.object.value) for link in links}


def test_discovery_clusters_substitutes_and_separates_antonyms(corpus, cli):
    turtle = cli("discover", corpus).stdout
    primitives = parse_primitives(turtle)
    # None of these words is among the seeds.
    assert primitives["car"] == primitives["automobile"] != primitives["lock"]
    assert primitives["lock"] == primitives["latch"] != primitives.get("unlock")


@pytest.mark.parametrize(("text", "message"), [("mp3 4k", "no words"), ("A dog ran.", "No primitives")])
def test_small_corpus_raises_input_error(shared_graph, tmp_path, text, message):
    (tmp_path / "small.jsonl").write_text(json.dumps({"text": text}))
    with pytest.raises(InputError, match=message):
        shared_graph.discover(tmp_path / "small.jsonl")


def test_trained_network_fits_its_corpus(corpus, tmp_path):
    pytest.importorskip("torch")
    from senticgraph.learning.discovery.corpus import Corpus
    from senticgraph.learning.discovery.training import train_network
    from senticgraph.substitution.bilstm import BiLstmRanker

    train_network(Corpus.from_texts(corpus.read_text().splitlines()), tmp_path / "own.onnx", seconds=8)
    model = BiLstmRanker(tmp_path / "own.onnx")
    for text, fitting, other in (
        ("We drove the thing down the road.", "truck", "soup"),
        ("She cooked the thing for dinner.", "soup", "truck"),
    ):
        first, second = model.score_candidates(Slot.from_target(text, "thing"), [fitting, other])
        assert first > second


def test_discovery_finds_qualities_and_their_opposites(shared_graph, tmp_path):
    words = "big large huge enormous small tiny little minuscule".split()
    lines = [json.dumps({"text": f"They live in a {word} house by the river."}) for word in 6 * words]
    (tmp_path / "sizes.jsonl").write_text("\n".join(lines))
    turtle = shared_graph.discover(tmp_path / "sizes.jsonl")
    primitives = parse_primitives(turtle)
    assert primitives["big"] == primitives["huge"] != primitives["tiny"] == primitives["small"]
    assert (
        f'sg:Quality ; rdfs:label "{primitives["big"]}" ; sg:opposedTo primitive:{primitives["tiny"]}'
        in turtle
    )
