"""The `substitute`, `discover` and `learn` commands."""

from pathlib import Path
from typing import Any, get_args

import click

from ..api import OpinionGraph
from ..substitution import Index, Model
from .common import create_format_option, pass_graph, print_json, print_note, print_rows, to_single_line

_INPUT_PATH = click.Path(exists=True, allow_dash=True)
_text_column_option = click.option("--text-column", metavar="C", help="[default: found]")


@click.command("substitute")
@click.argument("text", required=False)
@click.argument("word", required=False)
@click.option("--input", "file", type=_INPUT_PATH, help="Rows with text, target and maybe candidates.")
@click.option("--model", type=click.Choice(get_args(Model)), default="bert", show_default=True)
@click.option(
    "--index",
    type=click.Choice(get_args(Index)),
    default="sum",
    show_default=True,
    help="The biLSTM's similarity index.",
)
@click.option(
    "--limit",
    type=click.IntRange(1, 30),
    default=10,
    show_default=True,
    help="Where no candidates are given.",
)
@create_format_option("table", "jsonl")
@pass_graph
def rank_substitutes(
    graph: OpinionGraph,
    text: str | None,
    word: str | None,
    file: str | None,
    output_format: str,
    **options: Any,
) -> None:
    """Rank substitutes for WORD in TEXT, or for the target of each row of a file."""
    if file and text is None:
        rows = graph.substitute_file(file, **options)
    elif text is not None and word is not None and not file:
        rows = iter([{"text": text, "target": word, "substitutes": graph.substitute(text, word, **options)}])
    else:
        raise click.UsageError("Give either TEXT and WORD, or --input")
    for row in rows:
        if output_format == "jsonl":
            print_json(row)
        else:
            target = row["target"] if isinstance(row["target"], str) else row["text"][slice(*row["target"])]
            click.echo(to_single_line(f"{target}: {', '.join(row['substitutes'])}"))


@click.command("discover")
@click.argument("files", nargs=-1, required=True, type=_INPUT_PATH)
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="[default: standard output]"
)
@_text_column_option
@click.option(
    "--min-count", type=click.IntRange(1), default=5, show_default=True, help="Rarer words are left out."
)
@click.option(
    "--train-seconds",
    type=click.FloatRange(0, 1e6),
    default=0,
    metavar="N",
    help="First train a new network on the corpus. Needs the train extra and millions of words.",
)
@pass_graph
def discover_primitives(
    graph: OpinionGraph, files: tuple[str, ...], output: Path | None, **options: Any
) -> None:
    """Cluster the verbs and nouns in FILES into primitives, and write them as Turtle."""
    if output is None:
        click.echo(graph.discover(*files, **options), nl=False)
        return
    with graph.writing(output) as file:
        turtle = graph.discover(*files, **options)
        file.write(turtle.encode())
    print_note(f"Wrote {output}: {turtle.count(' a sg:Primitive'):,} primitives")


@click.command("learn")
@click.argument("file", type=_INPUT_PATH)
@click.option(
    "--label-column", required=True, metavar="C", help="Rows where it is empty serve as background."
)
@_text_column_option
@click.option("--background", multiple=True, type=_INPUT_PATH, help="More unlabelled text. May be repeated.")
@click.option("--source", metavar="NAME", help="Tag only this source's documents.")
@click.option(
    "--only", type=click.Choice(["positive", "negative", "neutral"]), help="Tag only such documents."
)
@click.option("--tag/--no-tag", default=True, help="Whether to tag the stored documents.")
@create_format_option("table", "json")
@pass_graph
def learn_labels(
    graph: OpinionGraph, file: str, label_column: str, output_format: str, **options: Any
) -> None:
    """Train a classifier on the labels in FILE, print a cross-validated score, and tag the stored documents."""
    result = graph.learn(file, label_column, **options)
    score = result.score
    rows = [
        {"label": label, "rows": count, "f1": score.f1_by_label[label], "tagged": result.tagged[label]}
        for label, count in result.examples.most_common()
    ]
    if output_format == "json":
        print_json({"macro_f1": score.macro_f1, "accuracy": score.accuracy, "labels": rows}, indent=2)
    else:
        print_rows(rows)
        click.echo(f"\nCross-validated macro-F1 {score.macro_f1:.3f}, accuracy {score.accuracy:.3f}")
    if result.tagged:
        print_note(
            f"Tagged {result.tagged.total():,} documents: try `senticgraph report --by {result.column!r}`"
        )
    elif options["tag"]:
        print_note("There were no stored documents to tag")
