"""Migration of stores written by the released code, without data loss."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pyoxigraph as ox
import pytest

from senticgraph import InputError, OpinionGraph, migration
from senticgraph.opinions.reports import Filters
from senticgraph.vocab import PREFIXES, from_term

FORMAT_1_COMMIT, FORMAT_2_COMMIT = "4d7653b", "f29a93b"
REVIEWS = """date,restaurant,author,rating,review
2024-05-01,KFC,Ann,1,The chicken was cold. KFC is terrible.
2024-05-02,KFC,Bo,5,Love it
2024-05-02,KFC,Bo,5,Love it
2024-06-03,Grill Hut,Cy,2,The fries were soggy and the chips were crunchy.
2024-06-04,Grill Hut,Di,1,Das Essen war leider kalt und die Bedienung sehr unfreundlich.
"""
TICKETS = "id,text\nA1,The app is slow.\nA2,The staff were kind.\n"
FORMAT_1_SCRIPT = """
from senticgraph import OpinionGraph
graph = OpinionGraph("store")
graph.ingest("reviews.csv")
graph.ingest("tickets.csv", id_column="id")
graph.lexicon_set("crunchy", -0.8, note="Means stale", author="Eve")
graph.topic_merge("chip", "fry")
graph.lexicon_set("slow", 0.9)
graph.export("scores.nq", personal=True)
"""
FORMAT_2_SCRIPT = """
import json
from senticgraph import OpinionGraph
graph = OpinionGraph("store")
graph.ingest_sample()
graph.ingest("tickets.csv", id_column="id")
graph.load("shops.ttl")
opinions = [row["iri"] for row in graph.rows(per="opinion")]
top_themes = [row["theme"] for row in graph.theme_list() if not row["parent"]]
states = []
for edit in (
    lambda: graph.lexicon_set("slow", 0.9, note="Wanted", author="Eve"),
    lambda: graph.theme_rename(top_themes[0], "First"),
    lambda: graph.opinion_set(opinions[0], theme=top_themes[1]),
    lambda: graph.theme_import("codes.csv"),
    lambda: graph.theme_rename("App", "Software"),
    lambda: graph.opinion_set(opinions[1], theme="Software", label="positive"),
    lambda: graph.opinion_drop(opinions[2]),
    lambda: graph.topic_merge("battery", "sound"),
    lambda: None,
):
    states.append(list(graph.rows(per="opinion")))
    edit()
json.dump(states, open("states.json", "w"))

