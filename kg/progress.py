"""Progress reporting for long-running jobs. The library itself never prints."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Advance = Callable[[int], object]


class Listener:
    """A no-op progress listener. Subclass it to display progress; raise from it to cancel the job."""

    @contextmanager
    def step(self, description: str, total: int | None, unit: str) -> Iterator[Advance]:
        yield lambda count: None

    def note(self, message: str) -> None:
        pass


_SILENT = Listener()
_listener: ContextVar[Listener] = ContextVar("listener", default=_SILENT)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the progress of this thread's jobs to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def step(description: str, total: int | None = None, unit: str = "documents") -> Iterator[Advance]:
    """Report a step of `total` units. Yield a callback that takes the count of newly completed units."""
    with _listener.get().step(description, total, unit) as advance:
        yield advance


def note(message: str) -> None:
    _listener.get().note(message)
