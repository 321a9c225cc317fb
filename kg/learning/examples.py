"""Training examples: the labelled sets in a data directory, and the corpus files."""

import json
import lzma
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..document import Span

LABELS = ("negative", "neutral", "positive")
DIRECTED_LABELS = (
    "neutral",
    "first positive on second",
    "first negative on second",
    "second positive on first",
    "second negative on first",
)
_LEADING = re.compile(
    r"(?i:(?:(?:by|of|at|to|for|with|about|over|on|from|against|among|towards?) )?(?:(?:the|an?) )?)"
)
_MAX_ROLE_WORDS = 5
"""FrameNet marks whole constituents. Longer ones are dropped, since this project's spans are core phrases."""
_STAR_LABELS = {1: "negative", 2: "negative", 5: "positive"}
"""Reviews with three or four stars are too often mixed."""

LabelProbabilities = list[float]
"""Probabilities of LABELS."""


@dataclass
class Opinion:
    expression: Span | None
    """None if the opinion is implicit."""
    target: Span | None
    holder: Span | None
    shares: LabelProbabilities | None


@dataclass
class Example:
    """A training text with its labels. The field names are keys in the corpus files."""

    text: str
    source: str
    shares: LabelProbabilities | None = None
    opinions: list[Opinion] | None = None
    """None if the opinions are not annotated."""
    marks: str = "all"
    """Which opinions are annotated: "all", "no-holders", "one", "loose" (most, with other expression boundaries
    than this project's), or "taught" (all, by a teacher).
    """
    target: Span | None = None
    target_shares: LabelProbabilities | None = None
    pair: tuple[Span, Span] | None = None
    """Two names in the text."""
    regard: int | None = None
    """The directed sentiment between `pair`, as an index into `DIRECTED_LABELS`."""
    total: float | None = None
    """The target total, if a teacher on the same scale gave one."""
    lean: float | None = None
    """The teachers' log-odds of positive against negative."""
    word_totals: list[int] | None = None
    """The teacher's sentiment towards each token, in tenths."""
    trees: list[list[list[int]]] = field(default_factory=list)
    """Each sentence's tags, head offsets, relations and name tags."""
    has_gold_shares: bool = False
    """Whether `shares` includes a gold label, once the teachers' labels are blended in."""
    regard_shares: list[float] | None = None
    """A teacher's probabilities of `DIRECTED_LABELS`, if `regard` is None."""
    classes: dict[str, float] | None = None
    """The gold labels among `SENTENCE_CLASSES`. They are used only if the text is one sentence."""
    intent_spans: dict[str, list[Span]] | None = None
    """The gold spans of each of `INTENT_ROLES`, or None if they are not annotated."""
    taught_classes: list[dict[str, float]] | None = None
    """A teacher's probabilities of `SENTENCE_CLASSES`, for each sentence."""
    taught_intent_spans: dict[str, list[Span]] | None = None
    vectors: list[tuple[int, int, str]] = field(default_factory=list)
    """Two token spans of each sentence, the whole and a part, each with a teacher's encoded vector."""
    theme: str | None = None
    key_point: str | None = None

    @property
    def log_odds(self) -> float:
        """`lean` or, before the teachers have labelled the text, the log-odds that its gold label implies."""
        if self.lean is not None or self.shares is None:
            return self.lean or 0.0
        return 4.0 * (self.shares[2] - self.shares[0])


def encode_one_hot(label: str) -> LabelProbabilities:
    return [float(label == known_label) for known_label in LABELS]


def normalize_text_key(text: str) -> str:
    """Return a key for `text` that does not depend on its tokenization."""
    return re.sub(r"[^a-z0-9]", "", re.sub(r"-[LR]RB-", "", text).lower())


def read_rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def iter_labelled_examples(data_directory: Path) -> Iterator[Example]:
    """Yield the train splits in `data_directory`, and DynaSent's dev splits, since it has no train split."""
    return iter_file_examples(
        [*data_directory.glob("*/*.train.jsonl"), *data_directory.glob("polarity/dynasent_*.dev.jsonl")]
    )


