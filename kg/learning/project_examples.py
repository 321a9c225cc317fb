"""Reads the project's model-labelled sentences and annotations. training/README.md gives their formats."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..document import Span
from ..nlp.analysis import INTENT_ROLES, SENTENCE_CLASSES
from ..nlp.english.tokenizer import split_sentences
from .examples import LABELS, Example, Opinion, encode_one_hot, find_span, read_rows

_SIGNS = dict(zip("-0+", LABELS, strict=True))
_HOLD_OUT_MODULUS = 12
"""One in this many of the project's own sentences is kept for development."""
_ROLE_BY_CLASS = {name: role for role, name in INTENT_ROLES.items()}


def iter_project_examples(directory: Path, *, held_out: bool = False) -> Iterator[Example]:
    """Yield the sentences in `directory`, and an example for each of their targets."""
    for path in sorted(directory.glob("*.tsv")):
        for line in path.read_text("utf-8").splitlines():
            label, text, *fields = line.split("\t")
            if (zlib.crc32(text.encode()) % _HOLD_OUT_MODULUS == 0) != held_out:
                continue
            opinions, tags, theme, key_point = [*fields, None, None, None, None][:4]
            example = _create_example(text, f"own_{path.stem}", label)
            example.theme, example.key_point = theme or None, key_point or None
            if tags is not None:
                _add_tags(
                    example, label, [(name, find_span(words, text)) for name, words in _split_tags(tags)]
                )
            targets = [] if opinions is None else _add_opinions(example, opinions)
            yield example
            yield from targets


def iter_annotated_examples(annotations_path: Path, paths: Iterable[Path]) -> Iterator[Example]:
    """Yield the sentences of the data files `paths` that the file at `annotations_path` labels."""
    lines = annotations_path.read_text("utf-8").splitlines()
    annotations = {key: (label, tags) for key, label, tags in (line.split("\t") for line in lines)}
    for text in (row["text"] for path in sorted(paths) for row in read_rows(path)):
        for tokens in split_sentences(text):
            sentence = text[tokens[0].start : tokens[-1].end]
            if annotation := annotations.pop(hash_sentence(sentence), None):
                label, tags = annotation
                example = _create_example(sentence, "annotated", label)
                _add_tags(example, label, [(name, _parse_offsets(span)) for name, span in _split_tags(tags)])
                yield example


def hash_sentence(sentence: str) -> str:
    return hashlib.sha256(sentence.encode()).hexdigest()[:12]


def _create_example(text: str, source: str, label: str) -> Example:
    sign = _SIGNS.get(label.strip("()"))
    return Example(text, source, encode_one_hot(sign) if sign else None)


def _split_tags(tags: str) -> list[tuple[str, str]]:
    pairs = (tag.partition("|") for tag in tags.split(";;") if tag.strip())
    return [(name.strip(), value.strip()) for name, _, value in pairs]


def _parse_offsets(offsets: str) -> Span | None:
    start, _, end = offsets.partition("-")
    return (int(start), int(end)) if offsets else None


def _add_tags(example: Example, label: str, tags: list[tuple[str, Span | None]]) -> None:
    names = {name for name, _ in tags}
    example.classes = {name: float(name in names) for name in SENTENCE_CLASSES if name != "mild"}
    if label.strip("()") in ("+", "-"):
        example.classes["mild"] = float(label.startswith("("))
    example.intent_spans = {role: [] for role in INTENT_ROLES}
    for name, span in tags:
        if span and name in _ROLE_BY_CLASS:
            example.intent_spans[_ROLE_BY_CLASS[name]].append(span)


def _add_opinions(example: Example, annotations: str) -> list[Example]:
    """Set the opinions of `example`, and return an example for each target that has one label."""
    text, example.opinions = example.text, []
    labels_by_target: dict[Span, set[str]] = {}
    for item in annotations.split(";;"):
        parts = [part.strip() for part in item.split("|")]
        if len(parts) != 4 or parts[3] not in _SIGNS:
            continue
        label, expression = _SIGNS[parts[3]], find_span(parts[1], text)
        if target := find_span(parts[2], text, expression):
            labels_by_target.setdefault(target, set()).add(label)
        if expression:
            holder = find_span(parts[0], text, expression)
            example.opinions.append(Opinion(expression, target, holder, encode_one_hot(label)))
    return [
        Example(text, f"{example.source}_targets", target=target, target_shares=encode_one_hot(labels.pop()))
        for target, labels in labels_by_target.items()
        if len(labels) == 1
    ]
