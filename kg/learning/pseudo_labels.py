"""Joins the parses with flan-t5's and RoBERTa's predictions into the pseudo-labelled corpus."""

import pickle
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .examples import Example, read_examples, write_examples
from .fitting import map_chunks_in_processes
from .network import compute_label_probabilities, compute_log_odds
from .roberta import TeacherScores
from .trees import decode_parses, parse_texts

FRAGMENT_SOURCES = ("sst_phrases", "words", "idioms", "phrases")
"""Sources that are not sentences, and so have no opinions."""
_WEAKLY_LABELLED_SOURCES = ("app_stars",)
_T5_WEIGHT = 0.6
_GOLD_WEIGHT = 0.65
_PROJECT_GOLD_WEIGHT = 0.85
"""Higher, since the project's own sentences cover the teachers' errors."""
_SHARD_SIZE = 25_000


def parse_part(work_directory: Path, part: str) -> None:
    texts = [example.text for example in read_examples(work_directory / f"{part}.xz")]
    trees = [
        text_trees for chunk in map_chunks_in_processes(parse_texts, texts, 2000) for text_trees in chunk
    ]
    (work_directory / f"{part}.parsed.pickle").write_bytes(pickle.dumps(trees))


def join_part(work_directory: Path, part: str) -> None:
    examples = read_examples(work_directory / f"{part}.xz")
    trees, teacher_scores = (
        pickle.loads((work_directory / f"{part}.{kind}.pickle").read_bytes()) for kind in ("parsed", "scored")
    )
    t5_log_probabilities = np.load(work_directory / f"{part}.judged.npy")
    (work_directory / "taught").mkdir(exist_ok=True)

    def write_shard(indexes: Sequence[int]) -> None:
        labelled = (
            _pseudo_label_example(
                examples[index], trees[index], t5_log_probabilities[index], teacher_scores[index]
            )
            for index in indexes
            if index in teacher_scores
        )
        write_examples(work_directory / "taught" / f"{part}-{indexes[0]:07}.xz", labelled, preset=6)

    map_chunks_in_processes(write_shard, range(len(examples)), _SHARD_SIZE)


def _pseudo_label_example(
    example: Example,
    trees: list[list[list[int]]],
    t5_log_probabilities: NDArray[np.float32],
    teacher_scores: TeacherScores,
) -> Example:
    """Return `example` with the teachers' labels wherever it has no gold ones."""
    example.trees = trees
    total, word_totals = teacher_scores
    probabilities = _T5_WEIGHT * np.exp(t5_log_probabilities) + (1 - _T5_WEIGHT) * np.array(
        compute_label_probabilities(total)
    )
    log_odds = _T5_WEIGHT * (t5_log_probabilities[2] - t5_log_probabilities[0]) + (
        1 - _T5_WEIGHT
    ) * compute_log_odds(total)
    blend_labels(example, probabilities, log_odds)
    if example.source not in FRAGMENT_SOURCES and example.target is None:
        tags = [tag for parse in decode_parses(example) for tag in parse.tags]
        example.word_totals = [
            tenths * (tag[:2] == "NN") for tenths, tag in zip(word_totals, tags, strict=True)
        ]
    return example


def is_project_labelled(example: Example) -> bool:
    return example.source.startswith(("own_", "annotated"))


def blend_labels(example: Example, probabilities: NDArray[np.float64], log_odds: float) -> None:
    """Set the teachers' `probabilities` and `log_odds` on `example`, blended with its gold label if it has one."""
    if example.shares:
        example.has_gold_shares = example.source not in _WEAKLY_LABELLED_SOURCES
        gold_weight = _PROJECT_GOLD_WEIGHT if is_project_labelled(example) else _GOLD_WEIGHT
        probabilities = gold_weight * np.array(example.shares) + (1 - gold_weight) * probabilities
        log_odds = log_odds if log_odds * example.log_odds >= 0 else example.log_odds / 3
    example.shares, example.lean = (
        [round(float(probability), 2) for probability in probabilities],
        round(float(log_odds), 1),
    )


def list_corpus_shards(work_directory: Path) -> list[Path]:
    return sorted((work_directory / "taught").glob("*.xz"))
