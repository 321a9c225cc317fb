"""Builds a sentence's final opinions: one for each holder, topic and sign, consistent with its total."""

from collections.abc import Sequence
from dataclasses import replace

from ...document import spans_overlap
from ..analysis import DirectedSentiment, Roles, TokenSpan
from ..types import Cue, Frame
from .attribution import attribute_holders, iter_wishes, reassign_citation
from .draft import DEFAULT_POLAR_TOTAL, SentenceDraft, get_label_sign
from .frames import FrameBuilder
from .ratings import MIDDLE_RATING
from .roles import (
    extract_rule_roles,
    find_participants,
    is_less_preferred,
    is_strong_cue,
    repair_predicted_roles,
)
from .rules import get_word_list

_LONG_SENTENCE_TOKENS = 15
_STRONG_TOTAL = 0.75


def build_frames(draft: SentenceDraft, frame_builder: FrameBuilder) -> tuple[Frame, ...]:
    frames = [frame_builder.build_frame(draft, roles) for roles in _select_roles(draft)]
    frames = _add_wishes(draft, frame_builder, _add_directed_sentiments(draft, frame_builder, frames))
    _align_with_inverted_frames(draft, frames)
    frames = _reconcile_with_sentence(draft, frame_builder, frames)
    # What is asked for, as in "Provide real training", is not praised.
    requested = draft.get_class_spans("request")
    if "request" in draft.classes and draft.parse.tags[0] == "VB" and "but" not in draft.parse.words:
        requested = (draft.parse.to_character_span(TokenSpan(0, len(draft.parse.words))),)
    frames = [
        frame
        for frame in frames
        if _compute_frame_total(draft, frame) < 0 or not spans_overlap(frame.expression, requested)
    ]
    return tuple(_merge_frames(draft, frames))


def _select_roles(draft: SentenceDraft) -> list[Roles]:
    parse, predicted_roles = draft.parse, draft.analysis.roles
    strong_cues = {anchor: cue for anchor, cue in draft.cues.items() if is_strong_cue(parse, cue)}
    all_roles = (
        extract_rule_roles(parse, strong_cues)
        if predicted_roles is None
        else repair_predicted_roles(parse, predicted_roles, strong_cues)
    )
    return [
        roles
        for roles in attribute_holders(parse, all_roles)
        if not is_less_preferred(parse, roles) and parse.words[slice(*roles.expression)] != [MIDDLE_RATING]
    ]


def _compute_frame_total(draft: SentenceDraft, frame: Frame) -> float:
    return frame.compute_total(list(draft.cues.values()))


def _add_directed_sentiments(
    draft: SentenceDraft, frame_builder: FrameBuilder, frames: list[Frame]
) -> list[Frame]:
    """Return `frames` with exactly one frame for each directed sentiment that the model predicts."""
    parse = draft.parse
    for directed_sentiment in draft.analysis.directed_sentiments if draft.gain > 0 else ():
        expression = _find_linking_expression(draft, directed_sentiment)
        roles = Roles(expression, directed_sentiment.target, directed_sentiment.holder)
        if reassign_citation(parse, roles) != roles:
            continue
        holder, target = (
            parse.to_character_span(directed_sentiment.holder),
            parse.to_character_span(directed_sentiment.target),
        )
        duplicates = [
            other
            for other in frames
            if spans_overlap(other.holder, [holder]) and spans_overlap(other.target, [target])
        ]
        if not any(
            get_label_sign(_compute_frame_total(draft, frame)) == directed_sentiment.sign
            for frame in duplicates
        ):
            frame = frame_builder.build_literal_frame(draft, roles)
            shortfall = max(
                0.0, DEFAULT_POLAR_TOTAL - directed_sentiment.sign * _compute_frame_total(draft, frame)
            )
            # The same expression, parsed as the writer's own opinion, would count twice.
            duplicates += [
                other
                for other in frames
                if not other.holder
                and spans_overlap(other.expression, frame.expression)
                and (not other.target or spans_overlap(other.target, [target]))
            ]
            frames = [other for other in frames if other not in duplicates]
            frames.append(replace(frame, remainder=directed_sentiment.sign * shortfall))
    return frames


