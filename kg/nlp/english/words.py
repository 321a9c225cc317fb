"""The English vocabulary and lemmatizer."""

import gzip
from functools import cache, lru_cache
from typing import NamedTuple

from ..paths import TRAINED_DIRECTORY
from .rules import get_word_mapping

WORDS_FILE = TRAINED_DIRECTORY / "words.tsv.gz"

_CACHE_SIZE = 50_000
_INFLECTED_VERB = frozenset({"VBD", "VBG", "VBN", "VBZ"})


class Forms(NamedTuple):
    """A word's lemma as a plural noun, as an inflected verb, and when its class is unknown."""

    noun: str
    verb: str
    base: str


@cache
def _load_word_table() -> dict[str, str]:
    # Rows are split on first use, which keeps start-up short.
    lines = gzip.decompress(WORDS_FILE.read_bytes()).decode().splitlines()
    return dict(line.partition("\t")[::2] for line in lines)


def is_known_word(word: str) -> bool:
    return word in _load_word_table()


def list_known_words() -> list[str]:
    return list(_load_word_table())


def _get_forms(word: str) -> Forms:
    row = _load_word_table().get(word)
    if row:
        return Forms(*(form or word for form in row.split("\t")))
    if row is None and word.endswith(("ed", "ing")):
        stem = word.removesuffix("ed").removesuffix("ing")
        verb = next(filter(is_known_word, (stem + "e", stem, stem[:-1])), word)
        return Forms(word, verb, word)
    if row is None and len(word) > 3 and word.endswith("s") and not word.endswith("ss"):
        return Forms(word[:-1], word[:-1], word[:-1])
    return Forms(word, word, word)


@lru_cache(maxsize=_CACHE_SIZE)
def lemmatize_word(word: str, tag: str) -> str:
    """Return the lemma of the lower-case `word` with the Penn Treebank `tag`. Adjectives keep their degree."""
    if tag == "NNS":
        return _get_forms(word).noun
    if word in get_word_mapping("fixedLemmas"):
        return get_word_mapping("fixedLemmas")[word]
    if tag in _INFLECTED_VERB:
        return "be" if word == "'s" else _get_forms(word).verb
    return word


@lru_cache(maxsize=_CACHE_SIZE)
def get_base_form(word: str) -> str:
    """Return the most probable lemma of the lower-case `word`, without context."""
    return get_word_mapping("fixedLemmas").get(word) or _get_forms(word).base


def get_possible_lemmas(word: str) -> tuple[str, ...]:
    """Return `word` and its lemma under every tag."""
    return (word, get_base_form(word), lemmatize_word(word, "NNS"), lemmatize_word(word, "VBZ"))
