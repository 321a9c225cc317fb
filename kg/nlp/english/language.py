"""English as a `Language` and a `Segmenter`."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ..analysis import Analysis, ContextWeights, TokenSpan
from ..language import Passage
from ..paths import CHECKPOINT_FILE
from ..tokens import Token
from ..types import ENGLISH, Lexicon, Mode, Reading
from . import versions
from .detection import detect_languages
from .encoder_input import load_encoder
from .parse import Parse
from .passages import build_readings
from .structure import iter_writer_sentences

if TYPE_CHECKING:
    from ..encoder import Encoder


class English:
    """Takes trees and classes from the encoder. Full mode also takes its context weights and roles."""

    codes = frozenset({ENGLISH})

    @cached_property
    def segmenter_version(self) -> str:
        return versions.compute_segmenter_version()

    @cached_property
    def encoder_version(self) -> str:
        return versions.compute_encoder_version()

    @cached_property
    def rules_version(self) -> str:
        return versions.compute_rules_version()

    def split_sentences(self, text: str) -> Iterator[Sequence[Token]]:
        return iter_writer_sentences(text)

    def detect_languages(self, sentences: Sequence[Sequence[Token]]) -> Sequence[str]:
        return detect_languages(sentences)

    def fetch_model(self) -> None:
        from ..encoder_build import fetch_encoder

        fetch_encoder(CHECKPOINT_FILE)

    def read_passages(
        self, passages: Sequence[Passage], lexicon: Lexicon, mode: Mode, threads: int
    ) -> Sequence[Reading]:
        def weigh_target(parse: Parse, target: TokenSpan) -> ContextWeights | None:
            if mode == "graph":
                return None
            return self._encoder.encode_sentences(
                [parse.tokens], lambda heads: heads.decode_context_weights(target)
            )[0]

        return build_readings(
            passages, self._analyze_passages(passages, mode, threads), lexicon, weigh_target
        )

    def _analyze_passages(
        self, passages: Sequence[Passage], mode: Mode, threads: int
    ) -> list[list[Analysis]]:
        """Return each segment's analysis. The encoder is loaded only if a segment has no stored one."""
        pending = [
            segment.tokens for passage in passages for segment in passage.segments if not segment.analysis
        ]
        encoded: Iterator[Analysis] = iter(())
        if pending:
            encoded = iter(
                self._encoder.encode_sentences(
                    pending,
                    lambda heads: (
                        heads.decode_analysis()
                        if mode == "full"
                        else Analysis(heads.decode_tree(), classes=heads.decode_classes())
                    ),
                    threads,
                )
            )
        return [[segment.analysis or next(encoded) for segment in passage.segments] for passage in passages]

    @cached_property
    def _encoder(self) -> "Encoder":
        return load_encoder()
