"""Decodes one sentence's encoder output: its tree, its context terms and its opinions' roles."""

import math
from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from .analysis import (
    INTENT_ROLES,
    NAME_TAGS,
    SENTENCE_CLASSES,
    Analysis,
    ContextWeights,
    DirectedSentiment,
    Roles,
    TokenSpan,
    Tree,
)
from .checkpoint import EncoderConfig
from .layout import COLUMNS, DEPS, DISTANCES, PAIRS, TAGS
from .tokens import Shape

Floats = NDArray[np.float32]
# Minimum probabilities at which a role is kept, tuned on the development splits.
_MIN_PAIR = 0.6
_MIN_UNTARGETED = 0.93
_MIN_HOLDER = 0.6
_MIN_FALLBACK_TARGET = 0.2
_MIN_INTENT_SPAN = 0.35
MIN_CLASS_PROBABILITIES = {"request": 0.4, "leaving": 0.4, "backstory": 0.5, "nonanswer": 0.85, "mild": 0.5}
"""The classes that the rules use. The others are trained, but not decoded."""
_MAX_MENTIONS = 8
_CAPITALISED = (Shape.TITLE, Shape.CAPITALS)
_MIN_DIRECTED_LOG_ODDS = -2.5
"""Minimum log-odds against the neutral class. It is low because the head overpredicts neutral."""


def build_distance_biases(tables: Floats) -> dict[str, Floats]:
    return {pair: tables[index][DISTANCES] for index, pair in enumerate(PAIRS)}


