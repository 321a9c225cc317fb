"""Resource limits for untrusted queries, and the errors that reject a query."""

from dataclasses import dataclass

from .errors import LimitError, RefusedError

MEGABYTE = 1 << 20


@dataclass(frozen=True, slots=True)
class Limits:
    timeout: float = 30
    """Seconds that a query may run."""
    max_memory_mb: int = 1024
    """Memory of one query worker."""
    max_query_kb: int = 256
    """Size of a query's text."""
    max_result_mb: int = 256
    """Size of one result."""
    workers: int = 8
    """Queries that run at once. Workers start as they are needed."""
    max_queue: int = 32
    """Queries that may wait for a worker."""
    services: tuple[str, ...] = ()
    """The endpoints that SERVICE may call."""


OWN_QUERIES = Limits(timeout=3600, max_memory_mb=4096, max_query_kb=16384, max_result_mb=4096)
"""The limits for the user's local queries, which block no other client."""


def build_update_error() -> RefusedError:
    return RefusedError("Updates are refused: queries can only read the store.")


def build_size_error(limits: Limits) -> LimitError:
    return LimitError(f"The query is longer than the limit of {limits.max_query_kb} kB (max_query_kb).")


def check_size(sparql: str, limits: Limits) -> None:
    if len(sparql.encode(errors="replace")) > limits.max_query_kb * 1024:
        raise build_size_error(limits)
