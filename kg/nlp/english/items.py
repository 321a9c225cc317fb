"""Gives each item of a list ("Cons: cable, filter") and each sub-rating ("Staff 1/5") its own opinion."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...document import spans_overlap
from ..analysis import Roles, TokenSpan
from ..types import Frame
from .draft import DEFAULT_POLAR_TOTAL, ListItem, SentenceDraft, get_label_sign
from .frames import FrameBuilder
from .parse import Parse
from .ratings import MIDDLE_RATING, RATING_SIGNS
from .rules import compile_text_pattern, matches_wording

_SEPARATORS = frozenset({",", ";", "/", "|", "and", "&", "+"})
_MAX_CLAUSE_ITEM_TOKENS = 6
"""A sentence with a finite verb is a list only if no item is longer."""
_MAX_LABEL_TOKENS = 5


def split_items(draft: SentenceDraft, sign: int) -> list[ListItem]:
    """Return the listed items of `draft`, each with `sign`, or an empty list if `draft` is prose."""
    parse = draft.parse
    spans = list(_split_at_separators(parse))
    if draft.has_finite_verb and (
        len(spans) < 2 or any(len(span.positions) > _MAX_CLAUSE_ITEM_TOKENS for span in spans)
    ):
        return []
    return [
        ListItem(span, _find_item_target(draft, span), sign)
        for span in spans
        if not matches_wording("aside", " ".join(parse.words[slice(*span)]))
    ]


def find_rated_item(draft: SentenceDraft) -> ListItem | None:
    """Return the item of a sentence that is only an aspect and its rating. A middle rating has the sign 0."""
    parse = draft.parse
    indexes = [index for index, word in enumerate(parse.words) if word[-1].isalnum()]
    if not 1 < len(indexes) <= _MAX_LABEL_TOKENS + 1:
        return None
    for rating, label in ((indexes[-1], indexes[:-1]), (indexes[0], indexes[1:])):
        if parse.words[rating] not in (*RATING_SIGNS, MIDDLE_RATING):
            continue
        label = label[
            next((n for n, index in enumerate(label) if parse.tags[index] not in ("IN", "DT")), 0) :
        ]
        words = " ".join(parse.words[index] for index in label)
        is_aspect = compile_text_pattern("ratedAspect", r"^(?:{})s?\b").search(words)
        is_nominal = all(parse.tags[index][:2] in ("NN", "IN", "CC", "VB") for index in label)
        if (is_aspect or is_nominal) and not compile_text_pattern("notInRatingLabel").search(words):
            end = next((index for index in label[1:] if parse.tags[index] in ("IN", "CC")), label[-1] + 1)
            target = None if words == "overall" else TokenSpan(label[0], end)
            return ListItem(
                TokenSpan(indexes[0], indexes[-1] + 1), target, RATING_SIGNS.get(parse.words[rating], 0)
            )
    return None


def build_item_frames(
    draft: SentenceDraft, frames: Sequence[Frame], frame_builder: FrameBuilder
) -> tuple[Frame, ...]:
    """Return `frames` with an opinion of the right sign for each of `draft.items`."""
    cues = list(draft.cues.values())
    item_spans = [draft.parse.to_character_span(item.span) for item in draft.items]
    result = [frame for frame in frames if not spans_overlap(frame.expression, item_spans)]
    for item, (start, end) in zip(draft.items, item_spans, strict=True):
        own_frames = [
            frame
            for frame in frames
            if frame.target
            and frame.topic
            and all(start <= span[0] and span[1] <= end for span in (*frame.target, *frame.expression))
            and get_label_sign(frame.compute_total(cues)) == item.sign
        ]
        # "fan noise" is a topic, not a noisy fan.
        if item.target == item.span:
            own_frames = []
        result += own_frames or [_build_item_frame(draft, item, frame_builder)]
    return tuple(sorted(_merge_same_topic(draft, result), key=lambda frame: frame.expression))


def _merge_same_topic(draft: SentenceDraft, frames: Sequence[Frame]) -> list[Frame]:
    """Keep one frame for each holder, topic and sign: "Cons: loud, heavy" is one, with two expressions."""
    cues = list(draft.cues.values())
    merged: dict[object, Frame] = {}
    for frame in frames:
        key = frame.holder_name, frame.topic, get_label_sign(frame.compute_total(cues))
        if first := merged.get(key):
            total = first.compute_total(cues) + frame.compute_total(cues)
            frame = replace(
                first,
                expression=tuple(sorted({*first.expression, *frame.expression})),
                cues=tuple(sorted({*first.cues, *frame.cues})),
            )
            frame = replace(frame, remainder=frame.remainder + total - frame.compute_total(cues))
        merged[key] = frame
    return list(merged.values())


def _build_item_frame(draft: SentenceDraft, item: ListItem, frame_builder: FrameBuilder) -> Frame:
    cues = list(draft.cues.values())
    expression = item.span
    if item.target and item.target != item.span:
        if item.target.end == item.span.end and draft.parse.tags[item.target.start - 1] not in ("DT", "PRP$"):
            expression = TokenSpan(item.span.start, item.target.start)
        elif item.target.start == item.span.start:
            expression = TokenSpan(item.target.end, item.span.end)
    frame = frame_builder.build_frame(draft, Roles(expression, item.target))
    agreeing_cues = tuple(index for index in frame.cues if item.sign * cues[index].contribution > 0)
    frame = replace(frame, cues=agreeing_cues, orientation=1.0, remainder=0.0)
    shortfall = max(0.0, DEFAULT_POLAR_TOTAL - item.sign * frame.compute_total(cues))
    return replace(frame, remainder=item.sign * shortfall)


def _split_at_separators(parse: Parse) -> Iterator[TokenSpan]:
    """Return the words between separators, without a trailing bracket. "but" starts a new span."""
    groups: list[list[int]] = [[]]
    depth = 0
    for index, word in enumerate(parse.words):
        depth = max(0, depth + (word == "(") - (word == ")"))
        if depth:
            continue
        if word == "but":
            groups.append([index])
        elif word in _SEPARATORS and not (groups[-1] and _joins_words(parse, index)):
            groups.append([])
        elif word[-1].isalnum():
            groups[-1].append(index)
    return (TokenSpan(group[0], group[-1] + 1) for group in groups if group)


def _joins_words(parse: Parse, index: int) -> bool:
    """Return whether the separator at `index` is inside an item: "clean and quiet rooms", "work/life balance"."""
    if parse.words[index] == "/":
        return parse.tokens[index - 1].end == parse.tokens[index].start
    return parse.words[index] in ("and", "&") and parse.tags[index - 1][0] == "J"


def _find_item_target(draft: SentenceDraft, item: TokenSpan) -> TokenSpan | None:
    """Return the first run of nouns in `item`, or its only word if that is a noun mistagged as a verb."""
    tags = draft.parse.tags
    start = next((index for index in item.positions if tags[index].startswith("NN")), None)
    if start is None:
        return item if len(item.positions) == 1 and tags[item.start] in ("VB", "VBP", "VBZ", "VBG") else None
    end = next((index for index in range(start, item.end) if tags[index][:2] not in ("NN", "HY")), item.end)
    # In a fragment such as "build quality", the first noun is often tagged as a verb.
    if start == item.start + 1 and end == item.end and tags[item.start] in ("VB", "VBG"):
        start = item.start
    return TokenSpan(start, end - (tags[end - 1] == "HYPH"))
