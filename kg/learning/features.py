"""Converts examples to flat arrays, and builds padded batches from them."""

import random
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ..document import Span
from ..knowledge.build import get_knowledge_directory
from ..nlp.analysis import INTENT_ROLES, SENTENCE_CLASSES, VECTOR_SIZE, Tree
from ..nlp.english.cues import CueCandidate, find_candidates
from ..nlp.english.encoder_input import normalize_tokens
from ..nlp.english.parse import Parse
from ..nlp.english.roles import compute_orientation
from ..nlp.english.tokenizer import split_sentences
from ..nlp.english.words import is_known_word
from ..nlp.layout import build_inputs
from ..nlp.types import Lexicon
from ..opinions.core.lexicon import GraphLexicon
from ..store.snapshots import Snapshot
from .augmentation import add_typos
from .examples import DIRECTED_LABELS, Example
from .fitting import map_chunks_in_processes
from .network import MAX_OPINIONS, compute_target_totals
from .span_vectors import SPANS_PER_SENTENCE, decode_vector
from .trees import decode_parses, encode_bio_classes

Arrays = dict[str, NDArray[Any]]
_CHUNK_SIZE = 2000
_MAX_PIECES = 100
_NO_LABEL = [0.0, 0.0, 0.0]
_ROLES = ("expression", "target", "holder")
_PIECE_FIELDS = ("ids", "shapes")
_WORD_FIELDS = (
    *("tag", "head", "dep", "name", "start", "candidate", "graph", "asked", "word_total", "word_taught"),
    *("plain", "first", "second", "vector_part"),
    *INTENT_ROLES,
    *_ROLES,
    *(f"{role}_bits" for role in _ROLES),
)
_SENTENCE_FIELDS = (
    "asked_shares",
    "frame_weight",
    "regard",
    "regard_weight",
    "opinion_shares",
    "orientation",
    *("classes", "class_weights", "intent_role_weights", "vectors"),
    *(f"{role}_outside" for role in _ROLES),
)
_OUTSIDE_WEIGHTS = {
    "all": (1.0, 1.0, 1.0),
    "no-holders": (1.0, 1.0, 0.0),
    "one": (0.1, 0.1, 0.3),
    "loose": (0.2, 0.5, 0.0),
    "taught": (1.0, 1.0, 1.0),
}
"""The loss weight of an unannotated token's "outside" label, for each role."""
_PSEUDO_FRAME_WEIGHT = 0.4
"""The loss weight of a teacher's opinions, relative to gold ones."""
_PSEUDO_REGARD_WEIGHT = 0.4
_NO_VECTORS = np.zeros((SPANS_PER_SENTENCE, VECTOR_SIZE), np.int8)
_ASSUMED_NEUTRAL_WEIGHT = 0.1
"""The loss weight of the neutral label assumed for two names in a text with no opinion holder."""


@cache
def get_current_lexicon() -> Lexicon:
    """Return the lexicon of the package's current knowledge graph."""
    return GraphLexicon(Snapshot(get_knowledge_directory()))


@cache
def _load_tokenizer(base: str) -> tuple[Any, int, int]:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(base)
    encode_word = cache(
        lambda word: tokenizer.backend_tokenizer.encode(" " + word, add_special_tokens=False).ids
    )
    tokenizer.backend_tokenizer.no_padding()
    return encode_word, tokenizer.cls_token_id, tokenizer.sep_token_id


def featurise_in_parallel(
    examples: Sequence[Example], base: str, lexicon: Lexicon | None
) -> tuple[list[int], list[Arrays]]:
    """Return the indexes of the usable `examples`, and their arrays.

    With `lexicon`, the arrays are for the student and include trees and graph terms; without, for a teacher.
    """
    _load_tokenizer(base)
    parts = map_chunks_in_processes(
        lambda chunk: featurise_examples(chunk, base, lexicon), examples, _CHUNK_SIZE
    )
    return [
        chunk_index * _CHUNK_SIZE + index
        for chunk_index, part in enumerate(parts)
        for index in part["kept"].tolist()
    ], parts


