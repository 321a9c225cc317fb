"""Storage for values that pass from one request to the next but do not fit in a URL."""

import secrets
from collections import deque
from typing import Generic, TypeVar

from flask import current_app

T = TypeVar("T")


class RecentValueCache(Generic[T]):
    """A bounded cache of the most recently added values, under unguessable keys."""

    def __init__(self, max_size: int) -> None:
        self._entries: deque[tuple[str, T]] = deque(maxlen=max_size)

    def add(self, value: T) -> str:
        key = secrets.token_urlsafe(9)
        self._entries.append((key, value))
        return key

    def get(self, key: str) -> T | None:
        return dict(self._entries.copy()).get(key)


def add_outcome(message: str) -> str:
    """Cache `message` for the next page, and return its key, the value of that page's `done` parameter."""
    outcomes: RecentValueCache[str] = current_app.extensions["outcomes"]
    return outcomes.add(message)
