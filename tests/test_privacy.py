"""Erasure of removed data, store permissions, network isolation, and protection of input files."""

import os
import random
import re
import select
import socket
import stat
import subprocess
import sys
import time

import pytest
from huggingface_hub.constants import HF_HOME

from senticgraph import Document
from senticgraph.cache import get_cache_directory
from senticgraph.opinions.reports import Filters
from senticgraph.vocab import KNOWLEDGE_GRAPHS
from senticgraph.webui.app import create_app


def contains_secret(directory, secret):
    return any(secret.encode() in file.read_bytes() for file in directory.rglob("*") if file.is_file())


def find_secrets_on_disk(graph):
    """Return the `SECRETS` in the files of `graph`. They have no repeats, so compression cannot hide them."""
    return [secret for secret in SECRETS if contains_secret(graph.folder, secret)]


SECRETS = ["zq7XkfWv93LpTj", "Hy4mBw82RcNd6Gs", "u5KaPe17VtQo0Zi"]


@pytest.mark.parametrize("other_count", [0, 1, 5])
def test_removed_data_is_absent_from_store_files(graph, twin, contents, other_count):
    text, author, cell = SECRETS
    for store in (graph, twin):
        store.ingest_texts([f"The lid {number} is awful." for number in range(other_count)], source="kept")
    documents = [
        Document(f"The {text} is awful, and so is the lid.", author=author, columns={"mail": cell}),
        "Bad.",
    ]
    graph.ingest_texts(documents, source="gone")
    assert find_secrets_on_disk(graph) == SECRETS

    graph.remove("gone")
    assert find_secrets_on_disk(graph) == []
    assert contents(graph) == contents(twin)


def test_store_and_backup_have_owner_only_permissions(graph, tmp_path):
    graph.folder.mkdir(0o755)
    graph.init()
    graph.backup(tmp_path / "backup")
    for directory in (graph.folder, tmp_path / "backup"):
        assert stat.S_IMODE(directory.stat().st_mode) == 0o700


def test_no_command_overwrites_ingested_file(cli, tmp_path):
    original = "text\nThe lid is awful.\n"
    (tmp_path / "reviews.csv").write_text(original)
    (tmp_path / "link.csv").symlink_to("reviews.csv")
    cli("ingest", "reviews.csv", "--source", "mine")
    for command in (["report"], ["export", "--format", "ttl"], ["graphml"], ["discover", "reviews.csv"]):
        for name in ("reviews.csv", "link.csv"):
            assert "is not written over" in cli(*command, "-o", name, check=False).stderr
    assert (tmp_path / "reviews.csv").read_text() == original
    for _ in range(2):
        cli("report", "-o", "report.csv")


def test_no_process_contacts_another_host_or_writes_a_device_id(graph, tmp_path):
    graph.analyze("The caches are filled.")
    (tmp_path / "reviews.txt").write_text(
        "".join(f"The lid {number} is awful and loud.\n" for number in range(3000))
    )
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        environment = {
            name: value for name, value in os.environ.items() if not re.search("(?i)telemetry|proxy", name)
        }
        environment |= {
            name: url
            for scheme in ("http", "https", "all")
            for name in (f"{scheme}_proxy", f"{scheme.upper()}_PROXY")
        }
        environment |= {
            "SENTICGRAPH_CACHE": str(get_cache_directory()),
            "HF_HOME": HF_HOME,
            "HOME": str(tmp_path / "home"),
            "XDG_CACHE_HOME": str(tmp_path / "home" / ".cache"),
        }
        (tmp_path / "home").mkdir()
        for arguments in (
            ["analyze", "Das Essen war kalt. It is awful."],
            ["ingest", "reviews.txt", "--workers=2"],
        ):
            command = [sys.executable, "-m", "senticgraph", *arguments]
            subprocess.run(
                command, cwd=tmp_path, env=environment, check=True, capture_output=True, timeout=300
            )
        assert select.select([proxy], [], [], 0)[0] == []
    assert [path for path in (tmp_path / "home").rglob("*") if path.is_file()] == []


