"""Embedding of statements in a vector space in which statements on the same theme are similar."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...nlp.english.rules import get_word_list
from ...nlp.english.words import get_base_form
from ...vocab import Iri
from .embedding import DIMENSIONS, Vectors, embed_texts, normalise_vectors
from .statements import Statement

WEIGHTS = {"sentence": 1.0, "topic": 0.6, "expression": 0.3, "aspect": 0.5}
"""The weight of each part's vector, tuned on the development sets of benchmarks/themes.py."""
DOCUMENT_WEIGHT = 0.8

_FULL_SENTENCE_WORDS, _SHORT_TEXT_SENTENCES = 10, 3
_MIN_OCCURRENCES, _MIN_DEMONSTRATIVE_RATE = 3, 0.08


@dataclass(frozen=True)
class Space:
    wholes: frozenset[str]
    """The nouns that denote the reviewed item as a whole, such as hotel or app."""
    centres: Vectors
    """The mean vector of each part, subtracted to remove what all the texts have in common."""

    @classmethod
    def from_statements(cls, statements: Sequence[Statement]) -> Self:
        uncentred = cls(_find_whole_nouns(statements), np.zeros((len(WEIGHTS), DIMENSIONS), np.float32))
        texts = (list(filter(None, uncentred._list_part_texts(statements, part))) or [""] for part in WEIGHTS)
        return cls(uncentred.wholes, np.array([embed_texts(part_texts).mean(0) for part_texts in texts]))

    def embed_statements(self, statements: Sequence[Statement]) -> Vectors:
        """Return a unit vector for each of `statements`, which must comprise complete documents."""
        return normalise_vectors(np.sum(list(self.embed_parts(statements).values()), axis=0))

    def embed_parts(self, statements: Sequence[Statement]) -> dict[str, Vectors]:
        parts = {}
        for (part, weight), centre in zip(WEIGHTS.items(), self.centres, strict=True):
            texts = self._list_part_texts(statements, part)
            present = np.array(list(map(bool, texts)), np.float32)[:, None]
            parts[part] = weight * present * (embed_texts(texts) - centre)
        document = _embed_documents(statements, parts["sentence"])
        # Down-weight sentences under 10 words so that the document vector dominates.
        parts["sentence"] *= np.array(
            [_get_length_weight(statement.sentence) for statement in statements], np.float32
        )[:, None]
        return parts | {"document": document}

    def get_specific_topic(self, statement: Statement) -> str:
        """Return the topic of `statement`, or "" if it denotes the reviewed item as a whole."""
        is_whole = statement.head in self.wholes or statement.topic in get_word_list("wholeThings")
        return "" if is_whole else statement.topic

    def is_specific(self, statement: Statement) -> bool:
        return bool(statement.aspect or self.get_specific_topic(statement))

    def list_verdicts(self) -> list[str]:
        """Return the overall verdict templates, instantiated with each noun in `wholes`."""
        wholes = sorted(self.wholes) or ["product"]
        return sorted(
            {verdict.replace("THING", whole) for verdict in get_word_list("verdicts") for whole in wholes}
        )

    def _list_part_texts(self, statements: Sequence[Statement], part: str) -> list[str]:
        if part == "topic":
            return list(map(self.get_specific_topic, statements))
        return [getattr(statement, part) for statement in statements]


def split_words(sentence: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", sentence.lower())


def _find_whole_nouns(statements: Sequence[Statement]) -> frozenset[str]:
    """Return the topics of `statements` that often follow "this": reviewers write "this hotel" but "the room"."""
    word_counts: Counter[str] = Counter()
    demonstrative_counts: Counter[str] = Counter()
    for sentence in {statement.sentence for statement in statements}:
        words = split_words(sentence)
        for previous_word, word in zip(["", *words], map(get_base_form, words), strict=False):
            word_counts[word] += 1
            demonstrative_counts[word] += previous_word in ("this", "these")
    topics = Counter(statement.head for statement in statements)
    return frozenset(
        word
        for word, count in demonstrative_counts.items()
        if min(count, topics[word]) >= _MIN_OCCURRENCES
        and count >= _MIN_DEMONSTRATIVE_RATE * word_counts[word]
    )


def _get_length_weight(sentence: str) -> float:
    return min(1, len(sentence.split()) / _FULL_SENTENCE_WORDS)


def _embed_documents(statements: Sequence[Statement], sentences: Vectors) -> Vectors:
    """Return the document vector of each of `statements`. Long documents have many themes, so are down-weighted."""
    weighted: dict[Iri, dict[str, Vectors]] = defaultdict(dict)
    for statement, vector in zip(statements, sentences, strict=True):
        weighted[statement.document][statement.sentence] = vector * np.float32(
            _get_length_weight(statement.sentence)
        )
    directions = normalise_vectors(
        np.array([sum(vectors.values()) for vectors in weighted.values()]).reshape(-1, DIMENSIONS)
    )
    weights = (
        DOCUMENT_WEIGHT * min(1, _SHORT_TEXT_SENTENCES / len(vectors)) ** 2 for vectors in weighted.values()
    )
    by_document = dict(zip(weighted, map(np.multiply, directions, weights), strict=True))
    return np.array([by_document[statement.document] for statement in statements], np.float32).reshape(
        -1, DIMENSIONS
    )
