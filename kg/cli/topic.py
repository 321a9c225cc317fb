"""The `topic` commands, which list, quote, merge and rename topics."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import click

from ..api import OpinionGraph
from ..opinions.reports import Filters, Reports, Table
from .common import create_format_option, pass_graph, print_rows
from .lexicon import dry_run_option, print_change
from .report import add_filter_options, create_limit_option


@click.group("topic")
def manage_topics() -> None:
    """List, quote, merge and rename topics."""


def _wrap_table_command(build_table: Callable[..., Table]) -> Callable[..., None]:
    """Wrap `build_table` in a command callback that applies the filter options and prints the table."""

    @add_filter_options
    @create_limit_option(20, "Rows.")
    @create_format_option("table", "csv", "json", "sparql")
    @pass_graph
    @wraps(build_table)
    def print_table(graph: OpinionGraph, filters: Filters, output_format: str, **options: Any) -> None:
        table = build_table(graph.reports(filters), **options)
        if output_format == "sparql":
            click.echo(table.sparql, nl=False)
        else:
            hidden_columns = ("topic", "opinion", "document") if output_format == "table" else ()
            populated_columns = [
                name
                for name in table.columns
                if output_format != "table" or any(row[name] is not None for row in table.rows)
            ]
            print_rows(
                table.rows,
                output_format,
                [name for name in populated_columns or table.columns if name not in hidden_columns],
            )

    return print_table


@manage_topics.command("list")
@_wrap_table_command
def list_topics(reports: Reports, limit: int) -> Table:
    """List the most discussed topics or, with --topic, its narrower topics."""
    return reports.narrower(limit) if reports.filters.topic else reports.topics(None, limit)


@manage_topics.command("quotes")
@click.option("--label", type=click.Choice(["positive", "negative", "neutral"]))
@_wrap_table_command
def list_quotes(reports: Reports, label: str | None, limit: int) -> Table:
    """List the opinions that match the filters, strongest first."""
    return reports.quotes(label, limit)


@manage_topics.command("attitudes")
@click.option("--by-holder", is_flag=True, help="Each holder's attitude, not the crowd's.")
@_wrap_table_command
def list_attitudes(reports: Reports, by_holder: bool, limit: int) -> Table:
    """List each topic's degrees of strongly negative ... strongly positive, and of divisive."""
    return reports.attitudes(by_holder, limit)


@manage_topics.command("subtopics")
@_wrap_table_command
def list_subtopics(reports: Reports, limit: int) -> Table:
    """List the polarity of subtopics, the participants of events."""
    return reports.subtopics(limit)


@manage_topics.command("merge")
@click.argument("names", metavar="TOPIC...", nargs=-1, required=True)
@click.argument("into")
@dry_run_option
@pass_graph
def merge_topics(graph: OpinionGraph, names: Sequence[str], into: str, dry_run: bool) -> None:
    """Merge each TOPIC into INTO, now and in later ingests."""
    print_change(graph.topic_merge(names, into, dry_run=dry_run))


@manage_topics.command("rename")
@click.argument("name", metavar="TOPIC")
@click.argument("new_name")
@dry_run_option
@pass_graph
def rename_topic(graph: OpinionGraph, name: str, new_name: str, dry_run: bool) -> None:
    """Rename TOPIC to NEW_NAME, now and in later ingests."""
    print_change(graph.topic_rename(name, new_name, dry_run=dry_run))


@manage_topics.command("split")
@click.argument("name", metavar="TOPIC")
@dry_run_option
@pass_graph
def split_topic(graph: OpinionGraph, name: str, dry_run: bool) -> None:
    """Revert the merge or renaming of TOPIC."""
    print_change(graph.topic_split(name, dry_run=dry_run))
