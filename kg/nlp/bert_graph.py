"""Writes BERT's weights as an ONNX graph, without torch. The encoder and substitution both use it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Weights = dict[str, NDArray[Any]]

_EPSILON = 1e-12


class BertGraph(ABC):
    """Builds an ONNX graph. Tensors are identified by name, and each `add_` method returns its output's name."""

    def __init__(self, weights: Weights, head_size: int) -> None:
        self.weights = weights
        self._head_size = head_size
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add_node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        from onnx import helper

        names = [value if isinstance(value, str) else self._add_constant(value) for value in inputs]
        domain, _, operator = operator.rpartition(":")
        result = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], domain=domain, **attributes))
        return result

    def _add_constant(self, values: NDArray[Any]) -> str:
        from onnx import numpy_helper

        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(values), name))
        return name

    @abstractmethod
    def add_linear(self, source: str, name: str) -> str: ...

    @abstractmethod
    def add_feed_forward(self, source: str, first: str, second: str) -> str:
        """Add the linear layers `first` and `second`, with an activation between them."""

    def add_layer_norm(self, source: str, name: str) -> str:
        scale, shift = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self.add_node("LayerNormalization", source, scale, shift, epsilon=_EPSILON)

    def add_embeddings(self, pieces: str, segments: str | NDArray[Any], positions: str) -> str:
        def add_lookup(kind: str, ids: str | NDArray[Any]) -> str:
            return self.add_node("Gather", self.weights[f"embeddings.{kind}_embeddings.weight"], ids)

        token_embeddings = self.add_node(
            "Add", add_lookup("word", pieces), add_lookup("token_type", segments)
        )
        return self.add_layer_norm(
            self.add_node("Add", token_embeddings, add_lookup("position", positions)), "embeddings"
        )

    def add_layer(
        self,
        hidden: str,
        layer_index: int,
        *,
        mask: str = "",
        select_rows: Callable[[str], str] | None = None,
    ) -> str:
        """Add transformer layer `layer_index`.

        `mask` is added to the attention scores, and `select_rows` selects the only pieces whose output is
        needed.
        """
        name = f"encoder.layer.{layer_index}"
        parts = [
            self.add_linear(hidden, f"{name}.attention.self.{part}") for part in ("query", "key", "value")
        ]
        head_count = len(self.weights[f"{name}.attention.self.query.bias"]) // self._head_size
        attended = self.add_node(
            "com.microsoft:MultiHeadAttention", *parts, "", "", mask, num_heads=head_count
        )
        if select_rows:
            attended, hidden = select_rows(attended), select_rows(hidden)
        residual = self.add_linear(attended, f"{name}.attention.output.dense")
        hidden = self.add_layer_norm(self.add_node("Add", residual, hidden), f"{name}.attention.output")
        residual = self.add_feed_forward(hidden, f"{name}.intermediate.dense", f"{name}.output.dense")
        return self.add_layer_norm(self.add_node("Add", residual, hidden), f"{name}.output")

    def save_model(self, path: Path, inputs: Mapping[str, DTypeLike], outputs: Sequence[str]) -> None:
        from onnx import helper, save

        def declare_tensor(name: str, dtype: DTypeLike) -> Any:
            return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), None)

        graph = helper.make_graph(
            self._nodes,
            path.stem,
            [declare_tensor(name, kind) for name, kind in inputs.items()],
            [declare_tensor(name, np.float32) for name in outputs],
            self._constants,
        )
        operator_sets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        save(helper.make_model(graph, opset_imports=operator_sets, ir_version=9), path)
