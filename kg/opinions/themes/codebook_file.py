"""Reading of a codebook: a table, a list of names, or a user-loaded SKOS scheme."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ...store.database import Database
from ...vocab import Iri, Row, get_local_name, validate_iri

_NAME_HEADERS = (
    *(
        "theme",
        "theme name",
        "name",
        "label",
        "code label",
        "code name",
        "category",
        "topic",
        "title",
        "text",
    ),
    *("code", "column 1", "column 2", "description", "definition"),
)
"""In order of priority. A column of codes such as 101 or A1 is skipped."""
_CODE_HEADERS = ("code", "notation", "code id", "id", "number", "no", "value", "theme", "column 1")
_PARENT_HEADERS = ("parent", "parent theme", "parent code", "broader", "net")
_DESCRIPTION_HEADERS = ("description", "definition")
_EXAMPLE_HEADERS = ("example", "keyword")
_CODE = re.compile(r"[A-Za-z]{0,3}[-_.]?\d[\d._-]*[a-z]?")

_Cells = dict[str, str]
"""A row's non-empty cells, by normalised header."""


class CodebookEntry(NamedTuple):
    name: str
    parent: str = ""
    description: str = ""
    examples: Sequence[str] = ()
    match: Iri | None = None
    notation: str = ""


def read_codebook(path: Path) -> list[CodebookEntry]:
    """Return the entries of the codebook at `path`. Raise InputError if any row is invalid."""
    rows = _read_rows(path)
    if not rows:
        raise InputError(f"{path.name} holds no themes")
    name_headers = [
        header for header in _NAME_HEADERS if _contains_names((cells for _, cells in rows), header)
    ]
    if not name_headers:
        raise InputError(
            f"{path.name} has no column `theme` that holds names: codes alone say nothing of a theme"
        )
    name_header = name_headers[0]
    entries = []
    for number, cells in rows:
        if name_header not in cells:
            raise InputError(f"{path.name}, row {number}: it has no name in the column {name_header!r}")
        entries.append(_build_entry(cells.pop(name_header), cells))
    names = {entry.notation: entry.name for entry in entries if entry.notation}
    return [entry._replace(parent=names.get(entry.parent, entry.parent)) for entry in entries]


def _read_rows(path: Path) -> list[tuple[int, _Cells]]:
    from ...sources.files import RowReader
    from ...sources.names import split_header
    from ...sources.row import Hints, SkippedItem

    rows = []
    for row in RowReader(path, Hints(texts=("theme", "code", "label"))):
        if isinstance(row, SkippedItem):
            continue
        if row.problem:
            raise InputError(f"{path.name}, row {row.number}: {row.problem}")
        cells = {" ".join(split_header(header)): value.strip() for header, value in row.cells.items()}
        if any(cells.values()):
            rows.append((row.number, {header: value for header, value in cells.items() if value}))
    return rows


def _contains_names(rows: Iterable[_Cells], header: str) -> bool:
    values = [cells[header] for cells in rows if header in cells]
    return 2 * sum(not _CODE.fullmatch(value) for value in values) > len(values)


def _build_entry(name: str, cells: _Cells) -> CodebookEntry:
    def get_cell(headers: Sequence[str]) -> str:
        return next(filter(None, map(cells.get, headers)), "")

    examples = [example.strip() for example in re.split(r"[|;\n]", get_cell(_EXAMPLE_HEADERS))]
    return CodebookEntry(
        " ".join(name.split()),
        " ".join(get_cell(_PARENT_HEADERS).split()),
        get_cell(_DESCRIPTION_HEADERS),
        list(filter(None, examples)),
        notation=get_cell(_CODE_HEADERS),
    )


def read_loaded_scheme(database: Database, iri: str) -> list[CodebookEntry]:
    """Return the entries of the SKOS scheme `iri`. Deeper concepts become direct children of their top concept."""
    facts: dict[Iri, list[Row]] = defaultdict(list)
    for row in database.select_rows("themes/loaded", scheme=validate_iri(iri)):
        facts[row["concept"]].append(row)
    if not facts:
        raise InputError(f"the store has no SKOS concepts in a scheme or graph <{iri}>: `load` it first")

    def list_values(concept: Iri, name: str) -> list[str]:
        return list(dict.fromkeys(row[name] for row in facts[concept] if row[name]))

    names = {concept: next(iter(list_values(concept, "name")), get_local_name(concept)) for concept in facts}
    return [
        CodebookEntry(
            name,
            names.get(Iri(min(list_values(concept, "top"), default="")), ""),
            " ".join(list_values(concept, "description")),
            list_values(concept, "example"),
            concept,
            next(iter(list_values(concept, "notation")), ""),
        )
        for concept, name in names.items()
    ]