def iter_file_examples(paths: Iterable[Path]) -> Iterator[Example]:
    """Yield the examples of `paths`. Each file's directory name determines its label type."""
    for path in sorted(paths):
        source, kind = path.name.split(".")[0], path.parent.name
        for row in read_rows(path):
            text = row["text"]
            if kind == "polarity":
                yield Example(text, source, encode_one_hot(row["label"]))
            elif kind == "targets":
                yield Example(
                    text, source, target=tuple(row["target"]), target_shares=encode_one_hot(row["label"])
                )
            elif kind == "opinions":
                opinions = [
                    _parse_opinion(text, opinion, "expression")
                    for opinion in row["opinions"]
                    if opinion["expression"]
                ]
                yield Example(
                    text, source, opinions=opinions, marks="no-holders" if "aste" in source else "all"
                )
            elif kind == "aspects":
                yield _parse_aspect_example(f"aspects_{source}", text, row["opinions"])
            elif kind == "directed":
                pair = row["first"][0], row["second"][0]
                yield Example(text, "directed", pair=pair, regard=DIRECTED_LABELS.index(row["label"]))
            elif kind in ("emotions", "key_points"):
                yield Example(text, source)
            elif kind == "feedback":
                label = _get_feedback_label(row)
                yield Example(text, source, encode_one_hot(label) if label else None)
            elif kind == "sarcasm":
                yield Example(text, f"sarcasm_{source}", classes={"sarcasm": float(row["sarcastic"])})
            elif kind == "holders" and row["frame"] != "Opinion" and row["trigger"]:
                for role in ("holder", "target"):
                    row[role] = [(a, b) for a, b in row[role] if text[a:b].count(" ") < _MAX_ROLE_WORDS + 2]
                yield Example(text, source, opinions=[_parse_opinion(text, row, "trigger")], marks="one")


def _get_feedback_label(row: dict[str, Any]) -> str | None:
    """Return the polarity that a row's stars, complaint flag or categories imply, if any."""
    if "stars" in row:
        return _STAR_LABELS.get(row["stars"])
    if "complaint" in row:
        return "negative" if row["complaint"] else None
    labels = {category["label"] for category in row["categories"]}
    return labels.pop() if labels in ({"negative"}, {"positive"}) else None


def find_span(words: str | None, text: str, near: Span | None = None) -> Span | None:
    """Return the span of the whole `words` in `text` that is nearest to `near`, or None."""
    matches = re.finditer(rf"(?<!\w){re.escape(words)}(?!\w)", text) if words else ()
    start = near[0] if near else 0
    return min((match.span() for match in matches), key=lambda span: abs(span[0] - start), default=None)


def _parse_aspect_example(source: str, text: str, annotations: list[dict[str, Any]]) -> Example:
    opinions = []
    for annotation in annotations:
        expression = find_span(annotation["expression"], text)
        opinions.append(
            Opinion(
                expression,
                find_span(annotation["target"], text, expression),
                None,
                encode_one_hot(annotation["label"]),
            )
        )
    labels = {annotation["label"] for annotation in annotations}
    probabilities = encode_one_hot(labels.pop()) if labels in ({"negative"}, {"positive"}) else None
    return Example(text, source, probabilities, opinions or None, marks="loose")


def _parse_opinion(text: str, row: dict[str, Any], expression: str) -> Opinion:
    def trim_span(spans: list[Span]) -> Span | None:
        if not spans:
            return None
        start, end = spans[0]
        leading = _LEADING.match(text, start, end)
        return (leading.end() if leading else start), end

    start, end = max(row[expression], key=lambda span: span[1] - span[0])
    probabilities = encode_one_hot(row["label"]) if "label" in row else None
    return Opinion((start, end), trim_span(row["target"]), trim_span(row["holder"]), probabilities)


def write_examples(path: Path, examples: Iterable[Example], preset: int = 0) -> None:
    """Replace the file at `path` atomically, since stages rewrite their own input."""
    partial_path = path.with_suffix(".partial")
    with lzma.open(partial_path, "wt", encoding="utf-8", preset=preset) as file:
        for example in examples:
            fields = {name: value for name, value in vars(example).items() if value is not None}
            file.write(json.dumps(fields, separators=(",", ":"), default=vars) + "\n")
    partial_path.replace(path)


def read_examples(path: Path) -> list[Example]:
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        examples = [Example(**json.loads(line)) for line in lines]
    for example in examples:
        if example.opinions:
            example.opinions = [Opinion(**fields) for fields in example.opinions]  # type: ignore[arg-type]
    return examples
