"""Builds the shipped encoder: prunes the full-size one, then distils the full-size one into the result."""

from itertools import islice
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from ..nlp.analysis import INTENT_ROLES, SENTENCE_CLASSES
from ..progress import note
from .devices import select_device
from .fitting import train_model
from .network import Scores, compute_label_log_probabilities, compute_weighted_mean
from .pruning import count_layer_weights, prune_network
from .student import iter_training_batches, load_student, save_student

KEPT_FRACTION = 0.45
KEPT_LAYERS = 5
"""Pruning leaves little of the higher layers, and each layer has a fixed cost."""
_MAX_SWAP_FRACTION = 0.3
"""The maximum fraction of a sentence's words that are swapped."""
_ROUNDS, _BATCHES_PER_ROUND = 4, 50
"""Unit importance is re-estimated between rounds."""
_LEARNING_RATES = {"distances": 1e-3, "": 2e-4}


def prune_student(work_directory: Path, batch_size: int) -> None:
    network = load_student(work_directory / "student.npz", dropout=0.0).to(select_device())
    batches, initial_count = iter_training_batches(work_directory, batch_size), count_layer_weights(network)
    for round_number in range(1, _ROUNDS + 1):
        prune_network(
            network,
            initial_count * KEPT_FRACTION ** (round_number / _ROUNDS),
            islice(batches, _BATCHES_PER_ROUND),
        )
        note(f"{count_layer_weights(network) / initial_count:.0%} of the weights are left")
    network.keep_layers(KEPT_LAYERS)
    network.clip_activations()
    save_student(network, work_directory / "pruned.npz")


def distil_student(work_directory: Path, seconds: float, batch_size: int) -> None:
    teacher = (
        load_student(work_directory / "student.npz", dropout=0.0).to(select_device()).requires_grad_(False)
    )
    student = load_student(work_directory / "pruned.npz", dropout=0.0).to(select_device())
    checkpoint = work_directory / "distil.checkpoint.pt"
    batches = map(swap_words, iter_training_batches(work_directory, batch_size, checkpoint))
    steps = (compute_distillation_losses(Scores(student, batch), Scores(teacher, batch)) for batch in batches)
    train_model(student, _LEARNING_RATES, steps, seconds, checkpoint)
    save_student(student, work_directory / "thin.npz")


