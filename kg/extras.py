"""Optional dependencies, which a default installation omits."""

from collections.abc import Iterator
from contextlib import contextmanager

from .errors import InputError


@contextmanager
def require_extra(extra: str, feature: str) -> Iterator[None]:
    """Wrap the imports that `feature` needs, raising InputError with the command that installs `extra` if one fails."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"{feature} needs {error.name}: pip install 'senticgraph[{extra}]'") from error
