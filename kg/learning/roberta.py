"""The second teacher: RoBERTa with the student's heads, which scores texts and the sentiment towards each noun."""

import pickle
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch

from .devices import select_device
from .examples import Example, read_examples
from .features import Features, featurise_in_parallel
from .fitting import compute_sampling_probabilities, iter_row_batches, train_model
from .network import Network, Scores, compute_document_totals, compute_losses

MODEL = "FacebookAI/roberta-base"
MIX = {
    **{"tweeteval_rebuilt": 20, "sst5": 3, "sst_phrases": 8, "dynasent_r1": 4, "dynasent_r2": 1},
    **{"own_finance": 4, "own_frames": 6, "own_constructions": 7, "own_reviews": 6},
    **{"own_apps": 1.5, "own_complaints": 1.5, "own_answers": 0.5, "own_people": 0.2, "own_plain": 2},
    **{"aspects_hotels": 4, "aspects_rentals": 2, "aspects_restaurants": 4, "directed": 26},
    **{"aste_14res": 5, "aste_14lap": 4, "opener_en": 6, "framenet": 6},
    **{"semeval14_laptops": 2, "semeval14_restaurants": 3, "mams": 4, "newsmtsc": 7},
    **{"own_intents": 6, "own_feedback": 7, "own_services": 6, "own_products": 6, "annotated": 12},
    **{"app_stars": 8, "services": 4, "complaint_tweets": 1.5, "aspects_phones": 1},
    **{"sarcasm_intended": 1.5, "sarcasm_irony": 1.5},
    **{"own_feedback_targets": 1, "own_services_targets": 0.5, "own_products_targets": 0.5},
    **{"own_finance_targets": 3, "own_frames_targets": 2, "own_reviews_targets": 1},
}
_LEARNING_RATES = {"encoder": 4e-5, "distances": 1e-2, "": 5e-4}

TeacherScores = tuple[float, list[int]]
"""A text's total, and its sentiment towards each token, in tenths."""


def train_roberta(
    work_directory: Path, name: str, mix: Mapping[str, float], seconds: float, batch_size: int
) -> None:
    examples = [example for example in read_examples(work_directory / "labelled.xz") if example.source in mix]
    example_indexes, parts = featurise_in_parallel(examples, MODEL, None)
    features, network = Features(parts, select_device()), Network(MODEL).to(select_device())
    rows = iter_row_batches(
        compute_sampling_probabilities([examples[index] for index in example_indexes], mix),
        features.lengths,
        batch_size,
    )
    train_model(
        network,
        _LEARNING_RATES,
        (
            compute_losses(Scores(network, features.build_batch(batch_rows)), student=False)
            for batch_rows in rows
        ),
        seconds,
    )
    torch.save(network.state_dict(), work_directory / f"{name}.pt")


def load_roberta(work_directory: Path, name: str) -> Network:
    network = Network(MODEL)
    network.load_state_dict(torch.load(work_directory / f"{name}.pt", map_location="cpu"))
    return network.eval().requires_grad_(False)


def iter_scored_batches(
    network: Network, features: Features, example_indexes: Sequence[int], batch_size: int
) -> Iterator[tuple[list[int], Scores]]:
    """Yield, for batches of similar length, each sentence's example index and the network's scores."""
    order = np.argsort(features.lengths)
    for start in range(0, len(order), batch_size):
        rows = order[start : start + batch_size]
        scores = Scores(network, features.build_batch(rows))
        yield [example_indexes[row] for row in rows[scores.batch["rows"].tolist()]], scores


def train_scorer(work_directory: Path, seconds: float, batch_size: int) -> None:
    train_roberta(work_directory, "scorer", MIX, seconds, batch_size)


def score_part(work_directory: Path, part: str, batch_size: int) -> None:
    examples = [
        Example(example.text, example.source) for example in read_examples(work_directory / f"{part}.xz")
    ]
    usable_indexes, parts = featurise_in_parallel(examples, MODEL, None)
    network = load_roberta(work_directory, "scorer").to(select_device())
    totals_by_text: dict[int, TeacherScores] = {}
    for example_indexes, scores in iter_scored_batches(
        network, Features(parts, select_device()), usable_indexes, batch_size
    ):
        rows = scores.batch["rows"]
        totals = compute_document_totals(scores.totals, rows, len(scores.batch["lean"]))[rows].tolist()
        tenths = (scores.compute_word_totals().clamp(-0.8, 0.8) * 10).round().int().tolist()
        for example_index, total, words, token_count in zip(
            example_indexes, totals, tenths, scores.batch["present"].sum(1).tolist(), strict=True
        ):
            totals_by_text.setdefault(example_index, (total, []))[1].extend(words[:token_count])
    (work_directory / f"{part}.scored.pickle").write_bytes(pickle.dumps(totals_by_text))
