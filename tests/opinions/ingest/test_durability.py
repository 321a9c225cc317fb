"""Interrupted and distributed ingests in real processes. Each must produce the same store as a normal ingest."""

import contextlib
import csv
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest
from distributed import LocalCluster

from senticgraph import InputError, OpinionGraph, progress
from senticgraph.opinions.core import batches
from senticgraph.opinions.ingest import segments
from senticgraph.sample import SAMPLE

# Small batches and segments, so that a small file needs many of each.
INGEST_SCRIPT = """
from senticgraph.opinions.core import batches
from senticgraph.opinions.ingest import segments
batches.BATCH_CHARACTERS, segments.SEGMENT_BYTES = 500, 600_000
from senticgraph.cli import main
main()
"""
BASE = "urn:test:"


@pytest.fixture(scope="module")
def reviews_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "reviews.csv"
    with (
        SAMPLE.open(newline="", encoding="utf-8") as sample,
        path.open("w", newline="", encoding="utf-8") as file,
    ):
        header, *rows = csv.reader(sample)
        csv.writer(file).writerows([header, *rows * 3])
    return path


@pytest.fixture(scope="module")
def expected_quads(reviews_path, contents):
    with OpinionGraph(reviews_path.with_name("store")) as graph:
        graph.init(base_iri=BASE)
        graph.ingest(reviews_path, workers=1)
        return contents(graph)


@pytest.fixture(autouse=True)
def _set_base_iri(graph):
    graph.init(base_iri=BASE)


def group_quads_by_document(quads):
    by_graph = {}
    for quad in quads:
        if (name := quad.rsplit("<")[-1]).startswith(f"{BASE}document/"):
            by_graph.setdefault(name, set()).add(quad)
    return by_graph


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_exited(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_killed_ingest_keeps_committed_documents_and_resumes(graph, reviews_path, expected_quads, contents):
    expected_documents, committed = group_quads_by_document(expected_quads), {}
    for signal_number, status in [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)]:
        before = graph.store.acquire_lease().path
        with subprocess.Popen(
            [sys.executable, "-c", INGEST_SCRIPT, "ingest", reviews_path, "--workers", "2"]
        ) as process:
            wait_until(lambda before=before: graph.store.acquire_lease().path != before)
            workers = psutil.Process(process.pid).children()
            process.send_signal(signal_number)
        assert process.returncode in (status, 0)
        wait_until(lambda workers=workers: all(map(has_exited, workers)))
        stored = group_quads_by_document(contents(graph))
        assert committed.keys() < stored.keys()
        assert all(quads == expected_documents[name] for name, quads in stored.items())
        committed = stored
    assert graph.ingest(reviews_path)[0].unchanged == len(committed)
    assert contents(graph) == expected_quads


def test_ingest_recovers_after_disk_write_failure(graph, reviews_path, expected_quads, contents):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))"
    result = subprocess.run(
        [sys.executable, "-c", limit + INGEST_SCRIPT, "ingest", reviews_path, "--workers", "1"],
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].startswith("Error:") and "Traceback" not in result.stderr
    graph.ingest(reviews_path)
    assert contents(graph) == expected_quads


def test_cluster_ingest_is_unaffected_by_worker_loss(
    graph, reviews_path, expected_quads, contents, monkeypatch
):
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 1000)
    monkeypatch.setattr(segments, "SEGMENT_BYTES", 2_000_000)
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, memory_limit=0
    ) as cluster:
        worker_process = psutil.Process(cluster.workers[0].pid)

        class WorkerKillingListener(progress.Listener):
            completed_count = 0

            @contextlib.contextmanager
            def step(self, description, total, unit):
                def advance(count):
                    if self.completed_count < total / 2 <= self.completed_count + count:
                        worker_process.kill()
                    self.completed_count += count

                yield advance

        with progress.listening(WorkerKillingListener()):
            graph.ingest(reviews_path, scheduler=cluster.scheduler_address)
        assert has_exited(worker_process)
    assert contents(graph) == expected_quads


def test_invalid_scheduler_address_raises_input_error(graph, reviews_path):
    with pytest.raises(InputError, match="No Dask scheduler"):
        graph.ingest(reviews_path, scheduler="nonsense://")


@pytest.fixture
def default_interrupt_handler():
    """Python's default SIGINT handler. A shell starts background jobs with SIGINT ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.usefixtures("default_interrupt_handler")
def test_sigint_during_last_write_commits_analysed_documents(
    graph, reviews_path, expected_quads, contents, monkeypatch
):
    write = segments.apply_delta

    def interrupt_and_write(*arguments, **options):
        time.sleep(0.1)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        write(*arguments, **options)

    monkeypatch.setattr(segments, "apply_delta", interrupt_and_write)
    with pytest.raises(KeyboardInterrupt):
        graph.ingest(reviews_path, workers=1)
    assert group_quads_by_document(contents(graph)).keys() == group_quads_by_document(expected_quads).keys()
    graph.backup(graph.store.path.with_name("backup"))
    with OpinionGraph(graph.store.path.with_name("backup")) as backup:
        assert backup.unfinished_sources() == graph.unfinished_sources() == graph.sources()
