"""A serializable classifier, which a store keeps to tag later documents. It contains hashes, never words."""

import base64
import io
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from ..vocab import compute_digest
from .features import Features


class FeatureTable(NamedTuple):
    """For each feature of one kind: its term in each label's score, and in the norm that scales the scores."""

    hashes: Any
    scores: Any
    lengths: Any

    @classmethod
    def from_names(cls, names: Iterable[str], scores: Any, lengths: Any) -> Self:
        hashes = _hash_names(names)
        order = hashes.argsort()
        return cls(hashes[order], scores[order].astype(np.float16), lengths[order].astype(np.float16))

    def look_up_features(self, names: Iterable[str]) -> tuple[Any, Any]:
        """Return the summed scores of the features `names`, and their norm terms."""
        hashes = _hash_names(set(names))
        indexes = np.searchsorted(self.hashes, hashes)
        in_bounds = indexes < len(self.hashes)
        matched_rows = np.sort(indexes[in_bounds][self.hashes[indexes[in_bounds]] == hashes[in_bounds]])
        return self.scores[matched_rows].astype(float).sum(0), self.lengths[matched_rows].astype(float)


class Tagger(NamedTuple):
    labels: list[str]
    intercepts: Any
    centroid: FeatureTable
    words: FeatureTable
    concepts: FeatureTable
    constructions: FeatureTable

    @classmethod
    def from_base64(cls, packed: str) -> Self:
        labels, intercepts, *arrays = np.load(io.BytesIO(base64.b64decode(packed))).values()
        return cls(
            labels.tolist(),
            intercepts,
            *(FeatureTable(*arrays[start : start + 3]) for start in range(0, len(arrays), 3)),
        )

    def to_base64(self) -> str:
        file = io.BytesIO()
        parts = (self.centroid, self.words, self.concepts, self.constructions)
        np.savez_compressed(file, self.labels, self.intercepts, *(array for part in parts for array in part))
        return base64.b64encode(file.getvalue()).decode()

    def predict_label(self, text: Features) -> str:
        scores = self.intercepts + self.constructions.look_up_features(text.constructions)[0]
        summed, vectors = self.centroid.look_up_features(text.words)
        scores = scores + summed / (np.linalg.norm(vectors.sum(0)) or 1)
        for part, names in ((self.words, text.words), (self.concepts, text.concepts)):
            summed, lengths = part.look_up_features(names)
            scores = scores + summed / (np.linalg.norm(lengths) or 1)
        # Two labels share one score.
        return self.labels[int(scores.argmax() if len(scores) > 1 else scores[0] > 0)]


def _hash_names(names: Iterable[str]) -> Any:
    return np.array([int(compute_digest(name, size=7), 16) for name in names], np.int64)
