"""The encoder's decoded output for a sentence. No correction changes it, so it is stored and reused."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

PACK_FORMAT = 2
"""Increment it when `pack` writes a different layout. It is part of every encoder version."""
SENTENCE_CLASSES = ("request", "leaving", "backstory", "nonanswer", "staff", "verdict", "sarcasm", "mild")
"""Independent binary labels of a sentence. training/README.md defines them."""
INTENT_ROLES = {"requested": "request", "destination": "leaving"}
"""The spans that a sentence has only if it is in a class: what is asked for, and where the writer goes."""
VECTOR_SIZE = 128
NAME_TAGS = ("PERSON", "ORG", "GPE", "LOC", "PRODUCT", "WORK_OF_ART", "EVENT", "FAC", "NORP")


class TokenSpan(NamedTuple):
    """A range of token indexes in a sentence, end exclusive."""

    start: int
    end: int

    @property
    def positions(self) -> range:
        return range(self.start, self.end)


class Tree(NamedTuple):
    """Each token's tag, head index and dependency relation. The root is its own head."""

    tags: Sequence[str]
    heads: Sequence[int]
    deps: Sequence[str]
    names: Mapping[TokenSpan, str] = {}
    """Each named entity's tag."""


class ContextWeights(NamedTuple):
    """The context model's output: a relevance and a context term for each token, and a bias for the sentence."""

    relevance: Sequence[float]
    context: Sequence[float]
    sentence_bias: float


class Roles(NamedTuple):
    """The token spans of one opinion."""

    expression: TokenSpan
    target: TokenSpan | None = None
    holder: TokenSpan | None = None
    remainder: float = 0.0


class DirectedSentiment(NamedTuple):
    """The negative (-1) or positive (1) sentiment of one named entity towards another."""

    holder: TokenSpan
    target: TokenSpan
    sign: int


class Analysis(NamedTuple):
    """The decoded encoder output for one sentence. Graph mode sets only `tree` and `classes`."""

    tree: Tree
    context_weights: ContextWeights | None = None
    roles: Sequence[Roles] | None = None
    fallback_roles: Roles | None = None
    """The most probable opinion, even below the thresholds. It is set only if `roles` is empty."""
    directed_sentiments: Sequence[DirectedSentiment] = ()
    classes: Mapping[str, Sequence[TokenSpan]] = {}
    """The sentence's `SENTENCE_CLASSES`, each with the spans of its role in `INTENT_ROLES`, if it has one."""


def pack_analyses(analyses: Iterable[Analysis | None]) -> str:
    """Serialize `analyses` as JSON. None represents a sentence that was not encoded."""
    return json.dumps(
        [analysis and _serialize_analysis(analysis) for analysis in analyses], separators=(",", ":")
    )


def unpack_analyses(packed: str) -> list[Analysis | None]:
    return [row and _deserialize_analysis(*row) for row in json.loads(packed)]


def _serialize_analysis(analysis: Analysis) -> tuple[Any, ...]:
    tags, heads, deps, names = analysis.tree
    return (" ".join(tags), heads, " ".join(deps), list(names.items())), *analysis[1:]


def _deserialize_analysis(
    tree: Any, context_weights: Any, roles: Any, fallback_roles: Any, directed_sentiments: Any, classes: Any
) -> Analysis:
    tags, heads, deps, names = tree
    return Analysis(
        Tree(
            tags.split(" "),
            heads,
            deps.split(" "),
            {TokenSpan(*token_span): tag for token_span, tag in names},
        ),
        context_weights and ContextWeights(*context_weights),
        roles and [_deserialize_roles(*row) for row in roles],
        fallback_roles and _deserialize_roles(*fallback_roles),
        [
            DirectedSentiment(TokenSpan(*holder), TokenSpan(*target), sign)
            for holder, target, sign in directed_sentiments
        ],
        {
            name: [TokenSpan(*token_span) for token_span in token_spans]
            for name, token_spans in classes.items()
        },
    )


def _deserialize_roles(
    expression: list[int], target: list[int] | None, holder: list[int] | None, remainder: float
) -> Roles:
    target_span = TokenSpan(*target) if target else None
    holder_span = TokenSpan(*holder) if holder else None
    return Roles(TokenSpan(*expression), target_span, holder_span, remainder)
