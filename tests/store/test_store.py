import json
import subprocess
import sys
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from senticgraph import InputError, OpinionGraph, StoreError, progress, queries
from senticgraph.nquads import add_document_graphs, format_string
from senticgraph.store import writer as writer_module
from senticgraph.store.database import WritableDatabase
from senticgraph.store.directory import Store
from senticgraph.vocab import PROV, RDF, RDFS, SG, G, Iri

NODE = Iri("urn:test:node")


def commit_label(graph, label):
    with graph.store.open_writer() as writer:
        writer.add_triples(G.catalog, [(NODE, RDFS.label, label)])
        writer.commit()


def get_labels(database):
    return sorted(database.get_values(NODE, RDFS.label))


def count_snapshots(graph):
    return len(list((graph.store.path / "snapshots").iterdir()))


def test_uncommitted_changes_are_discarded(graph):
    commit_label(graph, "kept")
    with graph.store.open_writer() as writer:
        writer.add_triples(G.catalog, [(NODE, RDFS.label, "dropped")])
        assert get_labels(writer) == ["dropped", "kept"]
        assert get_labels(graph.store.get_snapshot()) == ["kept"]
    assert get_labels(graph.store.get_snapshot()) == ["kept"]


def test_snapshot_persists_until_reader_releases_it(graph):
    commit_label(graph, "a")
    old_snapshot = Store(graph.store.path).get_snapshot()
    commit_label(graph, "b")
    assert (get_labels(old_snapshot), count_snapshots(graph)) == (["a"], 2)
    del old_snapshot
    assert count_snapshots(graph) == 1


def test_analysis_does_not_retain_outdated_snapshot(graph):
    commit_label(graph, "a")
    graph.analyze("Good.")
    commit_label(graph, "b")
    assert count_snapshots(graph) == 1


def test_killed_reader_releases_snapshot(graph):
    commit_label(graph, "a")
    script = "import senticgraph; reader = senticgraph.OpinionGraph().store.get_snapshot(); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as reader:
        reader.stdout.readline()
        commit_label(graph, "b")
        assert count_snapshots(graph) == 2
        reader.kill()
    commit_label(graph, "c")
    assert count_snapshots(graph) == 1


def test_second_writer_is_notified_and_blocks(graph):
    notified = threading.Event()

    class Listener(progress.Listener):
        def note(self, message):
            assert "Waiting" in message
            notified.set()

    def write_second_label():
        with progress.listening(Listener()):
            commit_label(OpinionGraph(graph.store.path), "second")

    thread = threading.Thread(target=write_second_label)
    with graph.store.open_writer() as writer:
        thread.start()
        assert notified.wait(60)
        writer.add_triples(G.catalog, [(NODE, RDFS.label, "first")])
        writer.commit()
    thread.join()
    assert get_labels(graph.store.get_snapshot()) == ["first", "second"]


def test_backup_opens_and_is_independent_of_original(graph, cli, tmp_path):
    commit_label(graph, "a")
    cli("backup", "copy")
    commit_label(graph, "b")
    copy = OpinionGraph(tmp_path / "copy")
    assert (get_labels(copy.store.get_snapshot()), copy.store.minter) == (["a"], graph.store.minter)
    assert "already a store" in cli("backup", "copy", check=False).stderr


def test_newer_format_is_rejected(graph, cli):
    graph.init()
    file = graph.store.path / "store.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format": 99}))
    with pytest.raises(StoreError, match="format 99"):
        commit_label(graph, "a")
    result = cli("query", "ASK {}", check=False)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)


def test_non_empty_directory_is_rejected_and_unmodified(tmp_path):
    (tmp_path / "work").mkdir()
    with pytest.raises(StoreError, match="other files"):
        commit_label(OpinionGraph(tmp_path), "a")
    assert [path.name for path in tmp_path.iterdir()] == ["work"]


def test_base_iri_is_validated_normalised_and_defaulted(graph, cli, tmp_path):
    with pytest.raises(InputError, match="base IRI"):
        graph.init(base_iri="not an iri")
    cli("init", "--store", "other", "--base-iri", "http://example.org/reviews")
    assert OpinionGraph(tmp_path / "other").store.minter.base == "http://example.org/reviews/"
    graph.init()
    assert graph.store.minter.base.startswith("urn:senticgraph:")


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(
        st.text()
        | st.sampled_from(
            ['"', "\\", "\\u0022", "{{ model }}", "{% if %}", "PREFIX prov:", "\n", "} #", "\x00"]
        )
    ).map("".join)
)
def test_any_text_is_escaped_in_quads_and_queries(text):
    database = WritableDatabase()
    database.load_nquads(f"<{NODE}> <{PROV.wasGeneratedBy}> {format_string(text)} <{G.catalog}> .".encode())
    database.add_triples(
        G.catalog, [(Iri("urn:test:other"), PROV.wasGeneratedBy, text + "x"), (NODE, RDF.type, SG.Document)]
    )
    assert database.get_value(NODE, PROV.wasGeneratedBy) == text
    assert database.select_column("store/model_documents", model=text) == [NODE]


def test_query_omits_the_block_of_an_absent_parameter():
    assert "LIMIT 0" in queries.load("corrections/history", limit=0)
    assert "LIMIT" not in queries.load("corrections/history", limit=None)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(text=st.text(st.characters(codec="utf-8") | st.sampled_from('"\\u0022} <>.#\n\r')))
def test_remove_nquads_deletes_only_given_quads(text):
    database = WritableDatabase()
    document = Iri("urn:test:document/1f")
    database.add_triples(document, [(document, RDFS.label, text + "\\u0022")])
    nquads = add_document_graphs(database.construct_triples("store/graphs", graphs=[document]))
    database.add_triples(document, [(document, RDFS.label, "kept")])
    database.remove_nquads(nquads)
    assert database.get_values(document, RDFS.label) == ["kept"]


def commit_and_detect_compaction(graph, label, **options):
    """Commit `label` with `options`, and return whether the commit waited for compaction."""
    steps = []

    class Listener(progress.Listener):
        def step(self, description, total, unit):
            steps.append(description)
            return super().step(description, total, unit)

    with progress.listening(Listener()), graph.store.open_writer() as writer:
        writer.add_triples(G.catalog, [(NODE, RDFS.label, label)])
        writer.commit(**options)
    return "Compacting the store" in steps


def test_long_job_compacts_so_that_next_small_commit_does_not_wait(graph, monkeypatch):
    monkeypatch.setattr(writer_module, "_MAX_LAYERS", 7)
    graph.init()
    assert any(commit_and_detect_compaction(graph, str(index), is_long_job=True) for index in range(20))
    assert not commit_and_detect_compaction(graph, "small")


def test_repeated_commits_trigger_compaction_and_preserve_data(graph, monkeypatch):
    monkeypatch.setattr(writer_module, "_MAX_LAYERS", 6)
    graph.init()
    labels = list("abcdefghij")
    compactions = [commit_and_detect_compaction(graph, label) for label in labels]
    assert any(compactions)
    assert get_labels(graph.store.get_snapshot()) == labels
