"""Reader for JSON and JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

from ..errors import InputError, LimitError
from .nesting import JsonFlattener
from .row import Hints, Row

MAX_JSON_CHARACTERS = 250_000_000
"""The limit for a file that is a single JSON value, which must be held in memory."""

ASSIGNMENT = re.compile(r"\A\s*(?:(?:var|let|const) )?[\w.$]+ ?= ?(?=\[\s*[{\"]|\{\s*\")")
"""The variable assignment that precedes the data in an export saved as a script."""

_decode_json = json.JSONDecoder(strict=False, parse_constant=lambda _: None).decode


def iter_json_rows(lines: Iterable[str], name: str, hints: Hints) -> Iterator[Row]:
    """Yield the rows of `lines`, detecting JSON or JSON Lines from the content and not from `name`."""
    flattener = JsonFlattener(hints.texts)
    numbered_lines = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    head = list(islice(numbered_lines, 20))
    record_count = sum(line.startswith(("{", '"')) and line.rstrip().endswith(("}", '"')) for _, line in head)
    if len(head) > 1 and 2 * record_count >= len(head) and not head[0][1].rstrip().endswith(("[", "{")):
        for number, line in chain(head, numbered_lines):
            try:
                yield from [
                    replace(row, number=number) for row in flattener.iter_record_rows(_decode_json(line))
                ]
            except (ValueError, RecursionError) as error:
                yield Row(number, {}, f"it is not valid JSON ({getattr(error, 'msg', error)})")
    elif head:
        text = ASSIGNMENT.sub("", _join_lines(chain(head, numbered_lines), name)).rstrip("; \n")
        try:
            for number, row in enumerate(flattener.iter_file_rows(_decode_json(text)), 1):
                yield replace(row, number=number)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name} is not valid JSON: {error}") from error


def _join_lines(numbered_lines: Iterable[tuple[int, str]], name: str) -> str:
    """Join `numbered_lines`, restoring blank lines so that an error reports the correct line number."""
    parts, size, previous_number = [], 0, 0
    for number, line in numbered_lines:
        size += len(line)
        if size > MAX_JSON_CHARACTERS:
            raise LimitError(f"{name} is over {MAX_JSON_CHARACTERS:,} characters: save it as JSON Lines")
        parts.append("\n" * (number - previous_number - 1) + line)
        previous_number = number
    return "".join(parts)
