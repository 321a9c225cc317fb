"""BabelSenticNet languages in a store: one graph each, separate from the English network that scores texts."""

from ..errors import InputError
from ..vocab import Iri
from .database import Database
from .directory import Store


def remove_language(store: Store, language: str) -> None:
    graph = list_language_graphs(store.get_snapshot()).get(language)
    if graph is None:
        raise InputError(f"The language {language!r} has not been added to this store.")
    with store.open_writer() as writer:
        writer.remove_triples(graph)
        writer.commit()


def list_language_graphs(database: Database) -> dict[str, Iri]:
    """Return the graph IRI of each language in `database`, keyed by language code."""
    rows = database.select_rows("exchange/languages")
    return {row["language"]: row["graph"] for row in rows}
