import csv
import datetime
import subprocess
import sys

import pytest

from senticgraph import Document, InputError, LimitError
from senticgraph.knowledge import build as knowledge
from senticgraph.opinions.core import batches
from senticgraph.vocab import CONCEPT, PRIVATE_GRAPHS, SG, G

ROWS = [
    ["1", "Ann Lee", "2024-05-01", "5", "Love it"],
    ["2", "Bo", "2024-05-02", "1", 'The battery life is "awful".\nAmazon praised the lovely screen.'],
    ["3", "Cy", "2024-06-01", "2", "I am glad the minister was dismissed."],
]


@pytest.fixture
def write_csv(tmp_path):
    def write_csv(rows, name="reviews.csv"):
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows([["id", "author", "date", "star rating", "text"], *rows])
        return tmp_path / name

    return write_csv


def get_stored_texts(graph):
    return sorted(
        row["text"] for row in graph.query("SELECT ?text { ?d a sg:Document ; nif:isString ?text }")
    )


def test_ingest_command_prints_stored_counts(cli, write_csv, graph):
    result = cli("ingest", write_csv([*ROWS, ["4", "Di", "2024-06-02", "3", " "]]))
    assert result.stdout == "reviews: 3 documents stored, 1 rows with no text\n"
    assert get_stored_texts(graph) == sorted(row[-1] for row in ROWS)
    assert "3" in cli("remove", "reviews").stdout
    assert get_stored_texts(graph) == []


def test_stored_scores_match_analyze(sample_graph):
    rows = list(sample_graph.query("SELECT * { ?d nif:isString ?text ; marl:polarityValue ?polarity }"))
    [model] = sample_graph.store.get_snapshot().select_rows("store/models")
    analysed = sample_graph.analyze_many((row["text"] for row in rows), mode=model["mode"])
    assert [record["polarity"] for record in analysed] == [row["polarity"] for row in rows]


def test_identical_rows_are_stored_and_extended_file_adds_only_new_rows(graph, twin, write_csv, contents):
    graph.ingest(write_csv([ROWS[0], ROWS[0], ROWS[1]]))
    before = graph.revision()
    graph.ingest(write_csv([ROWS[0], ROWS[0], ROWS[1]]))
    assert graph.revision() == before
    [outcome] = graph.ingest(write_csv([ROWS[1], ROWS[0], ROWS[0]]))
    assert (outcome.added, outcome.unchanged) == (0, 3)

    extended_file = write_csv([ROWS[2], ROWS[0], ROWS[1], ROWS[0], ROWS[0]])
    assert graph.ingest(extended_file)[0].added == 2
    twin.ingest(extended_file)
    assert contents(graph) == contents(twin)
    graph.ingest(write_csv(ROWS[:1]))
    assert len(get_stored_texts(graph)) == 5


def test_changed_row_with_same_id_replaces_document(graph, twin, write_csv, contents):
    graph.ingest(write_csv(ROWS), id_column="id")
    changed = write_csv([ROWS[0], ["2", "Eve", "2024-07-01", "4", "The cable is fine."], ROWS[2]])
    [outcome] = graph.ingest(changed, id_column="id")
    assert (outcome.added, outcome.replaced, outcome.unchanged) == (0, 1, 2)
    twin.ingest(changed, id_column="id")
    assert contents(graph) == contents(twin)


def test_duplicate_id_across_files_is_rejected(graph, write_csv):
    other = write_csv([["1", "Bo", "2024-05-02", "1", "Bad."]], "more.csv")
    with pytest.raises(InputError, match="the id '1'"):
        graph.ingest(write_csv(ROWS), other, source="all", id_column="id")
    assert get_stored_texts(graph) == []


def test_remove_deletes_all_document_quads(graph, twin, write_csv, contents):
    twin.ingest(write_csv([ROWS[0], ["2", "", "", "", ""], ROWS[2]]), id_column="id")
    graph.ingest(write_csv(ROWS), id_column="id")
    graph.ingest_texts([Document("The battery is great.", author="Bo", columns={"shop": "x"})], source="more")
    assert graph.remove("more") == graph.remove("reviews", ids=["2"]) == 1
    assert contents(graph) == contents(twin)

    for missing in ({"source": "more"}, {"source": "reviews", "ids": ["2"]}, {"iris": ["no such"]}, {}):
        with pytest.raises(InputError):
            graph.remove(**missing)
    graph.remove(iris=[row["d"] for row in graph.query("SELECT ?d { ?d a sg:Document }")])
    assert contents(graph) == set()