def featurise_examples(
    examples: Sequence[Example], base: str, lexicon: Lexicon | None, typo_rate: float = 0.0
) -> Arrays:
    """Return the arrays for `examples`, adding typos to the fraction `typo_rate` of the texts."""
    rng = random.Random(0)
    columns: dict[str, list[Any]] = defaultdict(list)
    texts = [
        decode_parses(example) if lexicon else _create_placeholder_parses(example.text)
        for example in examples
    ]
    texts = [_add_typos(parses, rng) if rng.random() < typo_rate else parses for parses in texts]
    candidates = iter(
        find_candidates([parse for parses in texts for parse in parses], lexicon) if lexicon else ()
    )
    for example_index, (example, parses) in enumerate(zip(examples, texts, strict=True)):
        sentence_candidates = list(islice(candidates, len(parses)))
        encoded = [build_inputs(normalize_tokens(parse.tokens), *_load_tokenizer(base)) for parse in parses]
        if not parses or len(parses) > 8 or max(len(ids) for ids, _, _ in encoded) > _MAX_PIECES:
            continue
        row = {
            "kept": example_index,
            "sentences": len(parses),
            "shares": example.shares or _NO_LABEL,
            "lean": example.log_odds,
            "total": get_target_total(example),
        }
        for name, value in row.items():
            columns[name].append(value)
        word_totals = iter(example.word_totals or ())
        for sentence_index, (parse, (ids, shapes, starts)) in enumerate(zip(parses, encoded, strict=True)):
            token_count = len(parse.words)
            tags, _, deps, names = (
                example.trees[sentence_index] if sentence_candidates else [[0] * token_count] * 4
            )
            words: dict[str, Any] = {"ids": ids, "shapes": shapes, "start": starts[1:], "head": parse.heads}
            words |= {
                "tag": tags,
                "dep": deps,
                "name": names,
                "word_total": [next(word_totals, 0) / 10 for _ in tags],
            }
            words["word_taught"] = [
                float(bool(example.word_totals) and tag[:2] == "NN") for tag in parse.tags
            ]
            words |= _build_graph_columns(
                sentence_candidates[sentence_index] if sentence_candidates else None, token_count
            )
            sentence: dict[str, Any] = {"pieces": len(ids), "words": token_count}
            _add_labels(
                example,
                parse,
                sentence_candidates[sentence_index] if sentence_candidates else [],
                words,
                sentence,
            )
            _add_directed_labels(example, parse, words, sentence)
            _add_class_labels(example, parses, sentence_index, words, sentence)
            _add_vector_labels(example, sentence_index, token_count, words, sentence)
            for name, values in words.items():
                columns[name] += values
            for name, value in sentence.items():
                columns[name].append(value)
    arrays = {name: np.array(values) for name, values in columns.items()}
    return {
        name: array
        if name == "vectors"
        else array.astype(np.float32 if array.dtype.kind == "f" else np.int32)
        for name, array in arrays.items()
    }


def _add_typos(parses: Sequence[Parse], rng: random.Random) -> list[Parse]:
    return [
        Parse(add_typos(parse.tokens, rng), Tree(parse.tags, parse.heads, parse.deps, parse.names))
        for parse in parses
    ]


def get_target_total(example: Example) -> float:
    if example.total is not None:
        return float(example.total)
    return float(
        compute_target_totals(torch.tensor(example.shares or _NO_LABEL), torch.tensor(example.log_odds))
    )


def _create_placeholder_parses(text: str) -> list[Parse]:
    return [
        Parse(tokens, Tree(["XX"] * len(tokens), range(len(tokens)), ["dep"] * len(tokens)))
        for tokens in split_sentences(text)
    ]


def _build_graph_columns(candidates: list[CueCandidate] | None, token_count: int) -> dict[str, list[float]]:
    is_candidate, terms, is_neutral_noun = (
        [float(candidates is None)] * token_count,
        [0.0] * token_count,
        [0.0] * token_count,
    )
    for candidate in candidates or ():
        anchor = candidate.match.anchor
        is_candidate[anchor] = 1.0
        terms[anchor] = candidate.pattern_gain * candidate.prior
        is_neutral_noun[anchor] = float(
            candidate.match.sense[1] == "noun"
            and not candidate.prior
            and is_known_word(candidate.match.sense[0])
        )
    return {"candidate": is_candidate, "graph": terms, "plain": is_neutral_noun}


def _add_directed_labels(
    example: Example, parse: Parse, words: dict[str, Any], sentence: dict[str, Any]
) -> None:
    if example.pair:
        pair = [parse.to_token_span(span) for span in example.pair]
        weight = _PSEUDO_REGARD_WEIGHT if example.regard is None else 1.0
    else:
        has_holder = example.opinions is None or any(opinion.holder for opinion in example.opinions)
        pair, weight = [*parse.names, None, None][:2], 0.0 if has_holder else _ASSUMED_NEUTRAL_WEIGHT
    for name, token_span in zip(("first", "second"), pair, strict=True):
        words[name] = [
            float(token_span is not None and index in token_span.positions)
            for index in range(len(parse.words))
        ]
    sentence["regard"] = example.regard_shares or [
        float(index == (example.regard or 0)) for index in range(len(DIRECTED_LABELS))
    ]
    sentence["regard_weight"] = weight * all(pair)


def _add_class_labels(
    example: Example, parses: Sequence[Parse], index: int, words: dict[str, Any], sentence: dict[str, Any]
) -> None:
    """Add the classes and the intent spans of the sentence at `index`. Gold labels override a teacher's."""
    parse, is_whole_text = parses[index], len(parses) == 1
    classes = example.taught_classes[index] if example.taught_classes else {}
    spans = example.taught_intent_spans
    if is_whole_text:
        classes, spans = classes | (example.classes or {}), example.intent_spans or spans
    sentence["classes"] = [classes.get(name, 0.0) for name in SENTENCE_CLASSES]
    sentence["class_weights"] = [float(name in classes) for name in SENTENCE_CLASSES]
    sentence["intent_role_weights"] = [
        classes.get(name, 0.0) if spans else 0.0 for name in INTENT_ROLES.values()
    ]
    for role in INTENT_ROLES:
        token_spans = filter(None, map(parse.to_token_span, spans[role] if spans else ()))
        words[role] = encode_bio_classes(((token_span, 0) for token_span in token_spans), len(parse.words))


