"""Text embeddings from a small network distilled from the base model (learning/theme_vectors.py).

A second transformer pass would nearly double the ingest time. This pools word-piece vectors and adds one layer.
"""

import hashlib
import shutil
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits
from tokenizers import Tokenizer

from ...cache import get_or_build_entry
from ...nlp.checkpoint import fetch_base_file, load_base_weights
from ...nlp.paths import TRAINED_DIRECTORY
from ...nlp.pretrained import TOKENIZER

Vectors = NDArray[np.float32]

DIMENSIONS = 384
NETWORK_FILE = TRAINED_DIRECTORY / "theme_vectors.npz"


def embed_texts(texts: Sequence[str]) -> Vectors:
    """Return a unit vector for each of `texts`, or a zero vector for a text without words."""
    table, rows = (
        _load_piece_table(),
        {text: row_index for row_index, text in enumerate(dict.fromkeys(texts))},
    )
    pooled = np.zeros((len(rows), DIMENSIONS), np.float32)
    for text, row_index in rows.items():
        pooled[row_index] = table[tokenise_to_ids(text)].sum(0)
    pooled = normalise_vectors(pooled) * np.float32(DIMENSIONS**0.5)
    vectors = normalise_vectors(pooled + _apply_layers(pooled, "text")) * pooled.any(1, keepdims=True)
    return np.asarray(vectors[[rows[text] for text in texts]], np.float32)


def limit_to_one_thread() -> AbstractContextManager[object]:
    """Limit BLAS to one thread. Multithreaded products are several times slower on busy cores, and not reproducible."""
    limits: AbstractContextManager[object] = threadpool_limits(1)
    return limits


def normalise_vectors(vectors: NDArray[np.floating]) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


def tokenise_to_ids(text: str) -> list[int]:
    return [piece for word in text.split() for piece in _tokenise_word(word)]


def load_piece_embeddings() -> Vectors:
    """Return the base model's word-piece embeddings, centred and scaled to components of about unit size."""
    embeddings = load_base_weights()["embeddings.word_embeddings.weight"]
    return normalise_vectors(embeddings - embeddings.mean(0)) * np.float32(DIMENSIONS**0.5)


@lru_cache(100_000)
def _tokenise_word(word: str) -> list[int]:
    ids: list[int] = _load_tokenizer().encode(word, add_special_tokens=False).ids
    return ids


def _apply_layers(inputs: Vectors, name: str) -> Vectors:
    weights = _load_weights()
    hidden = np.maximum(inputs @ weights[f"{name}_in.weight"].T + weights[f"{name}_in.bias"], 0)
    output: Vectors = hidden @ weights[f"{name}_out.weight"].T + weights[f"{name}_out.bias"]
    return output


@cache
def _load_weights() -> dict[str, Vectors]:
    with np.load(NETWORK_FILE) as saved:
        return {name: weight.astype(np.float32) for name, weight in saved.items()}


@cache
def _load_tokenizer() -> Tokenizer:
    directory = get_or_build_entry(
        "tokenizer-1", lambda directory: shutil.copyfile(fetch_base_file(TOKENIZER), directory / TOKENIZER)
    )
    tokenizer = Tokenizer.from_file(str(directory / TOKENIZER))
    tokenizer.no_padding()
    return tokenizer


@cache
def _load_piece_table() -> Vectors:
    version = hashlib.sha256(NETWORK_FILE.read_bytes()).hexdigest()[:16]
    return np.asarray(
        np.load(get_or_build_entry(f"pieces-{version}", _write_piece_table) / "pieces.npy", mmap_mode="r")
    )


def _write_piece_table(directory: Path) -> None:
    """Write the vector of each word piece, scaled by its learned importance, to `directory`."""
    inputs = load_piece_embeddings()
    output = _apply_layers(inputs, "piece")
    np.save(directory / "pieces.npy", (inputs + output[:, 1:]) / (1 + np.exp(-output[:, :1])))
