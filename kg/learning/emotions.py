"""Fits how strongly each primitive and concept evokes each pole of the Hourglass, to texts labelled by people.

python -m senticgraph.learning.emotions DATA
"""

import gzip
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click
import torch

from ..document import Document
from ..knowledge.build import get_knowledge_directory
from ..nlp.paths import TRAINED_DIRECTORY
from ..nlp.reader import Reader
from ..nlp.types import Reading
from ..opinions.core.lexicon import GraphLexicon
from ..scale import NEUTRAL_TOTAL
from ..store.snapshots import Snapshot
from ..vocab import CONCEPT, PREFIXES, PRIMITIVE, RDF, SG, Iri, get_local_name
from .discovery.curated import read_curated_values
from .examples import read_rows

EMOTIONS_FILE = TRAINED_DIRECTORY / "emotions.ttl.gz"
MOODS = ("joy", "calmness", "pleasantness", "eagerness", "sadness", "anger", "disgust", "fear")
"""Four positive poles, and then their opposites."""
_DEFAULT_WEIGHTS = torch.tensor([0.3, 0.0, 0.0, 0.0, 0.12, 0.2, 0.0, 0.0])
"""The regularization target of a primitive that names no emotion."""
_NAMED_WEIGHT, _NAMED_OPPOSITE_WEIGHT = 1.0, 0.6
_DEFAULT_PENALTY, _NAMED_PENALTY = 10.0, 60.0
_OFFSET_PENALTY, _OFFSET_SPARSITY = 2.0, 0.3
_NO_EMOTION = 0.25
"""The constant weight of the no-emotion class."""
_MAX_CLASS_WEIGHT = 1.6
"""Rare negative moods are up-weighted, with this cap so that BAD does not become disgust or fear."""
_MIN_COUNT = 3
_MIN_WEIGHT = 0.03
_STEPS = 300


class EmotionExample(NamedTuple):
    """The positive or the negative sentences of a text, with its mood label."""

    contributions: Mapping[str, float]
    """The magnitude of each concept's contribution in that direction."""
    is_positive: bool
    mood: str | None


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    """Fit the weights to DATA/emotions/*.train.jsonl, and replace the shipped ones."""
    rows = [row for path in sorted(data.glob("emotions/*.train.jsonl")) for row in read_rows(path)]
    knowledge = Snapshot(get_knowledge_directory())
    readings = Reader("full").read_documents([Document(row["text"]) for row in rows], GraphLexicon(knowledge))
    texts = [
        text
        for row, reading in zip(rows, readings, strict=True)
        for text in _iter_examples(reading, row["emotions"])
    ]
    primitives = defaultdict(list)
    for member in knowledge.select_rows("network/members"):
        primitives[get_local_name(member["concept"])].append(member["primitive"])
    lines = [f"@prefix sg: <{PREFIXES['sg']}> ."]
    for node, weights in fit_emotion_weights(texts, primitives).items():
        facts = [
            f"sg:{mood}Weight {w:.2f}e0"
            for mood, w in zip(MOODS, weights, strict=True)
            if abs(w) >= _MIN_WEIGHT
        ]
        if facts and knowledge.get_values(node, RDF.type):
            lines.append(f"<{node}> {' ; '.join(facts)} .")
    EMOTIONS_FILE.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))


def _iter_examples(reading: Reading, emotions: Sequence[str]) -> Iterator[EmotionExample]:
    for sign, moods in ((1, MOODS[:4]), (-1, MOODS[4:])):
        contributions: dict[str, float] = defaultdict(float)
        for sentence in reading.sentences:
            total = sum(cue.contribution for cue in sentence.cues) + sentence.remainder
            for cue in sentence.cues:
                if sign * total >= NEUTRAL_TOTAL and sign * cue.contribution > 0:
                    contributions[cue.concept] += abs(cue.contribution)
        if contributions:
            yield from (EmotionExample(contributions, sign > 0, mood) for mood in emotions if mood in moods)
            if emotions == ["neutral"]:
                yield EmotionExample(contributions, sign > 0, None)


