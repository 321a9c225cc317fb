"""Exports a masked language model as an ONNX graph that takes any attention mask and outputs all hidden states."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from ..nlp.bert_graph import BertGraph

_HEAD_SIZE = 64
_BLOCK_SIZE = 128
"""The number of weights that share one scale."""


class _BlockQuantisedGraph(BertGraph):
    """Quantises in blocks, since BERT's activation outliers would erase precision under one scale."""

    def add_linear(self, source: str, name: str) -> str:
        return self.add_node("Add", self._add_matmul(source, name), self.weights[f"{name}.bias"])

    def add_gelu_layer(self, source: str, name: str) -> str:
        return self.add_node(
            "com.microsoft:BiasGelu", self._add_matmul(source, name), self.weights[f"{name}.bias"]
        )

    def add_feed_forward(self, source: str, first: str, second: str) -> str:
        return self.add_linear(self.add_gelu_layer(source, first), second)

    def _add_matmul(self, source: str, name: str) -> str:
        matrix = self.weights[f"{name}.weight"]
        rows, columns = matrix.shape
        blocks = matrix.reshape(rows, -1, _BLOCK_SIZE)
        scales = np.abs(blocks).max(2) / 127
        levels = (np.round(blocks / scales[..., None]) + 128).astype(np.uint8)
        layout = {"K": columns, "N": rows, "bits": 8, "block_size": _BLOCK_SIZE, "accuracy_level": 4}
        return self.add_node("com.microsoft:MatMulNBits", source, levels, scales, **layout)


def write_graph(weights_path: Path, path: Path) -> None:
    """Convert `weights_path` to an ONNX graph at `path`.

    It outputs the hidden states, by piece and layer, and the log-probabilities at the pieces in the input
    `asked`.
    """
    weights = {
        name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): weight
        for name, weight in load_file(weights_path).items()
    }
    weights["cls.predictions.weight"] = weights["embeddings.word_embeddings.weight"]
    graph = _BlockQuantisedGraph(weights, _HEAD_SIZE)
    layers = [graph.add_embeddings("pieces", np.zeros((1, 1), np.int64), "positions")]
    for layer_index in range(sum(name.endswith("query.weight") for name in weights)):
        layers.append(graph.add_layer(layers[-1], layer_index, mask="mask"))
    states = graph.add_node("Transpose", graph.add_node("Concat", *layers, axis=0), perm=[1, 0, 2])
    selected_states = graph.add_node("Gather", graph.add_node("Flatten", layers[-1], axis=2), "asked")
    head = "cls.predictions.transform"
    transformed = graph.add_layer_norm(graph.add_gelu_layer(selected_states, f"{head}.dense"), head)
    log_probabilities = graph.add_node("LogSoftmax", graph.add_linear(transformed, "cls.predictions"))
    inputs = {"pieces": "int64", "positions": "int64", "mask": "float32", "asked": "int64"}
    graph.save_model(path, inputs, [states, log_probabilities])
