"""The reader's output types and its `Lexicon` protocol. Stored scores are computed by the queries."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from ..document import Span
from .pattern_set import PatternSet

if TYPE_CHECKING:
    # Every command imports this module, and few need `analysis`.
    from .analysis import Analysis

ENGLISH = "en"

Mode = Literal["full", "graph"]
Intent = Literal["request", "leaving"]
WordClass = Literal["adjective", "adverb", "verb", "noun", "phrase", "other"]
Sense = tuple[str, WordClass]
"""A concept's name (lower-case lemmas joined by underscores) and how the text uses it."""
LEARNED_TIERS = ("primitive", "calibration", "group")
"""The tiers whose priors were fitted to texts, or set to zero."""


class Prior(NamedTuple):
    value: float
    via: str
    primitive: str = ""
    """The name of the primitive that the concept inherits from."""


class Lexicon(Protocol):
    """The knowledge-graph lookups that the reader needs to select cues and apply patterns."""

    @property
    def corrected(self) -> Set[str]:
        """Words, phrases and PRIMITIVES that have a user's correction, for any topic."""

    @property
    def calibrated_phrases(self) -> Set[str]:
        """Multi-word concepts that have a calibrated value."""

    @property
    def published_phrases(self) -> Set[str]:
        """SenticNet's multi-word concepts."""

    def get_priors(self, senses: Iterable[Sense]) -> Mapping[Sense, Prior]:
        """Return the uncorrected priors of at least `senses`, omitting those that no tier has."""

    def get_patterns(self, language: str) -> PatternSet:
        """Return the sentic patterns, with the operator phrases of the language code `language`."""


class Pattern(NamedTuple):
    """One sentic pattern acting on a cue."""

    kind: str
    """The local name of its class in patterns.ttl, such as Negation or Intensifier."""
    name: str
    """The local name of its individual in patterns.ttl."""
    span: Span
    gain: float


@dataclass(frozen=True, slots=True)
class Cue:
    span: Span
    concept: str
    word_class: WordClass
    clause: int
    """Cues of one sentence that share this number are in the same clause."""
    pattern_gain: float
    patterns: tuple[Pattern, ...]
    prior: float
    relevance: float = 1.0
    context: float = 0.0
    forced: bool = False
    """Whether a correction created the cue."""
    corrected_for: str | None = None
    """The IRI of the topic whose correction applies to it."""
    corrected_as: str | None = None
    """The name of the primitive whose correction applies to it."""
    spares_clause: bool = False
    """Whether its correction keeps the context terms of the other cues in its clause."""

    @property
    def corrected_name(self) -> str:
        """The name of the concept or primitive whose correction applies."""
        return self.corrected_as or self.concept

    @property
    def contribution(self) -> float:
        """The value that the scoring queries compute if no correction applies."""
        return self.pattern_gain * self.relevance * self.prior + self.context


@dataclass(frozen=True, slots=True)
class Topic:
    name: str
    """The merged name: lower-case lemmas without determiners ("battery life"), or a name as written."""
    broader: str | None = None
    """The topic that this one narrows: "battery" for "battery life"."""
    concept: str | None = None
    """The concept that a common-noun topic denotes."""
    kind: Literal["thing", "name", "event", "subject", "chosen"] = "thing"
    """"chosen" marks a topic that a user's fix sets."""


@dataclass(frozen=True, slots=True)
class Subtopic:
    """A participant of a topic that is an event."""

    span: Span
    topic: Topic
    impact: int = 0
    """In a sensitive role, whether the event is good (1) or bad (-1) for it; otherwise 0."""


@dataclass(frozen=True, slots=True)
class Rival:
    """What an opinion compares its topic with."""

    span: Span
    topic: Topic


class ReasonMatch(NamedTuple):
    """Words whose context decides their reason, whatever the qualities of their cues."""

    span: Span
    reason: str | None
    """A primitive's name, or None if the words give no reason."""
    is_negated: bool = False
    is_fallback: bool = False
    """Whether it overrides no cue, and applies only to an opinion without another specific reason."""


