"""Detection of names that occur only in the documents being removed."""

import re
from collections.abc import Set
from functools import cached_property

from pyoxigraph import NamedNode

from ...nlp.english.words import is_known_word
from ...store.database import Database
from ...vocab import Iri, get_local_name
from ..core.quads import get_document_iri

_WORD = re.compile(r"[^\W_]+")


class ErasedNames:
    def __init__(self, database: Database, documents: Set[Iri]) -> None:
        """Initialise from `database`, which must still contain `documents`."""
        self._database = database
        self._documents = documents
        self._results: dict[str, bool] = {}

    def is_erased(self, name: str) -> bool:
        """Return whether `name`, which was extracted from the texts, occurs only in the removed documents."""
        return self._is_erased_phrase(_normalise_text(name)) or self.has_erased_proper_name(name)

    def has_erased_proper_name(self, text: str) -> bool:
        """Return whether the user-entered `text` contains an erased proper name. Common words are ignored."""
        words = self._proper_name_words.intersection(_normalise_text(text).split())
        return any(map(self._is_erased_phrase, words))

    def _is_erased_phrase(self, phrase: str) -> bool:
        if phrase not in self._results:
            removed, remaining = self._texts
            self._results[phrase] = (
                bool(phrase) and f" {phrase} " in removed and f" {phrase} " not in remaining
            )
        return self._results[phrase]

    @cached_property
    def _texts(self) -> tuple[str, str]:
        """The normalised words of the removed documents, and of the remaining ones."""
        removed: list[str] = []
        remaining: list[str] = []
        for node, words in self._database.run_query("store/words"):
            text = get_local_name(words.value) if isinstance(words, NamedNode) else words.value
            (removed if get_document_iri(Iri(node.value)) in self._documents else remaining).append(
                f" {_normalise_text(text)} "
            )
        return "|".join(removed), "|".join(remaining)

    @cached_property
    def _proper_name_words(self) -> set[str]:
        """The words of proper names in the removed documents. Dictionary words (Echo, Prime) count only for people."""
        rows = self._database.select_rows("store/proper_names", documents=self._documents)
        return {
            word
            for row in rows
            for word in _normalise_text(row["name"]).split()
            if row["isPerson"] or not is_known_word(word)
        }


def _normalise_text(text: str) -> str:
    return " ".join(_WORD.findall(text.casefold()))
