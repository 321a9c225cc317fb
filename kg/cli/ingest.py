"""The `ingest`, `remove` and `reanalyze` commands."""

from collections.abc import Callable
from typing import Any

import click

from ..api import OpinionGraph
from ..nlp.types import Mode
from .common import MODES, mode_option, pass_graph, print_note, to_single_line, workers_option

_MAX_PRINTED_BAD_ROWS = 50


def _create_column_option(role: str, help_text: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option(f"--{role}-column", metavar="NAME", help=help_text)


@click.command("ingest")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--source", metavar="NAME", help="What to file the documents under.  [default: the file's stem]"
)
@click.option(
    "--text-column",
    multiple=True,
    metavar="NAME",
    help="A text to read. Repeat it for several answers a row.",
)
@_create_column_option("id", "A unique id: a changed row then replaces its document.")
@_create_column_option("author", "Who wrote it.")
@_create_column_option("date", "When it was written.")
@_create_column_option("subject", "What it is about, such as the product.")
@_create_column_option("question", "The question that the row answers, in a survey with one answer a row.")
@_create_column_option("speaker", "Whether a customer or the staff wrote it. Staff rows are left out.")
@click.option(
    "--staff-value",
    "staff_values",
    multiple=True,
    metavar="VALUE",
    help="A value of the speaker column that means staff. Repeat it for several.  [default: found]",
)
@click.option(
    "--keep-placeholders", is_flag=True, help="Also read the texts that a system seems to have filled in."
)
@click.option(
    "--date-order",
    type=click.Choice(["day-first", "month-first", "year-first"]),
    help="For dates like 03/04/24.",
)
@click.option("--header/--no-header", default=None, help="Whether a table has one.  [default: found]")
@click.option("--encoding", metavar="NAME", help="The files' encoding.  [default: found]")
@click.option("--allow-repeats", is_flag=True, help="Also store the reviews that another source has already.")
@click.option("--replace", is_flag=True, help="Let rows replace other texts that are stored under their ids.")
@mode_option
@workers_option
@click.option("--scheduler", metavar="ADDRESS", help="Read on this Dask cluster.")
@pass_graph
def ingest_files(graph: OpinionGraph, files: tuple[str, ...], **options: Any) -> None:
    """Analyse files or directories and store their opinions.

    A FILE of - is standard input. Columns other than the id are detected if unambiguous; pass "" as a column name
    to use none. Run the same command again to resume, or to add a file's new rows.
    """
    for result in graph.ingest(*files, **options):
        for row in result.bad_rows[:_MAX_PRINTED_BAD_ROWS]:
            print_note(f"Not stored: {row}")
        click.echo(to_single_line(str(result)))


@click.command("remove")
@click.argument("name", required=False, metavar="[SOURCE]")
@click.option("--source", metavar="NAME", help="The same as SOURCE.")
@click.option("--id", "ids", multiple=True, metavar="ID", help="Only the source's document with this id.")
@click.option("--document", "iris", multiple=True, metavar="IRI", help="A document by its IRI.")
@pass_graph
def remove_documents(
    graph: OpinionGraph, name: str | None, source: str | None, ids: tuple[str, ...], iris: tuple[str, ...]
) -> None:
    """Remove SOURCE or individual documents, with all data derived from them."""
    if name and source:
        raise click.UsageError("Name the source once")
    click.echo(f"Documents removed: {graph.remove(name or source, ids=ids, iris=iris):,}")


@click.command("reanalyze")
@click.option("--mode", type=MODES, help="Move every document to this mode.  [default: keep each one's]")
@workers_option
@pass_graph
def reanalyze_documents(graph: OpinionGraph, mode: Mode | None, workers: int | None) -> None:
    """Reanalyse the documents that older models scored."""
    click.echo(f"Documents read again: {graph.reanalyze(mode=mode, workers=workers):,}")
