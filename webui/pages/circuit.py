"""The view model of one analysed sentence.

It holds the marked text, and the computation from each cue to the score of the sentence or of one opinion.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

from ...nlp.english.concepts import ABSENCE_CONCEPT, EXCESS_CONCEPT
from ...opinions.core.paths import format_path
from ...vocab import CONCEPT, Row, get_local_name

T = TypeVar("T")

_CONNECTIVE_KINDS = ("Contrast", "Concession")
_KINDS_WITHOUT_SPAN = ("Structure", "Emphasis")
_ROLE_BY_FIELD = {"holder": "holder", "trigger": "trigger", "target": "topic", "subtopics": "subtopic"}


@dataclass(frozen=True)
class Mark:
    text: str
    role: str | None
    starts_role: bool
    cue_index: int | None
    is_operator: bool


@dataclass(frozen=True)
class Gate:
    kind: str
    words: str
    gain: float
    output: float
    """The cue's prior, multiplied by the gains up to and including this gate's."""

    @property
    def symbol(self) -> str:
        if self.kind in _CONNECTIVE_KINDS:
            return "switch"
        return "inverter" if self.gain < 0 else "amplifier" if self.gain > 1 else "resistor"


@dataclass(frozen=True)
class CueLine:
    cue_index: int
    """The cue's index in its sentence."""
    cue: Row
    words: str
    gates: list[Gate]
    path: list[str]
    topics: list[str]
    """The topics of the opinions that contain the cue."""

    @property
    def inheritance(self) -> str:
        return format_path(
            list(map(get_local_name, self.cue["path"])), self.cue["prior"], self.cue["inherited"]
        )

    correction_text: str
    """The text to correct: the concept, or the cue's words if the concept is the placeholder for "no X" or "too X"."""


class Circuit:
    def __init__(self, record: Row, sentence_index: int, opinion_id: str | None = None) -> None:
        """Model the sentence of `record` at `sentence_index`, or only its opinion with the id `opinion_id`."""
        self.sentence_index = sentence_index
        self.sentence: Row = record["sentences"][sentence_index]
        self.opinions = [opinion for opinion in record["opinions"] if opinion["sentence"] == sentence_index]
        self._text: str = record["text"]
        self.opinion = next((candidate for candidate in self.opinions if candidate["id"] == opinion_id), None)
        self.scored_record = self.opinion or self.sentence
        self.orientation: float = self.scored_record.get("orientation", 1.0)
        cues = self.sentence["cues"]
        self.lines = [
            self._build_cue_line(cue_index, cues[cue_index])
            for cue_index in (self.opinion["cues"] if self.opinion else range(len(cues)))
        ]
        self.graph_contribution = self.orientation * sum(
            line.cue["gain"] * line.cue["prior"] for line in self.lines
        )
        self.context_contribution = self.scored_record["total"] - self.graph_contribution

    def join_spans(self, spans: Iterable[Sequence[int]]) -> str:
        return " … ".join(self._text[start:end] for start, end in spans)

    def iter_marks(self) -> Iterator[Mark]:
        """Yield the sentence's segments, split at every boundary of a role, cue or operator."""
        opinions = [self.opinion] if self.opinion else self.opinions
        roles = [
            (start, end, name)
            for key, name in _ROLE_BY_FIELD.items()
            for opinion in opinions
            for start, end in opinion[key]
        ]
        roles.sort(key=lambda role: role[1] - role[0])  # The shortest of nested spans takes precedence.
        cues = [(line.cue["start"], line.cue["end"], line.cue_index) for line in self.lines]
        patterns = (pattern for line in self.lines for pattern in line.cue["pattern_details"])
        operators = [
            (pattern["start"], pattern["end"], pattern)
            for pattern in patterns
            if pattern["kind"] not in _KINDS_WITHOUT_SPAN
        ]
        sentence_start, sentence_end = self.sentence["start"], self.sentence["end"]
        boundaries = {
            offset
            for span in (*roles, *cues, *operators)
            for offset in span[:2]
            if sentence_start < offset < sentence_end
        }
        previous_role = None
        for start, end in pairwise([sentence_start, *sorted(boundaries), sentence_end]):
            role = _find_value_at_offset(start, roles)
            is_operator = _find_value_at_offset(start, operators) is not None
            yield Mark(
                self._text[start:end],
                role,
                role != previous_role,
                _find_value_at_offset(start, cues),
                is_operator,
            )
            previous_role = role

    def _build_cue_line(self, cue_index: int, cue: Row) -> CueLine:
        output, gates = cue["prior"], []
        for pattern in sorted(cue["pattern_details"], key=lambda detail: detail["kind"] in _CONNECTIVE_KINDS):
            output *= pattern["gain"]
            pattern_name = re.sub("(?=[A-Z])", " ", pattern["name"]).lower()
            words = (
                pattern_name
                if pattern["kind"] in _KINDS_WITHOUT_SPAN
                else self._text[pattern["start"] : pattern["end"]]
            )
            gates.append(Gate(pattern["kind"], words, pattern["gain"], output))
        topics = {opinion["topic"] for opinion in self.opinions if cue_index in opinion["cues"]} - {None}
        path = list(dict.fromkeys([CONCEPT[cue["concept"]], *cue["path"]]))
        words = self._text[cue["start"] : cue["end"]]
        next_word = re.match(r"\s*[\w'’-]*", self._text[cue["end"] :])
        text_by_placeholder = {
            ABSENCE_CONCEPT: words,
            EXCESS_CONCEPT: words + (next_word[0] if next_word else ""),
        }
        concept: str = cue["concept"]
        name = concept if cue["via"] == "correction" else text_by_placeholder.get(concept, concept)
        return CueLine(cue_index, cue, words, gates, path, sorted(topics), name.replace("_", " "))


def _find_value_at_offset(offset: int, spans: Iterable[tuple[int, int, T]]) -> T | None:
    return next((value for start, end, value in spans if start <= offset < end), None)