broken = OpinionGraph("broken")
broken.ingest_sample()
broken.ingest_texts([f"The soup number {number} was cold." for number in range(200)], source="soups")
broken.lexicon_set("slow", 0.9)
broken.theme_discover()
broken.remove("soups")
"""
RELEASED_DOCUMENTS_QUERY = """SELECT ?document {
  ?document a nif:Context ; prov:wasGeneratedBy/rdfs:label ?model FILTER(!CONTAINS(?model, "encoder")) }"""
SCORES_QUERY = """SELECT ?node ?polarity {
  GRAPH ?d { ?d dct:language "en" . ?node marl:polarityValue ?polarity } } ORDER BY ?node"""


def run_released_code(commit, directory, script):
    archive = subprocess.run(["git", "archive", commit], cwd=Path(__file__).parents[1], capture_output=True)
    if archive.returncode:
        pytest.skip(f"this needs a git clone that has the commit {commit}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as code:
        code.extractall(directory / "code", filter="data")
    package = (directory / "code" / "kg").rename(directory / "senticgraph")
    for part in ("ontology", "queries"):
        (directory / "code" / part).rename(package / part)
    environment = os.environ | {"PYTHONPATH": str(directory)}
    subprocess.run([sys.executable, "-c", script], cwd=directory, env=environment, check=True)


def copy_store(source, target):
    def link_tables(source, target):
        return (os.link if source.endswith(".sst") else shutil.copy)(source, target)

    shutil.copytree(source, target, copy_function=link_tables)


@pytest.fixture(scope="module")
def released_format_1(tmp_path_factory):
    """A directory with the input files, and the format 1 store that the released code built from them."""
    directory = tmp_path_factory.mktemp("format1")
    (directory / "reviews.csv").write_text(REVIEWS)
    (directory / "tickets.csv").write_text(TICKETS)
    run_released_code(FORMAT_1_COMMIT, directory, FORMAT_1_SCRIPT)
    assert json.loads((directory / "store" / "store.json").read_text())["format"] == 1
    return directory


@pytest.fixture(scope="module")
def released_format_2(tmp_path_factory):
    directory = tmp_path_factory.mktemp("format2")
    (directory / "tickets.csv").write_text(TICKETS)
    (directory / "shops.ttl").write_text('<urn:example:shop> <urn:example:city> "Leeds" .')
    (directory / "codes.csv").write_text("theme\nBattery\nSound\nApp\n")
    run_released_code(FORMAT_2_COMMIT, directory, FORMAT_2_SCRIPT)
    assert json.loads((directory / "store" / "store.json").read_text())["format"] == 2
    return directory


@pytest.fixture
def format_1_graph(released_format_1, graph):
    copy_store(released_format_1 / "store", graph.folder)
    return graph


def test_format_1_migrates_completely_and_reingest_adds_no_duplicates(format_1_graph, released_format_1):
    exported = ox.Store()
    exported.load(path=released_format_1 / "scores.nq")
    before = [tuple(map(from_term, row)) for row in exported.query(SCORES_QUERY, prefixes=PREFIXES)]
    assert [tuple(row.values()) for row in format_1_graph.query(SCORES_QUERY)] == before != []

    summary = format_1_graph.report().summary
    assert (summary["count"], summary["unscored"]) == (7, 1)
    assert format_1_graph.report(filters=Filters(cells={"rating": "5"}, holder="Bo")).summary["count"] == 2
    assert [
        row["name"]
        for row in format_1_graph.reports().topics(limit=None).rows
        if row["name"].lower() == "kfc"
    ] == ["KFC"]
    assert [(row["concept"], row["note"]) for row in format_1_graph.lexicon_list().rows] == [
        ("crunchy", "Means stale"),
        ("slow", None),
    ]
    assert format_1_graph.topic_merges() == {"chip": "fry"}
    assert format_1_graph.check().problems == []
    standard_terms_query = """SELECT DISTINCT ?name {
      ?d a nif:Context ; marl:hasOpinion [ a marl:Opinion ] ; dct:subject/rdfs:label ?name } ORDER BY ?name"""
    assert [row["name"] for row in format_1_graph.query(standard_terms_query)] == ["Grill Hut", "KFC"]

    assert format_1_graph.ingest(released_format_1 / "reviews.csv")[0].unchanged == 5
    assert format_1_graph.ingest(released_format_1 / "tickets.csv", id_column="id")[0].unchanged == 2
    assert format_1_graph.report().summary["count"] == 7
    assert format_1_graph.remove("tickets", ids=["A2"]) == 1
    for _ in range(3):
        format_1_graph.lexicon_undo()
    assert (format_1_graph.lexicon_list().rows, format_1_graph.topic_merges()) == ([], {})
    with pytest.raises(InputError, match="not written over"):
        format_1_graph.writing(released_format_1 / "reviews.csv")


def test_failed_migration_leaves_store_unchanged(format_1_graph, monkeypatch):
    def list_files():
        return sorted(path for path in format_1_graph.folder.rglob("*") if path.name != "inputs")

    def raise_disk_full(writer):
        raise OSError("No space left on device")

    before = list_files()
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(migration, "rebuild_database", raise_disk_full)
        format_1_graph.sources()
    assert list_files() == before
    assert json.loads((format_1_graph.folder / "store.json").read_text())["format"] == 1
    assert OpinionGraph(format_1_graph.folder).sources() == ["reviews", "tickets"]


def test_format_2_migrates_completely_and_every_edit_is_undoable(released_format_2, graph):
    copy_store(released_format_2 / "store", graph.folder)
    states = [
        [row | {"reasons": [row["reason"]] if row["reason"] else []} for row in rows]
        for rows in json.loads((released_format_2 / "states.json").read_text())
    ]
    assert list(graph.rows(per="opinion")) == states.pop()
    assert json.loads((graph.folder / "store.json").read_text())["format"] == 3
    document_count = len(graph.query(RELEASED_DOCUMENTS_QUERY).rows)
    assert graph.query("ASK { <urn:example:shop> ?property 'Leeds' }")
    # The theme import invalidated the first fix.
    assert [(row["theme"], row["dropped"]) for row in graph.opinion_list().rows] in (
        [("Software", None), (None, True)],
        [(None, True), ("Software", None)],
    )
    assert graph.check(sample=5).problems == []
    assert graph.ingest(released_format_2 / "tickets.csv", id_column="id")[0].unchanged == 2
    while states:
        graph.lexicon_undo()
        # A document that an undo reads again gets the current encoder, so only the others are comparable.
        documents = {row["document"] for row in graph.query(RELEASED_DOCUMENTS_QUERY)}
        assert len(documents) > 0.8 * document_count
        actual, expected = (
            [row for row in rows if row["document"] in documents]
            for rows in (graph.rows(per="opinion"), states.pop())
        )
        assert actual == expected
    assert graph.lexicon_history().rows == graph.opinion_list().rows == graph.lexicon_list().rows == []


def test_format_2_codebook_persists_after_removal_of_every_document(released_format_2, graph):
    copy_store(released_format_2 / "store", graph.folder)
    for source in graph.sources():
        graph.remove(source)
    assert {row["theme"] for row in graph.theme_list()} == {"Battery", "Sound", "Software"}


def test_format_2_history_corrupted_by_removal_is_repaired(released_format_2, graph):
    copy_store(released_format_2 / "broken", graph.folder)
    assert graph.lexicon_undo().description == "undo set 'slow' to 0.9"
    assert graph.report().themes
