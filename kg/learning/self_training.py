"""Self-training: the shipped encoder pseudo-labels whatever has no gold label, so that training can continue."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..document import Span, spans_overlap
from ..nlp.analysis import INTENT_ROLES, Analysis, Roles, TokenSpan
from ..nlp.checkpoint import read_config
from ..nlp.english import rules
from ..nlp.english.cues import find_candidates
from ..nlp.english.draft import DEFAULT_POLAR_TOTAL, get_label_sign
from ..nlp.english.encoder_input import load_encoder
from ..nlp.english.parse import Parse
from ..nlp.english.roles import compute_orientation
from ..nlp.english.tokenizer import split_sentences
from ..nlp.heads import Floats, Heads
from ..nlp.paths import CHECKPOINT_FILE
from .examples import Example, Opinion, read_examples, write_examples
from .features import get_current_lexicon
from .fitting import map_chunks_in_processes
from .network import compute_label_probabilities, compute_log_odds
from .pseudo_labels import FRAGMENT_SOURCES, blend_labels, is_project_labelled
from .span_vectors import encode_vector, select_vector_spans
from .trees import encode_tree

_SHARD_SIZE = 5000
_TEXTS_PER_CALL = 1000
_MAX_EXPRESSION_TOKENS = 4
_get_encoder = cache(load_encoder)
_get_config = cache(read_config)


class SentenceLabels(NamedTuple):
    """A teacher's probability of each of `SENTENCE_CLASSES`, and its spans for each of `INTENT_ROLES`."""

    classes: dict[str, float]
    intent_spans: dict[str, list[TokenSpan]]


def decode_sentence_labels(heads: Heads) -> SentenceLabels:
    classes = {
        name: round(probability, 3) for name, probability in heads.compute_class_probabilities().items()
    }
    return SentenceLabels(classes, {role: list(heads.decode_spans(role)) for role in INTENT_ROLES})


def add_sentence_labels(example: Example, parses: Sequence[Parse], labels: Sequence[SentenceLabels]) -> None:
    example.taught_classes = [sentence_labels.classes for sentence_labels in labels]
    example.taught_intent_spans = {
        role: [
            parse.to_character_span(token_span)
            for parse, sentence_labels in zip(parses, labels, strict=True)
            for token_span in sentence_labels.intent_spans[role]
        ]
        for role in INTENT_ROLES
    }


class EncodedSentence(NamedTuple):
    """One sentence with the encoder's output and its terms."""

    parse: Parse
    analysis: Analysis
    graph: Floats
    """Each token's graph term."""
    context: Floats
    influence: Floats
    """The weight of every token's terms on each token."""
    aspect: Floats
    gains: dict[int, float]
    """For each anchor, the orientation that its patterns give an opinion."""
    labels: SentenceLabels
    token_vectors: Floats

    @property
    def sentence_bias(self) -> float:
        return self.analysis.context_weights.sentence_bias if self.analysis.context_weights else 0.0

    @property
    def total(self) -> float:
        return float(self.graph.sum() + self.context.sum()) + self.sentence_bias


def encode_texts(texts: Sequence[str], checkpoint: Path) -> Iterator[list[EncodedSentence]]:
    def decode_heads(heads: Heads) -> tuple[Analysis, Floats, Floats, SentenceLabels, Floats]:
        return (
            heads.decode_analysis(),
            heads.compute_influence(),
            heads.get_columns("aspect")[:, 0].copy(),
            decode_sentence_labels(heads),
            heads.get_columns("vector").copy(),
        )

    for start in range(0, len(texts), _TEXTS_PER_CALL):
        split_texts = [split_sentences(text) for text in texts[start : start + _TEXTS_PER_CALL]]
        tokenized = [tokens for text in split_texts for tokens in text]
        decoded = _get_encoder(checkpoint).encode_sentences(tokenized, decode_heads)
        parses = [Parse(tokens, item[0].tree) for tokens, item in zip(tokenized, decoded, strict=True)]
        sentences = []
        for parse, (analysis, influence, aspect, labels, vectors), candidates in zip(
            parses, decoded, find_candidates(parses, get_current_lexicon()), strict=True
        ):
            assert analysis.context_weights
            graph, context = np.zeros((2, len(parse.words)), np.float32)
            for candidate in candidates:
                anchor = candidate.match.anchor
                graph[anchor] = (
                    candidate.pattern_gain * candidate.prior * analysis.context_weights.relevance[anchor]
                )
                context[anchor] = analysis.context_weights.context[anchor]
            gains = {item.match.anchor: compute_orientation(parse, item.patterns) for item in candidates}
            sentences.append(
                EncodedSentence(parse, analysis, graph, context, influence, aspect, gains, labels, vectors)
            )
        remaining = iter(sentences)
        yield from (list(islice(remaining, len(text))) for text in split_texts)


def compute_text_total(totals: Sequence[float]) -> float:
    return sum(total * abs(total) for total in totals) / (sum(map(abs, totals)) or 1)


def pseudo_label_part(work_directory: Path, part: str) -> None:
    examples = read_examples(work_directory / f"{part}.xz")
    (work_directory / "taught").mkdir(exist_ok=True)

    def write_shard(indexes: Sequence[int]) -> None:
        shard = [examples[index] for index in indexes]
        encoded_texts = encode_texts([example.text for example in shard], CHECKPOINT_FILE)
        labelled = (
            _pseudo_label_example(example, sentences)
            for example, sentences in zip(shard, encoded_texts, strict=True)
            if sentences
        )
        write_examples(work_directory / "taught" / f"{part}-{indexes[0]:07}.xz", labelled)

    map_chunks_in_processes(write_shard, range(len(examples)), _SHARD_SIZE)


