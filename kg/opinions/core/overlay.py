"""Application of the user's corrections and fixes to an uncorrected reading."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ...document import Span, spans_overlap
from ...nlp.types import CorrectionCandidate, Cue, Frame, Reading, Sentence
from ...vocab import Iri
from .fixes import apply_fixes, attach_fixes
from .lexicon import Rules
from .quads import DocumentRecord


def apply_overlay(entry: DocumentRecord, reading: Reading, rules: Rules) -> Reading:
    """Apply `rules` to `reading`. Fixes are attached first, so that corrections see an opinion's fixed topic."""
    fixes, text = rules.fixes.get(entry.iri, ()), entry.document.text
    if not fixes and not rules.corrections and not rules.holders:
        return reading
    sentences = [
        _correct_sentence(sentence, rules) for sentence in attach_fixes(reading.sentences, fixes, text)
    ]
    target_sentence = reading.target_sentence and _correct_sentence(reading.target_sentence, rules)
    renamed = tuple(
        _rename_holders(sentence, rules.holders) for sentence in apply_fixes(sentences, fixes, text)
    )
    return replace(reading, sentences=renamed, target_sentence=target_sentence)


def _rename_holders(sentence: Sentence, holders: Mapping[str, str]) -> Sentence:
    """Replace holder aliases in `sentence` with their names in `holders`, so that all documents share one node."""

    def rename_holder(frame: Frame) -> Frame:
        name = holders.get((frame.holder_name or "").lower())
        return replace(frame, holder_name=name, holder_is_entity=True) if name else frame

    return replace(sentence, frames=tuple(map(rename_holder, sentence.frames))) if holders else sentence


def _correct_sentence(sentence: Sentence, rules: Rules) -> Sentence:
    if not sentence.correction_candidates:
        return sentence
    editor = _SentenceEditor(sentence, rules)
    editor.correct_for_all_topics()
    editor.correct_for_single_topics()
    return editor.build_sentence()


