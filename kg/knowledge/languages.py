"""Loading of a BabelSenticNet language into a separate graph of a store."""

import re
from pathlib import Path

from ..errors import InputError
from ..store.database import WritableDatabase
from ..vocab import DCT, RDFS, G
from . import senticnet


def add_language(database: WritableDatabase, language: str, release: Path | None) -> None:
    """Load `release` (default: the `senticnet` package's) for `language`, replacing any previous one."""
    if language == "en":
        raise InputError("English is already there; choose its release with `init --senticnet FILE`.")
    if not re.fullmatch("[a-z]{2,3}", language):
        raise InputError(f"A language is named by two or three small letters, not {language!r}.")
    path = release or senticnet.get_packaged_path(language)
    graph = G[f"senticnet-{language}"]
    database.remove_triples(graph)
    for chunk in senticnet.serialise_release(path, graph, language):
        # A bulk load would make RocksDB rewrite the files that this store shares with the cache.
        database.load_nquads(chunk)
    facts = {DCT.source: G.senticnet, DCT.language: language, RDFS.label: path.name}
    database.add_triples(graph, [(graph, predicate, value) for predicate, value in facts.items()])
