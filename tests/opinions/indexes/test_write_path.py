"""After any sequence of writes, every index equals its rebuild."""

import contextlib
import csv
import random

import pytest

from senticgraph import Document, InputError
from senticgraph.opinions.indexes.registry import INDEXES
from senticgraph.sample import SAMPLE
from senticgraph.vocab import KNOWLEDGE_GRAPHS

with SAMPLE.open(encoding="utf-8", newline="") as file:
    TEXTS = [row["text"] for row in csv.DictReader(file)]
TEXTS += [
    "The battery life is awful.",
    "I am glad that the battery charger was recalled.",
    "The charger is bad.",
]
WORDS = ["loud", "cheap", "broken", "battery", "slow", "great", "update", "BAD"]


def read_quads(database):
    store = database.oxigraph
    graphs = [name for name in store.named_graphs() if name.value not in KNOWLEDGE_GRAPHS]
    return {str(quad) for name in graphs for quad in store.quads_for_pattern(None, None, None, name)}


def generate_documents(generator, count):
    """Return `count` random documents. Ids recur, so some replace stored documents or change only their cells."""
    return [
        Document(
            generator.choice(TEXTS),
            key=str(key),
            subject=generator.choice([None, "Battery", "Chime"]),
            columns={generator.choice(["stars", "plan"]): str(generator.randint(1, 2))},
        )
        for key in generator.sample(range(60), count)
    ]


def apply_random_write(graph, generator):
    opinions = list(graph.rows(per="opinion"))
    topics = sorted({row["topic"] for row in opinions} - {None}) or ["battery"]
    themes = [row["path"] for row in graph.theme_list()] or ["None"]
    opinion = generator.choice(opinions or [{"iri": "urn:test:none", "document": "urn:test:none"}])
    choose = generator.choice
    writes = {
        "ingest": lambda: graph.ingest_texts(
            generate_documents(generator, 20), source=choose("ab"), allow_repeats=True
        ),
        "remove document": lambda: graph.remove(iris=[opinion["document"]]),
        "remove source": lambda: graph.remove(choose("ab")),
        "correct": lambda: graph.lexicon_set(
            choose(WORDS), choose([-0.9, 0, 0.9]), choose([None, choose(topics)])
        ),
        "merge topics": lambda: graph.topic_merge(choose(topics), choose([*topics, "battery"])),
        "rename topic": lambda: graph.topic_rename(
            choose([*topics, "battery"]), choose(["Power", "Other part"])
        ),
        "fix": lambda: graph.opinion_set(opinion["iri"], topic=choose(topics), theme=choose(themes)),
        "drop": lambda: graph.opinion_drop(opinion["iri"]),
        "merge themes": lambda: graph.theme_merge(choose(themes), choose(themes)),
        "move topic": lambda: graph.theme_move(choose(topics), choose(themes)),
        "discover": graph.theme_discover,
        "reanalyze": lambda: graph.reanalyze(mode=choose(["full", "graph"])),
        "undo": graph.lexicon_undo,
    }
    name = choose([*writes, "ingest", "undo"])
    with contextlib.suppress(InputError):
        writes[name]()
    return name


@pytest.mark.parametrize("seed", range(3))
def test_every_index_equals_its_rebuild(graph, seed):
    generator = random.Random(seed)
    graph.ingest_texts(generate_documents(generator, 50), source="a")
    applied = []
    for _ in range(12):
        applied.append(apply_random_write(graph, generator))
        with graph.store.open_writer() as writer:
            updated = read_quads(writer)
            for index in INDEXES:
                index.rebuild(writer, graph.store.minter)
                assert read_quads(writer) ^ updated == set(), (type(index).__name__, applied)
