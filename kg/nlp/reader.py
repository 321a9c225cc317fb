"""The entry point of this package: segments documents, and passes each sentence to its `Language`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, repeat

from ..document import Document
from ..vocab import compute_digest
from . import registry
from .analysis import PACK_FORMAT, Analysis, unpack_analyses
from .language import Language, Passage, Segment, Segmenter
from .types import ENGLISH, Lexicon, Mode, Reading, Sentence

_MAX_BATCH_SENTENCES = 1000
"""Documents and batches are split at this many sentences, which bounds the memory use."""

_Chunk = tuple[int, list[Segment]]
"""A document's index, and its consecutive sentences of any language: nearly always all of them."""


@dataclass
class _ReadingBuilder:
    """Collects one document's sentences. Each stays unscored until a language's reading replaces it."""

    codes: list[str] = field(default_factory=list)
    sentences: list[Sentence] = field(default_factory=list)
    analyses: list[Analysis | None] = field(default_factory=list)
    target_sentence: Sentence | None = None

    def add_segment(self, segment: Segment) -> int:
        """Append an unscored sentence for `segment`, and return its index."""
        self.codes.append(segment.language)
        self.sentences.append(Sentence(segment.span, is_scored=False))
        self.analyses.append(None)
        return len(self.sentences) - 1

    def merge_reading(self, indexes: Sequence[int], reading: Reading) -> None:
        """Replace the sentences at `indexes` with those of `reading`."""
        analyses = reading.analyses or [None] * len(indexes)
        for index, sentence, analysis in zip(indexes, reading.sentences, analyses, strict=True):
            self.sentences[index], self.analyses[index] = sentence, analysis
        self.target_sentence = self.target_sentence or reading.target_sentence

    def build_reading(self, languages: Sequence[Language]) -> Reading:
        supported = (code for language in languages for code in self.codes if code in language.codes)
        code = next(chain(supported, self.codes), ENGLISH)
        return Reading(code, tuple(self.sentences), self.target_sentence, tuple(self.analyses))


class Reader:
    """Converts documents to readings. It is cheap to construct, since the languages hold the models."""

    def __init__(
        self,
        mode: Mode = "full",
        *,
        languages: Sequence[Language] | None = None,
        segmenter: Segmenter | None = None,
    ) -> None:
        """Use `languages` and `segmenter`, which default to those in `registry`."""
        self._mode = mode
        self._languages = registry.LANGUAGES if languages is None else languages
        self._segmenter = segmenter or registry.SEGMENTER

    def fetch_models(self) -> None:
        """Put each language's model in the cache, so that workers do not race to fetch it."""
        for language in self._languages:
            language.fetch_model()

    def get_encoder_versions(self) -> list[str]:
        """Return one version for each language. A stored parse is valid if all of its versions are current."""
        shared = str(PACK_FORMAT), self._segmenter.segmenter_version
        return [
            f"{self._mode}-{compute_digest(*shared, language.encoder_version, size=6)}"
            for language in self._languages
        ]

    def get_version(self) -> str:
        """Return a version that changes with the languages, their encoders and their rules."""
        rules = (f"{sorted(language.codes)} {language.rules_version}" for language in self._languages)
        return f"{self._mode}-{compute_digest(*self.get_encoder_versions(), *rules, size=6)}"

    def read_documents(
        self,
        documents: Sequence[Document],
        lexicon: Lexicon,
        threads: int = 1,
        stored_parses: Sequence[str | None] = (),
    ) -> list[Reading]:
        """Return the reading of each of `documents`.

        `threads` is the number of encoder threads. `stored_parses` has the packed analyses of earlier readings,
        which spare the encoder pass. Neither changes the result.
        """
        builders = [_ReadingBuilder() for _ in documents]
        for batch in _batch_chunks(self._segment_documents(documents, stored_parses)):
            jobs: dict[int, list[tuple[_ReadingBuilder, list[int], Passage]]] = defaultdict(list)
            for document_index, segments in batch:
                builder = builders[document_index]
                indexes = [builder.add_segment(segment) for segment in segments]
                for language_index, offsets in self._group_by_language(segments).items():
                    passage = Passage(documents[document_index], [segments[offset] for offset in offsets])
                    jobs[language_index].append((builder, [indexes[offset] for offset in offsets], passage))
            for language_index, language_jobs in sorted(jobs.items()):
                passages = [passage for _, _, passage in language_jobs]
                readings = self._languages[language_index].read_passages(
                    passages, lexicon, self._mode, threads
                )
                for (builder, indexes, _), reading in zip(language_jobs, readings, strict=True):
                    builder.merge_reading(indexes, reading)
        return [builder.build_reading(self._languages) for builder in builders]

    def _segment_documents(
        self, documents: Sequence[Document], stored_parses: Sequence[str | None]
    ) -> Iterator[_Chunk]:
        for index, (document, packed) in enumerate(
            zip(documents, chain(stored_parses, repeat(None)), strict=False)
        ):
            analyses = chain(unpack_analyses(packed) if packed else (), repeat(None))
            remaining = self._segmenter.split_sentences(document.text)
            while sentences := list(islice(remaining, _MAX_BATCH_SENTENCES)):
                codes = self._segmenter.detect_languages(sentences)
                yield index, list(map(Segment, sentences, codes, analyses))

    def _group_by_language(self, segments: Sequence[Segment]) -> dict[int, list[int]]:
        """Return the offsets in `segments` that each language reads, keyed by the language's index."""
        offsets = defaultdict(list)
        for offset, segment in enumerate(segments):
            for language_index, language in enumerate(self._languages):
                if segment.language in language.codes:
                    offsets[language_index].append(offset)
                    break
        return offsets


def _batch_chunks(chunks: Iterable[_Chunk]) -> Iterator[list[_Chunk]]:
    batch, sentence_count = [], 0
    for chunk in chunks:
        batch.append(chunk)
        sentence_count += len(chunk[1])
        if sentence_count >= _MAX_BATCH_SENTENCES:
            yield batch
            batch, sentence_count = [], 0
    yield batch
