"""The parts of training that need no corpus."""

import json
from dataclasses import replace

import pytest

from senticgraph import ModelError
from senticgraph.learning.examples import Example, read_examples, write_examples
from senticgraph.learning.project_examples import iter_project_examples

TEXTS = [
    "The room is very clean but the bed is not comfortable.",
    "Great food. Rather slow service!",
    "We asked for a quieter table twice and nobody came.",
]


def test_project_sentences_parse_to_examples_with_spans(tmp_path):
    (tmp_path / "shop.tsv").write_text("-\tAda hates the lid, says Bo.\tAda|hates|lid|- ;; ||Bo|0\n")
    sentence, *targets = [*iter_project_examples(tmp_path), *iter_project_examples(tmp_path, held_out=True)]
    [opinion] = sentence.opinions
    assert (opinion.holder, opinion.expression, opinion.target) == ((0, 3), (4, 9), (14, 17))
    assert [(example.target, example.target_shares) for example in targets] == [
        ((14, 17), [1, 0, 0]),
        ((24, 26), [0, 1, 0]),
    ]
    write_examples(tmp_path / "saved.xz", [sentence])
    assert read_examples(tmp_path / "saved.xz")[0].opinions[0].target == [14, 17]


def test_corpus_excludes_every_spelling_of_evaluation_sentences(tmp_path):
    from senticgraph.learning.corpus import collect_corpus, iter_new_sentences

    test_text, dev_text, train_text = (
        "I don't like the (new) lid at all.",
        "The handle came off at once.",
        "The spout pours well.",
    )
    files = {
        "data/polarity/shop.test.jsonl": [test_text],
        "data/polarity/shop.dev.jsonl": [dev_text],
        "data/polarity/shop.train.jsonl": ["i do n't like the -LRB- new -RRB- lid at all .", train_text],
    }
    for name, texts in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("\n".join(json.dumps({"text": t, "label": "neutral"}) for t in texts))
    (tmp_path / "idioms.txt").touch()
    (tmp_path / "annotations.tsv").touch()
    (tmp_path / "plain.toml").write_text("statements = []")
    collect_corpus(tmp_path / "data", tmp_path / "no-corpora", tmp_path, tmp_path)
    assert [example.text for example in read_examples(tmp_path / "labelled.xz")] == [train_text]
    review = f"It looks smart enough. {dev_text.upper()} {test_text}"
    assert [example.text for example in iter_new_sentences([("web", review)], tmp_path)] == [
        "It looks smart enough."
    ]


@pytest.fixture
def parsed_examples():
    """Return `TEXTS` as examples, with the shipped encoder's trees."""
    pytest.importorskip("torch")
    from senticgraph.learning.trees import encode_tree
    from senticgraph.nlp.english.encoder_input import load_encoder
    from senticgraph.nlp.english.tokenizer import split_sentences

    encoder = load_encoder()
    trees = (
        encoder.encode_sentences(split_sentences(text), lambda heads: encode_tree(heads.decode_tree()))
        for text in TEXTS
    )
    return [
        Example(text, "test", [0, 1, 0], trees=text_trees)
        for text, text_trees in zip(TEXTS, trees, strict=True)
    ]


def to_polarities(totals):
    from senticgraph.scale import HALF_POLARITY_TOTAL

    return (totals / (totals.abs() + HALF_POLARITY_TOTAL)).tolist()


def compute_scores(network, examples, lexicon):
    import numpy as np
    import torch

    from senticgraph.learning.features import Features, featurise_examples
    from senticgraph.learning.network import Scores
    from senticgraph.nlp.pretrained import BASE_MODEL

    features = Features([featurise_examples(examples, BASE_MODEL.name, lexicon)], torch.device("cpu"))
    with torch.no_grad():
        return Scores(network, features.build_batch(np.arange(len(examples))))


def test_full_mode_training_total_matches_queries(parsed_examples, graph, monkeypatch):
    from senticgraph.learning.network import compute_document_totals
    from senticgraph.learning.student import load_student
    from senticgraph.nlp.heads import MIN_CLASS_PROBABILITIES
    from senticgraph.nlp.paths import CHECKPOINT_FILE
    from senticgraph.opinions.core.lexicon import GraphLexicon

    # Training's sum has no discourse patterns, and this class would add one.
    monkeypatch.delitem(MIN_CLASS_PROBABILITIES, "mild")
    scores = compute_scores(load_student(CHECKPOINT_FILE), parsed_examples, GraphLexicon(graph.knowledge()))
    totals = compute_document_totals(scores.totals, scores.batch["rows"], len(TEXTS))
    expected = [record["polarity"] for record in graph.analyze_many(TEXTS)]
    assert to_polarities(totals) == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("layers", [3, 4])
