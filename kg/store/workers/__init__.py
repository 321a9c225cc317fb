"""A process pool that parses and runs untrusted queries, so that no query can crash its caller."""

import contextlib
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple, cast

from ...errors import BusyError, InputError, SenticGraphError, StoppedError
from ...query_limits import MEGABYTE, Limits, check_size
from ..directory import Store
from .messages import PIPE_BYTES, Request

__all__ = ["QueryPool", "QueryResponse", "Request"]


class QueryResponse(NamedTuple):
    body: IO[bytes]
    """The complete result, so that a failure is an error and never a truncation. Large results are spooled to disk."""
    syntax: str
    """A key of RESULT_SYNTAXES or of RDF_SYNTAXES."""


class QueryPool:
    """A thread-safe pool of query workers, which exit when it is closed or garbage-collected."""

    def __init__(self, store: Store, limits: Limits) -> None:
        self.limits = limits
        self._store = store
        self._idle_workers: list[_Worker] = []
        self._queue_slots = threading.Semaphore(limits.workers + limits.max_queue)
        self._worker_slots = threading.Semaphore(limits.workers)
        self._workers: weakref.WeakSet[_Worker] = weakref.WeakSet()

    def run_request(self, request: Request) -> QueryResponse:
        check_size(request.sparql, self.limits)
        with self._acquire_slot():
            lease = self._store.acquire_lease()
            worker = self._acquire_worker()
            body = tempfile.SpooledTemporaryFile(MEGABYTE)  # noqa: SIM115 (the caller closes it)
            try:
                outcome = worker.run_request(lease.path, request, body)
            except BaseException:
                worker.stop()
                body.close()
                raise
            self._idle_workers.append(worker)
        if isinstance(outcome, SenticGraphError):
            body.close()
            raise outcome
        body.seek(0)
        return QueryResponse(cast(IO[bytes], body), outcome)

    def close(self) -> None:
        for worker in list(self._workers):
            worker.stop()

    @contextlib.contextmanager
    def _acquire_slot(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if not self._queue_slots.acquire(blocking=False):
                raise BusyError(
                    f"More than {self.limits.max_queue} queries are waiting (max_queue): try again shortly."
                )
            stack.callback(self._queue_slots.release)
            if not self._worker_slots.acquire(timeout=self.limits.timeout):
                raise BusyError(f"No worker came free in {self.limits.timeout:g} s: try again shortly.")
            stack.callback(self._worker_slots.release)
            yield

    def _acquire_worker(self) -> "_Worker":
        """Return the most recently used idle worker, whose snapshot is open and caches are warm, or start one."""
        with contextlib.suppress(IndexError):
            while not (worker := self._idle_workers.pop()).is_alive():
                worker.stop()
            return worker
        worker = _Worker(self.limits)
        self._workers.add(worker)
        return worker


class _Worker:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        # -P: do not import from the working directory, which is untrusted.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=PIPE_BYTES,
            pipesize=PIPE_BYTES,
        )
        self.stop = weakref.finalize(self, _kill_process, self._process)
        self._send_message(limits)

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run_request(self, snapshot: Path, request: Request, body: IO[bytes]) -> str | SenticGraphError:
        """Run `request` on `snapshot`, write the result to `body`, and return its syntax or the query's error.

        Raise only if the worker process has exited.
        """
        assert self._process.stdout
        try:
            self._send_message((snapshot, request))
            while isinstance(message := pickle.load(self._process.stdout), bytes):
                body.write(message)
        except (EOFError, pickle.UnpicklingError, BrokenPipeError, ValueError):
            raise self._build_exit_error() from None
        return cast(str | SenticGraphError, message)

    def _send_message(self, message: object) -> None:
        assert self._process.stdin
        pickle.dump(message, self._process.stdin)
        self._process.stdin.flush()

    def _build_exit_error(self) -> SenticGraphError:
        status = self._process.wait()
        if status == -signal.SIGALRM:
            return StoppedError(f"The query ran past the limit of {self._limits.timeout:g} s (timeout).")
        if status == -signal.SIGABRT:
            return StoppedError(
                f"The query needed more than the limit of {self._limits.max_memory_mb} MB (max_memory_mb)."
            )
        if status in (-signal.SIGSEGV, -signal.SIGBUS):
            return InputError("The query is nested too deeply, or chains too many operators, to be run.")
        return StoppedError(f"The query's worker ended unexpectedly, with status {status}.")


def _kill_process(process: subprocess.Popen[bytes]) -> None:
    # Leaving the block closes the pipes and reaps the process.
    with contextlib.suppress(BrokenPipeError), process:
        process.kill()
