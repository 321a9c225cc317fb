"""Turns a parsed sentence into cues: concepts with the patterns that act on them."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..analysis import ContextWeights
from ..types import ENGLISH, Cue, Lexicon, Pattern, Prior, Sense
from .concepts import ConceptMatch, find_word_senses, iter_verb_object_pairs, match_concepts
from .parse import Parse
from .patterns import apply_patterns, find_operators

_SMALL_GRAPH_TERM, _SMALL_CONTEXT = 0.015, 0.09
"""In full mode, a cue whose terms are both smaller than these is folded into the remainder."""
MAX_PATTERN_GAIN = 3.0


class CueCandidate(NamedTuple):
    """A concept match with its patterns and prior. It becomes a cue only if its terms are large enough."""

    match: ConceptMatch
    patterns: list[Pattern]
    prior: float
    primitive: str = ""

    @property
    def pattern_gain(self) -> float:
        gain = math.prod(pattern.gain for pattern in self.patterns)
        return max(-MAX_PATTERN_GAIN, min(MAX_PATTERN_GAIN, gain))


def find_candidates(parses: Sequence[Parse], lexicon: Lexicon) -> list[list[CueCandidate]]:
    """Return the cue candidates of each of `parses`. `lexicon` is queried in batches: words first, then phrases."""
    pattern_set = lexicon.get_patterns(ENGLISH)
    senses = [find_word_senses(parse) for parse in parses]
    priors = lexicon.get_priors({sense for sentence_senses in senses for sense in sentence_senses.values()})
    actions: set[Sense] = {
        (name, "phrase")
        for parse, sentence_senses in zip(parses, senses, strict=True)
        for name, _ in iter_verb_object_pairs(parse, sentence_senses, priors)
    }
    priors = {**priors, **lexicon.get_priors(actions)}
    matched = [
        match_concepts(parse, find_operators(parse, pattern_set), sentence_senses, lexicon, priors)
        for parse, sentence_senses in zip(parses, senses, strict=True)
    ]
    priors = lexicon.get_priors({match.sense for matches, _ in matched for match in matches})
    candidates = []
    for parse, (matches, operators) in zip(parses, matched, strict=True):
        patterns_by_anchor = apply_patterns(
            parse, operators, [match.anchor for match in matches], pattern_set
        )
        candidates.append(
            [_create_candidate(match, patterns_by_anchor[match.anchor], priors) for match in matches]
        )
    return candidates


def _create_candidate(
    match: ConceptMatch, patterns: list[Pattern], priors: Mapping[Sense, Prior]
) -> CueCandidate:
    prior = priors.get(match.sense)
    return (
        CueCandidate(match, patterns, prior.value, prior.primitive)
        if prior
        else CueCandidate(match, patterns, 0.0)
    )


def select_cues(
    parse: Parse, candidates: Sequence[CueCandidate], context_weights: ContextWeights | None
) -> tuple[dict[int, Cue], float]:
    """Return the cues keyed by anchor, and the remainder that sums the terms of the other `candidates`."""
    cues: dict[int, Cue] = {}
    remainder = context_weights.sentence_bias if context_weights else 0.0
    for candidate in candidates:
        (name, word_class), anchor, _ = candidate.match
        gain = candidate.pattern_gain
        relevance, context = (
            (context_weights.relevance[anchor], context_weights.context[anchor])
            if context_weights
            else (1.0, 0.0)
        )
        graph_term = gain * relevance * candidate.prior
        has_small_terms = abs(graph_term) < _SMALL_GRAPH_TERM and abs(context) < _SMALL_CONTEXT
        is_negligible = has_small_terms if context_weights else graph_term == 0
        if is_negligible:
            remainder += graph_term + context
            continue
        span, clause = parse.to_character_span(candidate.match.token_span), parse.find_clause_head(anchor)
        patterns = tuple(candidate.patterns)
        cues[anchor] = Cue(
            span, name, word_class, clause, gain, patterns, candidate.prior, relevance, context
        )
    return cues, remainder
