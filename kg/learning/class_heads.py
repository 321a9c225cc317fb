"""Refits the heads for sentence classes and intent spans to the gold labels, with the encoder frozen.

The encoder's states are computed once, so two cores manage many epochs. No other output changes.
"""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..nlp.layout import CLASS_WIDTHS
from ..nlp.pretrained import BASE_MODEL
from .devices import select_device
from .examples import Example, read_examples
from .features import Features, featurise_examples
from .fitting import train_model
from .network import Network, compute_sentence_class_losses
from .student import load_student, save_student

_MAX_PARTLY_LABELLED = 2500
"""The limit on texts with only some classes labelled. Most are negative examples from news."""
_DROPOUT = 0.15
_LEARNING_RATES = {"": 1.5e-3}

Batch = dict[str, Tensor]


def fit_class_heads(work_directory: Path, seconds: float, batch_size: int) -> None:
    checkpoint = work_directory / "student.npz"
    network = load_student(checkpoint, dropout=0.0).to(select_device())
    examples = [example for example in read_examples(work_directory / "labelled.xz") if example.classes]
    fully_labelled = [example for example in examples if example.intent_spans]
    partly_labelled = [example for example in examples if not example.intent_spans]
    batches = _encode_batches(network, fully_labelled + partly_labelled[:_MAX_PARTLY_LABELLED], batch_size)
    heads = torch.nn.ModuleList([network.class_mix, network.class_heads])
    train_model(heads, _LEARNING_RATES, _iter_step_losses(network, batches), seconds)
    save_student(network, checkpoint)


@torch.no_grad()
def _encode_batches(network: Network, examples: Sequence[Example], batch_size: int) -> list[Batch]:
    """Return `examples` in batches of similar length, each with its tokens' `states`."""
    features = Features([featurise_examples(examples, BASE_MODEL.name, None)], select_device())
    order = np.argsort(features.lengths + np.random.default_rng(0).random(len(features.lengths)))
    batches = [
        features.build_batch(order[start : start + batch_size]) for start in range(0, len(order), batch_size)
    ]
    return [batch | {"states": network.compute_states(batch)[:, 1:].half()} for batch in batches]


def _iter_step_losses(network: Network, batches: Sequence[Batch]) -> Iterator[dict[str, Tensor]]:
    rng = random.Random(0)
    while True:
        for batch in rng.sample(batches, len(batches)):
            states = batch["states"].float()
            # One dropout mask for each sentence is much cheaper than one for each token.
            states *= functional.dropout(torch.ones_like(states[:, :1]), _DROPOUT)
            columns = network.compute_class_columns(states).split(list(CLASS_WIDTHS.values()), -1)  # type: ignore[no-untyped-call]
            yield compute_sentence_class_losses(dict(zip(CLASS_WIDTHS, columns, strict=True)), batch)
