"""The `query` and `serve` commands."""

import dataclasses
import functools
import math
import os
import re
import secrets
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from senticgraph.queries.examples import list_examples

from ..errors import InputError
from ..query_limits import OWN_QUERIES, Limits
from .common import create_format_option, pass_graph, print_note, print_rows

if TYPE_CHECKING:
    from ..api import OpinionGraph
    from ..store.remote import Endpoint
    from ..store.results import Result

Command = Callable[..., None]
EndpointFactory = Callable[..., "Endpoint"]

_LIMIT_HELP = {
    "timeout": "Seconds that a query may run.",
    "max_memory_mb": "Memory that a query may use.",
    "max_result_mb": "Size of an answer.",
    "max_query_kb": "Size of a query.",
    "workers": "Queries that run at once.",
    "max_queue": "Queries that may wait for a worker.",
}
_LIMIT_TYPES = {"timeout": click.FloatRange(0.01, 1e6), "max_queue": click.IntRange(0)}
# The RDF syntax that each --format value selects for a CONSTRUCT or DESCRIBE query.
_RDF_SYNTAX_BY_FORMAT = {"table": "ttl", "json": "jsonld", "xml": "rdf", "tsv": "nt"}


def _create_limit_options(defaults: Limits, *names: str) -> Callable[[Command], Command]:
    def add_options(command: Command) -> Command:
        command = click.option(
            "--allow-service",
            "services",
            metavar="URL",
            multiple=True,
            help="An endpoint that SERVICE may call.",
        )(command)
        for name in reversed(names):
            command = click.option(
                "--" + name.replace("_", "-"),
                type=_LIMIT_TYPES.get(name, click.IntRange(1)),
                metavar="N",
                default=getattr(defaults, name),
                show_default=True,
                help=_LIMIT_HELP[name],
            )(command)
        return command

    return add_options


def add_endpoint_options(command: Command) -> Command:
    """Add the endpoint options to `command`, and pass it `create_endpoint`, which applies them to a URL."""
    user_option = click.option(
        "--user", help="A name at that endpoint; $SENTICGRAPH_PASSWORD or a prompt gives its password."
    )
    token_option = click.option(
        "--token", envvar="SENTICGRAPH_ENDPOINT_TOKEN", show_envvar=True, help="A bearer token for it."
    )
    contact_option = click.option(
        "--contact",
        envvar="SENTICGRAPH_CONTACT",
        show_envvar=True,
        help="Your email address or URL, for the user agent.",
    )
    user_agent_option = click.option("--user-agent", help="The whole user agent.")

    @functools.wraps(command)
    def invoke_command(*arguments: Any, **options: Any) -> None:
        client_options = {name: options.pop(name) for name in ("user", "token", "contact", "user_agent")}
        command(*arguments, create_endpoint=functools.partial(_create_endpoint, **client_options), **options)

    return user_option(token_option(contact_option(user_agent_option(invoke_command))))


def _create_endpoint(url: str, user: str | None, **options: Any) -> "Endpoint":
    from ..store.remote import Endpoint

    password = os.environ.get("SENTICGRAPH_PASSWORD")
    if user and password is None:
        password = click.prompt(f"Password for {user}", hide_input=True, err=True)
    return Endpoint(url, user=user, password=password, **options)


@click.command("query")
@click.argument("sparql", metavar="SPARQL_OR_FILE", required=False)
@create_format_option("table", "csv", "json", "tsv", "xml")
@click.option(
    "--examples", "lists_examples", is_flag=True, help="List the example queries; each runs by its name."
)
@click.option("--endpoint", metavar="URL", help="Run it on this SPARQL endpoint instead of the store.")
@add_endpoint_options
@_create_limit_options(OWN_QUERIES, "timeout", "max_memory_mb")
@pass_graph
def run_query(
    graph: "OpinionGraph",
    sparql: str | None,
    output_format: str,
    lists_examples: bool,
    endpoint: str | None,
    create_endpoint: EndpointFactory,
    **limits: Any,
) -> None:
    """Run a SPARQL query over the union of all graphs.

    SPARQL_OR_FILE is the query text, a file, - for standard input, or the name of an example. The prefixes of
    docs/rdf.md are predeclared.
    """
    if lists_examples:
        print_rows({"name": example.name, "question": example.question} for example in list_examples())
        return
    if sparql is None:
        raise click.UsageError("Give a query, a file or the name of an example (see --examples).")
    text = _read_query_text(sparql)
    if endpoint is None:
        _print_result(graph.query(text, limits=dataclasses.replace(OWN_QUERIES, **limits)), output_format)
        return
    from ..store.remote import PartialAnswerError

    try:
        _print_result(
            graph.query(text, endpoint=create_endpoint(endpoint, timeout=math.ceil(limits["timeout"]))),
            output_format,
        )
    except PartialAnswerError as error:
        _print_result(error.result, output_format)
        raise


def _print_result(result: "Result", output_format: str) -> None:
    if output_format == "csv" or (output_format == "table" and not result.is_rdf):
        print_rows(result, output_format, result.columns)
    else:
        result.write(
            sys.stdout.buffer.write, _RDF_SYNTAX_BY_FORMAT[output_format] if result.is_rdf else output_format
        )
        if output_format in ("json", "xml"):
            sys.stdout.buffer.write(b"\n")


def _read_query_text(argument: str) -> str:
    if argument == "-" or os.path.exists(argument):  # noqa: PTH110 (Path.exists raises on a long query)
        data = sys.stdin.buffer.read() if argument == "-" else Path(argument).read_bytes()
        try:
            return data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise InputError(f"{argument} is not in UTF-8, as SPARQL must be.") from error
    if re.search("[{<]|(?i:describe )", argument):
        return argument
    for example in list_examples():
        if example.name == argument:
            return example.sparql
    raise InputError(f"{argument!r} is not a query, a file or the name of an example (see --examples).")


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any.")
@click.option(
    "--allow-host", metavar="NAME", multiple=True, help="Another name that clients call this server by."
)
@click.option(
    "--cors", metavar="ORIGIN", multiple=True, help="A site whose pages may read from it; * for all."
)
@click.option(
    "--token",
    envvar="SENTICGRAPH_TOKEN",
    show_envvar=True,
    help="What other machines need in order to use it.  [default: a new one]",
)
@click.option(
    "--public", is_flag=True, help="Serve anyone without the token: read-only, with no personal data."
)
@_create_limit_options(Limits(), *_LIMIT_HELP)
@pass_graph
def serve_store(
    graph: "OpinionGraph",
    host: str,
    port: int,
    allow_host: tuple[str, ...],
    cors: tuple[str, ...],
    token: str | None,
    public: bool,
    **limits: Any,
) -> None:
    """Serve the web UI, the SPARQL endpoint, linked data and the JSON API."""
    from ..webui import app
    from ..webui.settings import Settings

    settings = Settings(
        host, port, allow_host, cors, token or secrets.token_urlsafe(), limits=Limits(**limits), public=public
    )
    app.serve(graph, settings, print_server_url)


def print_server_url(url: str) -> None:
    print_note(f"Serving {url} (SPARQL at /sparql; Ctrl-C stops)")
    if "?token=" in url:
        print_note(
            "Whoever has that token can read and change the whole store. To share it safely, see --public."
        )
