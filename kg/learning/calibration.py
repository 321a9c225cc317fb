"""Fits the primitives' values, the concepts' offsets and the patterns' gains to the pseudo-labelled corpus."""

import re
from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path

import torch
from torch.nn import functional

from ..knowledge.build import get_knowledge_directory
from ..nlp.english import rules
from ..nlp.english.words import get_base_form, is_known_word
from ..nlp.pattern_set import PatternRule
from ..nlp.types import Sense
from ..progress import note
from ..store.snapshots import Snapshot
from .calibration_file import get_learned_priors, read_calibration, write_calibration
from .design_matrix import DesignMatrix, FixedLexicon
from .examples import read_examples
from .inheritance import InheritanceModel, LexicalFacts, OffsetKey
from .network import compute_target_totals
from .pseudo_labels import list_corpus_shards

_STEPS = 150
_PRUNING_STEPS = (90, 120, _STEPS - 1)
_ANCHOR_PENALTY, _ANCHOR_PENALTY_PER_USE = 4.0, 0.3
"""The L2 weight towards the shipped prior, which represents texts that this corpus may lack."""
_QUALITY_MEMBER_ANCHOR_PENALTY = 1.0
"""Lower, since a rare word's quality is better evidence than its few occurrences."""
_SPARSITY = 0.35
"""The L1 weight of an offset, scaled by the root of its concept's count: each occurrence creates a cue."""
_VALUE_SPARSITY = 0.1
"""The L1 weight of a discovered primitive's value. A curated quality has none."""
_QUALITY_PENALTY, _QUALITY_PENALTY_PER_USE = 1.0, 0.8
"""The L2 weight on a word's offset from its quality."""
_DEFAULT_VALUE, _DEFAULT_VALUE_PENALTY = 0.5, 30.0
"""A quality that is rare in the corpus is regularized towards the typical magnitude."""
_MIN_INHERITED_FRACTION = 0.2
"""The minimum fraction of its quality's value that a word keeps."""
_MIN_OFFSET, _MIN_PRIOR, _MIN_NOUN_PRIOR, _MIN_CONCRETE_NOUN_PRIOR = 0.05, 0.1, 0.2, 0.35
"""Nouns have higher thresholds, since they are usually targets and only co-occur with polar words."""
_WEAK_PRIOR_LIMIT = 0.03
"""The magnitude to which a weaker prior is clipped: it can decide a sign, but never a label."""
_MIN_COUNT = 30
"""The count that a word in no other graph needs for a weak prior or an inflected form to be kept."""
_SIGN_SHARPNESS = 5.0
_SIGN_WEIGHT = 0.6
_WEIGHTS = {"words": 2.0, "idioms": 5.0, "phrases": 0.0, "sst5": 3.0, "sst_phrases": 1.5, "dynasent_r1": 2.0}
_OWN_WEIGHT = 3.0
_GAIN_RANGES = {
    "Negation": (-1.0, -0.2),
    "Intensifier": (1.15, 1.8),
    "Diminisher": (0.5, 0.88),
    "Concession": (0.2, 0.7),
    "Reversal": (-1.0, -0.3),
    "Emphasis": (1.05, 1.4),
    "Excess": (0.1, 0.5),
    "Structure": (0.1, 1.0),
}
"""Bounds that preserve each pattern's meaning, whatever the data."""


def _get_gain_range(rule: PatternRule) -> tuple[float, float]:
    if rule.kind == "Inert" or rule.name in ("properName", "unsurpassed"):
        return rule.gain, rule.gain
    if rule.name == "but":
        return 1.0, 1.6
    return _GAIN_RANGES.get(rule.kind, (-1.0, 1.6))


def calibrate_priors(work_directory: Path) -> None:
    """Refit from the shipped calibration, then overwrite it and the gains in patterns.ttl."""
    facts = LexicalFacts(Snapshot(get_knowledge_directory()))
    shards, previous_priors = list_corpus_shards(work_directory), read_calibration(facts)
    gains = torch.tensor(
        [rule.gain for rule in rules.load_shipped_patterns().rules.values()], requires_grad=True
    )

    phrases = {name for name in facts.members if "_" in name}
    design = DesignMatrix(shards, FixedLexicon(previous_priors, phrases))
    model = InheritanceModel(
        facts, design.counts, [*facts.members, *(name for name in previous_priors if "_" not in name)]
    )
    fit_calibration(design, model, get_learned_priors(facts, model.main_senses), gains)
    write_calibration(
        model, _select_offsets(model, facts), _read_phrase_totals(shards), facts, len(design.sources)
    )
    _write_gains(dict(zip(rules.load_shipped_patterns().rules, gains.tolist(), strict=True)))


