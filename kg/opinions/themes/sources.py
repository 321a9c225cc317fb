"""Selection of the sources for theme discovery. The synthetic sample is used only if it is the only source."""

import csv

from ...sample import SAMPLE
from ...store.database import Database
from ...vocab import NIF, Iri


def list_discovery_sources(database: Database) -> list[Iri]:
    sources = set(database.select_column("store/sources"))
    return sorted(sources - find_sample_sources(database) or sources)


def find_sample_sources(database: Database) -> set[Iri]:
    return {
        row["source"]
        for row in database.select_rows("store/sources")
        if _is_sample(database, row["source"], row["name"])
    }


def _is_sample(database: Database, source: Iri, name: str) -> bool:
    if not name.startswith(SAMPLE.stem):
        return False
    with SAMPLE.open(encoding="utf-8", newline="") as file:
        texts = {row["text"] for row in csv.DictReader(file)}
    documents = database.select_column("store/source_documents", source=source)
    return all(database.get_value(document, NIF.isString) in texts for document in documents)
