"""Synthetic hotel reviews with known rating effects and a known change date."""

import csv
import datetime
import random

import pytest

from senticgraph import OpinionGraph

PHRASES_BY_THEME = {
    "staff": (
        ["The staff were", "The receptionist was", "The manager was"],
        ["rude", "unfriendly"],
        ["friendly", "kind"],
    ),
    "breakfast": (
        ["The breakfast was", "The coffee was", "The food was"],
        ["tasteless", "bland"],
        ["delicious", "tasty"],
    ),
    "wifi": (
        ["The wifi was", "The internet was", "The connection was"],
        ["slow", "unreliable"],
        ["fast", "reliable"],
    ),
    "bathroom": (
        ["The bathroom was", "The shower was", "The toilet was"],
        ["dirty", "filthy"],
        ["clean", "spotless"],
    ),
}
RATING_EFFECTS = {"staff": -2.0, "breakfast": -0.5, "wifi": 0.0, "bathroom": -1.0}
CHANGE_DATE = datetime.date(2025, 4, 1)


def generate_review(generator, day):
    sentences, rating = [], 5 + generator.gauss(0, 0.3)
    for name, (prefixes, negatives, positives) in PHRASES_BY_THEME.items():
        probability = 0.6 if name == "wifi" and day >= CHANGE_DATE else 0.2
        is_complaint = generator.random() < probability
        if is_complaint or generator.random() < 0.2:
            degree = generator.choice(["", "very ", "really "])
            sentences.append(
                f"{generator.choice(prefixes)} {degree}{generator.choice(negatives if is_complaint else positives)}."
            )
        rating += RATING_EFFECTS[name] * is_complaint
    return " ".join(sentences) or "We loved this hotel.", round(rating, 1)


def write_reviews(path, count, seed=0, shuffled=False):
    generator = random.Random(seed)
    days = [datetime.date(2025, 1, 1) + datetime.timedelta(generator.randrange(180)) for _ in range(count)]
    reviews = [generate_review(generator, day) for day in days]
    if shuffled:
        generator.shuffle(days)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["Booking", "Date", "Hotel", "Review", "Rating"])
        for number, (day, (text, rating)) in enumerate(zip(days, reviews, strict=True)):
            writer.writerow([f"{seed}-{number:04}", day, generator.choice(["North", "South"]), text, rating])
    return path


@pytest.fixture(scope="session")
def write_reviews_file():
    return write_reviews


@pytest.fixture(scope="session")
def hotels(tmp_path_factory):
    """A read-only store with discovered themes. Tests that write use `hotels_copy`."""
    directory = tmp_path_factory.mktemp("hotels")
    with OpinionGraph(directory / "store") as graph:
        graph.ingest(write_reviews(directory / "hotels.csv", 400))
        yield graph


@pytest.fixture
def hotels_copy(hotels, graph):
    hotels.backup(graph.folder)
    return graph


@pytest.fixture(scope="session")
def codebook(tmp_path_factory):
    path = tmp_path_factory.mktemp("codebook") / "codebook.csv"
    path.write_text("\n".join(["theme", *PHRASES_BY_THEME, "overall"]))
    return path


@pytest.fixture(scope="session")
def coded_hotels(hotels, codebook, tmp_path_factory):
    """A read-only copy of `hotels` with the themes of `codebook`."""
    directory = tmp_path_factory.mktemp("coded") / "store"
    hotels.backup(directory)
    with OpinionGraph(directory) as graph:
        graph.theme_import(codebook)
        yield graph
