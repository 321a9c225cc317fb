"""Measures the figures in docs/network.md, substitution.md and learn.md.

python benchmarks/network.py phrases | tiers | substitution DATA | learn DATA
"""

import csv
import json
import random
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean
from typing import Any

import click
import numpy as np
import pyoxigraph as ox
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from senticgraph import OpinionGraph
from senticgraph.knowledge.build import refresh_graphs
from senticgraph.knowledge.space import select_related_pairs
from senticgraph.store.database import WritableDatabase, clone_database
from senticgraph.vocab import CONCEPT, SG, G, Iri, get_local_name
from senticgraph.wordspace.classifier import Classifier
from senticgraph.wordspace.features import extract_features

main = click.Group(help=__doc__)
data_argument = click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
split_option = click.option("--split", type=click.Choice(["dev", "test"]), default="test")


@main.command("phrases")
@split_option
def measure_phrases(split: str) -> None:
    """Print the sign accuracy on verb-noun phrases."""
    rows = [line.split("\t") for line in Path(__file__).with_name("phrases.tsv").read_text().splitlines()]
    signs = {row[1]: int(row[2]) for row in rows if row[0] == split}
    records = OpinionGraph().concepts(list(signs))
    for record, sign in zip(records, signs.values(), strict=True):
        record["right"] = record["polarity"] * sign > 0
    unseen = [record for record in records if record["published"] is None]
    for name, part in (("all", records), ("not in SenticNet", unseen)):
        tiers = dict(Counter(record["via"] for record in part))
        print(f"{name}: {sum(record['right'] for record in part)} of {len(part)} right; {tiers}")
    print("wrong:", *(record["name"] for record in records if not record["right"]))


@main.command("tiers")
def measure_tiers() -> None:
    """Print each lower tier's coverage and accuracy on published concepts whose values and moods are removed first."""
    graph = OpinionGraph()
    published = dict(zip(*select_related_pairs(graph.knowledge(), G.senticnet, SG.polarity), strict=True))
    truth = {
        Iri(concept_iri): float(published[concept_iri])
        for concept_iri in random.Random(0).sample(sorted(published), 3000)
    }
    senses = [(CONCEPT[r["name"]], r["word_class"]) for r in graph.concepts(list(map(get_local_name, truth)))]
    answers = defaultdict(dict)
    with tempfile.TemporaryDirectory() as directory:
        clone_database(graph.knowledge().path, Path(directory))
        database = WritableDatabase(ox.Store(directory))
        for concept in truth:
            database.remove_triples(G.calibration, concept)
            for predicate in (SG.polarity, SG.primaryMood, SG.secondaryMood):
                database.remove_triples(G.senticnet, concept, predicate)
        database.remove_triples(G.network, G.network, SG.version)
        refresh_graphs(database)
        # The nearest ancestor comes last, so it overwrites the others.
        for row in database.select_rows("network/tiers", senses=senses):
            answers[row["tier"]][row["concept"]] = row["value"]
        del database
    print(f"{mean(value > 0 for value in truth.values()):.1%} are positive")
    for tier, values in answers.items():
        is_correct = [values[concept] * truth[concept] > 0 for concept in truth if values.get(concept)]
        print(f"| {tier} | {len(is_correct) / len(truth):.1%} | {mean(is_correct):.1%} |")


def compute_gap(ranked: list[str], gold: dict[str, int]) -> float:
    """Return the generalised average precision of `ranked` against `gold`."""

    def sum_precisions(weights: list[int]) -> float:
        return float((np.cumsum(weights) / np.arange(1, len(weights) + 1))[np.nonzero(weights)].sum())

    return sum_precisions([gold.get(word, 0) for word in ranked]) / sum_precisions(
        sorted(gold.values(), reverse=True)
    )


def _is_word(text: str) -> bool:
    return " " not in text and "-" not in text


@main.command("substitution")
@data_argument
@split_option
@click.option("--model", type=click.Choice(["bert", "bilstm"]), default="bert")
@click.option("--index", type=click.Choice(["sum", "product"]), default="sum")
def measure_substitution(data: Path, split: str, **options: Any) -> None:
    """Print the GAP on SemEval-2007."""
    pools: dict[str, list[str]] = defaultdict(list)
    for line in (data / "lexsub/semeval07.candidates.txt").read_text().splitlines():
        key, _, words = line.partition("::")
        pools[key] += words.split(";")
        pools[key.partition(".")[0]] += words.split(";")
    graph, word_scores, all_scores, start = OpinionGraph(), [], [], time.process_time()
    for row in map(json.loads, (data / f"lexsub/semeval07.{split}.jsonl").read_text().splitlines()):
        pool = pools[f"{row['lemma']}.{row['pos'].replace('adv', 'r')[0]}"] or pools[row["lemma"]]
        ranked = graph.substitute(row["text"], row["target"], sorted(set(pool)), **options)
        all_scores.append(compute_gap(ranked, row["substitutes"]))
        if gold := {word: count for word, count in row["substitutes"].items() if _is_word(word)}:
            word_scores.append(compute_gap(list(filter(_is_word, ranked)), gold))
    rate = len(all_scores) / (time.process_time() - start)
    print(
        f"GAP {100 * mean(word_scores):.1f}; with phrases {100 * mean(all_scores):.1f}; {rate:.0f} rows a CPU second"
    )


@main.command("learn")
@data_argument
@split_option
def measure_tagging(data: Path, split: str) -> None:
    """Print the macro-F1 from 200 labelled tweets, averaged over five samples. Even rows are dev, odd rows test."""
    with (data / "raw/airline_tweets.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    texts = [row["text"] for row in rows]
    full = extract_features(texts, OpinionGraph().knowledge())
    variants = {
        "words": [text._replace(constructions=[], concepts=[]) for text in full],
        "words and constructions": [text._replace(concepts=[]) for text in full],
        "words and concepts": [text._replace(constructions=[]) for text in full],
        "all": full,
    }
    tasks = {
        "negativereason": [row["negativereason"] for row in rows],
        "attitude or fact": [str(row["airline_sentiment"] != "neutral") for row in rows],
    }
    scores = defaultdict(list)
    for task, labels in tasks.items():
        for seed in range(5):
            labelled = [index for index in range(split == "test", len(rows), 2) if labels[index]]
            random.Random(seed).shuffle(labelled)
            train, held_out = labelled[:200], labelled[200:]
            train_labels, predictions = [labels[index] for index in train], {}
            for name, weights in (("TF-IDF", None), ("TF-IDF, balanced classes", "balanced")):
                model = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC(class_weight=weights))
                predictions[name] = model.fit([texts[index] for index in train], train_labels).predict(
                    [texts[index] for index in held_out]
                )
            for name, features in variants.items():
                classifier = Classifier([features[index] for index in train], train_labels, features)
                predictions[name] = list(
                    map(classifier.build_tagger().predict_label, [features[index] for index in held_out])
                )
            no_background = Classifier([full[index] for index in train], train_labels, [])
            predictions["all, with no background"] = list(
                map(no_background.build_tagger().predict_label, [full[index] for index in held_out])
            )
            for name, predicted in predictions.items():
                scores[name, task].append(
                    f1_score([labels[index] for index in held_out], predicted, average="macro")
                )
    for name in predictions:
        print(f"| {name} |", *(f"{100 * mean(scores[name, task]):.1f} |" for task in tasks))


if __name__ == "__main__":
    main()