def test_onnx_encoder_matches_torch_at_any_depth(parsed_examples, tmp_path, monkeypatch, layers):
    import numpy as np
    import torch

    from senticgraph.learning.network import Network
    from senticgraph.learning.student import save_student
    from senticgraph.nlp.english.encoder_input import load_encoder
    from senticgraph.nlp.english.tokenizer import split_sentences
    from senticgraph.nlp.pretrained import BASE_MODEL

    torch.manual_seed(0)
    network = Network(BASE_MODEL.name, num_hidden_layers=layers).eval()
    save_student(network, tmp_path / "wide.npz")
    network.clip_activations()
    with torch.no_grad():
        for weight in network.encoder.encoder.parameters():
            weight += 0.01 * torch.randn_like(weight)
    save_student(network, tmp_path / "student.npz")
    trained = compute_scores(network, parsed_examples[:1], None).context[0].numpy()
    monkeypatch.setenv("SENTICGRAPH_CACHE", str(tmp_path / "cache"))
    [served] = load_encoder(tmp_path / "student.npz").encode_sentences(
        split_sentences(TEXTS[0]), lambda heads: heads.decode_context_weights()
    )
    assert np.corrcoef(trained, served.context)[0, 1] > 0.98
    with pytest.raises(ModelError, match="is_bounded=False"):
        load_encoder(tmp_path / "wide.npz")


def test_distilled_encoder_approximates_teacher(tmp_path, monkeypatch, parsed_examples):
    import numpy as np

    from senticgraph.learning import distillation, pruning, student
    from senticgraph.learning.features import get_current_lexicon
    from senticgraph.nlp.english.encoder_input import load_encoder
    from senticgraph.nlp.english.tokenizer import split_sentences
    from senticgraph.nlp.paths import CHECKPOINT_FILE

    def compute_loss(name):
        networks = student.load_student(tmp_path / name), teacher
        scores = (compute_scores(network, parsed_examples, get_current_lexicon()) for network in networks)
        return sum(distillation.compute_distillation_losses(*scores).values()).item()

    def prepare_corpus(examples):
        labelled = [replace(example, source="sst5") for example in examples]
        write_examples(tmp_path / "taught/shard.xz", [*examples, *labelled])
        student.prepare_arrays(tmp_path)

    (tmp_path / "taught").mkdir()
    (tmp_path / "student.npz").write_bytes(CHECKPOINT_FILE.read_bytes())
    teacher = student.load_student(CHECKPOINT_FILE)
    monkeypatch.setattr(distillation, "_ROUNDS", 1)
    monkeypatch.setattr(distillation, "_BATCHES_PER_ROUND", 2)
    monkeypatch.setattr("senticgraph.learning.fitting.monotonic", iter(range(1000)).__next__)
    prepare_corpus(parsed_examples[:1])
    distillation.prune_student(tmp_path, 1)
    prepare_corpus(parsed_examples)
    distillation.distil_student(tmp_path, 40, 1)

    kept_fraction = pruning.count_layer_weights(
        student.load_student(tmp_path / "thin.npz")
    ) / pruning.count_layer_weights(teacher)
    assert kept_fraction == pytest.approx(distillation.KEPT_FRACTION, abs=0.02)
    assert compute_loss("thin.npz") < compute_loss("pruned.npz") / 2
    monkeypatch.setenv("SENTICGRAPH_CACHE", str(tmp_path / "cache"))
    before, after = (
        load_encoder(tmp_path / name).encode_sentences(
            split_sentences(TEXTS[0]), lambda heads: heads.decode_analysis()
        )[0]
        for name in ("student.npz", "pruned.npz")
    )
    assert after.tree == before.tree
    assert np.corrcoef(after.context_weights.relevance, before.context_weights.relevance)[0, 1] > 0.9


