"""The metrics that accuracy.py prints for what reports count: complaints, blame, requests and star ratings."""

import csv
import random
from collections import Counter

from frame_accuracy import find_overlapping_tokens
from sklearn import metrics

from senticgraph.learning.examples import read_rows


def has_complaint(labelled):
    return any(opinion["label"] == "negative" for opinion in labelled["opinions"])


def is_consistent(record):
    """Return whether `record` has no duplicate opinion in a sentence, and no sentence with only opposing opinions."""
    counts = Counter((o["sentence"], o["holder_name"], o["topic"], o["label"]) for o in record["opinions"])
    for sentence_index, sentence in enumerate(record["sentences"]):
        labels = {
            opinion["label"] for opinion in record["opinions"] if opinion["sentence"] == sentence_index
        } - {"neutral"}
        if labels and sentence["label"] != "neutral" and sentence["label"] not in labels:
            return False
    return all(count == 1 for count in counts.values())


def predict_direction(row, record):
    """Return the data/directed label that the strongest opinion between the two names of `row` implies."""
    candidates = []
    for opinion in record["opinions"]:
        holder, target = (
            find_overlapping_tokens(row["text"], opinion[role]) for role in ("holder", "target")
        )
        for one, other in (("first", "second"), ("second", "first")):
            links = holder & find_overlapping_tokens(
                row["text"], row[one]
            ) and target & find_overlapping_tokens(row["text"], row[other])
            if links and opinion["label"] != "neutral":
                candidates.append((abs(opinion["polarity"]), f"{one} {opinion['label']} on {other}"))
    return max(candidates)[1] if candidates else "neutral"


def read_rated_reviews(data_directory):
    """Return the review texts, each with the label that its rating implies."""
    with (data_directory / "raw/amazon_alexa.tsv").open(encoding="utf-8-sig", newline="") as file:
        stars = {row["verified_reviews"]: int(row["rating"]) for row in csv.DictReader(file, delimiter="\t")}
    labels = {1: "negative", 2: "negative", 4: "positive", 5: "positive"}
    return [
        {"text": text, "label": labels[star]} for text, star in stars.items() if text.strip() and star != 3
    ]


def measure_opinions(graph, mode, data_directory):
    """Yield each metric's name and value. All of the sets are development splits or raw files."""

    def analyze_rows(rows):
        return list(graph.analyze_many([row["text"] for row in rows], mode=mode))

    def compute_f1(gold, predicted, **options):
        return 100 * metrics.f1_score(list(gold), list(predicted), **options)

    def compute_percentage(flags):
        flags = list(flags)
        return 100 * sum(flags) / len(flags)

    for domain in ("restaurants", "rentals", "hotels"):
        # A hotel sentence with no opinions may only be unlabelled.
        rows = [
            row
            for row in read_rows(data_directory / f"aspects/{domain}.dev.jsonl")
            if row["opinions"] or domain != "hotels"
        ]
        yield (
            f"Complaints in {domain}, F1",
            compute_f1(map(has_complaint, rows), map(has_complaint, analyze_rows(rows))),
        )
    with (data_directory / "raw/airline_tweets.csv").open(encoding="utf-8", newline="") as file:
        tweets = [row for row in csv.DictReader(file) if row["airline_sentiment"] == "negative"]
    records = analyze_rows(random.Random(1).sample(tweets, 1000))
    yield "Negative airline tweets with a negative opinion", compute_percentage(map(has_complaint, records))
    rows = read_rated_reviews(data_directory)
    reviews = analyze_rows(rows)
    agreeing = (row["label"] == record["label"] for row, record in zip(rows, reviews, strict=True))
    yield "Alexa reviews whose label agrees with their stars", compute_percentage(agreeing)
    yield (
        "Those texts with no repeated or contrary opinion",
        compute_percentage(map(is_consistent, records + reviews)),
    )
    rows = read_rows(data_directory / "directed/news.dev.jsonl")
    predicted = map(predict_direction, rows, analyze_rows(rows))
    yield (
        "Who blames or backs whom, macro-F1",
        compute_f1((row["label"] for row in rows), predicted, average="macro"),
    )
    rows = read_rows(data_directory / "requests/forum.dev.jsonl")
    predicted = (
        any("request" in sentence.get("intents", ()) for sentence in record["sentences"])
        for record in analyze_rows(rows)
    )
    yield "Requests, F1", compute_f1((row["request"] for row in rows), predicted)
