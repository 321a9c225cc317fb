"""User fixes of single opinions, and their matching to the opinions of a later reading."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...document import Span, spans_overlap
from ...nlp.types import Frame, Sentence, Topic
from ...scale import HALF_POLARITY_TOTAL
from ...vocab import Iri, Row, compute_digest, get_local_name

LABEL_TOTALS = {"positive": HALF_POLARITY_TOTAL, "neutral": 0.0, "negative": -HALF_POLARITY_TOTAL}
"""The total that a user-assigned label represents."""
WRITER = "the writer"


class Anchor(NamedTuple):
    """The position and original reading of an opinion. The sentence is stored as a hash, not as text."""

    sentence: str
    start: int
    length: int
    expression: Span
    """Offsets relative to the start of the sentence."""
    topic: str | None
    label: str
    is_alone: bool
    """Whether no other opinion had the same expression."""

    @classmethod
    def from_json(cls, serialised: str) -> "Anchor":
        anchor = cls(*json.loads(serialised))
        return anchor._replace(expression=(anchor.expression[0], anchor.expression[1]))

    def to_json(self) -> str:
        return json.dumps(self)

    def find_span(self, text: str, sentences: Sequence[Sentence]) -> Span | None:
        """Return the span of the expression in `text`, even if the text around its sentence was edited."""
        starts = sorted(
            [self.start, *(sentence.span[0] for sentence in sentences)],
            key=lambda offset: abs(offset - self.start),
        )
        start = next(
            (
                offset
                for offset in starts
                if compute_digest(text[offset : offset + self.length]) == self.sentence
            ),
            None,
        )
        return None if start is None else (start + self.expression[0], start + self.expression[1])


@dataclass(frozen=True, slots=True)
class Fix:
    iri: Iri
    anchor: Anchor
    is_dropped: bool
    label: str | None
    topic: Iri | None
    holder: str | None

    @classmethod
    def from_row(cls, row: Row) -> "Fix":
        label = row["label"] and get_local_name(row["label"]).lower()
        return cls(
            row["fix"],
            Anchor.from_json(row["anchor"]),
            bool(row["dropped"]),
            label,
            row["topic"],
            row["holder"],
        )


def attach_fixes(sentences: Sequence[Sentence], fixes: Sequence[Fix], text: str) -> Sequence[Sentence]:
    """Attach each of `fixes` to its matching frame, which may belong to a correction candidate."""
    if not fixes:
        return sentences
    ranked = sorted(match for fix in fixes for match in _find_matches(fix, sentences, text))
    fixes_by_frame: dict[int, Fix] = {}
    by_iri = {fix.iri: fix for fix in fixes}
    for _, iri, frame in ranked:
        if frame not in fixes_by_frame and iri in by_iri:
            fixes_by_frame[frame] = by_iri.pop(iri)
    frame_indexes = iter(range(sum(1 for _ in _iter_frames(sentences))))

    def attach_to_frames(frames: Sequence[Frame]) -> tuple[Frame, ...]:
        return tuple(_attach_fix(frame, fixes_by_frame.get(next(frame_indexes))) for frame in frames)

    return [
        replace(
            sentence,
            frames=attach_to_frames(sentence.frames),
            correction_candidates=tuple(
                replace(candidate, frames=attach_to_frames(candidate.frames))
                for candidate in sentence.correction_candidates
            ),
        )
        for sentence in sentences
    ]


def apply_fixes(sentences: Sequence[Sentence], fixes: Sequence[Fix], text: str) -> tuple[Sentence, ...]:
    """Apply `fixes` to `sentences`, restoring any fixed opinion that the reading no longer contains."""
    by_iri, result = {fix.iri: fix for fix in fixes}, list(sentences)
    attached_fixes = {frame.fix for sentence in sentences for frame in sentence.frames}
    for fix in fixes:
        if (
            fix.iri not in attached_fixes
            and not fix.is_dropped
            and (span := fix.anchor.find_span(text, sentences))
        ):
            index = max(
                (index for index, sentence in enumerate(sentences) if sentence.span[0] <= span[0]), default=0
            )
            result[index] = replace(result[index], frames=(*result[index].frames, _restore_frame(fix, span)))
    for index, sentence in enumerate(result):
        if any(frame.fix for frame in sentence.frames):
            frames = (
                _apply_fix(frame, by_iri[Iri(frame.fix)]) if frame.fix else frame for frame in sentence.frames
            )
            result[index] = replace(sentence, frames=tuple(filter(None, frames)))
    return tuple(result)


def _iter_frames(sentences: Sequence[Sentence]) -> Iterator[tuple[Sentence, Frame]]:
    for sentence in sentences:
        yield from ((sentence, frame) for frame in sentence.frames)
        yield from (
            (sentence, frame) for candidate in sentence.correction_candidates for frame in candidate.frames
        )


def _find_matches(
    fix: Fix, sentences: Sequence[Sentence], text: str
) -> Iterator[tuple[tuple[bool, ...], Iri, int]]:
    """Yield (rank, fix IRI, frame index) for each frame that may match `fix`. Spans can differ between models."""
    if (span := fix.anchor.find_span(text, sentences)) is None:
        return
    overlapping = [
        (frame_index, frame, frame.get_extent(sentence.span), frame not in sentence.frames)
        for frame_index, (sentence, frame) in enumerate(_iter_frames(sentences))
        if spans_overlap([frame.get_extent(sentence.span)], [span])
    ]
    is_alone = fix.anchor.is_alone and sum(not is_candidate for *_, is_candidate in overlapping) <= 1
    for frame_index, frame, extent, is_candidate in overlapping:
        has_topic = (frame.topic.name if frame.topic else "").casefold() == (
            fix.anchor.topic or ""
        ).casefold()
        if has_topic or is_alone:
            # In "noisy and is a pain", the discontinuous expression "noisy ... pain" only encloses "is".
            is_enclosing = not spans_overlap(frame.expression or [extent], [span])
            yield (is_enclosing, is_candidate, not has_topic, extent != span), fix.iri, frame_index


def _attach_fix(frame: Frame, fix: Fix | None) -> Frame:
    if fix is None:
        return frame
    if fix.topic:
        frame = replace(frame, topic=Topic(get_local_name(fix.topic), kind="chosen"), subtopics=())
    return replace(frame, fix=fix.iri)


def _restore_frame(fix: Fix, span: Span) -> Frame:
    topic = Topic(fix.anchor.topic, kind="chosen") if fix.anchor.topic else None
    return _attach_fix(Frame((span,), (), topic=topic, remainder=LABEL_TOTALS[fix.anchor.label]), fix)


def _apply_fix(frame: Frame, fix: Fix) -> Frame | None:
    if fix.is_dropped:
        return None
    if fix.label:
        frame = replace(frame, cues=(), orientation=1.0, remainder=LABEL_TOTALS[fix.label])
    if fix.holder:
        name = None if fix.holder == WRITER else fix.holder
        frame = replace(
            frame,
            holder=(),
            trigger=(),
            holder_name=name,
            holder_is_entity=" " in fix.holder and fix.holder.istitle(),
        )
    return frame
