"""Labels, losses and heads for sentence classes, intent spans and vectors."""

import json
import random

import pytest

from senticgraph.learning.examples import Example, write_examples
from senticgraph.learning.project_examples import (
    hash_sentence,
    iter_annotated_examples,
    iter_project_examples,
)
from senticgraph.learning.span_vectors import select_vector_spans
from senticgraph.learning.vector_labels import read_vector_labels, write_vector_labels
from senticgraph.nlp.english.tokenizer import split_sentences


def read_project_examples(directory, *lines):
    (directory / "shop.tsv").write_text("\n".join(lines))
    examples = [*iter_project_examples(directory), *iter_project_examples(directory, held_out=True)]
    return {example.text: example for example in examples if not example.target}


def write_rows(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def test_class_field_gives_classes_and_spans(tmp_path):
    examples = read_project_examples(
        tmp_path, "(-)\tA bit dim, so add a lamp.\t|dim||-\trequest|lamp\tlighting\tIt is dark.", "+\tGood."
    )
    labelled = examples["A bit dim, so add a lamp."]
    assert {name for name, value in labelled.classes.items() if value} == {"request", "mild"}
    assert labelled.intent_spans == {"requested": [(20, 24)], "destination": []}
    assert (labelled.shares, labelled.theme, labelled.key_point) == ([1, 0, 0], "lighting", "It is dark.")
    assert examples["Good."].classes is None


def test_annotations_label_sentences_by_hash(tmp_path):
    sentence = "I am off to Zappo."
    path = write_rows(tmp_path / "shop.train.jsonl", {"text": f"It leaks. {sentence}"}, {"text": sentence})
    (tmp_path / "annotations.tsv").write_text(f"{hash_sentence(sentence)}\t-\tleaving|12-17\n")
    [example] = iter_annotated_examples(tmp_path / "annotations.tsv", [path])
    assert example.classes["leaving"] == 1
    assert [example.text[slice(*span)] for span in example.intent_spans["destination"]] == ["Zappo"]


def test_vector_labels_exclude_ambiguous_texts_and_held_out_domain(tmp_path):
    def create_row(text, *categories):
        return {"text": text, "opinions": [{"category": category} for category in categories]}

    rows = create_row("Dusty.", "rooms cleanliness"), create_row("Fine.", "hotel general")
    write_rows(
        tmp_path / "aspects/hotels.train.jsonl", *rows, create_row("Both.", "food quality", "Price#Price")
    )
    write_rows(tmp_path / "aspects/rentals.train.jsonl", create_row("Far.", "location general"))
    write_vector_labels(tmp_path, tmp_path, [])
    assert read_vector_labels(tmp_path) == [
        ("theme", [["Dusty.", "rooms cleanliness"], ["Fine.", "overall"]])
    ]


def test_vector_spans_are_never_empty_or_outside_the_sentence():
    rng = random.Random(0)
    for _ in range(300):
        text = " ".join(rng.choices(["cold", "soup", ",", "but", "and", "was"], k=rng.randint(1, 20)))
        [tokens] = split_sentences(text)
        whole, part = select_vector_spans(tokens)
        assert whole == (0, len(tokens))
        assert 0 <= part.start < part.end <= len(tokens)


def test_refitted_class_heads_learn_labels_and_change_no_other_output(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    from senticgraph.learning.class_heads import fit_class_heads
    from senticgraph.nlp.english.encoder_input import load_encoder
    from senticgraph.nlp.paths import CHECKPOINT_FILE

    def analyze_text(checkpoint):
        encoder = load_encoder(checkpoint)
        return encoder.encode_sentences(split_sentences(text), lambda heads: heads.decode_analysis())[0]

    text = "The soup was cold in Paris."
    spans = {"requested": [], "destination": [(21, 26)]}
    write_examples(
        tmp_path / "labelled.xz", [Example(text, "own", classes={"leaving": 1}, intent_spans=spans)]
    )
    (tmp_path / "student.npz").write_bytes(CHECKPOINT_FILE.read_bytes())
    monkeypatch.setattr("senticgraph.learning.fitting.monotonic", iter(range(1000)).__next__)
    monkeypatch.setenv("SENTICGRAPH_CACHE", str(tmp_path / "cache"))
    fit_class_heads(tmp_path, 100, 2)
    before, after = analyze_text(CHECKPOINT_FILE), analyze_text(tmp_path / "student.npz")
    assert "leaving" not in before.classes
    assert after.classes["leaving"] == [(5, 6)]
    assert after._replace(classes={}) == before._replace(classes={})