class _SentenceEditor:
    """A mutable copy of a sentence's cues and frames. Cue indexes are stable until `build_sentence`."""

    def __init__(self, sentence: Sentence, rules: Rules) -> None:
        self._sentence, self._rules = sentence, rules
        self._cues, self._frames = list(sentence.cues), list(sentence.frames)
        self._origins: list[int | CorrectionCandidate] = list(range(len(self._cues)))
        """For each cue, the index of the original cue that it copies, or the candidate that created it."""
        self._replaced: set[int] = set()
        """The indexes of cues to remove, unless a frame still refers to them."""
        self._globally_corrected: set[int] = set()
        """The indexes of cues that a correction for all topics applies to."""

    def correct_for_all_topics(self) -> None:
        corrected_spans: list[Span] = []
        for candidate in self._sentence.correction_candidates:
            polarity = self._rules.get_general_polarity(candidate.cue.corrected_name)
            if polarity is None or spans_overlap(candidate.words, corrected_spans):
                continue
            corrected_spans += candidate.words
            matching_cues = [
                cue_index
                for cue_index in candidate.overlapped_cues
                if _is_same_cue(self._cues[cue_index], candidate.cue)
            ]
            # The scoring queries correct an existing cue whose own concept has a correction.
            if (
                matching_cues
                and not candidate.cue.corrected_as
                and any(matching_cues[0] in frame.cues for frame in self._frames)
            ):
                continue
            covered = set(matching_cues or candidate.overlapped_cues)
            new_index = self._add_cue(candidate.cue, candidate)
            self._replaced |= covered
            frame_indexes = self._find_containing_frames(self._frames, candidate, covered)
            for index in frame_indexes:
                self._frames[index] = _replace_cues(
                    self._frames[index], {*self._frames[index].cues, new_index} - covered
                )
            if polarity and not frame_indexes:
                self._frames += (_replace_cues(frame, [new_index]) for frame in candidate.frames)
        self._globally_corrected = {
            cue_index
            for cue_index, cue in enumerate(self._cues)
            if cue_index not in self._replaced
            and self._rules.get_general_polarity(cue.corrected_name) is not None
        }

    def correct_for_single_topics(self) -> None:
        """Give the opinions on a corrected topic separate cues, so that no other opinion changes."""
        original_frames = list(self._frames)
        for candidate in self._sentence.correction_candidates:
            covered = {
                index for index in range(len(self._cues)) if self._overlaps_candidate(index, candidate)
            }
            frame_indexes = self._find_containing_frames(original_frames, candidate, covered)
            cues_by_topic: dict[Iri, int] = {}
            indexed_frames: list[tuple[int | None, Frame]] = [
                (index, self._frames[index]) for index in frame_indexes
            ]
            for index, frame in indexed_frames or [(None, other_frame) for other_frame in candidate.frames]:
                correction = self._rules.find_topic_correction(candidate.cue.corrected_name, frame.topic)
                if correction is None or self._has_longer_correction(frame, index, covered, original_frames):
                    continue
                topic, polarity = correction
                if topic not in cues_by_topic:
                    cues_by_topic[topic] = self._add_topic_cue(candidate, topic, covered)
                if index is not None:
                    other_cues = map(self._remove_context, set(frame.cues) - covered)
                    self._frames[index] = _replace_cues(frame, [cues_by_topic[topic], *other_cues])
                elif polarity:
                    self._frames.append(_replace_cues(frame, [cues_by_topic[topic]]))

    def build_sentence(self) -> Sentence:
        referenced_indexes = {cue_index for frame in self._frames for cue_index in frame.cues}
        retained_indexes = [
            cue_index
            for cue_index in range(len(self._cues))
            if cue_index in referenced_indexes or cue_index not in self._replaced
        ]
        retained_indexes.sort(key=lambda cue_index: self._cues[cue_index].span[0])
        frames = tuple(
            _replace_cues(frame, map(retained_indexes.index, frame.cues)) for frame in self._frames
        )
        return replace(
            self._sentence,
            cues=tuple(self._cues[cue_index] for cue_index in retained_indexes),
            frames=frames,
            correction_candidates=(),
        )

    def _add_cue(self, cue: Cue, origin: int | CorrectionCandidate) -> int:
        self._cues.append(cue)
        self._origins.append(origin)
        return len(self._cues) - 1

    def _add_topic_cue(self, candidate: CorrectionCandidate, topic: Iri, covered: set[int]) -> int:
        """Add a cue corrected for `topic`. If it replaces a global correction, the clause's context stays off."""
        global_cues = [
            self._cues[cue_index] for cue_index in sorted(covered) if cue_index in self._globally_corrected
        ]
        clause = global_cues[0].clause if global_cues else candidate.cue.clause
        self._replaced |= {cue_index for cue_index in covered if not self._cues[cue_index].corrected_for}
        return self._add_cue(
            replace(candidate.cue, corrected_for=topic, spares_clause=not global_cues, clause=clause),
            candidate,
        )

    def _remove_context(self, cue_index: int) -> int:
        cue = self._cues[cue_index]
        if not cue.context or cue_index in self._globally_corrected:
            return cue_index
        self._replaced.add(cue_index)
        context_free_cue = replace(cue, context=0.0, forced=True)
        return (
            self._cues.index(context_free_cue)
            if context_free_cue in self._cues
            else self._add_cue(context_free_cue, self._origins[cue_index])
        )

    def _overlaps_candidate(self, cue_index: int, candidate: CorrectionCandidate) -> bool:
        origin = self._origins[cue_index]
        return (
            origin in candidate.overlapped_cues
            if isinstance(origin, int)
            else spans_overlap(origin.words, candidate.words)
        )

    def _has_longer_correction(
        self, frame: Frame, frame_index: int | None, covered: set[int], original_frames: Sequence[Frame]
    ) -> bool:
        added = [
            other_frame
            for other_frame in self._frames[len(original_frames) :]
            if other_frame.topic == frame.topic
        ]
        cues = (
            cue for other_frame in ([frame] if frame_index is not None else added) for cue in other_frame.cues
        )
        return any(cue in covered and self._cues[cue].corrected_for for cue in cues)

    @staticmethod
    def _find_containing_frames(
        frames: Sequence[Frame], candidate: CorrectionCandidate, covered: set[int]
    ) -> list[int]:
        return [
            frame_index
            for frame_index, frame in enumerate(frames)
            if covered.intersection(frame.cues) or spans_overlap(frame.expression, candidate.words)
        ]


def _replace_cues(frame: Frame, cues: Iterable[int]) -> Frame:
    return replace(frame, cues=tuple(sorted(cues)))


def _is_same_cue(first: Cue, second: Cue) -> bool:
    return (first.concept, first.span) == (second.concept, second.span)
