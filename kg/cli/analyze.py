"""The `analyze` command."""

import sys
from collections.abc import Iterable
from typing import Any

import click
import pyoxigraph as ox

from ..api import OpinionGraph
from ..document import Document
from ..nlp.types import Mode
from ..opinions.core.paths import format_path
from ..vocab import PREFIXES, get_local_name
from .common import (
    create_format_option,
    mode_option,
    pass_graph,
    print_json,
    print_note,
    print_rows,
    to_single_line,
    workers_option,
)


@click.command("analyze")
@click.argument("text", required=False)
@click.option("--input", "path", metavar="FILE", help="Analyse each row of a file; - is standard input.")
@click.option("--text-column", metavar="NAME", help="The file's column of text.  [default: found]")
@click.option("--question-column", metavar="NAME", help="The file's column of questions.  [default: found]")
@click.option("--encoding", metavar="NAME", help="The file's encoding.  [default: found]")
@mode_option
@workers_option
@create_format_option("table", "jsonl", "turtle")
@pass_graph
def analyze_text(
    graph: OpinionGraph,
    text: str | None,
    path: str | None,
    text_column: str | None,
    question_column: str | None,
    encoding: str | None,
    mode: Mode,
    workers: int | None,
    output_format: str,
) -> None:
    """Analyse TEXT and explain its score, without storing it."""
    if text is not None and path is None:
        _print_analyses(graph, [Document(text)], mode, workers, output_format)
    elif path is not None and text is None:
        from ..sources import Columns, open_source

        columns = Columns(text=text_column, question=question_column)
        with open_source(path, columns, text_only=True, encoding=encoding) as source:
            if source.columns.question:
                print_note(source.describe_columns())
            for row in (*source.left_out, *source.bad_rows):
                print_note(f"Not read: {row}")
            _print_analyses(graph, source.iter_documents(every_row=True), mode, workers, output_format)
    else:
        raise click.UsageError("Give either a TEXT or --input FILE")


def _print_analyses(
    graph: OpinionGraph, documents: Iterable[Document], mode: Mode, workers: int | None, output_format: str
) -> None:
    if output_format == "turtle":
        from ..opinions.core.explanation import to_nif

        triples = to_nif(graph.analyze_rdf(documents, mode=mode, workers=workers))
        ox.serialize(triples, sys.stdout.buffer, ox.RdfFormat.TURTLE, prefixes=PREFIXES)
        return
    for index, record in enumerate(graph.analyze_many(documents, mode=mode, workers=workers)):
        if output_format == "jsonl":
            print_json(record)
        else:
            click.echo("\n" if index else "", nl=False)
            _print_explanation(record)


def _print_explanation(record: dict[str, Any]) -> None:
    text = record["text"]

    def join_spans(spans: list[list[int]]) -> str:
        return " ".join(text[start:end] for start, end in spans)

    if len(record["sentences"]) != 1:
        click.echo(f"Document: {_format_score(record)}\n")
    if record["language"] != "en":
        click.echo("This does not look like English, so it is not scored.")
    for index, sentence in enumerate(record["sentences"]):
        click.echo("\n" if index else "", nl=False)
        click.echo(
            f"{to_single_line(text[sentence['start'] : sentence['end']])}\n=> {_format_score(sentence)}"
        )
        for intent in sentence["intents"]:
            words = join_spans(sentence["requested" if intent == "request" else "destination"])
            click.echo(to_single_line(f"=> {intent}: {words}" if words else f"=> {intent}"))
        rows = [
            {"words": text[cue["start"] : cue["end"]]}
            | {key: cue[key] for key in ("concept", "via", "prior", "gain", "context", "contribution")}
            | {"patterns": _format_patterns(cue)}
            for cue in sentence["cues"]
        ]
        if rows:
            summary_rows = [
                {"words": f"({key})", "contribution": sentence[key]}
                for key in ("remainder", "total")
                if sentence[key]
            ]
            click.echo()
            print_rows(rows + summary_rows)
        for line in dict.fromkeys(map(_format_cue_path, sentence["cues"])):
            if line:
                click.echo(to_single_line(line))
    if record["opinions"]:
        has_comparisons = any(opinion["compared_with"] for opinion in record["opinions"])
        click.echo()
        print_rows(
            {
                "holder": opinion["holder_name"] or "(writer)",
                "topic": opinion["topic"],
                "label": opinion["label"],
                "polarity": opinion["polarity"],
                "reasons": opinion["reasons"],
                "expression": join_spans(opinion["expression"]),
                "trigger": join_spans(opinion["trigger"]),
                **({"compared with": opinion["compared_with"]} if has_comparisons else {}),
                "subtopics": [
                    role["topic"] + (f" {role['polarity']:+.2f}" if role["polarity"] else "")
                    for role in opinion["roles"]
                ],
            }
            for opinion in record["opinions"]
        )
    if "target_label" in record:
        click.echo(f"\nOn the target: {record['target_label']} ({record['target_polarity']:+.2f})")


def _format_cue_path(cue: dict[str, Any]) -> str:
    return format_path(list(map(get_local_name, cue["path"])), cue["prior"], cue["inherited"])


def _format_score(record: dict[str, Any]) -> str:
    return f"{record['label']} ({record['polarity']:+.2f})"


def _format_patterns(cue: dict[str, Any]) -> list[str]:
    def describe_gain(gain: float) -> str:
        return "inverted" if gain < 0 else "weakened" if gain < 1 else "amplified" if gain > 1 else "kept"

    return [
        f"{describe_gain(detail['gain'])} x{detail['gain']:.2g} ({name})"
        for name, detail in zip(cue["patterns"], cue["pattern_details"], strict=True)
    ]
