"""Finds the corrected words of a sentence. The reading is built without corrections, so they cannot alter it."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from itertools import accumulate, chain

from ..analysis import Roles, TokenSpan
from ..pattern_set import PatternSet
from ..types import ENGLISH, CorrectionCandidate, Cue, Frame, Lexicon
from .concepts import MAX_PHRASE_WORDS, ConceptMatch, Phrase, find_word_senses, iter_dependency_pairs
from .cues import CueCandidate
from .parse import Parse
from .patterns import apply_patterns, find_operators
from .roles import find_roles
from .words import get_base_form

FrameFactory = Callable[[Mapping[int, Cue], Sequence[Roles]], tuple[Frame, ...]]


def find_correction_candidates(
    parse: Parse,
    candidates: Sequence[CueCandidate],
    cues: Mapping[int, Cue],
    lexicon: Lexicon,
    create_frames: FrameFactory,
) -> tuple[CorrectionCandidate, ...]:
    """Return the corrected phrases, longest first, then the words of corrected primitives.

    `cues` are the sentence's cues, keyed by anchor.
    """
    if not (corrected := lexicon.corrected):
        return ()
    pattern_set = lexicon.get_patterns(ENGLISH)
    by_phrase = {(other.match.sense[0], other.match.positions): other for other in candidates}
    corrected_phrases = {
        phrase
        for phrase in chain(by_phrase, _iter_corrected_phrases(parse, corrected))
        if phrase[0] in corrected
    }
    selected: list[tuple[CueCandidate, str | None]] = [
        (
            by_phrase.get((name, positions))
            or _create_candidate(parse, name, positions, candidates, pattern_set),
            None,
        )
        for name, positions in sorted(
            corrected_phrases, key=lambda phrase: (-len(phrase[1]), phrase[1], phrase[0])
        )
    ]
    selected += [(other, other.primitive) for other in candidates if other.primitive in corrected]
    correction_candidates = []
    for candidate, primitive in selected:
        match, positions = candidate.match, candidate.match.positions
        overlapped = [
            other.match for other in candidates if set(positions).intersection(other.match.positions)
        ]
        overlapped_cues = tuple(
            index
            for index, (anchor, cue) in enumerate(cues.items())
            if any(other.anchor == anchor and other.sense[0] == cue.concept for other in overlapped)
        )
        span, clause = parse.to_character_span(match.token_span), parse.find_clause_head(match.anchor)
        cue = Cue(
            span,
            *match.sense,
            clause,
            candidate.pattern_gain,
            tuple(candidate.patterns),
            candidate.prior,
            forced=True,
            corrected_as=primitive,
        )
        words = tuple(
            parse.to_character_span(TokenSpan(token_index, token_index + 1)) for token_index in positions
        )
        correction_candidates.append(
            CorrectionCandidate(
                cue,
                words,
                overlapped_cues,
                create_frames({match.anchor: cue}, find_roles(parse, match.anchor, cue)),
            )
        )
    return tuple(correction_candidates)


def _iter_corrected_phrases(parse: Parse, corrected: Set[str]) -> Iterator[Phrase]:
    """Yield the n-grams in `corrected` and all dependency pairs, by surface form, lemma and base form."""
    # A noun keeps its form: "parking" is not an inflection of "park".
    base_forms = [
        word if tag == "NN" else get_base_form(word)
        for word, tag in zip(parse.words, parse.tags, strict=True)
    ]
    word_indexes = [token_index for token_index, word in enumerate(parse.words) if word != "-"]
    for forms in {tuple(parse.lemmas), tuple(base_forms), tuple(parse.words)}:
        yield from iter_dependency_pairs(parse, forms)
        words = [forms[token_index] for token_index in word_indexes]
        for start in range(len(words)):
            for length, name in enumerate(
                accumulate(words[start : start + MAX_PHRASE_WORDS], "{}_{}".format), 1
            ):
                if name in corrected:
                    yield name, tuple(word_indexes[start : start + length])


def _create_candidate(
    parse: Parse,
    name: str,
    positions: tuple[int, ...],
    others: Sequence[CueCandidate],
    pattern_set: PatternSet,
) -> CueCandidate:
    """Return the tokens at `positions` as one concept, with the patterns of the operators outside them."""
    operators, senses = find_operators(parse, pattern_set), find_word_senses(parse)
    nonpolar_indexes = {
        token_index
        for operator in operators
        if operator.is_nonpolar
        for token_index in operator.token_span.positions
    }
    content_indexes = [
        token_index
        for token_index in positions
        if token_index in senses and token_index not in nonpolar_indexes
    ] or [positions[0]]
    anchor = next(
        (token_index for token_index in content_indexes if parse.heads[token_index] not in positions),
        content_indexes[-1],
    )
    outer_operators = [other for other in operators if other.token_span.start not in positions]
    anchors = [other.match.anchor for other in others if other.match.anchor not in positions]
    word_class = "phrase" if len(positions) > 1 else senses.get(anchor, (name, "other"))[1]
    patterns = apply_patterns(parse, outer_operators, sorted([*anchors, anchor]), pattern_set)[anchor]
    return CueCandidate(ConceptMatch((name, word_class), anchor, positions), patterns, 0.0)
