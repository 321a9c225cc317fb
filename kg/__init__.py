"""Opinion mining into a knowledge graph: the holder, topic, polarity and reason of each opinion."""

import os
from typing import TYPE_CHECKING

from .document import Document
from .errors import InputError, LimitError, ModelError, SenticGraphError, StoreError

# These libraries report usage by default, and read the setting at import. Child processes inherit it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_XET_TELEMETRY_ENABLED", "false")

if TYPE_CHECKING:
    from .api import OpinionGraph

__all__ = [
    "Document",
    "InputError",
    "LimitError",
    "ModelError",
    "OpinionGraph",
    "SenticGraphError",
    "StoreError",
]


def __getattr__(name: str) -> object:
    # Import lazily: a worker process needs one submodule, not the whole API.
    if name == "OpinionGraph":
        from .api import OpinionGraph

        return OpinionGraph
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