RETAINED_TEXTS = [
    f"The {topic} {verdict}."
    for topic in ("battery", "delivery", "price", "screen", "manual")
    for verdict in (
        "was awful",
        "is really great",
        "was disappointing",
        "is terrible",
        "was fine",
        "is superb",
        "is bad",
        "was lovely",
    )
]
ERASED_TEXTS = [
    *(
        f"Doctor Vrazkul {verdict}."
        for verdict in (
            "was rude",
            "is careless",
            "was arrogant",
            "is incompetent",
            "is awful",
            "was horrible",
            "is useless",
            "was unkind",
        )
    ),
    *(
        f"The psoriasis therapy {verdict}."
        for verdict in ("was painful", "is useless", "was awful", "is slow", "was horrible", "is dreadful")
    ),
    "Ysolde Marrowby said the psoriasis therapy is dreadful.",
]
ERASED_WORDS = ["vrazkul", "psoriasis", "marrowby"]


def find_erased_words(graph):
    store = graph.store.get_snapshot().oxigraph
    graphs = [name for name in store.named_graphs() if name.value not in KNOWLEDGE_GRAPHS]
    text = "".join(
        str(quad) for name in graphs for quad in store.quads_for_pattern(None, None, None, name)
    ).lower()
    return [word for word in ERASED_WORDS if word in text]


@pytest.mark.parametrize("seed", range(4))
def test_removal_erases_names_from_edits_and_other_edits_remain_undoable(graph, seed):
    graph.ingest_texts(RETAINED_TEXTS, source="kept")
    graph.ingest_texts(ERASED_TEXTS, source="erased")
    graph.lexicon_set("superb", -0.9)
    graph.theme_discover()
    [doctor_theme] = {row["theme"] for row in graph.rows(per="opinion") if "rude" in row["sentence"]}
    assert "Vrazkul" in doctor_theme
    retained_opinion = next(iter(graph.rows(Filters(source="kept"), per="opinion")))
    edits = [
        lambda: graph.theme_rename(retained_opinion["theme"], "Hardware"),
        lambda: graph.holder_merge("Ysolde Marrowby", "Y. Marrowby"),
        lambda: graph.topic_rename("psoriasis therapy", "Therapy"),
        lambda: graph.topic_merge("manual", "vrazkul"),
        lambda: graph.lexicon_set("slow", 0.5, "psoriasis therapy"),
        lambda: graph.lexicon_set("fine", 0.1, note="Asked by Ysolde Marrowby"),
        lambda: graph.opinion_set(retained_opinion["iri"], theme=doctor_theme),
    ]
    for edit in random.Random(seed).sample(edits, len(edits) - seed):
        edit()
    if seed % 2:
        graph.theme_rename(doctor_theme, "Clinicians")
    graph.remove("erased")
    assert find_erased_words(graph) == []
    assert "superb" in [row["concept"] for row in graph.lexicon_list().rows]
    while graph.lexicon_history().rows:
        graph.lexicon_undo()
        assert find_erased_words(graph) == []
        assert graph.report().themes
    assert graph.lexicon_list().rows == []


def test_undo_succeeds_after_removal_replaces_themes(graph):
    graph.ingest_texts(RETAINED_TEXTS, source="kept")
    graph.ingest_texts(
        [f"{text} Number {number}." for number in range(4) for text in ERASED_TEXTS], source="erased"
    )
    graph.lexicon_set("superb", -0.9)
    graph.theme_discover()
    graph.remove("erased")
    while graph.lexicon_history().rows:
        graph.lexicon_undo()
    assert (graph.lexicon_list().rows, find_erased_words(graph)) == ([], [])
    assert graph.theme_unassigned() < 0.2


def test_idle_server_releases_a_snapshot_with_removed_texts(sample_copy, cli):
    client = create_app(sample_copy).test_client()
    for path in (
        "/",
        "/panel?name=themes&words=battery",
        "/quotes?label=negative",
        "/search?q=bat",
        "/explain?text=Bad",
    ):
        assert client.get(path).status_code == 200
    old_snapshot = sample_copy.store.get_snapshot().path
    cli("remove", "sample")
    deadline = time.monotonic() + 20
    while old_snapshot.exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not old_snapshot.exists()


def test_removal_erases_entity_kind_derived_only_from_removed_texts(graph, twin, contents):
    for store in (graph, twin):
        store.ingest_texts(["I think that Harrow Labs is slow.", "Fine.", "Good."], source="kept")
    graph.ingest_texts(["I avoid frauds like Harrow Labs."], source="erased")
    assert graph.query("ASK { [] rdfs:label 'Harrow Labs' ; sg:isA concept:fraud }")
    graph.remove("erased")
    assert contents(graph) == contents(twin)