def test_swapped_word_keeps_tag_and_graph_term(parsed_examples):
    import numpy as np
    import torch

    from senticgraph.learning import distillation
    from senticgraph.learning.features import Features, featurise_examples, get_current_lexicon
    from senticgraph.nlp.pretrained import BASE_MODEL

    def list_word_features(batch):
        columns = batch["ids"].gather(1, batch["starts"][:, 1:]), batch["tag"], batch["graph"]
        return list(zip(*(column[batch["present"] == 1].tolist() for column in columns), strict=True))

    torch.manual_seed(0)
    features = Features(
        [featurise_examples(parsed_examples, BASE_MODEL.name, get_current_lexicon())], torch.device("cpu")
    )
    original = features.build_batch(np.arange(100) % len(parsed_examples))
    swapped = distillation.swap_words(original)
    assert list_word_features(swapped) != list_word_features(original)
    assert set(list_word_features(swapped)) <= set(list_word_features(original))
    assert swapped["ids"][:, 0].equal(original["ids"][:, 0])


def test_graph_mode_training_total_matches_queries(parsed_examples, tmp_path, graph):
    import torch

    from senticgraph.learning.calibration_file import read_calibration
    from senticgraph.learning.design_matrix import DesignMatrix, FixedLexicon
    from senticgraph.learning.inheritance import LexicalFacts
    from senticgraph.nlp.english import rules
    from senticgraph.opinions.core.lexicon import resolve_priors

    write_examples(tmp_path / "shard.xz", parsed_examples)
    values = read_calibration(LexicalFacts(graph.knowledge()))
    design = DesignMatrix(
        [tmp_path / "shard.xz"], FixedLexicon(values, {name for name in values if "_" in name})
    )
    answers = resolve_priors(graph.knowledge(), design.counts)
    priors = torch.tensor([answers[sense].value if sense in answers else 0.0 for sense in design.counts])
    totals = design.compute_totals(
        priors, torch.tensor([rule.gain for rule in rules.load_shipped_patterns().rules.values()])
    )
    expected = [record["polarity"] for record in graph.analyze_many(TEXTS, mode="graph")]
    assert to_polarities(totals) == pytest.approx(expected, abs=1e-3)


def test_self_training_continues_from_shipped_encoder(tmp_path, monkeypatch, graph):
    pytest.importorskip("torch")
    from senticgraph.learning import self_training, student
    from senticgraph.learning.examples import Opinion
    from senticgraph.nlp.english.encoder_input import load_encoder
    from senticgraph.nlp.english.tokenizer import split_sentences

    implied = "The soup was awful."
    labelled = [
        Example(implied, "aspects_hotels", [1, 0, 0], [Opinion(None, (4, 8), None, [1, 0, 0])], "loose"),
        Example("Ada Marsh phoned Tom Reed.", "directed", pair=((0, 9), (17, 25)), regard=2),
        Example(TEXTS[0], "web"),
    ]
    write_examples(tmp_path / "labelled.xz", labelled)
    self_training.pseudo_label_part(tmp_path, "labelled")
    soup, _, unlabelled = read_examples(next((tmp_path / "taught").iterdir()))
    assert [implied[slice(*opinion.expression)] for opinion in soup.opinions] == ["awful"]
    assert unlabelled.total == pytest.approx(graph.analyze(TEXTS[0])["sentences"][0]["total"], abs=0.01)

    student.prepare_arrays(tmp_path)
    # Each step takes a second on this clock.
    monkeypatch.setattr("senticgraph.learning.fitting.monotonic", iter(range(1000)).__next__)
    student.train_student(tmp_path, 40, 2, continuing=True)
    monkeypatch.setenv("SENTICGRAPH_CACHE", str(tmp_path / "cache"))
    [analysis] = load_encoder(tmp_path / "student.npz").encode_sentences(
        split_sentences(labelled[1].text), lambda heads: heads.decode_analysis()
    )
    assert [tuple(directed_sentiment) for directed_sentiment in analysis.directed_sentiments] == [
        ((0, 2), (3, 5), -1)
    ]


def test_interrupted_training_resumes_from_checkpoint(tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    from senticgraph.learning.fitting import train_model

    def train_in_runs(*step_counts):
        for steps in step_counts:
            torch.manual_seed(0)
            model = torch.nn.Linear(1, 1)
            monkeypatch.setattr("senticgraph.learning.fitting.monotonic", iter(range(40, 4000, 40)).__next__)
            step_losses = ({"loss": model(torch.ones(1)).square().sum()} for _ in range(steps))
            train_model(model, {"": 0.01}, step_losses, 800, tmp_path / f"{len(step_counts)}.pt")
        return model.weight.item()

    assert train_in_runs(10, 50) == pytest.approx(train_in_runs(50), abs=0.007)
    assert train_in_runs(10, 0, 0) != pytest.approx(train_in_runs(50), abs=0.007)
