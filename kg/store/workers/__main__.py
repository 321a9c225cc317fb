"""A query worker. Oxigraph cannot cancel a query, so the kernel terminates this process at a limit."""

import contextlib
import os
import pickle
import resource
import select
import signal
import sys
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from pyoxigraph import NamedNode, QueryTriples

from ...errors import InputError, SenticGraphError, StoppedError, UnacceptableError
from ...query_limits import MEGABYTE, Limits
from ...syntaxes import RDF_SYNTAXES, RESULT_SYNTAXES, open_output_stream
from ...vocab import PREFIXES
from .. import guards
from ..snapshots import Snapshot
from .messages import PIPE_BYTES, Request

Send = Callable[[bytes], None]

# An idle worker releases its snapshot, so that an outdated one can be deleted.
_IDLE_TIMEOUT_SECONDS = 2
_open_snapshot = lru_cache(maxsize=1)(Snapshot)


def main() -> None:
    limits = pickle.load(sys.stdin.buffer)
    _apply_limits(limits)
    pipe = os.fdopen(os.dup(sys.stdout.fileno()), "wb", PIPE_BYTES)
    send = partial(pickle.dump, file=pipe)
    while True:
        path, request = pickle.load(sys.stdin.buffer)
        signal.setitimer(signal.ITIMER_REAL, limits.timeout)
        try:
            outcome: object = _run_request(
                _open_snapshot(path), request, limits, _limit_result_size(send, limits)
            )
        except SenticGraphError as error:
            outcome = type(error)(str(error))
        except MemoryError:
            signal.raise_signal(signal.SIGABRT)
        signal.setitimer(signal.ITIMER_REAL, 0)
        send(outcome)
        pipe.flush()
        if not select.select([sys.stdin], [], [], _IDLE_TIMEOUT_SECONDS)[0]:
            _open_snapshot.cache_clear()


def _apply_limits(limits: Limits) -> None:
    # Python's handlers would wait for the query to end; the default actions do not.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Not RLIMIT_AS, which counts the address space that each thread reserves and never uses.
    # The call fails if a lower cap is already in force.
    with contextlib.suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_DATA, (limits.max_memory_mb * MEGABYTE,) * 2)


def _run_request(snapshot: Snapshot, request: Request, limits: Limits, send: Send) -> str:
    """Run `request` on `snapshot`, pass the result to `send` in chunks, and return the name of its syntax."""
    try:
        guards.check_services(request.sparql, limits.services, request.base_iri)
        result = snapshot.oxigraph.query(
            request.sparql, base_iri=request.base_iri, prefixes=PREFIXES, **_build_dataset_options(request)
        )
        return _serialise_result(result, request, send)
    except SyntaxError as error:
        raise guards.translate_syntax_error(request.sparql, error) from error
    except SenticGraphError:
        raise
    except (ValueError, RuntimeError) as error:
        raise InputError(f"The query cannot be run: {error}") from error
    except OSError as error:
        raise StoppedError(f"The query failed: {error}") from error


def _build_dataset_options(request: Request) -> dict[str, Any]:
    """Return the dataset options for `request`.

    Protocol parameters override FROM; with neither, the default graph is the union of all graphs.
    """
    if request.default_graphs or request.named_graphs:
        return {
            "default_graph": [NamedNode(iri) for iri in dict.fromkeys(request.default_graphs)],
            "named_graphs": [NamedNode(iri) for iri in dict.fromkeys(request.named_graphs)],
        }
    return {"use_default_graph_as_union": not guards.has_dataset_clause(request.sparql, request.base_iri)}


def _serialise_result(result: Any, request: Request, send: Send) -> str:
    is_rdf = isinstance(result, QueryTriples)
    syntaxes = RDF_SYNTAXES if is_rdf else RESULT_SYNTAXES
    name = request.rdf_syntax if is_rdf else request.result_syntax
    if name is None:
        media_types = ", ".join(syntax.media_type for syntax in syntaxes.values())
        raise UnacceptableError(f"The answer to this kind of query is available as {media_types}.")
    result.serialize(open_output_stream(send, syntaxes[name]), syntaxes[name])
    return name


def _limit_result_size(send: Send, limits: Limits) -> Send:
    remaining_bytes = limits.max_result_mb * MEGABYTE

    def send_within_limit(chunk: bytes) -> None:
        nonlocal remaining_bytes
        remaining_bytes -= len(chunk)
        if remaining_bytes < 0:
            raise StoppedError(
                f"The answer is larger than the limit of {limits.max_result_mb} MB (max_result_mb): "
                "add a LIMIT, or use export."
            )
        send(chunk)

    return send_within_limit


if __name__ == "__main__":
    with contextlib.suppress(EOFError):
        main()
