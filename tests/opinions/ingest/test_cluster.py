"""Submission of batches to a Dask cluster."""

import os

import pytest
from distributed import LocalCluster

from senticgraph import SenticGraphError
from senticgraph.opinions.core import workers

LOOPBACK = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0}


def run_on_cluster(cluster, batches):
    return workers.run_batches(None, None, batches, workers.Workers(1, cluster.scheduler_address), None)


def test_killed_workers_raise_memory_error_message(monkeypatch):
    monkeypatch.setattr(workers, "_process_batch", lambda *arguments: os._exit(1))
    cluster = LocalCluster(n_workers=1, scheduler_kwargs={"allowed_failures": 0}, **LOOPBACK)
    with cluster, pytest.raises(SenticGraphError, match="memory-limit"):
        list(run_on_cluster(cluster, [[0]]))


def test_pending_batch_limit_grows_with_worker_count(monkeypatch):
    monkeypatch.setattr(workers, "_process_batch", lambda work, job, batch: batch)
    submitted = []
    with LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOOPBACK) as cluster:
        results = run_on_cluster(cluster, (submitted.append(number) or number for number in range(20)))
        assert (next(results), len(submitted)) == (0, 2)
        cluster.scale(3)
        cluster.wait_for_workers(3)
        assert (next(results), len(submitted)) == (1, 7)
        assert list(results) == list(range(2, 20))
