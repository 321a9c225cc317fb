"""The `report` command."""

import datetime
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ..api import OpinionGraph
from ..errors import InputError
from ..opinions.reports import Comparison, Filters, formats
from ..opinions.reports.filters import FILTERS
from ..opinions.reports.tables import PERIODS
from .common import pass_graph, print_note
from .report_text import print_report

_DEFAULT_GROUP_LIMIT = 25
_DATE_TYPE = click.DateTime(["%Y-%m-%d"])


def add_filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the report filter options to `command`, passed as `filters`. Repeated values of an option are ORed."""

    @wraps(command)
    def invoke_command(**options: Any) -> None:
        values = {name: options.pop(name) for name in FILTERS}
        for name, definition in FILTERS.items():
            if definition.control == "date":
                values[name] = [values[name].date()] if values[name] else []
        command(filters=Filters.from_values(values), **options)

    decorated: Callable[..., None] = invoke_command
    for name, definition in reversed(FILTERS.items()):
        option_settings: dict[str, Any] = (
            {"type": _DATE_TYPE} if definition.control == "date" else {"multiple": True}
        )
        decorated = click.option(
            f"--{name}", metavar=definition.metavar, help=definition.help, **option_settings
        )(decorated)
    return decorated


def create_limit_option(default: int, description: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option(
        "--limit",
        type=click.IntRange(1, 10**9),
        default=default,
        metavar="N",
        show_default=True,
        help=description,
    )


@click.command("report")
@click.option(
    "--by",
    multiple=True,
    metavar="KEY",
    help="subject, day, week, month, quarter, source, question, theme, holder, a column, "
    "or a property of the subjects' linked nodes. May be repeated.",
)
@add_filter_options
@click.option(
    "--drivers",
    metavar="COLUMN",
    help="What a complaint on each theme does to this number.  [default: the rating]",
)
@click.option("--changes", is_flag=True, help="List the themes that changed by more than chance.")
@click.option(
    "--split",
    type=_DATE_TYPE,
    metavar="YYYY-MM-DD",
    help="Compare the times before and from this day.  [default: found]",
)
@click.option(
    "--compare", nargs=3, metavar="KEY A B", help="Compare two groups or periods: quarter 2025-Q1 2025-Q2."
)
@create_limit_option(10, "Topics in each list, and themes in each group.")
@click.option(
    "--groups",
    type=click.IntRange(1),
    metavar="N",
    help=f"Only the largest groups.  [default: {_DEFAULT_GROUP_LIMIT} in a table or page, else all]",
)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "csv", "json", "html"]),
    help="[default: by the output's name, else table]",
)
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="A .csv, .json or .html file."
)
@click.option(
    "--personal", is_flag=True, help="Leave e-mail addresses, phone and card numbers unmasked in HTML."
)
@pass_graph
def write_report(
    graph: OpinionGraph,
    by: Sequence[str],
    filters: Filters,
    drivers: str | None,
    changes: bool,
    split: datetime.datetime | None,
    compare: tuple[str, str, str] | None,
    limit: int,
    groups: int | None,
    output_format: Any,
    output: Path | None,
    personal: bool,
) -> None:
    """Report complaints and praise, their effect on ratings, and significant changes."""
    output_format = output_format or (output.suffix[1:].lower() if output else "table")
    if output and output_format not in ("csv", "json", "html"):
        raise InputError(f"{output} must be named .csv, .json or .html, or have one of those as --format")
    if groups is None and output_format in ("table", "html") and not {*by} <= {*PERIODS}:
        groups = _DEFAULT_GROUP_LIMIT
    if split and compare:
        raise click.UsageError("Give either --split or --compare")
    comparison = Comparison(*compare) if compare else Comparison(split=split.date() if split else None)
    # In table output, each group lists its themes instead of its topics.
    topics = not (by and output_format == "table" and graph.has_themes())
    result = graph.report(
        by, filters, limit=limit, groups=groups, drivers=drivers, changes=comparison, topics=topics
    )
    if output:
        # Without the byte-order mark, Excel reads a CSV file as Latin-1.
        encoding = "utf-8-sig" if output_format == "csv" else "utf-8"
        with graph.writing(output) as file:
            file.write(formats.render(result, output_format, personal=personal).encode(encoding))
        print_note(f"Wrote {output}")
    elif output_format == "table":
        section_options = {"drivers": drivers, "changes": changes or split or compare}
        print_report(
            result, detailed_sections=[section for section, value in section_options.items() if value]
        )
    else:
        sys.stdout.write(formats.render(result, output_format, personal=personal))
    for message in result.notes["groups"]:
        print_note(message)
    if not result.summary["count"] and filters:
        print_note("Nothing passes the filters. For the names, see `report --by KEY` and `topic list`")
    if result.groups_left_out:
        print_note(f"{result.groups_left_out:,} smaller groups are left out: see --groups")
