"""The annotator: RoBERTa with the student's heads, which labels the corpus with all but trees and vectors."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import torch

from ..document import Span
from ..nlp.analysis import Roles, TokenSpan
from ..nlp.english.parse import Parse
from ..nlp.english.roles import compute_orientation
from ..nlp.heads import Heads, build_distance_biases
from .devices import select_device
from .examples import Example, Opinion, read_examples, write_examples
from .features import Features, featurise_examples, get_target_total
from .fitting import map_chunks_in_processes
from .network import Network, compute_label_probabilities, compute_log_odds, compute_target_totals
from .pseudo_labels import FRAGMENT_SOURCES, list_corpus_shards
from .roberta import MIX, MODEL, iter_scored_batches, load_roberta, train_roberta
from .self_training import SentenceLabels, add_sentence_labels, compute_text_total, decode_sentence_labels
from .trees import decode_parses

_POLARITY_WEIGHT = 0.55
"""The annotator's weight against the earlier teachers, on texts without a gold polarity."""
_MILD_TOTAL = 0.45
"""The target total of a mild opinion. The teachers' confidence says nothing of intensity."""
_MIN_MILD_PROBABILITY = 0.5
_NEWS_SOURCES = ("news", "press", "finance", "speeches", "newsmtsc", "social", "tweeteval_rebuilt")
"""Directed sentiment is labelled only in text like that on which the annotator learned it."""


class _Prediction(NamedTuple):
    """The annotator's output for one sentence."""

    total: float
    contributions: list[float]
    roles: list[Roles]
    labels: SentenceLabels
    regard_shares: list[float]


def train_annotator(work_directory: Path, seconds: float, batch_size: int) -> None:
    train_roberta(work_directory, "annotator", MIX, seconds, batch_size)


def annotate_corpus(work_directory: Path, batch_size: int) -> None:
    """Pseudo-label every shard. Decoding is slower than the network, so processes share the device."""
    # It is loaded in each process, after the fork.
    get_network = cache(lambda: load_roberta(work_directory, "annotator").to(select_device()))
    map_chunks_in_processes(
        lambda shards: _annotate_shard(get_network(), shards[0], batch_size),
        list_corpus_shards(work_directory),
        1,
    )


def _annotate_shard(network: Network, shard: Path, batch_size: int) -> None:
    examples = read_examples(shard)
    parses = list(map(decode_parses, examples))
    for example, text_parses in zip(examples, parses, strict=True):
        if example.source in _NEWS_SOURCES:
            example.pair = _find_name_pair(text_parses)
    annotated_examples = []
    for index, predictions in sorted(_predict_sentences(network, examples, batch_size).items()):
        if parses[index]:
            _add_predictions(examples[index], parses[index], predictions)
            annotated_examples.append(examples[index])
    write_examples(shard, annotated_examples)


def _find_name_pair(parses: Sequence[Parse]) -> tuple[Span, Span] | None:
    if len(parses) != 1 or len(parses[0].names) < 2:
        return None
    first, second, *_ = map(parses[0].to_character_span, parses[0].names)
    return first, second


def _predict_sentences(
    network: Network, examples: Sequence[Example], batch_size: int
) -> dict[int, list[_Prediction]]:
    """Return the predictions for the sentences of each usable example, by its index."""
    inputs = [Example(example.text, example.source, pair=example.pair) for example in examples]
    arrays = featurise_examples(inputs, MODEL, None)
    biases = build_distance_biases(network.distances.cpu().numpy())
    predictions = defaultdict(list)
    for example_indexes, scores in iter_scored_batches(
        network, Features([arrays], select_device()), arrays["kept"].tolist(), batch_size
    ):
        for index, output, token_count, total, contributions, regard_shares in zip(
            example_indexes,
            scores.output.cpu().numpy(),
            scores.batch["present"].sum(1).tolist(),
            scores.totals.tolist(),
            scores.contributions.tolist(),
            scores.compute_directed_logits().softmax(-1).tolist(),
            strict=True,
        ):
            heads = Heads(output[: token_count + 1], biases, network.encoder_config)
            labels = decode_sentence_labels(heads)
            predictions[index].append(
                _Prediction(total, contributions, heads.decode_roles(), labels, regard_shares)
            )
    return predictions


def _add_predictions(example: Example, parses: Sequence[Parse], predictions: Sequence[_Prediction]) -> None:
    add_sentence_labels(example, parses, [prediction.labels for prediction in predictions])
    if example.pair and example.regard is None:
        example.regard_shares = [round(share, 3) for share in predictions[0].regard_shares]
    if not example.has_gold_shares:
        _blend_polarity(example, compute_text_total([prediction.total for prediction in predictions]))
    mild_probability = min(prediction.labels.classes["mild"] for prediction in predictions)
    mild_probability = (example.classes or {}).get("mild", mild_probability)
    if mild_probability > _MIN_MILD_PROBABILITY:
        _weaken_polarity(example, mild_probability)
    is_unannotated = example.opinions is None or example.marks in ("taught", "loose")
    if is_unannotated and example.source not in FRAGMENT_SOURCES:
        example.marks = "taught"
        example.opinions = [
            _build_opinion(parse, roles, prediction.contributions)
            for parse, prediction in zip(parses, predictions, strict=True)
            for roles in prediction.roles
        ]


def _blend_polarity(example: Example, total: float) -> None:
    def blend_values(earlier: float, later: float) -> float:
        return round((1 - _POLARITY_WEIGHT) * earlier + _POLARITY_WEIGHT * later, 3)

    probabilities = compute_label_probabilities(total)
    log_odds = compute_log_odds(total)
    if example.total is not None:
        target_total = compute_target_totals(torch.tensor(probabilities), torch.tensor(log_odds))
        example.total = blend_values(example.total, float(target_total))
    example.shares = list(map(blend_values, example.shares or probabilities, probabilities))
    example.lean = blend_values(example.log_odds, log_odds)


def _weaken_polarity(example: Example, mild_probability: float) -> None:
    total = get_target_total(example)
    if abs(total) > _MILD_TOTAL:
        mild_total = math.copysign(_MILD_TOTAL, total)
        example.total = round(total + mild_probability * (mild_total - total), 2)
        example.shares = [round(share, 2) for share in compute_label_probabilities(example.total)]


def _build_opinion(parse: Parse, roles: Roles, contributions: Sequence[float]) -> Opinion:
    def convert_span(token_span: TokenSpan | None) -> Span | None:
        return parse.to_character_span(token_span) if token_span else None

    orientation = compute_orientation(parse, [], roles.expression, roles.target)
    total = orientation * sum(contributions[slice(*roles.expression)]) + roles.remainder
    probabilities = [round(probability, 1) for probability in compute_label_probabilities(total)]
    expression, target, holder = map(convert_span, (roles.expression, roles.target, roles.holder))
    return Opinion(expression, target, holder, probabilities)
