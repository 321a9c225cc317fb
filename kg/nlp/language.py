"""The protocols that a language implements. `registry.py` lists the implementations."""

from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple, Protocol

from ..document import Document, Span
from .analysis import Analysis
from .tokens import Token
from .types import Lexicon, Mode, Reading


class Segment(NamedTuple):
    """One sentence before it is read."""

    tokens: Sequence[Token]
    """The segmenter's tokens. A language may instead tokenize `span` of the document's text itself."""
    language: str
    """The detected language code."""
    analysis: Analysis | None = None
    """The stored encoder output, which spares a second encoder pass."""

    @property
    def span(self) -> Span:
        return self.tokens[0].start, self.tokens[-1].end


class Passage(NamedTuple):
    """Sentences of one document that one `Language` reads together, in text order."""

    document: Document
    segments: Sequence[Segment]


class Segmenter(Protocol):
    """Splits text of any language into sentences, and detects the language of each."""

    @property
    def segmenter_version(self) -> str:
        """A digest that changes whenever tokens, sentence boundaries or detected languages can change."""

    def split_sentences(self, text: str) -> Iterator[Sequence[Token]]:
        """Yield the tokens of each sentence of `text`, with character offsets into `text`."""

    def detect_languages(self, sentences: Sequence[Sequence[Token]]) -> Sequence[str]:
        """Return a language code for each of `sentences`, which are consecutive in one document."""


class Language(Protocol):
    """Finds the cues and opinion frames in sentences of one or more languages.

    Every reading process constructs it, so it must load its model and word lists on first use.
    """

    @property
    def codes(self) -> Set[str]:
        """The language codes that it reads."""

    @property
    def encoder_version(self) -> str:
        """A string that changes whenever the `Analysis` of a sentence can change, invalidating stored parses."""

    @property
    def rules_version(self) -> str:
        """A string that changes whenever the same analyses and lexicon can give a different `Reading`."""

    def fetch_model(self) -> None:
        """Download and build the model into the cache, if it is not there."""

    def read_passages(
        self, passages: Sequence[Passage], lexicon: Lexicon, mode: Mode, threads: int
    ) -> Sequence[Reading]:
        """Return a `Reading` for each of `passages`, with one sentence for each segment.

        `Reading.analyses` has one item for each segment, or is empty if there is nothing to store. The result
        for a passage must not depend on the other passages or on `threads`.
        """
