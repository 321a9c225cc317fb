"""Ranks substitutes for the target of each row of a file."""

import json
from collections.abc import Iterator

from ..errors import InputError
from ..sources import Columns, open_source
from ..vocab import Row
from . import Ranker, Slot, rank_candidates


def substitute_rows(ranker: Ranker, path: str, limit: int) -> Iterator[Row]:
    with open_source(path, Columns(text="text"), text_only=True) as source:
        if source.bad_rows:
            raise InputError(f"{source.name}, {source.bad_rows[0]}")
        for row_number, row in enumerate(source.iter_documents(every_row=True), 1):
            target = row.target or row.columns.get("target", "")
            location = f"{source.name}, row {row_number}"
            try:
                candidates = json.loads(row.columns.get("candidates", "null"))
                ranked = rank_candidates(ranker, Slot.from_target(row.text, target), candidates, limit)
            except json.JSONDecodeError as error:
                raise InputError(f"{location}: the candidates are not a JSON list") from error
            except InputError as error:
                raise type(error)(f"{location}: {error}") from error
            yield {"text": row.text, "target": target, "substitutes": ranked}