def test_names_and_cells_are_only_in_the_private_graphs(graph, contents):
    graph.ingest_texts(
        [Document("Love it", "k", "Ann Lee", datetime.date(2024, 5, 1), None, {"mail": "ann@x"})], source="s"
    )
    personal = [quad for quad in contents(graph) if "Ann" in quad or "ann@" in quad]
    assert sorted(quad.rsplit("<")[-1][:-1] for quad in personal) == sorted(PRIVATE_GRAPHS)


def test_oversized_text_is_reported_as_bad_row(graph, monkeypatch):
    monkeypatch.setattr(batches, "MAX_DOCUMENT_CHARACTERS", 20)
    outcome = graph.ingest_texts(["Good.", "Good " * 5], source="s")
    assert (outcome.added, len(outcome.bad_rows)) == (1, 1)


def test_reanalyze_matches_fresh_ingest(graph, twin, write_csv, contents):
    graph.ingest(write_csv(ROWS), mode="graph")
    twin.ingest(write_csv(ROWS))
    assert graph.reanalyze() == 0
    assert graph.reanalyze(mode="full") == 3
    assert contents(graph) == contents(twin)


def test_reanalyze_refreshes_stale_knowledge_graphs(graph):
    with graph.store.open_writer() as writer:
        writer.remove_triples(G.patterns)
        writer.add_triples(G.patterns, [(CONCEPT["left_over"], SG.version, "old")])
        writer.commit()
    graph.reanalyze()
    assert not knowledge.find_stale_graphs(graph.store.get_snapshot())
    assert graph.store.get_snapshot().get_values(CONCEPT["left_over"], SG.version) == []


def test_demo_uses_separate_store(cli, graph, tmp_path):
    assert "Criticised" in cli("demo", "--no-serve").stdout
    assert not graph.exists()
    assert (tmp_path / "senticgraph-demo" / "store.json").exists()
    graph.ingest_texts(["Love it"], source="mine")
    cli("demo", "--no-serve", "--store", graph.folder)
    assert graph.sources() == ["mine"]


@pytest.mark.parametrize(
    ("text", "limit"), [("a," * 50_000, "words and marks"), ("Bad. " * 10_001, "sentences")], ids=len
)
def test_text_over_token_or_sentence_limit_is_rejected(graph, text, limit):
    assert limit in graph.ingest_texts([text], source="s").bad_rows[0]
    with pytest.raises(LimitError, match=limit):
        graph.analyze(text)


def test_densest_allowed_text_stays_under_memory_limit(tmp_path):
    script = """
import resource, senticgraph
resource.setrlimit(resource.RLIMIT_DATA, (4 << 30,) * 2)
assert senticgraph.OpinionGraph().ingest_texts(["Rude staff, bad food. " * 9_999], source="s").added == 1
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
    subprocess.run([sys.executable, "-m", "senticgraph", "init"], check=True, timeout=600)
    # Run through a forking shell, because on Linux a child inherits its parent's peak RSS.
    command = ["sh", "-c", '"$@"; exit $?', "sh", sys.executable, "-c", script]
    peak = int(subprocess.run(command, capture_output=True, check=True, timeout=600).stdout)
    assert peak * (1 if sys.platform == "darwin" else 1024) < 1.5e9


def test_duplicate_texts_are_encoded_about_once(graph, monkeypatch):
    from senticgraph.nlp.encoder import Encoder

    encoded, run_batch = [], Encoder._run_batch
    monkeypatch.setattr(
        Encoder, "_run_batch", lambda encoder, group: encoded.extend(group) or run_batch(encoder, group)
    )
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 2000)
    texts = [f"Lid {number} is awful." for number in range(40)]
    assert graph.ingest_texts(texts * 5, source="copies", workers=1).added == 200
    assert len(texts) <= len(encoded) < 1.25 * len(texts)
