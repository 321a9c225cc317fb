"""Selection of an opinion's reasons: the qualities that its words express in their context."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...document import spans_overlap
from ...nlp.types import Cue, Frame, Sense
from ...vocab import PRIMITIVE, Iri

_GENERIC, _UNEXPRESSED, _FALLBACK, _SPECIFIC = range(4)
"""Ranks. An opinion has all of its specific reasons, or else its one best reason."""
_GENERIC_QUALITIES = frozenset({PRIMITIVE.GOOD, PRIMITIVE.BAD})
_MIN_UNEXPRESSED_PRIOR = 0.3
"""A weaker cue outside an opinion's expression gives no reason."""


class Quality(NamedTuple):
    """A primitive that can be a reason."""

    sign: int
    negated: Iri | None
    """The reason that it gives under negation."""
    is_fallback: bool = False
    """Whether any specific reason replaces it."""


class _Candidate(NamedTuple):
    rank: int
    strength: float
    reason: Iri


def find_reasons(
    frame: Frame, cues: Sequence[Cue], primitives: Mapping[Sense, Iri], qualities: Mapping[Iri, Quality]
) -> list[Iri]:
    """Return the reasons of `frame` that have the sign of its total, the strongest first.

    `primitives` has the quality of each cue's sense. "Not clean" and "awful and dirty" both give DIRTY.
    """
    total = frame.compute_total(cues)
    frame_cues = [cues[cue_index] for cue_index in frame.cues]
    candidates = []
    for candidate, is_negated in (
        *_iter_rule_candidates(frame, frame_cues),
        *_iter_cue_candidates(frame, frame_cues, primitives, total),
    ):
        reason: Iri | None = candidate.reason
        if is_negated and candidate.reason in qualities:
            reason = qualities[candidate.reason].negated
        if reason and reason in qualities and qualities[reason].sign * total > 0:
            rank = min(candidate.rank, _FALLBACK if qualities[reason].is_fallback else _SPECIFIC)
            rank = _GENERIC if reason in _GENERIC_QUALITIES else rank
            candidates.append(_Candidate(rank, candidate.strength, reason))
    candidates.sort(reverse=True)
    specific = [candidate for candidate in candidates if candidate.rank == _SPECIFIC]
    return list(dict.fromkeys(candidate.reason for candidate in specific or candidates[:1]))


def _iter_rule_candidates(frame: Frame, cues: Sequence[Cue]) -> Iterator[tuple[_Candidate, bool]]:
    """Yield the reason of each rule match that overlaps the expression, and whether it is negated."""
    for match in frame.reason_matches:
        if match.reason and spans_overlap([match.span], frame.expression):
            strength = sum(abs(cue.contribution) for cue in cues if spans_overlap([cue.span], [match.span]))
            rank = _FALLBACK if match.is_fallback else _SPECIFIC
            is_negated = match.is_negated != (frame.orientation < 0)
            yield _Candidate(rank, strength, PRIMITIVE[match.reason]), is_negated


def _iter_cue_candidates(
    frame: Frame, cues: Sequence[Cue], primitives: Mapping[Sense, Iri], total: float
) -> Iterator[tuple[_Candidate, bool]]:
    """Yield the quality of each of `cues` that supports `total` and that no rule overrides, and whether it is negated.

    A frame that takes its sentence's unused cues also has cues outside its expression. One of those counts only if it
    is the frame's strongest.
    """
    overridden_spans = [match.span for match in frame.reason_matches if not match.is_fallback]
    supporting = [cue for cue in cues if _get_direction(frame, cue) * cue.prior * total > 0]
    strongest = max(supporting, key=lambda cue: abs(cue.contribution), default=None)
    for cue in supporting:
        primitive = primitives.get((cue.concept, cue.word_class))
        if primitive is None or spans_overlap([cue.span], overridden_spans):
            continue
        is_negated = _get_direction(frame, cue) < 0
        if spans_overlap([cue.span], frame.expression):
            yield _Candidate(_SPECIFIC, abs(cue.contribution), primitive), is_negated
        elif cue is strongest and abs(cue.prior) >= _MIN_UNEXPRESSED_PRIOR:
            yield _Candidate(_UNEXPRESSED, abs(cue.contribution), primitive), is_negated


def _get_direction(frame: Frame, cue: Cue) -> float:
    """Return a negative number if `frame` inverts `cue`. A distant negation, which has almost no gain, does not."""
    is_distant = any(pattern.name == "distantNegation" for pattern in cue.patterns)
    return -frame.orientation if cue.pattern_gain < 0 and not is_distant else frame.orientation
