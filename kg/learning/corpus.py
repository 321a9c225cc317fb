"""Collects the training text, excluding every development and test sentence."""

import math
import random
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..knowledge import senticnet
from ..nlp.english import words
from ..nlp.english.detection import detect_languages
from ..nlp.english.tokenizer import split_sentences
from ..nlp.tokens import Shape
from ..nlp.types import ENGLISH
from .augmentation import iter_bare_topics, iter_neutral_statements
from .background import iter_background_texts, iter_evaluation_texts
from .examples import (
    Example,
    iter_file_examples,
    iter_labelled_examples,
    normalize_text_key,
    read_rows,
    write_examples,
)
from .project_examples import iter_annotated_examples, iter_project_examples
from .vector_labels import write_vector_labels

_MIN_KEY_LENGTH = 16
"""Shorter texts ("Great food") collide by chance, and are not held out."""
_TEXT_LIMITS = {"films": 55_000, "speeches": 14_000, "news": 16_000, "social": 32_000}
_DEFAULT_TEXT_LIMIT = 90_000
_SAMPLED_PHRASES = 6_000
_NON_FEEDBACK_SOURCES = ("newsmtsc", "directed", "framenet", "sst5", "own_finance")
"""Journalism and literature, which give negative examples of the classes that only feedback has."""


def _hash_text(text: str) -> int | None:
    key = normalize_text_key(text).encode()
    return zlib.crc32(key) << 31 ^ zlib.adler32(key) if len(key) >= _MIN_KEY_LENGTH else None


def collect_corpus(
    data_directory: Path,
    nltk_data: Path,
    project_directory: Path,
    work_directory: Path,
    text_scale: float = 1.0,
) -> None:
    """Write the labelled, tuning and background corpora to `work_directory`.

    `text_scale` multiplies each source's text limit, so small sources stay complete.
    """
    trained_on = set(data_directory.glob("polarity/dynasent_*.dev.jsonl"))
    splits = {
        *data_directory.glob("*/*.dev.jsonl"),
        *data_directory.glob("*/*.test.jsonl"),
        *data_directory.glob("probes/*.jsonl"),
    } - trained_on
    texts = [row["text"] for path in splits for row in read_rows(path)]
    texts += [
        example.text for example in iter_project_examples(project_directory / "sentences", held_out=True)
    ]
    annotations_path = project_directory / "annotations.tsv"
    annotated_tuning = list(
        iter_annotated_examples(annotations_path, data_directory.glob("feedback/*.dev.jsonl"))
    )
    texts += [example.text for example in annotated_tuning]
    held_out = {_hash_text(text) for text in texts} - {None}
    labelled = [
        *map(_add_assumed_classes, iter_labelled_examples(data_directory)),
        *map(_add_assumed_classes, iter_project_examples(project_directory / "sentences")),
        *iter_annotated_examples(annotations_path, data_directory.glob("feedback/*.train.jsonl")),
    ]
    write_vector_labels(work_directory, data_directory, labelled)
    labelled += iter_neutral_statements(project_directory / "plain.toml", labelled)
    labelled += list(iter_bare_topics(labelled))
    write_examples(
        work_directory / "labelled.xz",
        _limit_per_source(
            (example for example in labelled if _hash_text(example.text) not in held_out), text_scale
        ),
    )

    tuning = iter_file_examples(
        {*data_directory.glob("polarity/*.dev.jsonl"), *data_directory.glob("aspects/*.dev.jsonl")}
        - trained_on
    )
    project_tuning = (
        replace(example, source="own")
        for example in iter_project_examples(project_directory / "sentences", held_out=True)
    )
    write_examples(
        work_directory / "tuning.xz",
        (example for example in (*tuning, *project_tuning, *annotated_tuning) if example.shares),
    )

    held_out |= {_hash_text(text) for text in iter_evaluation_texts(nltk_data)} - {None}
    np.save(work_directory / "held_out.npy", np.array(list(held_out), dtype=np.int64))
    sentences = _limit_per_source(
        iter_new_sentences(iter_background_texts(nltk_data), work_directory), text_scale
    )
    write_examples(
        work_directory / "background.xz",
        [
            *sentences,
            *_limit_per_source(_iter_vocabulary_examples(project_directory / "idioms.txt"), text_scale),
        ],
    )


def _add_assumed_classes(example: Example) -> Example:
    if example.source in _NON_FEEDBACK_SOURCES:
        example.classes = dict.fromkeys(("request", "leaving", "backstory", "nonanswer", "staff"), 0.0)
    return example


def iter_new_sentences(texts: Iterable[tuple[str, str]], work_directory: Path) -> Iterator[Example]:
    """Yield the distinct English sentences of the (domain, text) pairs `texts`, except held-out ones."""
    held_out, seen = set(np.load(work_directory / "held_out.npy").tolist()), set()
    for domain, text in texts:
        if _hash_text(text) in held_out:
            continue
        for tokens in split_sentences(text):
            sentence = text[tokens[0].start : tokens[-1].end]
            key = normalize_text_key(sentence) + "".join(
                token.word for token in tokens if token.shape == Shape.PICTURE
            )
            is_new = len(key) > 3 and key not in seen and _hash_text(sentence) not in held_out
            if is_new and len(tokens) < 60 and detect_languages([tokens]) == [ENGLISH]:
                seen.add(key)
                yield Example(sentence, domain)


def _limit_per_source(examples: Iterable[Example], text_scale: float) -> Iterator[Example]:
    shuffled = list(examples)
    random.Random(0).shuffle(shuffled)
    counts = Counter[str]()
    for example in shuffled:
        counts[example.source] += 1
        if counts[example.source] <= math.ceil(
            text_scale * _TEXT_LIMITS.get(example.source, _DEFAULT_TEXT_LIMIT)
        ):
            yield example


def _iter_vocabulary_examples(idioms: Path) -> Iterator[Example]:
    """Yield single words, emoji and phrases as examples, so that the teachers also label rare ones."""
    yield from (
        Example(word, "words") for word in words.list_known_words() if words.get_base_form(word) == word
    )
    pictures = map(chr, [*range(0x2600, 0x27C0), *range(0x1F300, 0x1F700), *range(0x1F900, 0x1FB00)])
    yield from (Example(picture, "words") for picture in pictures if unicodedata.name(picture, ""))
    yield from (Example(idiom, "idioms") for idiom in idioms.read_text("utf-8").splitlines())
    published = [name for name in load_published_values() if "_" in name]
    for name in random.Random(0).sample(published, _SAMPLED_PHRASES):
        yield Example(name.replace("_", " "), "phrases")


def load_published_values() -> dict[str, float]:
    return {
        entry.name: entry.polarity for entry in senticnet.read_concepts(senticnet.get_packaged_path("en"))
    }
