"""The `init` and `backup` commands."""

from pathlib import Path

import click

from ..api import OpinionGraph
from .common import pass_graph, print_note


@click.command("init")
@click.option(
    "--senticnet",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A SenticNet release as text, Python, RDF/XML or xlsx.  [default: SenticNet 6]",
)
@click.option("--base-iri", metavar="IRI", help="Where the store's IRIs start.  [default: a unique URN]")
@pass_graph
def init_store(graph: OpinionGraph, senticnet: Path | None, base_iri: str | None) -> None:
    """Create a store with custom settings."""
    graph.init(senticnet=senticnet, base_iri=base_iri)
    print_note(f"Made a store in {graph.folder}, with the base IRI {graph.base_iri}")


@click.command("backup")
@click.argument("output_directory", metavar="FOLDER", type=click.Path(path_type=Path))
@pass_graph
def back_up_store(graph: OpinionGraph, output_directory: Path) -> None:
    """Copy the store to the new directory FOLDER, which can be opened as a store."""
    graph.backup(output_directory)
    print_note(f"Copied the store to {output_directory}")
