"""Parallel processing of stored documents in threads, for work in Oxigraph, which releases the GIL."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from ... import progress
from ...vocab import Iri

_MIN_CHUNK_SIZE, _MAX_CHUNK_SIZE = 20, 200
_MAX_THREADS = 4
"""Additional threads would only contend for the GIL."""

T = TypeVar("T")


@contextmanager
def map_chunks_in_threads(
    description: str, work: Callable[[Sequence[Iri]], T], documents: Sequence[Iri]
) -> Iterator[Iterator[T]]:
    """Yield an iterator over the results of `work` for each chunk of `documents`, in order.

    All threads are joined on exit.
    """
    thread_count = min(os.cpu_count() or 1, _MAX_THREADS)
    chunk_size = max(_MIN_CHUNK_SIZE, min(_MAX_CHUNK_SIZE, len(documents) // (2 * thread_count) + 1))
    chunks = [documents[start : start + chunk_size] for start in range(0, len(documents), chunk_size)]

    def iter_results() -> Iterator[T]:
        for chunk, result in zip(chunks, pool.map(work, chunks), strict=True):
            yield result
            advance(len(chunk))

    pool = ThreadPoolExecutor(thread_count)
    try:
        with progress.step(description, len(documents)) as advance:
            yield iter_results()
    finally:
        pool.shutdown(cancel_futures=True)
