"""The `concept`, `emotions`, `path` and `graphml` commands."""

from pathlib import Path
from typing import Any, get_args

import click

from ..api import OpinionGraph
from ..nlp.types import Mode, WordClass
from ..opinions.core.paths import format_path
from ..vocab import get_local_name
from .common import (
    create_format_option,
    mode_option,
    pass_graph,
    print_json,
    print_note,
    print_rows,
    to_single_line,
)


@click.command("concept")
@click.argument("names", nargs=-1, required=True)
@click.option(
    "--word-class",
    type=click.Choice(get_args(WordClass)),
    help="What a word inherits depends on it.  [default: a guess]",
)
@click.option(
    "--similar",
    type=click.IntRange(0, 1000),
    default=0,
    metavar="N",
    help="Add the N nearest in AffectiveSpace.",
)
@create_format_option("table", "jsonl")
@pass_graph
def show_concepts(graph: OpinionGraph, names: tuple[str, ...], output_format: str, **options: Any) -> None:
    """Show the polarity, lookup tier and network relations of each word or phrase in NAMES."""
    for record in graph.concepts(names, **options):
        if output_format == "jsonl":
            print_json(record)
            continue
        name, polarity, via = (record.pop(key) for key in ("name", "polarity", "via"))
        click.echo(to_single_line(f"{name}: {'unknown' if via == 'none' else f'{polarity:+.2f} via {via}'}"))
        record["path"] = format_path(record["path"], polarity, record.pop("inherited"))
        for key, value in record.items():
            if value and via != "none":
                click.echo(f"  {key.replace('_', ' '):<11} {to_single_line(_format_value(value))}")


def _format_value(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {number:+.2f}" for name, number in value.items())
    return ", ".join(value) if isinstance(value, list) else str(value)


@click.command("emotions")
@click.argument("text", required=False)
@mode_option
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True, help="Topics of each sign.")
@create_format_option("table", "jsonl")
@pass_graph
def show_emotions(graph: OpinionGraph, text: str | None, mode: Mode, limit: int, output_format: str) -> None:
    """Show the emotions of each sentence of TEXT or, without TEXT, of the most praised and criticised topics."""
    if text is None:
        reports = graph.reports()
        topics = {
            topic["topic"]: topic
            for topic in (*reports.topics("positive", limit).rows, *reports.topics("negative", limit).rows)
        }
        emotions_by_iri = graph.emotions_of(list(topics))
        rows = [
            {"topic": topic["name"], "polarity": topic["mean"], "emotions": emotions_by_iri[iri]}
            for iri, topic in topics.items()
        ]
    else:
        rows = graph.emotions(text, mode=mode)
    if output_format == "table":
        for row in rows:
            row["emotions"] = [
                f"{emotion['mood']} {abs(emotion['value']):.2f}" for emotion in row["emotions"]
            ]
    print_rows(rows, output_format)


@click.command("path")
@click.argument("start")
@click.argument("end")
@create_format_option("table", "jsonl")
@pass_graph
def show_path(graph: OpinionGraph, start: str, end: str, output_format: str) -> None:
    """Show a shortest path from START to END, which are concepts, PRIMITIVES, Entities, topics or IRIs."""
    steps = graph.path(start, end)
    if output_format == "jsonl":
        print_rows(steps, output_format)
        return
    parts = [get_local_name(steps[0]["from"]) if steps else start]
    for step in steps:
        arrow = "-{relation}->" if step["forward"] else "<-{relation}-"
        parts += arrow.format_map(step), get_local_name(step["to"])
    click.echo(to_single_line(" ".join(parts)))


@click.command("graphml")
@click.argument("around", nargs=-1, metavar="[NODE]...")
@click.option("-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--depth", type=click.IntRange(1, 6), default=2, show_default=True, help="Links to follow from a NODE."
)
@pass_graph
def write_graphml(graph: OpinionGraph, around: tuple[str, ...], output: Path, depth: int) -> None:
    """Write the network around each NODE as GraphML or, without a NODE, the topics and their communities."""
    network = graph.graphml(output, around, depth=depth)
    print_note(f"Wrote {output}: {len(network):,} nodes, {network.size():,} edges")
