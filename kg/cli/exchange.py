"""The `export`, `import`, `publish`, `check` and `language` commands."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from ..store.export import SCOPES
from .common import create_format_option, pass_graph, print_note, print_rows
from .query import EndpointFactory, add_endpoint_options

if TYPE_CHECKING:
    from ..api import OpinionGraph

_EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_MAX_PRINTED_PROBLEMS = 50


def _add_selection_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option(
            "--scope",
            type=click.Choice(SCOPES),
            default=SCOPES[0],
            show_default=True,
            help="The opinions with the concepts that they mention, the network, or the whole store.",
        ),
        click.option("--source", metavar="NAME", help="Only this source's opinions."),
        click.option(
            "--personal",
            is_flag=True,
            help="Add authors' names, other columns and notes, and leave texts unmasked.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command("export")
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, allow_dash=True),
    help="Ends in .ttl, .nt, .nq, .trig, .rdf or .jsonld, and maybe .gz; - is standard output.",
)
@click.option("--format", metavar="ENDING", help="The syntax, where the file's name does not give it.")
@_add_selection_options
@click.option("--emotions", is_flag=True, help="Add the emotions of sentences, opinions and topics, in Onyx.")
@pass_graph
def export_graph(graph: "OpinionGraph", output: str, **options: Any) -> None:
    """Export the graph as RDF."""
    if output == "-":
        graph.export(sys.stdout.buffer, **options)
    else:
        graph.export(output, **options)
        print_note(f"Wrote {output} ({Path(output).stat().st_size / 1e6:,.1f} MB)")


@click.command("import")
@click.argument("file", type=_EXISTING_FILE)
@pass_graph
def import_store(graph: "OpinionGraph", file: Path) -> None:
    """Create a store from FILE, an export with the scope "everything"."""
    graph.import_(file)
    print_note(f"Imported {file} into {graph.folder}")


@click.command("publish")
@click.argument("url")
@_add_selection_options
@add_endpoint_options
@pass_graph
def publish_graph(graph: "OpinionGraph", url: str, create_endpoint: EndpointFactory, **options: Any) -> None:
    """Send the graph to the SPARQL Update endpoint at URL.

    Running the command again synchronises the remote store.
    """
    quad_count = graph.publish(create_endpoint(url), **options)
    print_note(f"Published {quad_count:,} quads to {url}")


@click.command("check")
@click.argument("file", required=False, type=_EXISTING_FILE)
@click.option("--sample", type=click.IntRange(0), metavar="N", help="Check only N of the store's documents.")
@pass_graph
def validate_graph(graph: "OpinionGraph", file: Path | None, sample: int | None) -> None:
    """Validate the store, or an RDF FILE, with SHACL and, if Java is installed, HermiT."""
    findings = graph.check(file, sample=sample)
    if not findings.reasoned:
        print_note("HermiT was skipped: it needs Java")
    print_rows(problem._asdict() for problem in findings.problems[:_MAX_PRINTED_PROBLEMS])
    if findings.problems:
        raise InputError(f"Problems found: {len(findings.problems):,}")
    click.echo(
        "Valid: it conforms to the shapes" + " and is consistent with the ontology" * findings.reasoned
    )


@click.group("language")
def manage_languages() -> None:
    """Manage BabelSenticNet languages, for /api/LANG/concept and SPARQL."""


@manage_languages.command("add")
@click.argument("code")
@click.option(
    "--senticnet", type=_EXISTING_FILE, help="A release to load, instead of the senticnet package's."
)
@pass_graph
def add_language(graph: "OpinionGraph", code: str, senticnet: Path | None) -> None:
    """Add the language with the BabelSenticNet CODE, such as it, de or cn."""
    graph.language_add(code, senticnet)
    print_note(f"Added {code}: `serve` answers for it at /api/{code}/concept/NAME")


@manage_languages.command("remove")
@click.argument("code")
@pass_graph
def remove_language(graph: "OpinionGraph", code: str) -> None:
    """Remove the language CODE."""
    graph.language_remove(code)


@manage_languages.command("list")
@create_format_option("table", "csv", "json")
@pass_graph
def list_languages(graph: "OpinionGraph", output_format: str) -> None:
    """List the added languages."""
    print_rows(graph.language_list(), output_format, ["language", "release", "graph"])
