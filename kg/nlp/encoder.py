"""Runs the context model."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import TypeVar

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from .checkpoint import read_config
from .encoder_build import fetch_encoder
from .heads import Heads, build_distance_biases
from .layout import EncoderInputs, build_inputs
from .pretrained import TOKENIZER
from .tokens import Token

_PIECES_PER_BATCH = 384
"""Large enough to amortize reading the weights, and small enough for the CPU cache."""

T = TypeVar("T")


class Encoder:
    def __init__(
        self, checkpoint: Path, normalize_tokens: Callable[[Sequence[Token]], Sequence[Token]]
    ) -> None:
        """Load `checkpoint`. `normalize_tokens` converts a sentence's tokens to those that the model reads."""
        self._normalize_tokens = normalize_tokens
        directory = fetch_encoder(checkpoint)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # already fused
        self._session = onnxruntime.InferenceSession(
            directory / "encoder.onnx", options, ["CPUExecutionProvider"]
        )
        self._config = read_config(checkpoint)
        self._biases = build_distance_biases(np.load(directory / "distances.npy"))
        tokenizer = Tokenizer.from_file(str(directory / TOKENIZER))
        tokenizer.no_padding()
        self._start_id, self._end_id = tokenizer.encode("").ids
        self._encode_word = lru_cache(100_000)(
            lambda word: tokenizer.encode(word, add_special_tokens=False).ids
        )

    def encode_sentences(
        self, sentences: Iterable[Sequence[Token]], decode: Callable[[Heads], T], threads: int = 1
    ) -> list[T]:
        """Return the result of `decode` for each of `sentences`, encoding duplicates once.

        The raw output is large, so it is released after each `decode` call.
        """

        def encode_batch(batch: Sequence[EncoderInputs]) -> list[T]:
            return [decode(heads) for heads in self._run_batch(batch)]

        encoded = [
            build_inputs(tokens, self._encode_word, self._start_id, self._end_id)
            for tokens in map(self._normalize_tokens, sentences)
        ]
        batches = list(_batch_by_length(dict.fromkeys(encoded)))
        with ThreadPoolExecutor(threads) as pool:
            map_batches = pool.map if threads > 1 and len(batches) > 1 else map
            decoded = dict(
                zip(chain(*batches), chain.from_iterable(map_batches(encode_batch, batches)), strict=True)
            )
        return [decoded[sentence] for sentence in encoded]

    def _run_batch(self, batch: Sequence[EncoderInputs]) -> list[Heads]:
        ids, shapes, starts = zip(*batch, strict=True)
        length = len(ids[0])
        flat_starts = [
            row * length + start for row, word_starts in enumerate(starts) for start in word_starts
        ]
        feed = {"ids": ids, "shapes": shapes, "positions": range(length), "starts": flat_starts}
        [output] = self._session.run(None, {name: np.array(part, np.int64) for name, part in feed.items()})
        bounds = pairwise(accumulate(map(len, starts), initial=0))
        return [
            Heads(
                output[start:end],
                self._biases,
                self._config,
                [inputs.shapes[index] for index in inputs.starts[1:]],
            )
            for inputs, (start, end) in zip(batch, bounds, strict=True)
        ]


def _batch_by_length(sentences: Iterable[EncoderInputs]) -> Iterator[list[EncoderInputs]]:
    """Yield batches of `sentences` of equal length. Without padding, no output depends on its batch."""
    by_length = defaultdict(list)
    for sentence in sentences:
        by_length[len(sentence.ids)].append(sentence)
    for length, same_length in by_length.items():
        batch_size = max(1, _PIECES_PER_BATCH // length)
        yield from (
            same_length[start : start + batch_size] for start in range(0, len(same_length), batch_size)
        )
