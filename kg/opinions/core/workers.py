"""Distribution of reading and scoring over this process, local processes or a Dask cluster."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ... import progress
from ...errors import InputError, ModelError, SenticGraphError, WorkerKilledError
from ...extras import require_extra
from ...knowledge.build import get_knowledge_directory
from ...nlp.reader import Reader
from ...nlp.types import Mode, Reading
from ...runtime import raise_gc_threshold
from ...store.snapshots import Snapshot
from ...vocab import Minter
from .annotator import Model, read_entries
from .lexicon import GraphLexicon, Rules
from .quads import DocumentRecord

_MAX_WORKERS = 12
"""The single writer is the bottleneck above this count."""
_BATCHES_PER_WORKER = 2
"""The maximum of pending batches per worker, and the minimum that justifies starting one."""
_CONNECT_TIMEOUT_SECONDS = 10


@dataclass(frozen=True)
class Job:
    """The inputs of a worker, except the documents."""

    snapshot: Path
    rules: Rules
    minter: Minter
    model: Model

    @classmethod
    def from_snapshot(cls, snapshot: Snapshot, rules: Rules, minter: Minter, mode: Mode) -> "Job":
        return cls(snapshot.path, rules, minter, Model.from_knowledge(minter, mode, snapshot))


class Workers(NamedTuple):
    """The worker configuration: a number of local processes (default: one per core), or a Dask scheduler."""

    processes: int | None = None
    scheduler: str | None = None
    threads: int | None = None
    """The encoder's thread count when reading in this process (default: one per core)."""


T = TypeVar("T")
BatchFunction = Callable[[Job, Sequence[DocumentRecord], Sequence[Reading], GraphLexicon], T]
"""A function applied to each batch after reading. It is pickled for the worker, so it must be module-level."""

Submit = Callable[..., Any]
Pool = tuple[Submit, Callable[[], int]]
"""A function that submits a batch, and a function that returns the current worker count."""
_worker_lock = threading.Lock()
_lexicons: dict[tuple[Path, str], GraphLexicon] = {}


def run_batches(
    work: BatchFunction[T],
    job: Job,
    batches: Iterable[Sequence[DocumentRecord]],
    workers: Workers,
    lexicon: GraphLexicon,
) -> Generator[T, None, None]:
    """Read `batches` and yield the result of `work` for each, in order, with a bounded number pending.

    If there are too few batches for two workers, they are read in this process with `lexicon`.
    """
    if workers.processes is not None and workers.processes < 1:
        raise InputError("The number of workers must be at least 1")
    remaining = iter(batches)
    initial_batches = list(islice(remaining, (workers.processes or _MAX_WORKERS) * _BATCHES_PER_WORKER))
    processes = len(initial_batches) // _BATCHES_PER_WORKER
    if processes > 1:
        processes = min(processes, _get_max_processes(workers))
    if processes <= 1 and not workers.scheduler:
        threads = workers.threads or os.cpu_count() or 1
        for entries in chain(initial_batches, remaining):
            yield work(job, entries, read_entries(entries, lexicon, job.model.mode, threads), lexicon)
        return
    with (
        _connect_to_cluster(workers.scheduler) if workers.scheduler else _open_process_pool(processes) as (
            submit,
            get_worker_count,
        )
    ):
        pending_futures: deque[Any] = deque()
        for entries in chain(initial_batches, remaining):
            pending_futures.append(submit(_process_batch, work, job, entries))
            max_pending = max(get_worker_count(), 1) * _BATCHES_PER_WORKER
            while len(pending_futures) >= max_pending:
                yield pending_futures.popleft().result()
        while pending_futures:
            yield pending_futures.popleft().result()


def _get_max_processes(workers: Workers) -> int:
    import multiprocessing

    import loky

    # A daemon process, such as a `multiprocessing.Pool` worker, cannot have children.
    return 1 if multiprocessing.current_process().daemon else workers.processes or int(loky.cpu_count())


def _process_batch(work: BatchFunction[T], job: Job, entries: Sequence[DocumentRecord]) -> T:
    """Read `entries` and apply `work` in a worker. The lexicon is cached between the batches of `job`."""
    with _worker_lock:
        key = job.snapshot, job.model.iri
        if key not in _lexicons:
            _clear_lexicons()
            # A host without access to the store uses its own copy of the default knowledge.
            knowledge = Snapshot(job.snapshot if job.snapshot.exists() else get_knowledge_directory())
            if Model.from_knowledge(job.minter, job.model.mode, knowledge) != job.model:
                raise ModelError("A worker has another senticgraph, or cannot see this store's own SenticNet")
            _lexicons[key] = GraphLexicon(knowledge, job.rules)
        return work(job, entries, read_entries(entries, _lexicons[key], job.model.mode), _lexicons[key])


def _clear_lexicons() -> None:
    _lexicons.clear()


@contextmanager
def _open_process_pool(worker_count: int) -> Iterator[Pool]:
    # Unlike the standard library's pool, loky does not run the user's script again in each worker.
    import loky

    Reader().fetch_models()
    pool = loky.ProcessPoolExecutor(
        worker_count,
        initializer=_initialise_worker,
        initargs=(os.getpid(),),
        env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )
    try:
        yield pool.submit, lambda: worker_count
    except BrokenExecutor as error:
        raise WorkerKilledError("A worker was killed, perhaps for memory") from error
    finally:
        pool.shutdown(kill_workers=True)


def _initialise_worker(parent_pid: int) -> None:
    """Ignore SIGINT, which the parent handles, and exit when the process `parent_pid` exits."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise_gc_threshold()

    def watch_parent() -> None:
        while os.getppid() == parent_pid:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch_parent, daemon=True).start()


@contextmanager
def _connect_to_cluster(address: str) -> Iterator[Pool]:
    with require_extra("cluster", "--scheduler"):
        from distributed import Client, KilledWorker
        from distributed.comm.core import CommClosedError
    try:
        client: Any = Client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}") from error
    with client:
        if not client.nthreads():
            progress.note(f"Waiting for a worker to join {address}")
            client.wait_for_workers(1)
        try:
            # Bind with `partial`: Dask would traverse every document argument in search of futures.
            yield (
                lambda work, *arguments: client.submit(partial(work, *arguments), pure=False),
                lambda: len(client.nthreads()),
            )
        except KilledWorker as error:
            raise SenticGraphError(
                "Every Dask worker that took one batch died, perhaps for memory: "
                "raise their --memory-limit, and run this again"
            ) from error
        except (CancelledError, CommClosedError) as error:
            raise SenticGraphError(f"The Dask scheduler at {address} has gone: run this again") from error
        client.run(_clear_lexicons, on_error="ignore")
