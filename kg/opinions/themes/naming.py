"""Naming of statement groups from their topics and the aspects of their reasons."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...nlp.english.words import get_base_form
from .embedding import Vectors, embed_texts, normalise_vectors
from .space import Space, split_words
from .statements import Statement

_MAX_CANDIDATES = 12
_MIN_COVERAGE = 0.1
"""The minimum fraction of a group's statements that contain its name. A rarer name would mislabel the rest."""
_MIN_USE_FRACTION = 0.5
"""The minimum fraction of a name's occurrences that must be in the top-level theme that it names."""
_MIN_TOPIC_RATE = 0.05
"""Excludes words that are frequent but rarely the topic, such as "get"."""
_MIN_FIRST_NAME_RATIO = 0.8
"""If the best name is not concentrated in the group, a substitute needs this fraction of its score."""
_MIN_SECOND_NAME_RATIO = 0.6
"""A second name needs this fraction of the first name's score, and must cover different statements."""
_SYNONYM_SIMILARITY = 0.6


class Namer:
    def __init__(self, statements: Sequence[Statement], points: Vectors, space: Space) -> None:
        self._points, self._centre = points, space.centres[1]
        self._spellings = _find_common_spellings(statements)
        candidates = {name for statement in statements for name in _get_candidate_names(statement, space)}
        self._names = [
            _get_candidate_names(statement, space) | (_extract_ngrams(statement.sentence) & candidates)
            for statement in statements
        ]
        self._topic_names = [_get_candidate_names(statement, space) for statement in statements]
        self._total_counts = Counter(name for names in self._names for name in names)
        topic_counts = Counter(name for names in self._topic_names for name in names)
        self._topic_rates = {name: count / self._total_counts[name] for name, count in topic_counts.items()}

    def choose_top_name(self, members: NDArray[np.bool_]) -> str | None:
        """Return a name for the statements in the mask `members`, or None if they have too little in common."""
        ranked = self._rank_names(members)
        concentrated = [(name, score) for name, score in ranked if self._is_concentrated(name, members)]
        if not concentrated or concentrated[0][1] < _MIN_FIRST_NAME_RATIO * ranked[0][1]:
            return None
        (first, best_score), *others = concentrated
        for second, score in others:
            if score >= _MIN_SECOND_NAME_RATIO * best_score and self._are_distinct(first, second, members):
                return _capitalise_name(f"{self._get_spelling(first)} and {self._get_spelling(second)}")
        return _capitalise_name(self._get_spelling(first))

    def choose_narrower_name(self, members: NDArray[np.bool_], used_names: Container[str]) -> str | None:
        """Return the best name for the mask `members` that is not in the lower-case `used_names`, or None."""
        names = (self._get_spelling(name) for name, _ in self._rank_names(members))
        return next((_capitalise_name(name) for name in names if name.lower() not in used_names), None)

    def _rank_names(self, members: NDArray[np.bool_]) -> list[tuple[str, float]]:
        """Rank names for the mask `members` by frequency inside, rarity outside and similarity to the centre."""
        member_indexes = np.flatnonzero(members)
        member_counts = Counter(name for index in member_indexes for name in sorted(self._names[index]))
        topic_counts = Counter(name for index in member_indexes for name in self._topic_names[index])
        weights = {
            name: math.sqrt(count * (topic_counts[name] + count * self._topic_rates[name]))
            * count
            / self._total_counts[name]
            for name, count in member_counts.items()
            if count >= _MIN_COVERAGE * len(member_indexes) and self._topic_rates[name] >= _MIN_TOPIC_RATE
        }
        names = sorted(weights, key=lambda name: (-weights[name], name))[:_MAX_CANDIDATES]
        similarities = normalise_vectors(embed_texts(names) - self._centre) @ normalise_vectors(
            self._points[members].mean(0)
        )
        scores = [
            math.sqrt(weights[name]) * max(similarity, 0.05)
            for name, similarity in zip(names, similarities, strict=True)
        ]
        return sorted(zip(names, scores, strict=True), key=lambda pair: -pair[1])

    def _is_concentrated(self, name: str, members: NDArray[np.bool_]) -> bool:
        use_count = sum(name in self._names[index] for index in np.flatnonzero(members))
        return use_count >= _MIN_USE_FRACTION * self._total_counts[name]

    def _are_distinct(self, first: str, second: str, members: NDArray[np.bool_]) -> bool:
        name_sets = [self._names[index] for index in np.flatnonzero(members) if second in self._names[index]]
        is_separate = sum(first not in names for names in name_sets) > 0.7 * len(name_sets)
        first_vector, second_vector = embed_texts([first, second])
        return (
            is_separate
            and first_vector @ second_vector < _SYNONYM_SIMILARITY
            and set(first.split()).isdisjoint(second.split())
        )

    def _get_spelling(self, name: str) -> str:
        """Return the most frequent spelling of `name`, such as "seats" or "North Korea"."""
        return self._spellings.get(name, name)


def _capitalise_name(name: str) -> str:
    return name[0].upper() + name[1:]


def _get_candidate_names(statement: Statement, space: Space) -> set[str]:
    return {space.get_specific_topic(statement), statement.aspect} - {""}


def _extract_ngrams(sentence: str) -> set[str]:
    lemmas = list(map(get_base_form, split_words(sentence)))
    return {*lemmas, *map(" ".join, pairwise(lemmas))}


def _find_common_spellings(statements: Sequence[Statement]) -> dict[str, str]:
    """Return the most frequent singular or plural spelling of each unigram and bigram in `statements`."""
    spelling_counts: dict[str, Counter[str]] = defaultdict(Counter)
    for statement in statements:
        # Skip the first word, which is always capitalised.
        words = re.findall(r"[^\W\d_]+", statement.sentence)[1:]
        for *before, last in [*zip(words), *pairwise(words)]:
            lemma = get_base_form(last.lower())
            if last.lower() == lemma or last.endswith("s"):
                spelling_counts[" ".join([*before, lemma]).lower()][" ".join([*before, last])] += 1
    return {name: counts.most_common(1)[0][0] for name, counts in spelling_counts.items()}