def fit_emotion_weights(
    examples: Sequence[EmotionExample], primitives: Mapping[str, Sequence[Iri]]
) -> dict[Iri, list[float]]:
    """Return each primitive's weights, and each concept's offsets from the sum of its primitives' weights."""
    counts = Counter(name for contributions, _, _ in examples for name in contributions)
    names = sorted(counts)
    primitive_iris = sorted({primitive for iris in primitives.values() for primitive in iris})
    contribution_matrix = _build_sparse_matrix([contributions for contributions, _, _ in examples], names)
    members = _build_sparse_matrix(
        [dict.fromkeys(primitives.get(name, ()), 1.0) for name in names], primitive_iris
    )
    pole_masks = torch.tensor(
        [[float(positive)] * 4 + [float(not positive)] * 4 for _, positive, _ in examples]
    )
    labels = torch.tensor([MOODS.index(mood) if mood else len(MOODS) for _, _, mood in examples])
    sizes = torch.bincount(labels, minlength=len(MOODS) + 1).clamp(min=1)
    class_weights = (sizes[4:8].max() / sizes).clamp(1, _MAX_CLASS_WEIGHT)[labels]
    anchors, anchor_weights = _build_anchors(primitive_iris)
    # A quality's words share weights. Free offsets would fit labelling bias: "terrible" would be fear.
    qualified = read_curated_values("qualities", SG.hasPrimitive)
    is_trainable = torch.tensor([[counts[name] >= _MIN_COUNT and name not in qualified] for name in names])
    is_trainable = is_trainable * (sizes[:-1] > 1)

    values, offsets = (
        anchors.clone().requires_grad_(),
        torch.zeros(len(names), len(MOODS), requires_grad=True),
    )
    optimiser = torch.optim.Adam([values, offsets], betas=(0.8, 0.99))
    for step in range(_STEPS):
        optimiser.param_groups[0]["lr"] = 0.03 * (1 - step / _STEPS) ** 2 + 0.001
        evoked = (contribution_matrix @ (members @ values + offsets)).clamp(
            min=0
        ) * pole_masks + 0.01 * pole_masks
        odds = torch.cat([evoked, torch.full((len(examples), 1), _NO_EMOTION)], 1)
        probabilities = odds.gather(1, labels[:, None])[:, 0] / odds.sum(1)
        loss = (
            -(class_weights * probabilities.log()).sum()
            + (anchor_weights * (values - anchors).square()).sum()
        )
        loss = loss + (_OFFSET_PENALTY * offsets.square() + _OFFSET_SPARSITY * offsets.abs()).sum()
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        with torch.no_grad():
            # The data has no labels for three of the poles, so those keep their regularization targets.
            values.copy_(torch.where(sizes[:-1] > 1, values.clamp(0, 1), anchors))
            inherited = members @ values
            offsets.clamp_(-inherited, (1 - inherited).clamp(min=0)).mul_(is_trainable)
    nodes = [*primitive_iris, *map(CONCEPT.__getitem__, names)]
    return dict(zip(nodes, torch.cat([values, offsets]).tolist(), strict=True))


def _build_anchors(primitives: Sequence[Iri]) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the regularization target and weight of each of `primitives`.

    A named emotion also evokes its opposite pole, for use under negation.
    """
    anchors, anchor_weights = (
        _DEFAULT_WEIGHTS.repeat(len(primitives), 1),
        torch.full((len(primitives), 1), _DEFAULT_PENALTY),
    )
    for name, mood in read_curated_values("emotions", SG.namesEmotion).items():
        row, pole = primitives.index(PRIMITIVE[name]), MOODS.index(mood)
        anchors[row], anchor_weights[row] = 0, _NAMED_PENALTY
        anchors[row, pole], anchors[row, pole - 4] = _NAMED_WEIGHT, _NAMED_OPPOSITE_WEIGHT
    return anchors, anchor_weights


def _build_sparse_matrix(rows: Sequence[Mapping[Any, float]], columns: Sequence[Any]) -> torch.Tensor:
    column_indexes = {column: index for index, column in enumerate(columns)}
    cells = [
        (index, column_indexes[column], value)
        for index, row in enumerate(rows)
        for column, value in row.items()
    ]
    cell_rows, cell_columns, values = zip(*cells, strict=True)
    return torch.sparse_coo_tensor(
        torch.tensor([cell_rows, cell_columns]),
        list(values),
        (len(rows), len(columns)),
        check_invariants=True,
    )


if __name__ == "__main__":
    main()