@dataclass(frozen=True, slots=True)
class Frame:
    """An opinion. Its total is orientation × the contributions of its own cues, plus its remainder."""

    expression: tuple[Span, ...]
    cues: tuple[int, ...]
    """Indices into its sentence's cues."""
    target: tuple[Span, ...] = ()
    topic: Topic | None = None
    subtopics: tuple[Subtopic, ...] = ()
    holder: tuple[Span, ...] = ()
    holder_name: str | None = None
    """The holder's merged name within the document; None for the writer."""
    holder_is_entity: bool = False
    """Whether `holder_name` identifies the holder across documents. A surname alone does not."""
    trigger: tuple[Span, ...] = ()
    orientation: float = 1.0
    """Negative for the losing side of a comparison; its size undoes the weight that connectives such as
    "but" give the clause, which counts for the sentence and not for the opinion."""
    remainder: float = 0.0
    fix: str | None = None
    """The IRI of the user's fix that applies to it."""
    rivals: tuple[Rival, ...] = ()
    reason_matches: tuple[ReasonMatch, ...] = ()

    def compute_total(self, cues: Sequence[Cue]) -> float:
        """Return the total that the scoring queries compute if no correction applies, given the sentence's `cues`."""
        return (
            self.orientation * sum(cues[cue_index].contribution for cue_index in self.cues) + self.remainder
        )

    def get_extent(self, sentence: Span) -> Span:
        spans = self.expression or (sentence,)
        return min(spans)[0], max(end for _, end in spans)


@dataclass(frozen=True, slots=True)
class CorrectionCandidate:
    """Words that have a correction, with the cue and frames that result if it applies."""

    cue: Cue
    words: tuple[Span, ...]
    overlapped_cues: tuple[int, ...]
    """Indexes of the sentence's cues that share a token with `cue`."""
    frames: tuple[Frame, ...]
    """The opinions to add if no existing opinion contains `cue`."""


@dataclass(frozen=True, slots=True)
class Name:
    """A named entity in the text."""

    span: Span
    name: str
    tag: str
    """An OntoNotes tag: PERSON, ORG, GPE, LOC, PRODUCT, WORK_OF_ART, EVENT, FAC or NORP."""
    is_a: str | None = None
    """A concept that the text gives as its hypernym: "car" in "cars like Honda"."""


@dataclass(frozen=True, slots=True)
class Sentence:
    span: Span
    cues: tuple[Cue, ...] = ()
    remainder: float = 0.0
    """The context terms of the words that are in no cue."""
    frames: tuple[Frame, ...] = ()
    names: tuple[Name, ...] = ()
    lemmas: tuple[str, ...] = ()
    """Every lemma by which a correction could name one of its words."""
    correction_candidates: tuple[CorrectionCandidate, ...] = ()
    intents: tuple[Intent, ...] = ()
    requested: tuple[Span, ...] = ()
    """What a request asks for."""
    destination: tuple[Span, ...] = ()
    """Where a writer who is leaving goes."""
    is_scored: bool = True
    """False if no `Language` reads the sentence's language."""


@dataclass(frozen=True, slots=True)
class Reading:
    language: str
    """A language code. In a mixed text, the first language in the registry that has a sentence decides."""
    sentences: tuple[Sentence, ...]
    target_sentence: Sentence | None = None
    """The sentiment towards `Document.target`: cues reweighted for that span, scored like a sentence."""
    analyses: "tuple[Analysis | None, ...]" = ()
    """The encoder's output for each sentence. Given these, the reader skips the encoder."""

    @property
    def is_scored(self) -> bool:
        """False if the text has sentences and no `Language` reads any of them."""
        return not self.sentences or any(sentence.is_scored for sentence in self.sentences)
