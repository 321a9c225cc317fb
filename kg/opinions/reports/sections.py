"""The sections of a report, in order. The report, its renderers and the web pages all read this list."""

import os
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from .changes import find_changes
from .drivers import estimate_drivers
from .groups import build_groups, build_overall_group
from .options import ReportOptions
from .tables import Reports
from .themes import summarise_intents, summarise_themes_by_group

Fields = dict[str, Any]
"""Values of `Report`, by field name."""

_MAX_THREADS = 4


class Section(NamedTuple):
    """A report section, rendered by templates/sections/NAME.html and by the terminal printer of the same name."""

    name: str
    compute: Callable[[Reports, ReportOptions], Fields]
    """Returns the section's fields. A `notes` field is stored under the section's name."""
    quoting_fields: tuple[str, ...] = ()
    """The fields whose rows contain quotes or names from the texts, and are therefore masked in HTML."""


def _compute_summary(reports: Reports, options: ReportOptions) -> Fields:
    return {"summary": reports.summary().rows[0], "unit": reports.get_unit()}


def _compute_themes(reports: Reports, options: ReportOptions) -> Fields:
    return summarise_themes_by_group(reports)[()]._asdict() | {"theme_unit": reports.get_theme_unit()}


def _compute_drivers(reports: Reports, options: ReportOptions) -> Fields:
    drivers = estimate_drivers(reports, options.drivers or None)
    return {"driver_column": drivers.column, "drivers": drivers.rows, "notes": drivers.notes}


def _compute_changes(reports: Reports, options: ReportOptions) -> Fields:
    changes = find_changes(reports, options.changes)
    return {"changes": changes.rows, "change_tests": changes.test_count, "notes": changes.notes}


def _compute_intents(reports: Reports, options: ReportOptions) -> Fields:
    return {"intents": summarise_intents(reports)}


def _compute_criticism(reports: Reports, options: ReportOptions) -> Fields:
    return {"criticism": reports.criticism(options.limit).rows}


def _compute_trend(reports: Reports, options: ReportOptions) -> Fields:
    return {"trend": reports.trend().rows}


def _compute_groups(reports: Reports, options: ReportOptions) -> Fields:
    groups, omitted_count = (
        build_groups(reports, options) if options.by else ([build_overall_group(reports, options)], 0)
    )
    return {
        "groups": groups,
        "groups_left_out": omitted_count,
        "group_unit": reports.get_unit(options.by),
        "notes": reports.describe_ambiguous_keys(options.by),
    }


def _compute_subjects(reports: Reports, options: ReportOptions) -> Fields:
    return {"subjects": [] if options.by else reports.breakdown("subject", options.limit).rows}


SECTIONS = (
    Section("summary", _compute_summary),
    Section("themes", _compute_themes, ("themes",)),
    Section("drivers", _compute_drivers, ("drivers",)),
    Section("changes", _compute_changes, ("changes",)),
    Section("intents", _compute_intents, ("intents",)),
    Section("criticism", _compute_criticism, ("criticism",)),
    Section("trend", _compute_trend),
    Section("groups", _compute_groups),
    Section("subjects", _compute_subjects),
)


def compute_sections(
    reports: Reports, options: ReportOptions, names: Collection[str] | None = None
) -> Fields:
    """Return the fields of the sections `names`, by default all. Oxigraph releases the GIL, so they run in threads."""
    sections = [section for section in SECTIONS if names is None or section.name in names]
    fields: Fields = {"notes": {"filters": reports.notes}}
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        futures = [pool.submit(section.compute, reports, options) for section in sections]
    for section, future in zip(sections, futures, strict=True):
        result = future.result()
        if "notes" in result:
            fields["notes"][section.name] = result.pop("notes")
        fields |= result
    return fields
