"""Builds the int8 ONNX encoder, once, from the pretrained base model and the project's checkpoint."""

import hashlib
import shutil
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..cache import get_or_build_entry
from ..errors import ModelError
from ..progress import note
from . import bert_graph, checkpoint
from .bert_graph import BertGraph, Weights
from .checkpoint import INPUT_BOUND, UNIT_BOUND, fetch_base_file, quantise_matrix, read_config, read_weights
from .pretrained import BASE_MODEL, TOKENIZER

_Quantisation = tuple[NDArray[Any], NDArray[Any]]
"""The scale and the zero point."""
_INPUT_QUANTISATION: _Quantisation = np.array(INPUT_BOUND / 127, np.float32), np.array(128, np.uint8)
_UNIT_QUANTISATION: _Quantisation = np.array(UNIT_BOUND / 255, np.float32), np.array(0, np.uint8)


class _BoundedGraph(BertGraph):
    """Activations are quantised with fixed steps, so no sentence depends on its batch."""

    def __init__(self, weights: Weights, head_size: int) -> None:
        super().__init__(weights, head_size)
        self._quantise_input = cache(
            lambda source: self.add_node("QuantizeLinear", source, *_INPUT_QUANTISATION)
        )

    def add_linear(self, source: str, name: str) -> str:
        return self._add_matmul(self._quantise_input(source), _INPUT_QUANTISATION, name)

    def add_feed_forward(self, source: str, first: str, second: str) -> str:
        levels, steps = quantise_matrix(self.weights[f"{first}.weight"])
        bias = np.round(self.weights[f"{first}.bias"] / (steps * _INPUT_QUANTISATION[0])).astype(np.int32)
        rows = self.add_node("Flatten", self._quantise_input(source), axis=-1)
        matrix = levels.T, steps, np.zeros_like(steps, np.int8)
        units = self.add_node(
            "com.microsoft:QGemm", rows, *_INPUT_QUANTISATION, *matrix, bias, *_UNIT_QUANTISATION
        )
        shape = self.add_node("Concat", self.add_node("Shape", source, end=-1), np.array([-1]), axis=0)
        return self._add_matmul(self.add_node("Reshape", units, shape), _UNIT_QUANTISATION, second)

    def _add_matmul(self, source: str, quantisation: _Quantisation, name: str) -> str:
        (step, zero_point), (levels, steps) = quantisation, quantise_matrix(self.weights[f"{name}.weight"])
        bias = self.weights[f"{name}.bias"]
        return self.add_node(
            "com.microsoft:MatMulIntegerToFloat", source, levels.T, step, steps, zero_point, "", bias
        )


def fetch_encoder(checkpoint_path: Path) -> Path:
    """Return the cache directory with encoder.onnx, distances.npy and the tokenizer for `checkpoint_path`."""
    sources = (checkpoint_path, __file__, checkpoint.__file__, bert_graph.__file__)
    version = hashlib.sha256(b"".join(Path(source).read_bytes() for source in sources)).hexdigest()[:16]
    return get_or_build_entry(f"encoder-{version}", partial(_build_encoder, checkpoint_path))


def _build_encoder(checkpoint_path: Path, directory: Path) -> None:
    """Write the graph to `directory`.

    It takes unpadded sentences of one length, and outputs a row for each index in `starts`.
    """
    note(f"Preparing the context model from {BASE_MODEL.name} (90 MB, fetched once)")
    shutil.copyfile(fetch_base_file(TOKENIZER), directory / TOKENIZER)
    config = read_config(checkpoint_path)
    if not config.is_bounded:
        raise ModelError(f"{checkpoint_path} has is_bounded=False; run the prune stage before inference")
    graph = _BoundedGraph(read_weights(checkpoint_path), config.head_size)

    def gather_first_pieces(pieces: str) -> str:
        return graph.add_node("Gather", graph.add_node("Flatten", pieces, axis=2), "starts")

    layers = [graph.add_embeddings("ids", "shapes", "positions")]
    for layer_index in range(config.layers):
        is_last = layer_index == config.layers - 1
        layers.append(
            graph.add_layer(layers[-1], layer_index, select_rows=gather_first_pieces if is_last else None)
        )
    hidden_states = graph.add_node(
        "Concat", gather_first_pieces(layers[config.middle_layer]), layers[-1], axis=-1
    )
    main_output = graph.add_feed_forward(hidden_states, "mix", "heads")
    class_output = graph.add_feed_forward(hidden_states, "class_mix", "class_heads")
    output = graph.add_node("Concat", main_output, class_output, axis=-1)
    inputs = dict.fromkeys(("ids", "shapes", "positions", "starts"), np.int64)
    graph.save_model(directory / "encoder.onnx", inputs, [output])
    np.save(directory / "distances.npy", graph.weights["distances"])