def fit_calibration(
    design: DesignMatrix, model: InheritanceModel, previous_priors: Mapping[Sense, float], gains: torch.Tensor
) -> None:
    """Fit `model` and `gains` in place.

    The offsets are penalised, so that the primitives explain as much as possible.
    """
    anchors = torch.tensor([previous_priors.get(sense, 0.0) for sense in model.main_senses])
    anchor_weights = (
        torch.where(model.has_quality, _QUALITY_MEMBER_ANCHOR_PENALTY, _ANCHOR_PENALTY)
        + _ANCHOR_PENALTY_PER_USE * model.counts
    )
    anchor_weights *= torch.tensor([sense in previous_priors for sense in model.main_senses])
    sparsity = _SPARSITY * (1 + model.counts).sqrt()
    primitive_indexes = model.main_primitive
    primitive_counts = torch.zeros_like(model.values).index_add(0, primitive_indexes, model.counts)
    value_sparsity = _VALUE_SPARSITY * (1 + primitive_counts).sqrt() * ~model.is_quality
    quality_weights = (_QUALITY_PENALTY + _QUALITY_PENALTY_PER_USE * model.counts) * model.has_quality
    lowest, highest = torch.tensor(
        [_get_gain_range(rule) for rule in rules.load_shipped_patterns().rules.values()]
    ).T
    weights = torch.tensor(list(_iter_source_weights(design.sources)))
    target_totals, positive = compute_target_totals(design.shares, design.lean), design.lean.sigmoid()

    _initialize_parameters(model, anchors, anchor_weights)
    default_values = _DEFAULT_VALUE * (model.values - model.values[model.opposite]).sign().detach()
    optimiser = torch.optim.Adam([model.values, model.offsets, gains], betas=(0.8, 0.99))
    for step in range(_STEPS):
        optimiser.param_groups[0]["lr"] = 0.04 * (1 - step / _STEPS) ** 2 + 0.001
        priors = model.compute_priors()
        totals = design.compute_totals(priors, gains)
        errors = functional.smooth_l1_loss(totals, target_totals, reduction="none", beta=0.6)
        signs = functional.binary_cross_entropy_with_logits(
            _SIGN_SHARPNESS * totals, positive, reduction="none"
        )
        loss = (weights * (errors + _SIGN_WEIGHT * (1 - design.shares[:, 1]) * signs)).sum()
        loss = loss + (anchor_weights * (priors[model.main_sense] - anchors).square()).sum()
        loss = loss + (sparsity * model.offsets.abs() + quality_weights * model.offsets.square()).sum()
        loss = loss + (value_sparsity * model.values.abs()).sum()
        loss = (
            loss
            + _DEFAULT_VALUE_PENALTY * ((model.values - default_values) * model.is_quality).square().sum()
        )
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        with torch.no_grad():
            if step in _PRUNING_STEPS:
                _prune_weak_values(model)
            _clamp_priors(model)
            gains.clamp_(lowest, highest)
    note(f"{len(model.senses)} senses, {int(model.offsets.count_nonzero())} offsets")


def _iter_source_weights(sources: Iterable[str]) -> Iterable[float]:
    return (_OWN_WEIGHT if source.startswith("own_") else _WEIGHTS.get(source, 1.0) for source in sources)


@torch.no_grad()
def _initialize_parameters(
    model: InheritanceModel, anchors: torch.Tensor, anchor_weights: torch.Tensor
) -> None:
    """Initialize each primitive to the mean of its words' `anchors`, and each word to its own."""
    primitive_indexes, weights = model.main_primitive, anchor_weights.sqrt()
    sums = torch.zeros_like(model.values).index_add(0, primitive_indexes, weights * anchors)
    model.values += model.value_limits * sums / torch.ones_like(sums).index_add(0, primitive_indexes, weights)
    model.offsets += model.offset_limits * (anchor_weights > 0) * (anchors - model.values[primitive_indexes])


