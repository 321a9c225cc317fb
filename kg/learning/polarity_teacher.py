"""The first teacher: flan-t5-base, tuned to classify a text as negative, neutral or positive."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ..nlp.english.encoder_input import get_model_spelling
from ..nlp.english.tokenizer import split_sentences
from ..nlp.tokens import Shape
from .devices import select_device, select_dtype, use_mixed_precision
from .examples import LABELS, Example, read_examples
from .fitting import compute_sampling_probabilities, iter_row_batches, map_chunks_in_processes, train_model

MODEL = "google/flan-t5-base"
_QUESTION = "\nIs the sentiment positive, negative or neutral?"
_MIX = {
    **{"tweeteval_rebuilt": 26, "sst5": 8, "sst_phrases": 16, "dynasent_r1": 10, "dynasent_r2": 2},
    **{"own_finance": 8, "own_frames": 6, "own_constructions": 15, "own_reviews": 8},
}
_LEARNING_RATE = 1.5e-4


def load_t5(device: torch.device) -> tuple[Any, Any]:
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    model = AutoModelForSeq2SeqLM.from_pretrained(MODEL, dtype=torch.float32)
    return AutoTokenizer.from_pretrained(MODEL), model.to(device)


def _build_prompt(text: str) -> str:
    """Return the prompt for `text`, with emoji named and elongated words shortened."""
    parts, consumed = [], 0
    for token in (token for sentence in split_sentences(text) for token in sentence):
        spelled = "love" if token.text == "<3" else get_model_spelling(token)
        parts.append(" " + spelled if token.start > consumed or token.shape == Shape.PICTURE else spelled)
        consumed = token.end
    return "".join(parts)[:500] + _QUESTION


class _PolarityTeacher:
    def __init__(self, examples: Sequence[Example]) -> None:
        prompts = [
            text
            for part in map_chunks_in_processes(
                lambda chunk: [_build_prompt(example.text) for example in chunk], examples
            )
            for text in part
        ]
        tokenizer, self.model = load_t5(select_device())
        self._ids = [encoding.ids for encoding in tokenizer.backend_tokenizer.encode_batch_fast(prompts)]
        self._label_ids = [tokenizer(label).input_ids[0] for label in LABELS]
        self.lengths = np.array([len(ids) for ids in self._ids])

    def compute_logits(self, rows: NDArray[np.int64]) -> torch.Tensor:
        padded = np.zeros((len(rows), self.lengths[rows].max()), dtype=np.int64)
        for line, row in zip(padded, rows, strict=True):
            line[: self.lengths[row]] = self._ids[row]
        ids = torch.from_numpy(padded).to(self.model.device)
        with use_mixed_precision(ids.device):
            output = self.model(ids, (ids != 0).long(), decoder_input_ids=ids[:, :1] * 0, use_cache=False)
        logits: torch.Tensor = output.logits[:, 0, self._label_ids].float()
        return logits


def train_polarity_teacher(work_directory: Path, seconds: float, batch_size: int) -> None:
    examples = [
        example
        for example in read_examples(work_directory / "labelled.xz")
        if example.shares and example.source in _MIX
    ]
    teacher = _PolarityTeacher(examples)
    probabilities = torch.tensor([example.shares for example in examples], device=teacher.model.device)
    steps = (
        {"polarity": torch.nn.functional.cross_entropy(teacher.compute_logits(rows), probabilities[rows])}
        for rows in iter_row_batches(
            compute_sampling_probabilities(examples, _MIX), teacher.lengths, batch_size
        )
    )
    train_model(teacher.model, {"": _LEARNING_RATE}, steps, seconds)
    torch.save(teacher.model.state_dict(), work_directory / "judge.pt")


@torch.no_grad()
def label_part_polarity(work_directory: Path, part: str, batch_size: int) -> None:
    teacher = _PolarityTeacher(read_examples(work_directory / f"{part}.xz"))
    teacher.model.load_state_dict(torch.load(work_directory / "judge.pt"))
    teacher.model.to(select_dtype(select_device())).eval()
    order = np.argsort(teacher.lengths)
    logits = torch.cat(
        [
            teacher.compute_logits(order[start : start + batch_size])
            for start in range(0, len(order), batch_size)
        ]
    )
    np.save(work_directory / f"{part}.judged.npy", logits.log_softmax(-1).cpu().numpy()[np.argsort(order)])
