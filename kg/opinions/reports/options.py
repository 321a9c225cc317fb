"""The options that determine a report's content."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from .changes import Comparison


@dataclass(frozen=True)
class ReportOptions:
    by: Sequence[str] = ()
    limit: int = 10
    groups: int | None = None
    drivers: str | None = None
    """The header of the column to fit; by default the overall rating, if there is one."""
    changes: Comparison = field(default_factory=Comparison)
    topics: bool = True