class Heads:
    """Decodes `output`, which has a row for the sentence, then one for each token, with `layout.COLUMNS`."""

    def __init__(
        self, output: Floats, biases: dict[str, Floats], config: EncoderConfig, shapes: Sequence[int] = ()
    ) -> None:
        self._shapes = shapes
        self._sentence_row, self._token_rows = output[0], output[1:]
        self._biases, self._config = biases, config

    def decode_analysis(self) -> Analysis:
        tree, roles = self.decode_tree(), self.decode_roles()
        return Analysis(
            tree,
            self.decode_context_weights(),
            roles,
            None if roles else self.decode_fallback_roles(),
            self.decode_directed_sentiments(self._find_mentions(tree)),
            self.decode_classes(),
        )

    def get_columns(self, name: str) -> Floats:
        return self._token_rows[:, COLUMNS[name]]

    def _score_pairs(self, name: str) -> Floats:
        size = len(self._token_rows)
        scores: Floats = (
            self.get_columns(f"{name}_from") @ self.get_columns(f"{name}_to").T
            + self._biases[name][:size, :size]
        )
        return scores

    def decode_spans(self, name: str) -> dict[TokenSpan, int]:
        return decode_bio_spans(self.get_columns(name).argmax(1).tolist())

    def decode_tree(self) -> Tree:
        heads = _break_cycles(self._score_pairs("arc").argmax(1).tolist())
        deps = (self.get_columns("dep_below") + self.get_columns("dep_above")[heads]).argmax(1).tolist()
        return Tree(
            [TAGS[tag] for tag in self.get_columns("tag").argmax(1).tolist()],
            heads,
            ["ROOT" if heads[index] == index else DEPS[dep] for index, dep in enumerate(deps)],
            {token_span: NAME_TAGS[kind] for token_span, kind in self.decode_spans("name").items()},
        )

    def compute_class_probabilities(self) -> dict[str, float]:
        odds = np.exp(self.get_columns("classes"), dtype=np.float64).sum(0)
        probabilities = (odds / (1 + odds)).tolist()
        return dict(zip(SENTENCE_CLASSES, probabilities, strict=True))

    def decode_classes(self) -> dict[str, list[TokenSpan]]:
        probabilities = self.compute_class_probabilities()
        classes: dict[str, list[TokenSpan]] = {
            name: [] for name, minimum in MIN_CLASS_PROBABILITIES.items() if probabilities[name] > minimum
        }
        for role, name in INTENT_ROLES.items():
            if name in classes:
                classes[name] = _find_best_span(self._compute_role_probabilities(role).tolist())
        return classes

    def compute_influence(self) -> Floats:
        """Return a matrix with the weight of every token's terms (columns) on each token (rows)."""
        return 2 * _apply_sigmoid(self._score_pairs("bearing"))

    def decode_context_weights(self, target: TokenSpan | None = None) -> ContextWeights:
        """Return the weights for the sentence's own score or, given `target`, for its sentiment towards `target`."""
        gate = _apply_sigmoid(self._sentence_row[COLUMNS["gate"]]) * (
            1.0 if target else self._config.sentence_scale
        )
        sentence_bias = gate[0] * self._sentence_row[COLUMNS["context"]][0]
        if target:
            gate = gate * self.compute_influence()[target.start : target.end].mean(0)
            sentence_bias = self.get_columns("aspect")[target.start : target.end].mean()
        graph_scale = 1.0 if target else self._config.graph_scale
        relevance = gate * 2 * _apply_sigmoid(self.get_columns("relevance")[:, 0]) * graph_scale
        return ContextWeights(
            _round_values(relevance),
            _round_values(gate * self.get_columns("context")[:, 0]),
            round(float(sentence_bias), 4),
        )

    def _compute_role_probabilities(self, name: str) -> Floats:
        """Return the probability that each token has the role `name`."""
        odds = np.exp(self.get_columns(name))
        probabilities: Floats = 1 - odds[:, 0] / odds.sum(1)
        return probabilities

    def _score_spans(self, name: str) -> dict[TokenSpan, float]:
        """Return each span tagged with the role `name`, with the mean probability of its tokens."""
        token_spans = self.decode_spans(name)
        if not token_spans:
            return {}
        probabilities = self._compute_role_probabilities(name).tolist()
        return {
            token_span: sum(probabilities[token_span.start : token_span.end])
            / (token_span.end - token_span.start)
            for token_span in token_spans
        }

    def decode_roles(self) -> list[Roles]:
        expressions = self._score_spans("expression")
        if not expressions:
            return []
        targets, holders = self._score_spans("target"), self._score_spans("holder")
        about, stance = self._score_pairs("about"), self._score_pairs("stance")
        held = self._score_pairs("held") if holders else about
        opinions = []
        for expression, probability in expressions.items():
            holder_links = _score_links(held, expression, holders)
            holder = max(
                (token_span for token_span in holder_links if holder_links[token_span] > _MIN_HOLDER),
                key=holder_links.__getitem__,
                default=None,
            )
            selected_targets: list[TokenSpan | None] = [
                token_span
                for token_span, link_probability in _score_links(about, expression, targets).items()
                if probability * link_probability > _MIN_PAIR
            ]
            if not selected_targets and (holder or probability > _MIN_UNTARGETED):
                selected_targets = [None]
            for target in selected_targets:
                remainder = _average_block(stance, expression, target or expression)
                opinions.append(Roles(expression, target, holder, round(remainder, 4)))
        return opinions

    def decode_fallback_roles(self) -> Roles:
        expression = _find_peak_span(self._compute_role_probabilities("expression").tolist())
        about = _apply_sigmoid(self._score_pairs("about")[expression.start : expression.end].mean(0))
        probabilities = about * self._compute_role_probabilities("target")
        probabilities[expression.start : expression.end] = 0
        return Roles(
            expression,
            _find_peak_span(probabilities.tolist()) if probabilities.max() > _MIN_FALLBACK_TARGET else None,
        )

    def _find_mentions(self, tree: Tree) -> list[TokenSpan]:
        """Return the names in `tree`, and the spans of capitalised nouns and adjectives that the tagger missed."""
        name_indexes = {index for token_span in tree.names for index in token_span.positions}
        classes = [
            2
            * (
                shape in _CAPITALISED
                and index not in name_indexes
                and tag.startswith(("NNP", "NNS", "JJ") if index else "NNP")
            )
            for index, (shape, tag) in enumerate(zip(self._shapes, tree.tags, strict=False))
        ]
        # A span adjacent to a name is its title, as in "Ms. Cole".
        others = (
            token_span
            for token_span in decode_bio_spans(classes)
            if name_indexes.isdisjoint((token_span.start - 1, token_span.end))
        )
        return sorted([*tree.names, *others])[:_MAX_MENTIONS]

    def decode_directed_sentiments(self, names: Collection[TokenSpan]) -> list[DirectedSentiment]:
        """Return the most probable directed sentiment for each pair of `names`, if it exceeds the threshold."""
        if len(names) < 2:
            return []
        scores = {1: self._score_pairs("backs"), -1: self._score_pairs("blames")}
        sentiments = []
        for pair in combinations(names, 2):
            log_odds = {
                DirectedSentiment(holder, target, sign): _average_block(scores[sign], holder, target)
                for holder, target in (pair, pair[::-1])
                for sign in scores
            }
            best = max(log_odds, key=log_odds.__getitem__)
            if log_odds[best] > _MIN_DIRECTED_LOG_ODDS:
                sentiments.append(best)
        return sentiments


