"""The `link`, `load` and `unload` commands, which join the store to other graphs."""

from pathlib import Path
from typing import Any, get_args

import click

from ..api import WIKIDATA, OpinionGraph
from ..linking.review import Kind
from .common import create_format_option, pass_graph, print_note, print_rows
from .query import EndpointFactory, add_endpoint_options

_EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_MAX_PRINTED_NAMES = 5
_kind_option = click.option(
    "--kind",
    type=click.Choice(get_args(Kind)),
    help="What a name stands for.  [default: a subject or name, else a topic]",
)


@click.group("link", invoke_without_command=True)
@click.option("--endpoint", default=WIKIDATA, show_default=True, metavar="URL")
@click.option("--name", "names", multiple=True, help="Only this name. May be repeated.")
@click.option("--limit", type=click.IntRange(1), default=200, show_default=True, help="Names to ask about.")
@click.option("--again", is_flag=True, help="Also the names that this endpoint was asked about before.")
@add_endpoint_options
@pass_graph
def link_names(graph: OpinionGraph, endpoint: str, create_endpoint: EndpointFactory, **options: Any) -> None:
    """Look up the most mentioned names at Wikidata or another endpoint, and store the matches for review."""
    if click.get_current_context().invoked_subcommand is None:
        rows = graph.link(create_endpoint(endpoint), **options)
        print_rows(rows)
        matched_count = sum(row["matches"] > 0 for row in rows)
        print_note(
            f"Asked about {len(rows):,} names, and {matched_count:,} have matches: see `senticgraph link list`"
        )


@link_names.command("list")
@click.argument("name", required=False)
@create_format_option("table", "csv", "json")
@pass_graph
def list_links(graph: OpinionGraph, name: str | None, output_format: str) -> None:
    """List the links and proposed matches, optionally only those of NAME."""
    print_rows(
        graph.link_list(name), output_format, ["name", "rank", "status", "match", "description", "kind"]
    )


@link_names.command("accept")
@click.argument("name")
@click.argument("iri", required=False)
@_kind_option
@pass_graph
def accept_link(graph: OpinionGraph, name: str, iri: str | None, kind: Kind | None) -> None:
    """Link the subject, entity or topic NAME by owl:sameAs to IRI, by default its first match."""
    print_note(f"Accepted {graph.link_accept(name, iri, kind=kind)[0]}")


@link_names.command("reject")
@click.argument("name")
@click.argument("iri", required=False)
@_kind_option
@pass_graph
def reject_link(graph: OpinionGraph, name: str, iri: str | None, kind: Kind | None) -> None:
    """Reject the link from NAME to IRI, or all links of NAME if IRI is omitted."""
    print_note(f"Rejected {', '.join(graph.link_reject(name, iri, kind=kind))}")


@link_names.command("import")
@click.argument("file", type=_EXISTING_FILE)
@_kind_option
@pass_graph
def import_links(graph: OpinionGraph, file: Path, kind: Kind | None) -> None:
    """Accept the links in FILE, a table with the columns name and iri."""
    linked_count, unknown_names = graph.link_import(file, kind=kind)
    print_note(f"Linked {linked_count:,} of the table's rows")
    if unknown_names:
        name_list = ", ".join(map(repr, unknown_names[:_MAX_PRINTED_NAMES])) + ", ..." * (
            len(unknown_names) > _MAX_PRINTED_NAMES
        )
        print_note(f"Left out {len(unknown_names):,} that the store does not have: {name_list}")


@click.command("load")
@click.argument("file", type=_EXISTING_FILE, required=False)
@click.option("--graph", "name", metavar="IRI", help="The graph's name.  [default: from the file's]")
@click.option("--public", is_flag=True, help="Let `serve --public` show it.")
@pass_graph
def load_graph(graph: OpinionGraph, file: Path | None, name: str | None, public: bool) -> None:
    """Load the RDF FILE into a separate named graph. Without FILE, list the loaded graphs."""
    if file is None:
        print_rows(graph.loaded(), columns=["graph", "file", "triples", "public"])
        return
    result = graph.load(file, name, public=public)
    replacement_note = ", in place of what it held" * result["replaced"]
    print_note(
        f"Loaded {file.name} into <{result['graph']}>{replacement_note} (triples: {result['triples']:,})"
    )


@click.command("unload")
@click.argument("name", metavar="[IRI_OR_FILE]", required=False)
@click.option("--graph", "iri", metavar="IRI", help="The graph, as `load` was given it.")
@pass_graph
def unload_graph(graph: OpinionGraph, name: str | None, iri: str | None) -> None:
    """Remove a loaded graph. IRI_OR_FILE may be omitted if only one graph is loaded."""
    print_note(f"Unloaded <{graph.unload(iri or name)}>")
