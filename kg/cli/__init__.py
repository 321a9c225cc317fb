"""The command-line interface: a thin layer over OpinionGraph that imports only the invoked command."""

import importlib
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from .. import progress
from ..errors import SenticGraphError
from ..runtime import raise_gc_threshold
from .common import TerminalListener, store_option, to_single_line

# Command -> "module:attribute" in this package, in the order of `--help`.
COMMANDS = {
    "demo": "demo:run_demo",
    "init": "store:init_store",
    "analyze": "analyze:analyze_text",
    "ingest": "ingest:ingest_files",
    "report": "report:write_report",
    "rows": "theme:export_rows",
    "theme": "theme:manage_themes",
    "topic": "topic:manage_topics",
    "holder": "holder:manage_holders",
    "lexicon": "lexicon:manage_lexicon",
    "opinion": "opinion:manage_opinions",
    "remove": "ingest:remove_documents",
    "reanalyze": "ingest:reanalyze_documents",
    "query": "query:run_query",
    "serve": "query:serve_store",
    "export": "exchange:export_graph",
    "import": "exchange:import_store",
    "publish": "exchange:publish_graph",
    "language": "exchange:manage_languages",
    "concept": "network:show_concepts",
    "emotions": "network:show_emotions",
    "path": "network:show_path",
    "graphml": "network:write_graphml",
    "link": "linking:link_names",
    "load": "linking:load_graph",
    "unload": "linking:unload_graph",
    "check": "exchange:validate_graph",
    "learn": "learning:learn_labels",
    "substitute": "learning:rank_substitutes",
    "discover": "learning:discover_primitives",
    "backup": "store:back_up_store",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, attribute = COMMANDS[cmd_name].split(":")
        return _add_store_option(getattr(importlib.import_module(f".{module}", __name__), attribute))


def _add_store_option(command: click.Command) -> click.Command:
    if all(parameter.name != "store" for parameter in command.params):
        store_option(command)
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            _add_store_option(subcommand)
    return command


@click.group(
    "senticgraph",
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="senticgraph")
@store_option
def run_cli() -> None:
    """Find who holds what opinion about which topic, how strongly, and why."""


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    raise_gc_threshold()
    try:
        with progress.listening(TerminalListener()):
            exit_code = run_cli.main(arguments, prog_name="senticgraph", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        _exit_with_error(error.format_message(), error.exit_code)
    except click.Abort:
        _exit_with_error("Interrupted", 130)
    except BrokenPipeError:
        # The consumer closed the pipe (`| head`). Redirect stdout so that the flush at exit does not fail.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (SenticGraphError, OSError) as error:
        _exit_with_error(str(error), 1)
    sys.exit(exit_code or 0)


def _exit_with_error(message: str, exit_code: int) -> NoReturn:
    click.echo(f"Error: {to_single_line(message)}", err=True)
    sys.exit(exit_code)
