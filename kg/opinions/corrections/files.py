"""Import and export of corrections: user-maintained tables, and Turtle exported by another store."""

import datetime
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pyoxigraph import NamedNode, RdfFormat

from ...errors import InputError
from ...sources.files import RowReader
from ...sources.names import split_header
from ...sources.row import Hints, SkippedItem
from ...store.database import Database, WritableDatabase
from ...syntaxes import write_rdf
from ...vocab import NIF, G, Row, compute_digest, get_local_name
from ..core.fixes import Anchor
from ..core.lexicon import read_aliases
from ..core.table import Table
from .edits import Correction, Editor, is_primitive

# The apostrophe that prevents a spreadsheet from evaluating "=(" as a formula.
_FORMULA_ESCAPE = re.compile(r"^'(?=[=+\-@])")
_HEADERS = {
    "concept": ("concept", "word", "phrase", "term", "column 1"),
    "polarity": ("polarity", "score", "value", "column 2"),
    "topic": ("topic", "column 3"),
    "note": ("note", "comment"),
    "author": ("author",),
    "time": ("time",),
}


def list_corrections(database: Database) -> list[Row]:
    """Return the active corrections in `database`, with concepts and topics as names."""
    return [
        row
        | {"concept": get_local_name(row["concept"]), "topic": row["topic"] and get_local_name(row["topic"])}
        for row in database.select_rows("corrections/list")
    ]


def list_fixes(database: Database) -> Table:
    """Return the active fixes in `database`, each with its sentence and expression if the text still has them."""
    table, rows = Table.from_query(database, "corrections/fixes"), []
    for row in table.rows:
        anchor, text = (
            Anchor.from_json(row.pop("anchor")),
            database.get_value(row["document"], NIF.isString) or "",
        )
        quote = text[anchor.start : anchor.start + anchor.length]
        quote = quote if compute_digest(quote) == anchor.sentence else ""
        names = {
            "label": row["label"] and get_local_name(row["label"]).lower(),
            "topic": row["topic"] and get_local_name(row["topic"]),
        }
        del row["themeNode"]
        rows.append({"words": quote[slice(*anchor.expression)], "quote": quote} | row | names)
    return Table(("words", "quote", *table.columns[:-2]), rows, table.sparql)


def list_merges(database: Database) -> dict[str, str]:
    return {
        get_local_name(row["topic"]): get_local_name(row["into"])
        for row in database.select_rows("corrections/merges")
    }


def export_turtle(database: Database) -> str:
    chunks: list[bytes] = []
    write_rdf(database.run_query("corrections/exportable"), chunks.append, "ttl")
    return b"".join(chunks).decode()


def import_corrections(editor: Editor, path: Path) -> None:
    if path.suffix.lower() == ".ttl":
        corrections, merged, holders = _read_turtle(path)
    else:
        corrections, merged, holders = list(_read_table(path)), {}, {}
    if not corrections and not merged and not holders:
        raise InputError(f"{path.name} holds no corrections")
    for correction in _lowercase_word_list(editor.database, corrections):
        editor.set_correction(correction, any_topic=True)
    for name, into in merged.items():
        editor.link_topics(editor.minter.mint_node("topic", name), editor.minter.mint_node("topic", into))
    for alias, name in holders.items():
        editor.add_alias(alias, name)


def _lowercase_word_list(database: Database, corrections: list[Correction]) -> list[Correction]:
    """Lower-case `corrections` if all are upper-case and any is not a primitive: such a list contains words."""
    names = [correction.concept for correction in corrections]
    if all(map(str.isupper, names)) and not all(is_primitive(database, name) for name in names):
        return [replace(correction, concept=correction.concept.lower()) for correction in corrections]
    return corrections


def _read_turtle(path: Path) -> tuple[list[Correction], dict[str, str], dict[str, str]]:
    scratch = WritableDatabase()
    try:
        scratch.oxigraph.load(
            path.read_text("utf-8-sig"), RdfFormat.TURTLE, to_graph=NamedNode(G.corrections)
        )
        corrections = []
        for row in list_corrections(scratch):
            row["polarity"] = float(row["polarity"])
            row["time"] = _parse_time(row["time"])
            corrections.append(Correction(**row))
    except (SyntaxError, ValueError, OSError) as error:
        raise InputError(f"cannot read corrections from {path.name}: {error}") from error
    return corrections, list_merges(scratch), read_aliases(scratch)


def _read_table(path: Path) -> Iterator[Correction]:
    """Yield the corrections in the table at `path`. An invalid row raises: a partial import would skew scores."""
    for row in RowReader(path, Hints(texts=("polarity",))):
        if isinstance(row, SkippedItem):
            continue
        by_header = {
            " ".join(split_header(header)): _FORMULA_ESCAPE.sub("", value)
            for header, value in row.cells.items()
        }
        cells = {
            field: next((by_header[name] for name in names if by_header.get(name)), None)
            for field, names in _HEADERS.items()
        }
        location = f"{path.name}, row {row.number}"
        concept, polarity = cells.pop("concept"), cells.pop("polarity")
        if not concept or not polarity:
            raise InputError(f"{location}: {row.problem or 'it needs a concept and a polarity'}")
        try:
            value = float(polarity.replace(",", ".").replace("−", "-"))
        except ValueError:
            raise InputError(f"{location}: the polarity {polarity!r} is not a number") from None
        yield Correction(
            concept, value, cells["topic"], cells["note"], cells["author"], _parse_time(cells["time"])
        )


def _parse_time(text: str | None) -> datetime.datetime | None:
    try:
        return datetime.datetime.fromisoformat(text or "")
    except ValueError:
        return None
