"""The `lexicon` commands."""

from pathlib import Path

import click

from ..api import OpinionGraph
from ..opinions.corrections import Change
from .common import create_format_option, pass_graph, print_note, print_rows, to_single_line
from .report_text import truncate_quote

_MAX_PRINTED_FLIPS = 20

dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would flip, and change nothing.")
note_option = click.option("--note", metavar="TEXT", help="Why; kept with the change.")
author_option = click.option("--author", metavar="NAME", help="Who decided; kept with the change.")
_topic_option = click.option("--topic", metavar="TOPIC", help="Only where it is said of this topic.")


@click.group("lexicon")
def manage_lexicon() -> None:
    """Correct the polarity of words and phrases."""


@manage_lexicon.command("set")
@click.argument("concept")
@click.option("--polarity", type=float, required=True, help="From -1 to 1; 0 makes it say nothing.")
@_topic_option
@note_option
@author_option
@dry_run_option
@pass_graph
def set_polarity(
    graph: OpinionGraph,
    concept: str,
    polarity: float,
    topic: str | None,
    note: str | None,
    author: str | None,
    dry_run: bool,
) -> None:
    """Set the polarity of CONCEPT (a word, a phrase or all words of a PRIMITIVE), and rescore stored documents."""
    print_change(graph.lexicon_set(concept, polarity, topic, note=note, author=author, dry_run=dry_run))


@manage_lexicon.command("unset")
@click.argument("concept")
@_topic_option
@dry_run_option
@pass_graph
def unset_polarity(graph: OpinionGraph, concept: str, topic: str | None, dry_run: bool) -> None:
    """Remove the correction of CONCEPT."""
    print_change(graph.lexicon_unset(concept, topic, dry_run=dry_run))


@manage_lexicon.command("list")
@create_format_option("table", "csv", "json", "turtle")
@pass_graph
def list_corrections(graph: OpinionGraph, output_format: str) -> None:
    """List the active corrections. `import` accepts the CSV and Turtle output."""
    if output_format == "turtle":
        click.echo(graph.lexicon_export().encode(), nl=False)
        return
    table = graph.lexicon_list()
    print_rows(table.rows, output_format, table.columns)
    if output_format == "table" and (merges := graph.topic_merges()):
        click.echo()
        print_rows({"topic": name, "merged into": into} for name, into in merges.items())


@manage_lexicon.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@dry_run_option
@pass_graph
def import_corrections(graph: OpinionGraph, file: Path, dry_run: bool) -> None:
    """Import FILE: a table of concept, polarity and optional topic, or exported Turtle."""
    print_change(graph.lexicon_import(file, dry_run=dry_run))


@manage_lexicon.command("history")
@create_format_option("table", "csv", "json")
@pass_graph
def show_history(graph: OpinionGraph, output_format: str) -> None:
    """List the changes that can be undone, latest first."""
    print_rows(graph.lexicon_history().rows, output_format, ["number", "time", "description"])


@manage_lexicon.command("undo")
@dry_run_option
@pass_graph
def undo_change(graph: OpinionGraph, dry_run: bool) -> None:
    """Revert the latest correction, fix, import, merge or renaming."""
    print_change(graph.lexicon_undo(dry_run=dry_run))


def print_change(change: Change) -> None:
    click.echo(
        to_single_line(
            f"{'Dry run' if change.dry_run else 'Done'}: {change.description}. {change.format_summary()}"
        )
    )
    print_rows(
        {
            "of": flip.kind + (f" on {flip.topic}" if flip.topic else ""),
            "before": flip.before_label or "(new)",
            "after": flip.after_label or "(gone)",
            "quote": truncate_quote(flip.quote),
        }
        for flip in change.flips[:_MAX_PRINTED_FLIPS]
    )
    if len(change.flips) > _MAX_PRINTED_FLIPS:
        print_note(f"These are the {_MAX_PRINTED_FLIPS} largest of {len(change.flips):,} flips")