def _add_wishes(draft: SentenceDraft, frame_builder: FrameBuilder, frames: list[Frame]) -> list[Frame]:
    """Return `frames` with one frame for each third party's wish, replacing the frames within that wish."""
    for wish in iter_wishes(draft.parse) if draft.gain > 0 else ():
        extent = draft.parse.to_character_span(wish.extent)
        frame = frame_builder.build_literal_frame(draft, wish.roles)
        shortfall = max(0.0, DEFAULT_POLAR_TOTAL - wish.sign * _compute_frame_total(draft, frame))
        frames = [other for other in frames if not spans_overlap(other.expression, [extent])]
        frames.append(replace(frame, remainder=wish.sign * shortfall))
    return frames


def _align_with_inverted_frames(draft: SentenceDraft, frames: Sequence[Frame]) -> None:
    """Give `draft` the sign of an inverted comparison, unless another of `frames` has the sign of its total.

    "X is better than this" has a positive cue, but is a complaint.
    """
    signs = [get_label_sign(_compute_frame_total(draft, frame)) for frame in frames]
    inverted_signs = [
        sign for frame, sign in zip(frames, signs, strict=True) if sign and frame.orientation < 0
    ]
    if inverted_signs and get_label_sign(draft.total) not in set(signs) - {0}:
        draft.enforce_sign(inverted_signs[0])


def _find_linking_expression(draft: SentenceDraft, directed_sentiment: DirectedSentiment) -> TokenSpan:
    """Return the expression for `directed_sentiment`: the strongest cue on the dependency path, else a verb on it."""
    parse = draft.parse
    ancestor_paths = [
        parse.get_ancestors(parse.find_head(token_span))
        for token_span in (directed_sentiment.holder, directed_sentiment.target)
    ]
    common_ancestor = [token_index for token_index in ancestor_paths[0] if token_index in ancestor_paths[1]][
        :1
    ]
    name_indexes = {*directed_sentiment.holder.positions, *directed_sentiment.target.positions}
    path = [
        token_index
        for token_index in (*common_ancestor, *sorted(set(ancestor_paths[0]) ^ set(ancestor_paths[1])))
        if token_index not in name_indexes
    ]
    path_cues = [
        token_index
        for token_index in draft.cues
        if token_index not in name_indexes and (token_index in path or parse.heads[token_index] in path)
    ]
    agreeing_cues = [
        token_index
        for token_index in path_cues
        if directed_sentiment.sign * draft.cues[token_index].contribution > 0
    ]
    if agreeing_cues:
        return _get_cue_span(
            draft, max(agreeing_cues, key=lambda token_index: abs(draft.cues[token_index].contribution))
        )
    verbs = [token_index for token_index in path if parse.tags[token_index].startswith("V")]
    token_index = next(iter(verbs or path), directed_sentiment.target.start)
    return TokenSpan(token_index, token_index + 1)


def _get_cue_span(draft: SentenceDraft, anchor: int) -> TokenSpan:
    return draft.parse.to_token_span(draft.cues[anchor].span) or TokenSpan(anchor, anchor + 1)


def _reconcile_with_sentence(
    draft: SentenceDraft, frame_builder: FrameBuilder, frames: list[Frame]
) -> list[Frame]:
    """Drop neutral `frames` without a holder, and ensure that a polar sentence has a frame of its sign.

    That frame takes the sentence's remainder and every cue that no other frame has.
    """
    sign = get_label_sign(draft.total)
    signs = [get_label_sign(_compute_frame_total(draft, frame)) for frame in frames]
    if not sign or sign in signs or (-sign not in signs and _is_factual_report(draft)):
        return [frame for frame, frame_sign in zip(frames, signs, strict=True) if frame_sign or frame.holder]
    independent_frames = [
        frame
        for frame, frame_sign in zip(frames, signs, strict=True)
        if frame_sign and _may_oppose_sentence(draft, frame)
    ]
    dependent_frames = [frame for frame in frames if frame not in independent_frames]
    used_cues = {cue_index for frame in independent_frames for cue_index in frame.cues}
    unused_cues = tuple(cue_index for cue_index in range(len(draft.cues)) if cue_index not in used_cues)
    if dependent_frames:
        frame = max(dependent_frames, key=lambda frame: sign * _compute_frame_total(draft, frame))
    else:
        roles = reassign_citation(draft.parse, _infer_fallback_roles(draft, sign, independent_frames))
        frame = frame_builder.build_frame(draft, roles)
    frame = replace(frame, cues=unused_cues, orientation=1.0, remainder=draft.remainder)
    shortfall = max(0.0, sign * (draft.total - _compute_frame_total(draft, frame)))
    return [*independent_frames, replace(frame, remainder=draft.remainder + sign * shortfall)]


