"""Import of a user's link table, with a name and an IRI in each row."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..sources.files import RowReader
from ..sources.row import Hints, Row, SkippedItem
from ..store.database import WritableDatabase
from ..store.directory import Store
from ..vocab import OWL, SG, G, Iri, validate_iri
from .review import Kind, LinkableIndex, accept_node_match, open_link_writer

_IRI_HEADERS = ("iri", "uri", "match", "url")
_NAME_HEADERS = ("name", "subject", "topic", "label")
_IRI = re.compile(r"<?[A-Za-z][\w+.-]*:\S+")


class LinkImportResult(NamedTuple):
    linked: int
    """The number of rows that were imported as links."""
    unknown: list[str]
    """The names that are not in the store, whose rows were skipped."""


def import_links(store: Store, path: Path, kind: Kind | None) -> LinkImportResult:
    """Import the links in `path`, replacing each name's previously imported links so that a table can be corrected."""
    rows = list(dict.fromkeys(_read_links(path)))
    with open_link_writer(store) as writer:
        index = LinkableIndex(writer)
        nodes = {name: index.find_by_name(name, kind) for name, _ in rows}
        for node in {node for named_nodes in nodes.values() for node in named_nodes}:
            _remove_imported_links(writer, node)
        for name, match in rows:
            for node in nodes[name]:
                links = accept_node_match(writer, store.minter, node, match)
                writer.add_triples(G.links, [(link, SG.imported, True) for link in links])
    return LinkImportResult(
        sum(bool(nodes[name]) for name, _ in rows), [name for name in nodes if not nodes[name]]
    )


def _remove_imported_links(writer: WritableDatabase, node: Iri) -> None:
    for row in writer.select_rows("links/node_links", node=node):
        if row["imported"]:
            writer.remove_triples(G.links, row["link"])
            writer.remove_triples(G.links, node, OWL.sameAs, row["match"])


def _read_links(path: Path) -> Iterator[tuple[str, Iri]]:
    """Yield the name and IRI of each row in `path`. Raise InputError on any invalid row."""
    rows = _read_rows(path, header=False)
    # A first line that contains an IRI is not a header.
    if rows and not any(map(_IRI.fullmatch, rows[0].cells.values())):
        rows = _read_rows(path, header=True)
    if not rows:
        raise InputError(f"{path.name} holds no links")
    name_column, iri_column = _find_link_columns(rows[0].cells, path)
    for row in rows:
        name, match = (row.cells.get(column, "").strip() for column in (name_column, iri_column))
        try:
            if row.problem or not (name and match):
                raise InputError(row.problem or "it needs a name and an IRI")
            yield name, validate_iri(match.removeprefix("<").removesuffix(">"))
        except InputError as error:
            raise InputError(f"{path.name}, row {row.number}: {error}") from error


def _read_rows(path: Path, *, header: bool) -> list[Row]:
    return [row for row in RowReader(path, Hints(header=header)) if not isinstance(row, SkippedItem)]


def _find_link_columns(first_row: Mapping[str, str], path: Path) -> tuple[str, str]:
    """Return the name and IRI columns of `first_row`: by content if there are two, otherwise by header."""
    if len(first_row) == 2:
        name, iri = sorted(first_row, key=lambda column: bool(_IRI.fullmatch(first_row[column].strip())))
        return name, iri
    headers = {column.casefold(): column for column in first_row}
    names = [headers[header] for header in _NAME_HEADERS if header in headers]
    iris = [headers[header] for header in _IRI_HEADERS if header in headers]
    if not (names and iris):
        raise InputError(f"{path.name} needs the columns name and iri; it has {', '.join(first_row)}")
    return names[0], iris[0]
