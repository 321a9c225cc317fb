"""Trains the substitution network on a corpus, and writes it as 8-bit ONNX."""

import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch

from ... import progress
from ...substitution.bilstm import WINDOW, WordVectors
from .bilstm import Examples, Network, iter_training_steps
from .corpus import Corpus

_MIN_SYNONYM_COUNT = 3


def train_network(
    corpus: Corpus, path: Path, seconds: float, synonyms: Iterable[tuple[str, str]] = ()
) -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    frequent_ids = {
        word: word_id
        for word_id, word in enumerate(corpus.words)
        if len(corpus.occurrences[word]) >= _MIN_SYNONYM_COUNT
    }
    pairs = np.array(
        [(frequent_ids[a], frequent_ids[b]) for a, b in synonyms if a in frequent_ids and b in frequent_ids],
        np.int64,
    )
    vectors, tokens, lemmas, synonym_ids = (
        torch.from_numpy(array).to(device)
        for array in (WordVectors().embed_words(corpus.words), corpus.tokens, corpus.lemmas, pairs)
    )
    torch.manual_seed(0)
    network = Network(vectors.shape[1]).to(device)
    batch_size, learning_rate = (4096, 4e-3) if device == "cuda" else (256, 2e-3)
    examples = Examples(vectors, tokens, lemmas, synonym_ids, WINDOW)
    with progress.step("Training", 100, "%") as advance:
        reported_percent = 0
        for elapsed_fraction in iter_training_steps(
            network, examples, seconds=seconds, batch_size=batch_size, learning_rate=learning_rate
        ):
            advance(int(100 * elapsed_fraction) - reported_percent)
            reported_percent = int(100 * elapsed_fraction)
    export_onnx(network.cpu(), path)


def export_onnx(network: Network, path: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic

    window = torch.zeros(1, WINDOW, network.narrow.in_features)
    batch_axes = {
        "left": "windows",
        "right": "windows",
        "contexts": "windows",
        "words": "count",
        "targets": "count",
    }
    with tempfile.TemporaryDirectory() as directory, warnings.catch_warnings(action="ignore"):
        float_model = Path(directory, "float.onnx")
        # Use the tracing exporter, since the newer one needs onnxscript.
        torch.onnx.export(
            network,
            (window, window, window[0]),
            float_model,
            input_names=["left", "right", "words"],
            output_names=["contexts", "targets"],
            dynamic_axes={name: {0: axis} for name, axis in batch_axes.items()},
            dynamo=False,
        )
        # Use seven bits, since eight overflow on processors without VNNI.
        quantize_dynamic(float_model, path, per_channel=True, reduce_range=True)