def _pseudo_label_example(example: Example, sentences: list[EncodedSentence]) -> Example:
    total = compute_text_total([sentence.total for sentence in sentences])
    example.trees = [encode_tree(sentence.analysis.tree) for sentence in sentences]
    add_sentence_labels(
        example, [sentence.parse for sentence in sentences], [sentence.labels for sentence in sentences]
    )
    example.vectors = [
        (start, end, encode_vector(sentence.token_vectors[start:end].sum(0)))
        for sentence in sentences
        for start, end in select_vector_spans(sentence.parse.tokens)
    ]
    example.total = round(_blend_target_total(example, total), 2)
    blend_labels(example, np.array(compute_label_probabilities(total)), compute_log_odds(total))
    if example.source in FRAGMENT_SOURCES or example.target:
        return example
    example.word_totals = [tenths for sentence in sentences for tenths in _compute_word_totals(sentence)]
    predicted = [
        _build_opinion(sentence, roles) for sentence in sentences for roles in sentence.analysis.roles or ()
    ]
    if example.opinions is None:
        example.opinions, example.marks = predicted, "taught"
    elif example.marks == "loose":
        fallbacks = [
            _build_opinion(sentence, sentence.analysis.fallback_roles)
            for sentence in sentences
            if sentence.analysis.fallback_roles
        ]
        example.opinions, example.marks = _align_opinions(example, predicted, fallbacks), "no-holders"
    return example


def _blend_target_total(example: Example, teacher_total: float) -> float:
    """Return `teacher_total`, moved towards the gold label if they disagree. The project's own labels override it."""
    if example.shares is None:
        return teacher_total
    sign = example.shares.index(max(example.shares)) - 1
    if sign and sign * teacher_total >= DEFAULT_POLAR_TOTAL:
        return teacher_total
    label_total = 1.4 * DEFAULT_POLAR_TOTAL * sign
    if is_project_labelled(example):
        return label_total
    return teacher_total if sign == get_label_sign(teacher_total) == 0 else (teacher_total + label_total) / 2


def _compute_word_totals(sentence: EncodedSentence) -> list[int]:
    config = _get_config(CHECKPOINT_FILE)
    terms = (sentence.graph / config.graph_scale + sentence.context) / config.sentence_scale
    tenths = np.clip(sentence.influence @ terms + sentence.aspect, -0.8, 0.8) * 10
    return [
        round(value) * (tag[:2] == "NN")
        for value, tag in zip(tenths.tolist(), sentence.parse.tags, strict=True)
    ]


def _build_opinion(sentence: EncodedSentence, roles: Roles) -> Opinion:
    parse, (start, end) = sentence.parse, roles.expression
    gain = next((sentence.gains[index] for index in range(start, end) if index in sentence.gains), 1.0)
    gain *= compute_orientation(parse, [], roles.expression, roles.target)
    total = (
        gain * float(sentence.graph[start:end].sum() + sentence.context[start:end].sum()) + roles.remainder
    )
    # A sentence's only opinion that opposes its total is a teacher error.
    is_contrary = (
        len(sentence.analysis.roles or ()) == 1
        and gain == 1
        and get_label_sign(total) * get_label_sign(sentence.total) < 0
    )
    probabilities = (
        None if is_contrary else [round(probability, 2) for probability in compute_label_probabilities(total)]
    )
    target, holder = (
        parse.to_character_span(token_span) if token_span else None
        for token_span in (roles.target, roles.holder)
    )
    return Opinion(parse.to_character_span(roles.expression), target, holder, probabilities)


def _align_opinions(
    example: Example, predicted: Sequence[Opinion], fallbacks: Sequence[Opinion]
) -> list[Opinion]:
    """Return the gold targets and labels of `example` with the teacher's expressions, since data sets differ in
    expression boundaries.
    """
    labelled, aligned = example.opinions or [], []
    for opinion in labelled:
        role = "expression" if opinion.expression else "target"
        overlapping = [
            prediction
            for prediction in (*predicted, *fallbacks)
            if _spans_overlap(getattr(prediction, role), getattr(opinion, role))
        ]
        if not overlapping and not opinion.expression and len(labelled) == 1:
            overlapping = [*predicted, *fallbacks]
        expression = (
            overlapping[0].expression if overlapping else _trim_expression(example.text, opinion.expression)
        )
        target = opinion.target or (overlapping[0].target if overlapping else None)
        if expression and not _spans_overlap(expression, target):
            aligned.append(replace(opinion, expression=expression, target=target))
    return aligned + [
        prediction
        for prediction in predicted
        if not any(_spans_overlap(prediction.expression, other.expression) for other in aligned)
    ]


def _trim_expression(text: str, expression: Span | None) -> Span | None:
    """Return `expression` without leading degree words, or None if it is too long."""
    tokens = (
        [token for sentence in split_sentences(text[slice(*expression)]) for token in sentence]
        if expression
        else []
    )
    while len(tokens) > 1 and any(
        rule.kind in ("Intensifier", "Diminisher") and len(words) == 1
        for words, rule in rules.load_shipped_patterns().operators.get(tokens[0].word, ())
    ):
        tokens.pop(0)
    if not expression or not 0 < len(tokens) <= _MAX_EXPRESSION_TOKENS:
        return None
    return expression[0] + tokens[0].start, expression[1]


def _spans_overlap(one: Span | None, other: Span | None) -> bool:
    return bool(one and other and spans_overlap([one], [other]))
