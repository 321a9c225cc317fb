"""The assembly of a complete report."""

from dataclasses import dataclass, replace

from ...vocab import Row
from .filters import Filters
from .groups import Group
from .options import ReportOptions
from .sections import compute_sections
from .tables import Reports


@dataclass(frozen=True)
class Report:
    filters: Filters
    by: tuple[str, ...]
    unit: str
    """The unit of the summary and the trend: "documents" or "opinions"."""
    summary: Row
    trend: list[Row]
    subjects: list[Row]
    """The totals of the largest subjects, when the report is not grouped."""
    group_unit: str
    groups: list[Group]
    """A single group if the report is not grouped."""
    groups_left_out: int
    themes: list[Row]
    """The themes across all groups."""
    complaints: int
    unassigned: int
    """The number of documents whose complaints have no theme."""
    intents: list[Row]
    criticism: list[Row]
    driver_column: str | None
    drivers: list[Row]
    changes: list[Row]
    change_tests: int
    """The number of change tests that ran."""
    theme_unit: str
    """The unit of theme counts: "people" if a respondent can have several answers, else "documents"."""
    notes: dict[str, list[str]]
    """Assumptions and reasons for missing results, keyed by section name or "filters"."""


def build_report(reports: Reports, options: ReportOptions) -> Report:
    fields = compute_sections(reports, options)
    if not options.by:
        [group] = fields["groups"]
        fields["groups"] = [replace(group, themes=fields["themes"], complaints=fields["complaints"])]
    return Report(filters=reports.filters, by=tuple(options.by), **fields)
