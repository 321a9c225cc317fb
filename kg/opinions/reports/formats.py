"""Rendering of a report as CSV, JSON or a self-contained HTML page."""

import dataclasses
from pathlib import Path
from typing import Literal

from ...cells import format_csv_lines, format_json, to_single_line
from ...vocab import Row
from .chart import build_priority_chart
from .redaction import mask_report
from .report import Report
from .sections import SECTIONS

Format = Literal["csv", "json", "html"]

TEMPLATES = Path(__file__).with_name("templates")
INTENT_TITLES = {"request": "ask for something", "leaving": "say that they are leaving"}

_MEASURES = (
    "count",
    "positive",
    "negative",
    "neutral",
    "mean",
    "positive_mean",
    "negative_mean",
    "trend",
    "quotes",
    "unscored",
    "share",
    "effect",
    "reasons",
)


def render(report: Report, output_format: Format, *, personal: bool = False) -> str:
    """Render `report` in `output_format`. HTML is meant for sharing, so it masks personal data unless `personal`."""
    if output_format == "html" and not personal:
        report = mask_report(report)
    return {"csv": _render_csv, "json": _render_json, "html": _render_html}[output_format](report)


def format_headline(report: Report) -> str:
    """Format the headline of `report`, for example "148 documents, 2025-01-02 to 2025-06-28 (subject: Echo)"."""
    summary, conditions = report.summary, ", ".join(report.filters.format_conditions())
    dates = f", {summary['first']} to {summary['last']}" if summary["first"] else ""
    return f"{summary['count']:,} {report.unit}{dates}" + (f" ({conditions})" if conditions else "")


def format_reasons(theme: Row, limit: int = 3) -> str:
    """Format the first `limit` reasons of `theme`, for example "missing 71 · late 22"."""
    return " · ".join(f"{row['reason']} {row['documents']:,}" for row in theme["reasons"][:limit])


def format_narrower_themes(theme: Row, limit: int = 5) -> str:
    rows = [row for row in theme["narrower"] if row["complaints"]][:limit]
    return " · ".join(f"{row['theme']} {row['complaints']:,}" for row in rows)


def format_effect(driver: Row | None) -> str:
    return f"{driver['effect']:+.2f} ±{driver['high'] - driver['effect']:.2f}" if driver else ""


def format_change(row: Row | None) -> str:
    """Format the change `row`, for example "▲ 6% to 11% from 2025-04"."""
    if row is None:
        return ""
    digits = 1 if abs(row["after"] - row["before"]) < 0.02 else 0
    arrow = "▲" if row["after"] > row["before"] else "▼"
    return f"{arrow} {row['before']:.{digits}%} to {row['after']:.{digits}%} {_format_period(row)}"


def should_show_criticism(report: Report) -> bool:
    """Return whether `report` has enough criticism to show. Reviews rarely quote anyone, and single cases are noise."""
    return bool(report.criticism) and report.criticism[0]["documents"] >= max(
        2, report.summary["count"] // 200
    )


def _format_period(row: Row) -> str:
    name: str = row["after_name"]
    return name if name.startswith("from ") else f"({row['before_name']} to {name})"


def _render_csv(report: Report) -> str:
    """Render `report` as CSV: a row of totals per group, then a row for each of its themes and topics."""
    # The effects are fitted across all groups, so a grouped report omits them.
    effects = {} if report.by else {row["theme"]: row["effect"] for row in report.drivers}
    rows = []
    for group in report.groups:
        themes = [_to_topic_row(theme) | {"effect": effects.get(theme["theme"])} for theme in group.themes]
        sections = {
            f"all {report.group_unit}": [group.totals],
            "theme": themes,
            "praised": group.praised,
            "criticised": group.criticised,
        }
        for section, entries in sections.items():
            for entry in entries:
                cells = [
                    round(cell, 4) if isinstance(cell, float) else cell for cell in map(entry.get, _MEASURES)
                ]
                rows.append([*group.values.values(), section, entry.get("name"), *cells])
    return "".join(format_csv_lines([*report.by, "section", "topic", *_MEASURES], rows))


def _to_topic_row(theme: Row) -> Row:
    counts = {"count": theme["documents"], "positive": theme["praise"], "negative": theme["complaints"]}
    return theme | counts | {"name": theme["theme"], "reasons": format_reasons(theme)}


def _render_json(report: Report) -> str:
    return format_json(dataclasses.asdict(report), indent=2) + "\n"


def _render_html(report: Report) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "to_single_line": to_single_line,
        "format_reasons": format_reasons,
        "format_narrower_themes": format_narrower_themes,
        "format_effect": format_effect,
        "format_change": format_change,
    }
    return environment.get_template("report.html").render(
        report=report,
        sections=SECTIONS,
        headline=format_headline(report),
        drivers={row["theme"]: row for row in report.drivers},
        changes={row["theme"]: row for row in report.changes},
        chart=build_priority_chart(report.themes, report.drivers, report.driver_column),
        intents=INTENT_TITLES,
        shows_criticism=should_show_criticism(report),
    )