def _add_vector_labels(
    example: Example, index: int, token_count: int, words: dict[str, Any], sentence: dict[str, Any]
) -> None:
    entries = example.vectors[SPANS_PER_SENTENCE * index : SPANS_PER_SENTENCE * (index + 1)]
    start, end = entries[-1][:2] if entries else (0, 0)
    words["vector_part"] = [float(start <= token_index < end) for token_index in range(token_count)]
    sentence["vectors"] = [decode_vector(vector) for *_, vector in entries] or _NO_VECTORS


def _add_labels(
    example: Example,
    parse: Parse,
    candidates: list[CueCandidate],
    words: dict[str, Any],
    sentence: dict[str, Any],
) -> None:
    token_count = len(parse.words)

    def to_token_span(span: Span | None) -> Any:
        return parse.to_token_span(span) if span else None

    target_span = to_token_span(example.target)
    words["asked"] = [
        float(bool(target_span) and index in target_span.positions) for index in range(token_count)
    ]
    sentence["asked_shares"] = (target_span and example.target_shares) or _NO_LABEL
    opinions = [opinion for opinion in example.opinions or () if to_token_span(opinion.expression)][
        :MAX_OPINIONS
    ]
    outside = _OUTSIDE_WEIGHTS[example.marks] if example.opinions is not None else (0.0, 0.0, 0.0)
    for role, weight in zip(_ROLES, outside, strict=True):
        token_spans = [to_token_span(getattr(opinion, role)) for opinion in opinions]
        words[role] = encode_bio_classes(
            ((token_span, 0) for token_span in token_spans if token_span), token_count
        )
        words[f"{role}_bits"] = bits = [0] * token_count
        for opinion_index, token_span in enumerate(token_spans):
            for index in token_span.positions if token_span else ():
                bits[index] |= 1 << opinion_index
        sentence[f"{role}_outside"] = weight
    sentence["frame_weight"] = _PSEUDO_FRAME_WEIGHT if example.marks == "taught" else 1.0
    sentence["opinion_shares"] = [_NO_LABEL] * MAX_OPINIONS
    sentence["orientation"] = [1.0] * MAX_OPINIONS
    for opinion_index, opinion in enumerate(opinions):
        expression = to_token_span(opinion.expression)
        patterns = next(
            (
                candidate.patterns
                for candidate in candidates
                if candidate.match.anchor in expression.positions
            ),
            [],
        )
        sentence["opinion_shares"][opinion_index] = opinion.shares or _NO_LABEL
        sentence["orientation"][opinion_index] = compute_orientation(
            parse, patterns, expression, to_token_span(opinion.target)
        )


class Features:
    """Concatenated arrays on a device. A row is an example, which may have several sentences."""

    def __init__(self, parts: Sequence[Arrays], device: torch.device) -> None:
        arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        self._counts = {name: arrays[name].astype(np.int64) for name in ("sentences", "pieces", "words")}
        self._offsets = {name: np.cumsum(counts) - counts for name, counts in self._counts.items()}
        self._tensors = {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}
        self._device = device
        self.lengths = np.maximum.reduceat(arrays["pieces"], self._offsets["sentences"])

    def build_batch(self, rows: NDArray[np.int64]) -> dict[str, torch.Tensor]:
        def to_device(array: NDArray[Any]) -> torch.Tensor:
            return torch.from_numpy(array).to(self._device, non_blocking=True)

        counts = self._counts["sentences"][rows]
        row_indexes = np.repeat(np.arange(len(rows)), counts)
        sentences = (
            np.arange(len(row_indexes))
            + (self._offsets["sentences"][rows] - np.cumsum(counts) + counts)[row_indexes]
        )
        batch = {"rows": to_device(row_indexes)}
        for index, names in (
            (to_device(rows), ("shares", "lean", "total")),
            (to_device(sentences), _SENTENCE_FIELDS),
        ):
            batch |= {name: self._tensors[name][index] for name in names}
        for unit, mask_name, fields in (
            ("pieces", "filled", _PIECE_FIELDS),
            ("words", "present", _WORD_FIELDS),
        ):
            sizes = self._counts[unit][sentences]
            steps = np.arange(sizes.max())
            is_present = steps < sizes[:, None]
            index, mask = (
                to_device((self._offsets[unit][sentences][:, None] + steps) * is_present),
                to_device(is_present),
            )
            batch[mask_name] = mask.long()
            batch |= {
                name: self._tensors[name][index]
                * (batch[mask_name] if self._tensors[name].dtype == torch.int32 else mask)
                for name in fields
            }
        batch["starts"] = torch.nn.functional.pad(batch.pop("start"), (1, 0))
        return batch
