"""Measures how well themes agree with gold labels: python benchmarks/themes.py DATA. See docs/themes.md."""

import json
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from statistics import correlation, mean

from sklearn.metrics import adjusted_mutual_info_score, f1_score

from senticgraph import Document, OpinionGraph

MIN_RATED_REVIEWS = 100


def list_main_themes(graph):
    return [next(iter(row["themes"]), "") for row in graph.rows()]


def measure_themes(path, directory):
    rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    truth = [row["theme"] for row in rows]
    with OpinionGraph(directory / "store") as graph:
        graph.ingest_texts(
            [Document(row["text"], row=row_number) for row_number, row in enumerate(rows, 1)], source="themes"
        )
        predicted = list_main_themes(graph)
        names = sorted(set(truth) - {"overall"})
        (directory / "codebook.csv").write_text("\n".join(["theme", *names]))
        graph.theme_import(directory / "codebook.csv")
        coded = [pair for pair in zip(truth, list_main_themes(graph), strict=True) if pair[0] != "overall"]
    return {
        "themes": len(set(predicted) - {""}),
        "with a theme": 100 * sum(map(bool, predicted)) / len(predicted),
        "AMI": 100 * adjusted_mutual_info_score(truth, predicted),
        "codebook macro-F1": 100 * f1_score(*zip(*coded, strict=True), labels=names, average="macro"),
    }


def print_airline_themes(data_directory, directory):
    """Print the top complaint themes of the airline file, and the gold reasons of its negative tweets."""
    with OpinionGraph(directory / "airlines") as graph:
        graph.ingest(data_directory / "raw/airline_tweets.csv")
        print(", ".join(f"{theme['theme']} {theme['share']:.0%}" for theme in graph.report().themes))
        reasons = Counter(filter(None, (row["negativereason"] for row in graph.rows())))
    print(", ".join(f"{reason} {count / reasons.total():.0%}" for reason, count in reasons.most_common()))


def print_lounge_correlations(data_directory, directory):
    """Print, for each aspect rating, the themes ranked by the correlation of their mean polarity in a review."""
    polarities, reviews = defaultdict(lambda: defaultdict(list)), {}
    with OpinionGraph(directory / "lounges") as graph:
        graph.ingest(data_directory / "raw/lounges.csv")
        for row in graph.rows(per="opinion"):
            polarities[row["theme"]][row["document"]].append(row["polarity"])
            reviews[row["document"]] = row
    for column in (name for name in row if name.endswith("_rating") and name != "overall_rating"):
        correlations = {}
        for theme, by_review in polarities.items():
            pairs = [
                (mean(review_polarities), reviews[iri][column])
                for iri, review_polarities in by_review.items()
            ]
            rated = [(polarity, float(rating)) for polarity, rating in pairs if rating]
            if theme and len(rated) >= MIN_RATED_REVIEWS:
                correlations[theme] = correlation(*zip(*rated, strict=True))
        print(column, ", ".join(f"{theme} {r:.2f}" for theme, r in Counter(correlations).most_common()))


if __name__ == "__main__":
    data = Path(sys.argv[1])
    for path in sorted(data.glob("themes/*.dev.jsonl")):
        with tempfile.TemporaryDirectory() as directory:
            figures = measure_themes(path, Path(directory))
        print(path.name.split(".")[0], ", ".join(f"{name} {value:.1f}" for name, value in figures.items()))
    with tempfile.TemporaryDirectory() as directory:
        print_airline_themes(data, Path(directory))
        print_lounge_correlations(data, Path(directory))
