"""Runs SenticNet 5's substitution network, as trained by `learning.discovery`, through ONNX."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from ..nlp.checkpoint import fetch_base_file, load_base_weights
from ..nlp.english.tokenizer import split_sentences
from ..nlp.english.words import get_base_form
from ..nlp.paths import TRAINED_DIRECTORY
from ..nlp.pretrained import TOKENIZER
from . import Index, Slot
from .pieces import WordPieces

NETWORK_FILE = TRAINED_DIRECTORY / "bilstm.onnx"
WINDOW = 12
"""Words of context on each side of a target."""
_PROPOSAL_COUNT = 40
_CONTEXT_WEIGHT = 6
"""Cosines with a context vary less than cosines with a word. Tuned on the SemEval-2007 trial set."""

Matrix = NDArray[np.float32]


def normalize_rows(rows: Matrix) -> Matrix:
    scaled: Matrix = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9)
    return scaled


class WordVectors:
    """The network's frozen inputs: the sum of a word's pieces in the base encoder's table. "" is padding."""

    def __init__(self) -> None:
        self.pieces = WordPieces(fetch_base_file(TOKENIZER))
        self._table = load_base_weights()["embeddings.word_embeddings.weight"]

    def embed_words(self, words: Sequence[str]) -> Matrix:
        sums = np.stack([self._table[self.pieces.encode_word(word) if word else []].sum(0) for word in words])
        return normalize_rows(sums) * np.float32(sums.shape[1] ** 0.5 / 2)


class BiLstmRanker:
    """Candidate b for word c in context v scores the weighted sum or product of cos(b, c) and cos(b, v)."""

    def __init__(self, path: Path = NETWORK_FILE, index: Index = "sum") -> None:
        self.vectors = WordVectors()
        self._session = onnxruntime.InferenceSession(path)
        self._index = index

    def encode_targets(self, words: Sequence[str]) -> Matrix:
        padding = self.vectors.embed_words([""] * WINDOW)[None]
        return self._run_model("targets", padding, padding, self.vectors.embed_words(words))

    def encode_contexts(self, left: Matrix, right: Matrix) -> Matrix:
        """Return a context vector for each pair of word-vector windows in `left` and `right`."""
        return self._run_model("contexts", left, right, left[0])

    def propose_candidates(self, slot: Slot) -> list[str]:
        best = np.argsort(-self._compute_similarities(slot, self._vocabulary))[:_PROPOSAL_COUNT]
        return [self.vectors.pieces.lemmas[index] for index in best]

    def score_candidates(self, slot: Slot, candidates: Sequence[str]) -> list[float]:
        return list(map(float, self._compute_similarities(slot, self.encode_targets(candidates))))

    def _compute_similarities(self, slot: Slot, candidates: Matrix) -> Matrix:
        padding = [""] * WINDOW
        left, right = (
            (padding + _tokenize_words(slot.before))[-WINDOW:],
            (_tokenize_words(slot.after) + padding)[:WINDOW],
        )
        context_cosines: Matrix = (
            candidates
            @ self.encode_contexts(
                self.vectors.embed_words(left)[None], self.vectors.embed_words(right)[None]
            )[0]
        )
        word_cosines: Matrix = candidates @ self.encode_targets([get_base_form(slot.word.lower())])[0]
        if self._index == "sum":
            return word_cosines + _CONTEXT_WEIGHT * context_cosines
        # Add 1, so that two negative cosines do not give a positive product.
        return (1 + word_cosines) * (1 + context_cosines) ** _CONTEXT_WEIGHT

    @cached_property
    def _vocabulary(self) -> Matrix:
        return self.encode_targets(self.vectors.pieces.lemmas)

    def _run_model(self, output: str, left: Matrix, right: Matrix, words: Matrix) -> Matrix:
        return normalize_rows(self._session.run([output], {"left": left, "right": right, "words": words})[0])


def _tokenize_words(text: str) -> list[str]:
    return [token.word for sentence in split_sentences(text) for token in sentence]
