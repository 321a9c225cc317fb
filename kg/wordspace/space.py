"""Random indexing: a word's vector is the weighted sum of the index vectors of the words that co-occur with it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.preprocessing import normalize

from .features import Features
from .tagger import FeatureTable, Tagger

DIMENSIONS = 1_000
NON_ZEROS = 10
MAX_WORDS = 30_000
_PASSAGE_WORDS = 40
"""The co-occurrence window. Narrower windows capture syntax instead of topics."""
_SKETCH_DIMENSIONS = 64
"""The size of the random projection that estimates a centroid's norm."""
_HALF_WEIGHT_COUNT = 30
"""A word with this count has half weight in a centroid, since its vector is still noisy."""
_WORD_WEIGHT, _CONCEPT_WEIGHT, _CONSTRUCTION_WEIGHT = 0.5, 0.3, 0.1
"""Relative to the centroid, which has norm 1."""


class WordSpace:
    def __init__(self, background: Sequence[Features]) -> None:
        self._words = CountVectorizer(analyzer=list, binary=True, max_features=MAX_WORDS, dtype=np.float32)
        passages = self._words.fit_transform(
            part for text in background for part in _split_passages(text.words)
        )
        counts = np.asarray(passages.sum(0))[0]
        self._idf = np.log((passages.shape[0] + 1) / counts)
        self._weights = self._idf * counts / (counts + _HALF_WEIGHT_COUNT)
        vectors = normalize((_compute_ppmi(passages) @ _generate_index_vectors(len(counts))).toarray())
        # Subtract the mean vector, which carries no information.
        self._vectors = vectors - counts @ vectors / counts.sum()
        # The blank row prevents an empty vocabulary, which sklearn rejects.
        self._concepts = TfidfVectorizer(analyzer=list, binary=True).fit(
            [[""], *(t.concepts for t in background)]
        )
        self._constructions = sorted({name for text in background for name in text.constructions})

    def compile_tagger(self, weights: Any, intercepts: Any, labels: list[str]) -> Tagger:
        """Convert a linear model over the rows of `embed_texts` to a `Tagger`, with a few numbers for each feature."""
        words, concepts = self._words.get_feature_names_out(), self._concepts.get_feature_names_out()
        centroid_weights, word_weights, concept_weights, construction_weights = np.split(
            weights.T, np.cumsum([DIMENSIONS, len(words), len(concepts)])
        )
        weighted = self._vectors * self._weights[:, None]
        projection = (
            np.random.default_rng(0).normal(size=(DIMENSIONS, _SKETCH_DIMENSIONS)) / _SKETCH_DIMENSIONS**0.5
        )
        idf = self._concepts.idf_[:, None]
        return Tagger(
            labels,
            intercepts,
            FeatureTable.from_names(words, weighted @ centroid_weights, weighted @ projection),
            FeatureTable.from_names(
                words, _WORD_WEIGHT * self._idf[:, None] * word_weights, self._idf[:, None]
            ),
            FeatureTable.from_names(concepts, _CONCEPT_WEIGHT * idf * concept_weights, idf),
            FeatureTable.from_names(
                self._constructions,
                _CONSTRUCTION_WEIGHT * construction_weights,
                np.zeros((len(construction_weights), 0)),
            ),
        )

    def embed_texts(self, texts: Sequence[Features]) -> Any:
        """Return a feature row for each of `texts`: its centroid, words, concepts and constructions."""
        word_matrix = self._words.transform([text.words for text in texts])
        construction_matrix = np.array(
            [[name in text.constructions for name in self._constructions] for text in texts]
        )
        parts = [
            normalize(word_matrix.multiply(self._weights).tocsr().astype(np.float32) @ self._vectors),
            _WORD_WEIGHT * normalize(word_matrix.multiply(self._idf).tocsr()),
            _CONCEPT_WEIGHT * self._concepts.transform([text.concepts for text in texts]),
            _CONSTRUCTION_WEIGHT * construction_matrix,
        ]
        return sparse.hstack(parts, "csr")


def _split_passages(words: list[str]) -> Iterator[list[str]]:
    return (words[start : start + _PASSAGE_WORDS] for start in range(0, len(words), _PASSAGE_WORDS))


def _compute_ppmi(passages: Any) -> Any:
    """Return the positive pointwise mutual information of word pairs in `passages`, weighted towards frequent pairs."""
    cooccurrences = (passages.T @ passages).tocoo()
    counts = np.where(cooccurrences.row == cooccurrences.col, 0, cooccurrences.data)
    totals = np.bincount(cooccurrences.row, counts) + 1e-9
    expected = totals[cooccurrences.row] * (totals**0.75 / (totals**0.75).sum())[cooccurrences.col]
    cooccurrences.data = (np.log(np.maximum(counts / expected, 1)) * np.log1p(counts) ** 2).astype(np.float32)
    return cooccurrences.tocsr()


def _generate_index_vectors(count: int) -> Any:
    rng = np.random.default_rng(0)
    signs = rng.choice(np.array([-1, 1], np.float32), count * NON_ZEROS)
    coordinates = np.repeat(np.arange(count), NON_ZEROS), rng.integers(DIMENSIONS, size=len(signs))
    return sparse.csr_array((signs, coordinates), (count, DIMENSIONS))
