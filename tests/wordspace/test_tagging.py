import csv
import json
import random

import pytest

from senticgraph.errors import InputError, LimitError
from senticgraph.wordspace.constructions import find_constructions

WORDS = {
    "baggage": "bag suitcase carousel lost missing claim",
    "delay": "late waiting hours runway departure delayed",
}
TAGS = (
    'SELECT ?text ?tag { ?column rdfs:label "learned reason" . ?document ?column ?tag ; nif:isString ?text }'
)


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("text", "reason"), *rows])
    return path


@pytest.fixture
def labelled_file(tmp_path):
    """Return a CSV file in which "zorb" and "blick" occur only in unlabelled rows, so only the word space can
    classify them.
    """
    rng, rows = random.Random(0), []
    for (label, words), unseen in zip(WORDS.items(), ("zorb", "blick"), strict=True):
        rows += [("the " + " ".join(rng.sample(words.split(), 3)), label) for _ in range(15)]
        rows += [(f"the {unseen} " + " ".join(rng.sample(words.split(), 3)), "") for _ in range(60)]
    return write_csv(tmp_path / "labelled.csv", rows)


def test_stored_documents_are_tagged_using_background_texts(graph, labelled_file, cli):
    texts = {"It is the zorb.": "baggage", "It is the blick.": "delay", "My suitcase is missing.": "baggage"}
    graph.ingest_texts(list(texts), source="new")
    result = json.loads(cli("learn", labelled_file, "--label-column", "reason", "--format", "json").stdout)
    assert result["macro_f1"] > 0.9
    assert {row["text"]: row["tag"] for row in graph.query(TAGS)} == texts
    assert "baggage" in cli("report", "--by", "learned reason").stdout

    graph.learn(labelled_file, "reason")
    assert len(graph.query(TAGS)) == 3
    graph.ingest_texts(["My suitcase is gone."], source="new")
    assert {"text": "My suitcase is gone.", "tag": "baggage"} in graph.query(TAGS).rows
    graph.remove("new")
    assert not graph.query("ASK { GRAPH g:columns { ?s ?p ?o } }")


def test_random_labels_score_at_chance_and_create_no_store(graph, labelled_file, tmp_path):
    rng = random.Random(1)
    rows = [(line.partition(",")[0], rng.choice("ab")) for line in labelled_file.read_text().splitlines()[1:]]
    assert graph.learn(write_csv(tmp_path / "noise.csv", rows), "reason").score.macro_f1 < 0.65
    assert not graph.store.exists()


def test_invalid_labels_raise_errors(graph, labelled_file, tmp_path):
    with pytest.raises(InputError, match="it has 'reason'"):
        graph.learn(labelled_file, "cause")
    with pytest.raises(InputError, match="two labels"):
        graph.learn(write_csv(tmp_path / "one.csv", [("The bag is lost.", "baggage")] * 9), "reason")
    with pytest.raises(LimitError):
        graph.learn(
            write_csv(tmp_path / "ids.csv", [("The bag is lost.", number) for number in range(200)]), "reason"
        )


def test_finds_constructions_independent_of_topic():
    names = find_constructions(
        ["i", "was", "told", "that", "it", "is", "not", "due", "for", "2", "hours", "?"]
    )
    assert {"tense shift", "that clause", "negation", "duration", "question"} <= set(names)
    assert find_constructions(["red", "box"]) == []
