"""The `theme` and `rows` commands."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from ..api import OpinionGraph
from ..opinions.corrections import Change
from ..opinions.reports import Filters
from ..opinions.reports.row_files import FORMATS, write_rows
from ..opinions.reports.rows import RowUnit
from .common import create_format_option, pass_graph, print_json, print_note, print_rows, to_single_line
from .report import add_filter_options


@click.group("theme")
def manage_themes() -> None:
    """List and edit the themes that group the opinions."""


@manage_themes.command("list")
@add_filter_options
@create_format_option("table", "csv", "json")
@pass_graph
def list_themes(graph: OpinionGraph, filters: Filters, output_format: str) -> None:
    """List each theme and its narrower themes, with their document counts."""
    rows = graph.theme_list(filters)
    if output_format != "table":
        print_rows(
            rows, output_format, ["theme", "parent", "documents", "complaints", "praise", "hidden", "iri"]
        )
    elif rows:
        display_rows = [
            row | {"theme": "· " * bool(row["parent"]) + row["theme"] + " (hidden)" * row["hidden"]}
            for row in rows
        ]
        print_rows(display_rows, columns=["theme", "documents", "complaints", "praise"])
        print_note(f"{graph.theme_unassigned():.0%} of the documents have no theme")
    else:
        print_note("There are no themes yet: ingest more text, or import a codebook")


@manage_themes.command("discover")
@click.option("--more", is_flag=True, help="Keep the themes, and add some for what has none.")
@pass_graph
def discover_themes(graph: OpinionGraph, more: bool) -> None:
    """Rediscover the themes from all stored documents."""
    _print_theme_change(graph.theme_discover(more=more))


@manage_themes.command("import")
@click.argument("codebook", metavar="FILE_OR_IRI")
@pass_graph
def import_codebook(graph: OpinionGraph, codebook: str) -> None:
    """Replace the themes with a codebook, or with a loaded SKOS scheme.

    A codebook has the column `theme`, and optionally `parent`, `description` and `examples`.
    """
    _print_theme_change(graph.theme_import(codebook))


@manage_themes.command("rename")
@click.argument("name", metavar="THEME")
@click.argument("new_name")
@pass_graph
def rename_theme(graph: OpinionGraph, name: str, new_name: str) -> None:
    """Rename THEME to NEW_NAME."""
    _print_theme_change(graph.theme_rename(name, new_name))


@manage_themes.command("merge")
@click.argument("names", metavar="THEME...", nargs=-1, required=True)
@click.argument("into")
@pass_graph
def merge_themes(graph: OpinionGraph, names: Sequence[str], into: str) -> None:
    """Merge each THEME into INTO, now and in later ingests."""
    _print_theme_change(graph.theme_merge(names, into))


@manage_themes.command("move")
@click.argument("name", metavar="THEME_OR_TOPIC")
@click.argument("into", required=False)
@pass_graph
def move_theme(graph: OpinionGraph, name: str, into: str | None) -> None:
    """Move a theme under INTO or, without INTO, to the top level. For a topic, assign its opinions to INTO."""
    _print_theme_change(graph.theme_move(name, into))


@manage_themes.command("hide")
@click.argument("name", metavar="THEME")
@click.option("--show", is_flag=True, help="Bring a hidden theme back.")
@pass_graph
def hide_theme(graph: OpinionGraph, name: str, show: bool) -> None:
    """Exclude THEME from reports and rows."""
    _print_theme_change(graph.theme_hide(name, hidden=not show))


@manage_themes.command("undo")
@pass_graph
def undo_change(graph: OpinionGraph) -> None:
    """Revert the latest change of any kind."""
    _print_theme_change(graph.lexicon_undo())


@manage_themes.command("why")
@click.argument("iri")
@create_format_option("table", "json")
@pass_graph
def explain_assignment(graph: OpinionGraph, iri: str, output_format: str) -> None:
    """Explain the theme assignment of the opinion IRI. `rows --per opinion` lists the IRIs."""
    explanation = graph.theme_why(iri)
    if output_format == "json":
        print_json(explanation, indent=2)
        return
    click.echo(
        to_single_line(
            f"Theme: {explanation['theme'] or 'none'}" + " (you moved it there)" * explanation["moved"]
        )
    )
    click.echo(
        to_single_line(
            f"Nearest: {explanation['nearest']} ({explanation['similarity']:.2f}; "
            f"{explanation['least_similarity']:.2f} is needed), "
            f"then {explanation['next']} ({explanation['next_similarity']:.2f})"
        )
    )
    print_rows(explanation["parts"])


def _print_theme_change(change: Change) -> None:
    undo_hint = "`senticgraph theme undo` takes it back." if change.can_undo else ""
    click.echo(to_single_line(f"Done: {change.description}. {change.describe_lapsed_fixes()} {undo_hint}"))


@click.command("rows")
@click.option("--per", type=click.Choice(["document", "opinion"]), default="document", show_default=True)
@add_filter_options
@click.option(
    "--format", "output_format", type=click.Choice(FORMATS), help="[default: by the output's name, else csv]"
)
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="A .csv, .xlsx or .jsonl file."
)
@pass_graph
def export_rows(
    graph: OpinionGraph, per: RowUnit, filters: Filters, output_format: str | None, output: Path | None
) -> None:
    """Export the ingested rows in their original order, each with its score, themes and topics."""
    rows = graph.rows(filters, per=per)
    if output is None:
        write_rows(rows, sys.stdout.buffer, output_format or "csv")
        return
    with graph.writing(output) as file:
        row_count = write_rows(rows, file, output_format or output.suffix[1:].lower(), for_excel=True)
    print_note(f"Wrote {output}: {row_count:,} rows")
