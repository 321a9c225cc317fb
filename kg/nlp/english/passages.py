"""Applies the English rules to the encoder's analyses of a batch of passages."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import get_args

from ...document import Document, spans_overlap
from ..analysis import Analysis, ContextWeights, Roles, TokenSpan
from ..language import Passage
from ..types import ENGLISH, Cue, Frame, Intent, Lexicon, Reading, Sentence
from .correction_candidates import find_correction_candidates
from .cues import CueCandidate, find_candidates, select_cues
from .discourse import apply_discourse_rules
from .draft import SentenceDraft
from .frames import FrameBuilder
from .items import build_item_frames
from .opinions import build_frames
from .parse import Parse
from .words import get_base_form

TargetWeigher = Callable[[Parse, TokenSpan], ContextWeights | None]
"""Returns a sentence's context weights for a target span, or None in graph mode."""


def build_readings(
    passages: Sequence[Passage],
    analyses: Sequence[Sequence[Analysis]],
    lexicon: Lexicon,
    weigh_target: TargetWeigher,
) -> list[Reading]:
    """Return the reading of each of `passages`, given the analysis of each of its segments."""
    parses = [
        [
            Parse(segment.tokens, analysis.tree)
            for segment, analysis in zip(passage.segments, passage_analyses, strict=True)
        ]
        for passage, passage_analyses in zip(passages, analyses, strict=True)
    ]
    candidates = iter(find_candidates(list(chain(*parses)), lexicon))
    return [
        _build_reading(
            passage.document,
            passage_parses,
            passage_analyses,
            list(islice(candidates, len(passage_parses))),
            lexicon,
            weigh_target,
        )
        for passage, passage_parses, passage_analyses in zip(passages, parses, analyses, strict=True)
    ]


def _build_reading(
    document: Document,
    parses: Sequence[Parse],
    analyses: Sequence[Analysis],
    all_candidates: Sequence[list[CueCandidate]],
    lexicon: Lexicon,
    weigh_target: TargetWeigher,
) -> Reading:
    drafts = [
        SentenceDraft(
            parse,
            analysis,
            *select_cues(parse, candidates, analysis.context_weights),
            classes=dict(analysis.classes),
        )
        for parse, analysis, candidates in zip(parses, analyses, all_candidates, strict=True)
    ]
    apply_discourse_rules(drafts, document, lexicon.get_patterns(ENGLISH))
    frame_builder = FrameBuilder(parses, document.subject)
    sentences = tuple(
        _build_sentence(draft, candidates, frame_builder, lexicon)
        for draft, candidates in zip(drafts, all_candidates, strict=True)
    )
    target_sentence = None
    for parse, candidates, sentence in zip(parses, all_candidates, sentences, strict=True):
        if document.target and not target_sentence and (token_span := parse.to_token_span(document.target)):
            target_sentence = _build_target_sentence(
                parse, weigh_target(parse, token_span), candidates, sentence, token_span, lexicon
            )
    return Reading(ENGLISH, sentences, target_sentence, tuple(analyses))


def _build_sentence(
    draft: SentenceDraft, candidates: list[CueCandidate], frame_builder: FrameBuilder, lexicon: Lexicon
) -> Sentence:
    def create_frames(cues: Mapping[int, Cue], roles: Sequence[Roles]) -> tuple[Frame, ...]:
        forked_builder = frame_builder.fork_state()
        return tuple(forked_builder.build_frame(replace(draft, cues=dict(cues)), item) for item in roles)

    parse = draft.parse
    if draft.patterns:
        candidates = [item._replace(patterns=[*item.patterns, *draft.patterns]) for item in candidates]
    correction_candidates = find_correction_candidates(parse, candidates, draft.cues, lexicon, create_frames)
    frames = build_frames(draft, frame_builder)
    if draft.items:
        frames = build_item_frames(draft, frames, frame_builder)
    names = frame_builder.find_names()
    frame_builder.advance_sentence()
    return Sentence(
        span=parse.to_character_span(TokenSpan(0, len(parse.words))),
        cues=tuple(draft.cues.values()),
        remainder=draft.remainder,
        frames=frames,
        names=names,
        lemmas=(*parse.lemmas, *sorted(set(map(get_base_form, parse.words)).difference(parse.lemmas))),
        correction_candidates=correction_candidates,
        intents=tuple(intent for intent in get_args(Intent) if intent in draft.classes),
        requested=draft.get_class_spans("request"),
        destination=draft.get_class_spans("leaving"),
    )


def _build_target_sentence(
    parse: Parse,
    context_weights: ContextWeights | None,
    candidates: list[CueCandidate],
    sentence: Sentence,
    target: TokenSpan,
    lexicon: Lexicon,
) -> Sentence:
    """Return the cues of `sentence`, weighted by their relevance to `target`."""
    span = parse.to_character_span(target)
    if context_weights:
        cues, remainder = select_cues(parse, candidates, context_weights)
    else:
        cues, remainder = _select_target_cues(parse, candidates, sentence, target), 0.0
    clause = parse.find_clause_head(parse.find_head(target))
    correction_candidates = find_correction_candidates(
        parse, candidates, cues, lexicon, lambda cues, roles: ()
    )
    relevant_candidates = tuple(
        candidate
        for candidate in correction_candidates
        if candidate.overlapped_cues or candidate.cue.clause == clause
    )
    return Sentence(span, tuple(cues.values()), remainder, correction_candidates=relevant_candidates)


def _select_target_cues(
    parse: Parse, candidates: list[CueCandidate], sentence: Sentence, target: TokenSpan
) -> dict[int, Cue]:
    """Return graph mode's cues for `target`: those of the frames on it, else those of its clause."""
    span, anchors = parse.to_character_span(target), list(select_cues(parse, candidates, None)[0])
    weights = {
        cue_index: frame.orientation
        for frame in sentence.frames
        if spans_overlap(frame.target, [span])
        for cue_index in frame.cues
    }
    weights = weights or {
        cue_index: -frame.orientation
        for frame in sentence.frames
        if spans_overlap([rival.span for rival in frame.rivals], [span])
        for cue_index in frame.cues
    }
    clause = parse.find_clause_head(parse.find_head(target))
    weights = weights or {
        cue_index: 1.0 for cue_index, cue in enumerate(sentence.cues) if cue.clause == clause
    }
    return {
        anchors[cue_index]: replace(sentence.cues[cue_index], relevance=weight)
        for cue_index, weight in weights.items()
    }