def _is_factual_report(draft: SentenceDraft) -> bool:
    """Return whether `draft` is long, impersonal and only weakly polar, which indicates news and not an opinion."""
    words = draft.parse.words
    personal = get_word_list("writerPronouns") | get_word_list("readerPronouns") | {"@user"}
    return (
        len(words) > _LONG_SENTENCE_TOKENS and abs(draft.total) < _STRONG_TOTAL and personal.isdisjoint(words)
    )


def _may_oppose_sentence(draft: SentenceDraft, frame: Frame) -> bool:
    """Return whether `frame` may oppose its sentence's sign: it is conceded, compared, or has another holder."""
    cues = list(draft.cues.values())
    has_opposing_cue = any(
        cue_index not in frame.cues and get_label_sign(cue.contribution) == get_label_sign(draft.total)
        for cue_index, cue in enumerate(cues)
    )
    is_contrasted = any(
        pattern.kind in ("Contrast", "Concession") for cue in cues for pattern in cue.patterns
    )
    return frame.orientation != 1 or frame.holder_name is not None or (is_contrasted and has_opposing_cue)


def _infer_fallback_roles(draft: SentenceDraft, sign: int, others: Sequence[Frame]) -> Roles:
    """Return roles for a polar sentence with no opinion: the model's fallback roles, else its strongest cue."""
    parse, fallback_roles = draft.parse, draft.analysis.fallback_roles
    used_spans = [span for frame in others for span in frame.expression]
    if (
        fallback_roles
        and parse.tags[fallback_roles.expression.start][0].isalpha()
        and not spans_overlap(used_spans, [parse.to_character_span(fallback_roles.expression)])
    ):
        expression, target = fallback_roles.expression, fallback_roles.target
    else:
        cues = {
            token_index: cue
            for token_index, cue in draft.cues.items()
            if not spans_overlap(used_spans, [cue.span])
        }
        strongest = max(cues, key=lambda token_index: sign * cues[token_index].contribution, default=None)
        root = parse.find_head(TokenSpan(0, len(parse.words)))
        expression = TokenSpan(root, root + 1) if strongest is None else _get_cue_span(draft, strongest)
        target = None
    holder, _ = find_participants(parse, parse.find_head(expression))
    return Roles(
        expression,
        target or _find_fragment_noun(draft, sign),
        None if holder is None else parse.get_noun_phrase(holder),
    )


def _find_fragment_noun(draft: SentenceDraft, sign: int) -> TokenSpan | None:
    """Return the noun phrase of a verbless fragment, such as the survey answer "The parking"."""
    root = draft.parse.find_head(TokenSpan(0, len(draft.parse.words)))
    is_target = root not in draft.cues or get_label_sign(draft.cues[root].prior) != sign
    return (
        draft.parse.get_noun_phrase(root) if draft.parse.tags[root].startswith("NN") and is_target else None
    )


def _merge_frames(draft: SentenceDraft, frames: Sequence[Frame]) -> list[Frame]:
    """Merge the `frames` that share a holder, topic and sign: "clean and quiet" is one frame with two expressions."""
    cues = list(draft.cues.values())
    merged: dict[tuple[str | None, str | None, int], Frame] = {}
    for frame in sorted(frames, key=lambda frame: frame.expression):
        topic = frame.topic.name.lower() if frame.topic else None
        key = frame.holder_name, topic, get_label_sign(frame.compute_total(cues))
        merged[key] = _merge_frame_pair(merged[key], frame, cues) if key in merged else frame
    return list(merged.values())


def _merge_frame_pair(first: Frame, second: Frame, cues: Sequence[Cue]) -> Frame:
    if spans_overlap(first.expression, second.expression):
        return first if first.rivals or not second.rivals else replace(first, rivals=second.rivals)
    base = first if first.target or not second.target else second
    joined = replace(
        base,
        expression=(*first.expression, *second.expression),
        cues=tuple(sorted({*first.cues, *second.cues})),
        remainder=0.0,
        rivals=tuple(dict.fromkeys((*first.rivals, *second.rivals))),
        reason_matches=tuple(dict.fromkeys((*first.reason_matches, *second.reason_matches))),
    )
    return replace(
        joined, remainder=first.compute_total(cues) + second.compute_total(cues) - joined.compute_total(cues)
    )
