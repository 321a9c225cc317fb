"""Fits the two scales of a trained encoder's terms to the development splits."""

from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np

from ..nlp.checkpoint import read_config, write_config
from ..nlp.english.draft import get_label_sign
from ..progress import note
from .examples import read_examples
from .self_training import compute_text_total, encode_texts

_SCALE_FACTORS = np.arange(0.8, 1.45, 0.05).round(2).tolist()
"""The candidate multipliers for each of the checkpoint's scales."""


def fit_scales(work_directory: Path, checkpoint: Path) -> None:
    """Set the scales of `checkpoint` to maximize recall, macro-averaged over every label of every set.

    Soft labels bias a model towards neutral, which the scales offset.
    """
    examples = read_examples(work_directory / "tuning.xz")
    terms = [
        [
            (float(sentence.graph.sum()), float(sentence.context.sum()) + sentence.sentence_bias)
            for sentence in sentences
        ]
        for sentences in encode_texts([example.text for example in examples], checkpoint)
    ]
    groups = [(example.source, (example.shares or []).index(1) - 1) for example in examples]
    sizes = Counter(groups)

    def compute_recall(factors: tuple[float, float]) -> float:
        sentence_factor, graph_factor = factors
        totals = (
            compute_text_total(
                [
                    sentence_factor * (graph_factor * graph_term + context_term)
                    for graph_term, context_term in text
                ]
            )
            for text in terms
        )
        correct_groups = (
            group for group, total in zip(groups, totals, strict=True) if get_label_sign(total) == group[1]
        )
        return sum(1 / sizes[group] for group in correct_groups) / len(sizes)

    sentence_factor, graph_factor = best = max(product(_SCALE_FACTORS, repeat=2), key=compute_recall)
    before = read_config(checkpoint)
    after = before._replace(
        sentence_scale=round(sentence_factor * before.sentence_scale, 3),
        graph_scale=round(graph_factor * before.graph_scale, 3),
    )
    note(
        f"Scales {after.sentence_scale} and {after.graph_scale}: "
        f"recall {compute_recall(best):.1%}, from {compute_recall((1, 1)):.1%}"
    )
    write_config(checkpoint, after)
