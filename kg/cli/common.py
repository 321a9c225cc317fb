"""Shared command helpers: common options, progress on standard error, and escaped text output."""

import functools
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, get_args

import click

from .. import progress
from ..cells import format_csv_lines, format_json, to_single_line
from ..nlp.types import Mode

__all__ = [
    "MODES",
    "TerminalListener",
    "create_format_option",
    "mode_option",
    "pass_graph",
    "print_json",
    "print_note",
    "print_rows",
    "store_option",
    "to_single_line",
    "workers_option",
]

_LOG_INTERVAL_SECONDS = 10
_MIN_COLUMN_WIDTH = 24


def _save_store_option(context: click.Context, parameter: click.Parameter, directory: str | None) -> None:
    if directory is not None:
        context.meta["store"] = directory


store_option = click.option(
    "--store",
    metavar="DIR",
    expose_value=False,
    callback=_save_store_option,
    help="The store's folder.  [default: $SENTICGRAPH_STORE, else ./senticgraph-store]",
)


MODES = click.Choice(get_args(Mode))
mode_option = click.option(
    "--mode",
    type=MODES,
    default="full",
    show_default=True,
    help="graph leaves out the context model.",
)
workers_option = click.option(
    "--workers", type=click.IntRange(min=1), metavar="N", help="Reading processes.  [default: one a core]"
)


def create_format_option(*formats: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Create a `--format` option, passed as `output_format`, that accepts `formats` and defaults to the first."""
    return click.option(
        "--format", "output_format", type=click.Choice(formats), default=formats[0], show_default=True
    )


def pass_graph(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap `command` so that its first argument is the OpinionGraph selected by `--store`."""

    @functools.wraps(command)
    def invoke_command(**options: Any) -> None:
        from ..api import OpinionGraph

        with OpinionGraph(click.get_current_context().meta.get("store")) as graph:
            command(graph, **options)

    return invoke_command


def print_note(message: str) -> None:
    click.echo(to_single_line(message), err=True)


class TerminalListener(progress.Listener):
    """A progress listener that draws a bar if standard error is a terminal, and otherwise logs periodically."""

    def note(self, message: str) -> None:
        print_note(message)

    @contextmanager
    def step(self, description: str, total: int | None, unit: str) -> Iterator[progress.Advance]:
        if sys.stderr.isatty():
            from tqdm import tqdm

            with tqdm(desc=to_single_line(description), total=total, unit=f" {unit}", leave=False) as bar:
                yield bar.update
            return
        completed_count, last_log_time = 0, time.monotonic()

        def advance_progress(count: int) -> None:
            nonlocal completed_count, last_log_time
            completed_count += count
            if time.monotonic() - last_log_time > _LOG_INTERVAL_SECONDS:
                last_log_time = time.monotonic()
                print_note(f"{description}: {completed_count:,}{f' of {total:,}' if total else ''} {unit}")

        yield advance_progress


def print_json(value: object, *, indent: int | None = None) -> None:
    """Print `value` as JSON, on a single line if `indent` is None."""
    sys.stdout.write(format_json(value, indent=indent) + "\n")


def print_rows(
    rows: Iterable[Mapping[str, Any]], output_format: str = "table", columns: Sequence[str] | None = None
) -> None:
    """Print `rows` in `output_format` (table, csv, json or jsonl). `columns` defaults to the first row's keys."""
    rows = list(rows)
    columns = columns or (list(rows[0]) if rows else [])
    cells = [[row.get(column) for column in columns] for row in rows]
    if output_format == "table":
        sys.stdout.writelines(_format_table_lines(columns, cells))
    elif output_format == "csv":
        sys.stdout.writelines(format_csv_lines(columns, cells))
    elif output_format == "json":
        print_json(rows, indent=2)
    else:
        for row in rows:
            print_json(row)


def _format_table_lines(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> Iterator[str]:
    if not columns:
        return
    table = [[_format_cell(cell) for cell in row] for row in [columns, *rows]]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    numeric_flags = [
        any(isinstance(row[index], int | float) for row in rows) for index in range(len(columns))
    ]
    if sys.stdout.isatty():
        available_width = shutil.get_terminal_size().columns - 2 * (len(widths) - 1)
        while sum(widths) > available_width and max(widths) > _MIN_COLUMN_WIDTH:
            widths[widths.index(max(widths))] -= 1
    table.insert(1, ["-" * min(width, 80) for width in widths])
    for row in table:
        wrapped_cells = [
            textwrap.wrap(cell, width) if len(cell) > width else [cell]
            for cell, width in zip(row, widths, strict=True)
        ]
        for line_index in range(max(map(len, wrapped_cells))):
            parts = (
                (str.rjust if is_numeric else str.ljust)(
                    cell[line_index] if line_index < len(cell) else "", width
                )
                for cell, width, is_numeric in zip(wrapped_cells, widths, numeric_flags, strict=True)
            )
            yield "  ".join(parts).rstrip() + "\n"


def _format_cell(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.2g}" if 0 < abs(cell) < 0.001 else f"{cell:.3f}"
    if isinstance(cell, list | tuple):
        return ", ".join(map(_format_cell, cell))
    return "" if cell is None else to_single_line(str(cell))
