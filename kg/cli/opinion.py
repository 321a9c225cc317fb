"""The `opinion` commands."""

from typing import Any

import click

from ..api import OpinionGraph
from .common import create_format_option, pass_graph, print_rows
from .lexicon import author_option, dry_run_option, note_option, print_change


@click.group("opinion")
def manage_opinions() -> None:
    """Fix individual opinions. `topic quotes --format csv` lists their IRIs."""


@manage_opinions.command("set")
@click.argument("iri")
@click.option("--label", type=click.Choice(["positive", "neutral", "negative"]))
@click.option("--topic", metavar="TOPIC", help="What it is really about.")
@click.option("--theme", metavar="THEME", help="The theme that it belongs to.")
@click.option("--holder", metavar="NAME", help='Who really holds it; "writer" for the text\'s author.')
@note_option
@author_option
@dry_run_option
@pass_graph
def set_opinion(graph: OpinionGraph, iri: str, **options: Any) -> None:
    """Override the label, topic, theme or holder of the opinion IRI."""
    print_change(graph.opinion_set(iri, **options))


@manage_opinions.command("drop")
@click.argument("iri")
@note_option
@author_option
@dry_run_option
@pass_graph
def drop_opinion(graph: OpinionGraph, iri: str, **options: Any) -> None:
    """Remove the wrongly detected opinion IRI."""
    print_change(graph.opinion_drop(iri, **options))


@manage_opinions.command("list")
@create_format_option("table", "csv", "json")
@pass_graph
def list_fixes(graph: OpinionGraph, output_format: str) -> None:
    """List the active fixes. `lexicon undo` reverts the latest change of any kind."""
    table = graph.opinion_list()
    print_rows(table.rows, output_format, table.columns)
