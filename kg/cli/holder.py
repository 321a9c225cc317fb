"""The `holder` commands."""

from collections.abc import Sequence

import click

from ..api import OpinionGraph
from .common import pass_graph
from .lexicon import dry_run_option, print_change


@click.group("holder")
def manage_holders() -> None:
    """Merge the names of one person or organisation."""


@manage_holders.command("merge")
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.argument("into")
@dry_run_option
@pass_graph
def merge_holders(graph: OpinionGraph, names: Sequence[str], into: str, dry_run: bool) -> None:
    """Make each NAME an alias of INTO, as a holder and as a topic, now and in later ingests."""
    print_change(graph.holder_merge(names, into, dry_run=dry_run))
