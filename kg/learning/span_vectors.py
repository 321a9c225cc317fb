"""Chooses the spans whose vectors the student learns, and encodes those vectors for the corpus files."""

import base64
import random
import zlib
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..nlp.analysis import TokenSpan
from ..nlp.tokens import Token

SPANS_PER_SENTENCE = 2
_CLAUSE_BOUNDARIES = frozenset(", ; : -- ... ( ) and but so because although though while if when".split())
_MAX_PHRASE_TOKENS = 8


def select_vector_spans(tokens: Sequence[Token]) -> tuple[TokenSpan, TokenSpan]:
    """Return the whole sentence, and a pseudo-random part of it: a clause if there are several, else a phrase."""
    rng = random.Random(zlib.crc32(" ".join(token.word for token in tokens).encode()))
    boundaries = [index for index, token in enumerate(tokens) if token.word in _CLAUSE_BOUNDARIES]
    clauses = [
        TokenSpan(start + 1, end)
        for start, end in pairwise([-1, *boundaries, len(tokens)])
        if end - start > 2
    ]
    if len(clauses) > 1:
        return TokenSpan(0, len(tokens)), rng.choice(clauses)
    length = min(len(tokens), rng.randint(3, _MAX_PHRASE_TOKENS))
    start = rng.randint(0, len(tokens) - length)
    return TokenSpan(0, len(tokens)), TokenSpan(start, start + length)


def encode_vector(vector: NDArray[np.float32]) -> str:
    """Return the direction of `vector` as base64 of int8."""
    levels = np.round(127 * vector / max(float(np.abs(vector).max()), 1e-9))
    return base64.b64encode(levels.astype(np.int8).tobytes()).decode()


def decode_vector(encoded: str) -> NDArray[np.int8]:
    return np.frombuffer(base64.b64decode(encoded), np.int8)
