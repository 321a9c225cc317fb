"""Accuracy of both modes against baselines: python benchmarks/accuracy.py DATA [--split dev] [--only frames]."""

import argparse
import csv
import random
from functools import cache, partial
from pathlib import Path

import feedback_accuracy
import frame_accuracy
import opinion_accuracy
from measures import (
    compute_accuracy,
    compute_binary_accuracy,
    compute_macro_f1,
    compute_macro_recall,
    print_table,
)

from senticgraph import OpinionGraph
from senticgraph.document import Document
from senticgraph.learning.corpus import load_published_values
from senticgraph.learning.design_matrix import FixedLexicon
from senticgraph.learning.examples import LABELS, read_rows
from senticgraph.learning.project_examples import iter_project_examples
from senticgraph.nlp.reader import Reader
from senticgraph.scale import NEUTRAL_TOTAL

OWN_SENTENCES = Path(__file__).parent.parent / "training" / "sentences"
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def iter_polarity_sets(data_directory, split):
    """Yield each set's name, metric, and rows of text and label."""

    def read_labelled_rows(path):
        return [(row["text"], row["label"]) for row in read_rows(data_directory / f"{path}.jsonl")]

    yield "SST-2", compute_binary_accuracy, read_labelled_rows(f"polarity/sst2.{split}")
    yield "TweetEval", compute_macro_recall, read_labelled_rows(f"polarity/tweeteval.{split}")
    if split == "test":  # DynaSent's dev split is trained on
        yield "DynaSent 1", compute_macro_f1, read_labelled_rows("polarity/dynasent_r1.test")
    with (data_directory / "raw/amazon_alexa.tsv").open(encoding="utf-8-sig", newline="") as file:
        stars = {
            row["verified_reviews"].strip(): row["rating"] for row in csv.DictReader(file, delimiter="\t")
        }
    low, high = ([text for text in stars if text and stars[text] in ratings] for ratings in ("12", "45"))
    high = random.Random(1).sample(high, len(low))
    yield (
        "Alexa",
        compute_binary_accuracy,
        [(text, "negative") for text in low] + [(text, "positive") for text in high],
    )
    with (data_directory / "raw/airline_tweets.csv").open(encoding="utf-8", newline="") as file:
        tweets = [(row["text"], row["airline_sentiment"]) for row in csv.DictReader(file)]
    tweets = random.Random(1).sample(tweets, 2000)
    yield "Airlines", compute_binary_accuracy, tweets
    yield "Airlines 3-way", compute_macro_f1, tweets
    yield "Probes", compute_accuracy, read_labelled_rows("probes/polarity")
    held_out = [example for example in iter_project_examples(OWN_SENTENCES, held_out=True) if example.shares]
    for name, source, metric in (
        ("Constructions", "own_constructions", compute_accuracy),
        ("Finance", "own_finance", compute_macro_f1),
    ):
        yield (
            name,
            metric,
            [
                (held_out_example.text, LABELS[held_out_example.shares.index(1)])
                for held_out_example in held_out
                if held_out_example.source == source
            ],
        )


def label_scores(scores, band):
    return [(score, "neutral" if abs(score) < band else LABELS[2 * (score > 0)]) for score in scores]


def predict_with_vader(texts):
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    analyser = SentimentIntensityAnalyzer()
    return label_scores([analyser.polarity_scores(text)["compound"] for text in texts], 0.05)


def predict_with_textblob(texts):
    from textblob import TextBlob

    return label_scores([TextBlob(text).sentiment.polarity for text in texts], 0.05)


@cache
def load_distilbert():
    from transformers import pipeline

    return pipeline("text-classification", DISTILBERT)


def predict_with_distilbert(texts):
    ordered = sorted(set(texts), key=len)
    predictions = dict(zip(ordered, load_distilbert()(ordered, batch_size=32, truncation=True), strict=True))
    return label_scores([1 if predictions[text]["label"] == "POSITIVE" else -1 for text in texts], 0)


@cache
def create_uncalibrated_reader():
    values = load_published_values()
    return Reader("graph"), FixedLexicon(values, {name for name in values if "_" in name})


@cache
def predict_with_senticnet(texts):
    """Return predictions from the sum of SenticNet's values over each text's concepts, without and with patterns."""
    reader, lexicon = create_uncalibrated_reader()
    readings = reader.read_documents([Document(text) for text in texts], lexicon)
    cues = [[cue for sentence in reading.sentences for cue in sentence.cues] for reading in readings]
    plain = [sum(lexicon.values[cue.concept] for cue in text_cues) for text_cues in cues]
    patterned = [
        sum(cue.pattern_gain * lexicon.values[cue.concept] for cue in text_cues) for text_cues in cues
    ]
    return label_scores(plain, NEUTRAL_TOTAL), label_scores(patterned, NEUTRAL_TOTAL)


def compute_graph_agreement(records):
    """Return the percentage of polar sentences in `records` whose graph terms alone have the total's sign."""
    polar = [
        sentence for record in records for sentence in record["sentences"] if sentence["label"] != "neutral"
    ]
    agreeing = [s for s in polar if s["total"] * sum(cue["gain"] * cue["prior"] for cue in s["cues"]) > 0]
    return 100 * len(agreeing) / len(polar)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--only", choices=["polarity", "frames", "opinions", "feedback"])
    parser.add_argument("--modes", nargs="+", choices=["graph", "full"], default=["graph", "full"])
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    graph = OpinionGraph()

    @cache
    def analyze_texts(mode, texts):
        return list(graph.analyze_many(texts, mode=mode))

    def create_predictor(mode):
        return lambda texts: [(record["polarity"], record["label"]) for record in analyze_texts(mode, texts)]

    if options.only in (None, "polarity"):
        peers = {
            "VADER": predict_with_vader,
            "TextBlob": predict_with_textblob,
            "DistilBERT SST-2": predict_with_distilbert,
        }
        systems = {} if options.no_peers else peers
        systems["Raw SenticNet 6"] = lambda texts: predict_with_senticnet(texts)[0]
        systems["+ patterns"] = lambda texts: predict_with_senticnet(texts)[1]
        names = {"graph": "+ calibration (graph mode)", "full": "+ context (full mode)"}
        systems |= {names[mode]: create_predictor(mode) for mode in options.modes}
        sets = [
            (name, measure, *zip(*rows, strict=True))
            for name, measure, rows in iter_polarity_sets(options.data, options.split)
        ]
        table = {
            system: {name: measure(labels, predict(texts)) for name, measure, texts, labels in sets}
            for system, predict in systems.items()
        }
        if "full" in options.modes:
            table["Graph term has the sign"] = {
                name: compute_graph_agreement(analyze_texts("full", t)) for name, _, t, _ in sets
            }
        print_table(table)
    measures = {
        "frames": partial(frame_accuracy.measure_frames, split=options.split),
        "opinions": opinion_accuracy.measure_opinions,
        "feedback": feedback_accuracy.measure_feedback,
    }
    for measure in (measures[name] for name in measures if options.only in (None, name)):
        results = {mode: dict(measure(graph, mode, options.data)) for mode in options.modes}
        print_table(
            {name: {mode: results[mode][name] for mode in results} for name in results[options.modes[0]]}
        )


if __name__ == "__main__":
    main()
