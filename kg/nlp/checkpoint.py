"""Reads and writes the encoder checkpoint: its configuration, and every weight that training changed."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import ModelError
from .bert_graph import Weights
from .paths import CHECKPOINT_FILE, hash_file
from .pretrained import BASE_MODEL, TOKENIZER, WEIGHTS

INPUT_BOUND = 4.0
"""Inputs to a matrix are clipped to this magnitude, so that they are quantised with a fixed step."""
UNIT_BOUND = 6.0
"""Hidden activations are clipped to the range from 0 to this value, which quantisation does at no cost."""
_MAX_QUANTISED_LEVEL = 63
"""Weights use seven bits: with eight, sums overflow on processors without VNNI."""


class EncoderConfig(NamedTuple):
    """The encoder's hyperparameters. The field names are keys in the checkpoint."""

    layers: int
    middle_layer: int
    """The heads read this layer's output with the last layer's, since lower layers encode syntax better."""
    head_size: int
    """Stored in place of the head count, which differs between layers after pruning."""
    sentence_scale: float = 1.0
    """Multiplies every term of a sentence, to offset the bias towards neutral that soft labels cause."""
    graph_scale: float = 1.0
    """Multiplies the graph's terms further."""
    is_bounded: bool = False
    """Whether training clipped activations to `INPUT_BOUND` and `UNIT_BOUND`. Inference requires it."""


def quantise_matrix(matrix: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Return the int8 levels of `matrix`, and the quantisation step of each row."""
    steps = (np.abs(matrix).max(1) / _MAX_QUANTISED_LEVEL).astype(np.float32)
    return np.round(matrix / steps[:, None]).astype(np.int8), steps


def fetch_base_file(name: str) -> Path:
    """Return the path of the base model's file `name`, after verifying the checksum that training recorded."""
    path = BASE_MODEL.fetch_file(name)
    with np.load(CHECKPOINT_FILE) as saved:
        expected = saved[f"sha256/{name}"].item()
    if hash_file(path) != expected:
        raise ModelError(
            f"{path} is not the file that senticgraph was trained on; {BASE_MODEL.download_instructions}"
        )
    return path


def load_base_weights() -> Weights:
    from safetensors.numpy import load_file

    return load_file(fetch_base_file(WEIGHTS))


def read_config(path: Path) -> EncoderConfig:
    with np.load(path) as saved:
        return EncoderConfig(**json.loads(saved["description"].item()))


def write_config(path: Path, config: EncoderConfig) -> None:
    with np.load(path) as file:
        saved = dict(file)
    saved["description"] = np.array(json.dumps(config._asdict()))
    np.savez_compressed(path, allow_pickle=False, **saved)


def read_weights(path: Path) -> Weights:
    """Return the base model's weights, overridden by those of the checkpoint at `path`."""
    weights = load_base_weights()
    with np.load(path) as saved:
        for key in saved:
            kind, _, name = key.partition("/")
            if kind == "whole":
                weights[name] = saved[key].astype(np.float32)
            elif kind == "levels":
                weights[name] = saved[key] * saved[f"step/{name}"][:, None]
    return weights


def write_checkpoint(path: Path, config: EncoderConfig, trained_weights: Weights) -> None:
    """Write `config` and `trained_weights` to `path`. Layer matrices are stored quantised, as inference uses them."""
    saved = {"description": np.array(json.dumps(config._asdict()))}
    for name in (WEIGHTS, TOKENIZER):
        saved[f"sha256/{name}"] = np.array(hash_file(fetch_base_file(name)))
    for name, weight in trained_weights.items():
        if name.startswith("encoder.layer") and weight.ndim == 2:
            saved[f"levels/{name}"], saved[f"step/{name}"] = quantise_matrix(weight)
        else:
            saved[f"whole/{name}"] = weight.astype(np.float16)
    np.savez_compressed(path, allow_pickle=False, **saved)