def swap_words(batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """Return `batch` with some words replaced by others of the batch that have the same tag.

    Only single-piece words are swapped, so that token indexes do not change.
    """
    ids, starts = batch["ids"], batch["starts"][:, 1:]
    is_one_piece = (starts.roll(-1, 1) - starts == 1) & (batch["present"] == 1)
    tags = torch.where(is_one_piece, batch["tag"], -1).flatten()
    order = (tags + torch.rand_like(tags, dtype=torch.float64)).argsort()
    donors = torch.empty_like(order).scatter(0, order, order.roll(1))
    # About half of the sentences are unchanged.
    swap_rates = torch.empty_like(batch["graph"][:, :1]).uniform_(-_MAX_SWAP_FRACTION, _MAX_SWAP_FRACTION)
    is_sampled = (torch.rand_like(batch["graph"]) < swap_rates) & is_one_piece
    is_swapped = is_sampled & (tags[donors] == tags).view_as(starts)

    def apply_swaps(by_word: Tensor) -> Tensor:
        return torch.where(is_swapped, by_word.flatten()[donors].view_as(by_word), by_word)

    changed = {name: apply_swaps(batch[name]) for name in ("candidate", "graph")}
    return batch | changed | {"ids": ids.scatter(1, starts, apply_swaps(ids.gather(1, starts)))}


def compute_distillation_losses(student: Scores, teacher: Scores) -> dict[str, Tensor]:
    """Return the losses of `student` against `teacher`, for every output that inference uses."""
    return (
        _compute_term_losses(student, teacher)
        | _compute_frame_losses(student, teacher)
        | _compute_tree_losses(student, teacher)
        | _compute_sentence_losses(student, teacher)
    )


def _compute_kl_divergence(student_logits: Tensor, teacher_logits: Tensor) -> Tensor:
    """Return the KL divergence of `student_logits` from `teacher_logits`."""
    parts = functional.kl_div(
        student_logits.log_softmax(-1), teacher_logits.log_softmax(-1), reduction="none", log_target=True
    )
    return parts.sum(-1)


def _compute_smooth_l1(predicted: Tensor, target: Tensor, beta: float = 0.3) -> Tensor:
    return functional.smooth_l1_loss(predicted, target, reduction="none", beta=beta)


def _compute_term_losses(student: Scores, teacher: Scores) -> dict[str, Tensor]:
    present = student.batch["present"]
    terms = _compute_smooth_l1(student.graph, teacher.graph).sum(1) + _compute_smooth_l1(
        student.context, teacher.context
    ).sum(1)
    return {
        "total": 2 * _compute_smooth_l1(student.totals, teacher.totals).mean(),
        "label": 0.3
        * _compute_kl_divergence(
            compute_label_log_probabilities(student.totals), compute_label_log_probabilities(teacher.totals)
        ).mean(),
        "terms": 2 * (terms + _compute_smooth_l1(student.sentence_bias, teacher.sentence_bias)).mean(),
        "relevance": compute_weighted_mean(
            _compute_smooth_l1(student.relevance, teacher.relevance), student.batch["candidate"]
        ),
        "aspects": 3
        * compute_weighted_mean(
            _compute_smooth_l1(student.compute_word_totals(), teacher.compute_word_totals()), present
        ),
    }


def _compute_frame_losses(student: Scores, teacher: Scores) -> dict[str, Tensor]:
    present = student.batch["present"]
    loss_terms, role_probabilities = {}, {}
    for role in ("expression", "target", "holder", "name"):
        role_probabilities[role] = (1 - teacher[role].softmax(-1)[..., 0]) * present
        loss_terms[role] = 4 * compute_weighted_mean(
            _compute_kl_divergence(student[role], teacher[role]), present
        )
    for pair, first, second, weight in (
        ("about", "expression", "target", 0.1),
        ("held", "expression", "holder", 0.03),
        ("stance", "expression", "target", 2.0),
        ("backs", "name", "name", 0.05),
        ("blames", "name", "name", 0.05),
    ):
        # A pair's score is read only where its two words have these roles.
        pair_weights = (
            role_probabilities[first][..., None] * (role_probabilities[second] + 0.02 * present)[:, None]
        )
        loss_terms[pair] = weight * compute_weighted_mean(
            _compute_smooth_l1(student.score_pairs(pair), teacher.score_pairs(pair), 1.0), pair_weights
        )
    return loss_terms


def _compute_tree_losses(student: Scores, teacher: Scores) -> dict[str, Tensor]:
    present = student.batch["present"]
    return {
        "tag": compute_weighted_mean(_compute_kl_divergence(student["tag"], teacher["tag"]), present),
        "arc": 0.7
        * compute_weighted_mean(
            _compute_kl_divergence(student.compute_arc_logits(), teacher.compute_arc_logits()), present
        ),
        "dep": 0.7
        * compute_weighted_mean(
            _compute_kl_divergence(student.compute_relation_logits(), teacher.compute_relation_logits()),
            present,
        ),
    }


def _compute_sentence_losses(student: Scores, teacher: Scores) -> dict[str, Tensor]:
    probabilities = teacher.class_logits.sigmoid()
    cosines = (student.compute_span_vectors() * teacher.compute_span_vectors()).sum(-1)
    loss_terms = {
        "classes": 6 * functional.binary_cross_entropy_with_logits(student.class_logits, probabilities),
        "vector": 3 * (1 - cosines).mean(),
    }
    for role, name in INTENT_ROLES.items():
        weights = student.batch["present"] * (probabilities[:, SENTENCE_CLASSES.index(name), None] + 0.002)
        loss_terms[role] = 0.5 * compute_weighted_mean(
            _compute_kl_divergence(student[role], teacher[role]), weights
        )
    return loss_terms
