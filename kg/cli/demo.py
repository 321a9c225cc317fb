"""The `demo` command."""

import tempfile
from contextlib import ExitStack

import click

from ..api import OpinionGraph
from ..nlp.types import Mode
from ..sample import SAMPLE
from .common import mode_option, print_note
from .query import serve_store
from .report_text import print_report

_DEMO_STORE = "senticgraph-demo"


@click.command("demo")
@click.option("--no-serve", is_flag=True, help="Stop after the report.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any.")
@mode_option
def run_demo(no_serve: bool, port: int, mode: Mode) -> None:
    """Ingest a synthetic sample into ./senticgraph-demo, print its report and serve the web UI."""
    context = click.get_current_context()
    with ExitStack() as stack:
        # Use only an explicit `--store`: in the default store, a later `ingest` would mix with the sample.
        store_directory = context.meta.setdefault("store", _DEMO_STORE)
        graph = stack.enter_context(OpinionGraph(store_directory))
        if set(graph.sources()) - {SAMPLE.stem}:
            print_note(f"{graph.folder} holds your own documents, so the sample goes in a temporary store")
            context.meta["store"] = stack.enter_context(tempfile.TemporaryDirectory(prefix="senticgraph-"))
            graph = stack.enter_context(OpinionGraph(context.meta["store"]))
        print_note(f"{graph.ingest_sample(mode=mode)} (made-up reviews and news sentences)")
        print_report(graph.report())
        click.echo()
        print_note(
            f"The demo has a store to itself: other commands reach it with --store {context.meta['store']}"
        )
        if not no_serve:
            context.invoke(serve_store, port=port)