def _prune_weak_values(model: InheritanceModel) -> None:
    """Permanently limit the weak values of `model`, so that the remaining steps compensate."""
    thresholds = torch.where(model.is_state, _MIN_NOUN_PRIOR, _MIN_PRIOR)
    model.value_limits *= model.is_quality | (model.values.abs() >= thresholds)
    inherits = (model.values * model.value_limits)[model.main_primitive] != 0
    magnitudes = model.offsets.abs()
    model.offset_limits *= magnitudes >= torch.where(inherits, _MIN_OFFSET, _WEAK_PRIOR_LIMIT / 2)
    model.offset_limits *= ~model.is_thing | (magnitudes >= _MIN_CONCRETE_NOUN_PRIOR)
    is_weak = ~inherits & (magnitudes < torch.where(model.is_noun, _MIN_NOUN_PRIOR, _MIN_PRIOR))
    model.offset_limits.clamp_(max=torch.where(is_weak, _WEAK_PRIOR_LIMIT, 1))


def _clamp_priors(model: InheritanceModel) -> None:
    """Clamp each prior to [-1, 1], and each word to the sign of its quality."""
    model.values.clamp_(-model.value_limits, model.value_limits)
    inherited = model.values[model.main_primitive]
    lowest = torch.where(model.has_quality & (inherited > 0), _MIN_INHERITED_FRACTION * inherited, -1)
    highest = torch.where(model.has_quality & (inherited < 0), _MIN_INHERITED_FRACTION * inherited, 1)
    model.offsets.clamp_(lowest - inherited, highest - inherited)
    model.offsets.clamp_(-model.offset_limits, model.offset_limits)


def _select_offsets(model: InheritanceModel, facts: LexicalFacts) -> dict[OffsetKey, float]:
    """Return the offsets to write. A zero is kept where it overrides another offset or a lower tier."""
    offsets = dict(zip(model.entries, model.offsets.tolist(), strict=True))
    differing = {
        entry: offset
        for entry, offset in offsets.items()
        if abs(offset - offsets[OffsetKey(entry.name, None)]) > 0.01
    }
    selected = {}
    for entry, count in zip(model.entries, model.counts.tolist(), strict=True):
        name, offset = entry.name, offsets[entry]
        if entry.word_class or name in facts.groups:
            continue
        if "_" in name or (name in facts.members and name not in facts.only_as):
            is_selected = offset != 0
        else:
            is_clear = abs(offset) >= _MIN_PRIOR and get_base_form(name) == name
            is_new = offset != 0 and _is_word(name) and (is_clear or count >= _MIN_COUNT)
            is_selected = name in facts.nodes or is_new
        if is_selected:
            selected[entry] = offset
    return selected | {
        entry: offset
        for entry, offset in differing.items()
        if entry.name in facts.nodes or OffsetKey(entry.name, None) in selected
    }


def _is_word(name: str) -> bool:
    """Return whether `name` is an emoji or an English word, not a name, a tag or a fragment such as "ve"."""
    if not name[0].isalpha():
        return name[0] not in "#@"
    return (
        is_known_word(name)
        and len(name) > 2
        and f"{name[:-1]} n't" not in rules.get_word_list("contractions")
    )


def _read_phrase_totals(shards: Iterable[Path]) -> dict[str, float]:
    background = (
        example for shard in shards if "background" in shard.name for example in read_examples(shard)
    )
    return {
        example.text.replace(" ", "_"): float(
            compute_target_totals(torch.tensor(example.shares), torch.tensor(example.log_odds))
        )
        for example in background
        if example.source == "phrases"
    }


def _write_gains(gains: Mapping[str, float]) -> None:
    path = Path(str(files("senticgraph.ontology") / "patterns.ttl"))
    fitted = re.sub(
        r"^(sg:(\w+) a sg:\w+ ; sg:gain )\S+",
        lambda line: f"{line[1]}{round(gains[line[2]], 2):g}e0",
        path.read_text("utf-8"),
        flags=re.MULTILINE,
    )
    path.write_text(fitted, "utf-8")