def decode_bio_spans(classes: Sequence[int]) -> dict[TokenSpan, int]:
    """Return each span and its kind from the BIO `classes`: 0 for outside, then begin and inside for each kind."""
    token_spans: list[list[int]] = []
    for index, bio_class in enumerate(classes):
        if bio_class and not bio_class % 2 and token_spans and token_spans[-1][1] == index:
            token_spans[-1][1] += 1
        elif bio_class:
            token_spans.append([index, index + 1, (bio_class - 1) // 2])
    return {TokenSpan(start, end): kind for start, end, kind in token_spans}


def _find_peak_span(probabilities: list[float]) -> TokenSpan:
    """Return the span of the maximum of `probabilities` and its neighbours that exceed half of it."""
    peak = max(probabilities)
    start = probabilities.index(peak)
    end = start + 1
    while start and probabilities[start - 1] > peak / 2:
        start -= 1
    while end < len(probabilities) and probabilities[end] > peak / 2:
        end += 1
    return TokenSpan(start, end)


def _find_best_span(probabilities: list[float]) -> list[TokenSpan]:
    """Return the one span whose tokens exceed `_MIN_INTENT_SPAN` by the greatest sum, or [] if no token does."""
    best_sum, best_spans = 0.0, []
    start, running_sum = 0, 0.0
    for index, probability in enumerate(probabilities):
        if running_sum <= 0:
            start, running_sum = index, 0.0
        running_sum += probability - _MIN_INTENT_SPAN
        if running_sum > best_sum:
            best_sum, best_spans = running_sum, [TokenSpan(start, index + 1)]
    return best_spans


def _score_links(
    scores: Floats, expression: TokenSpan, others: dict[TokenSpan, float]
) -> dict[TokenSpan, float]:
    """Return the joint probability that each span in `others` is a role and is linked to `expression`."""
    return {
        token_span: probability * (0.5 + 0.5 * math.tanh(_average_block(scores, expression, token_span) / 2))
        for token_span, probability in others.items()
        if token_span != expression
    }


def _average_block(scores: Floats, rows: TokenSpan, columns: TokenSpan) -> float:
    block = scores[rows.start : rows.end, columns.start : columns.end]
    return float(block.sum()) / block.size


def _apply_sigmoid(values: Floats) -> Floats:
    return (0.5 + 0.5 * np.tanh(values / 2)).astype(np.float32, copy=False)


def _round_values(values: Floats) -> list[float]:
    rounded: list[float] = values.astype(np.float64).round(4).tolist()
    return rounded


def _break_cycles(heads: list[int]) -> list[int]:
    """Make one token of each cycle in `heads` a root. Cycles arise because each head is an independent argmax."""
    visited = [-1] * len(heads)
    for start in range(len(heads)):
        index = start
        while visited[index] < 0:
            visited[index] = start
            index = heads[index]
        if visited[index] == start:
            heads[index] = index
    return heads
