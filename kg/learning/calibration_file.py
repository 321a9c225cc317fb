"""Reads and writes the calibration graph: learned values, the trust in each other tier, and provenance."""

import datetime
import gzip
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import get_args

from ..knowledge.build import get_knowledge_directory
from ..knowledge.space import select_related_pairs
from ..nlp.paths import TRAINED_DIRECTORY
from ..nlp.types import LEARNED_TIERS, Sense, WordClass
from ..nquads import format_string
from ..opinions.core.lexicon import resolve_priors
from ..store.database import Database
from ..store.snapshots import Snapshot
from ..vocab import CONCEPT, PREFIXES, SG, G, get_local_name
from .corpus import load_published_values
from .inheritance import InheritanceModel, LexicalFacts, OffsetKey

CALIBRATION_FILE = TRAINED_DIRECTORY / "calibration.ttl.gz"
_STRENGTHS = (0.0, 0.5, 0.8, 1.01)
_RARE_COUNT = 30
"""The lower tiers apply only to rare concepts, so they are evaluated on those with a count below this."""
_SAMPLE_SIZE = 8000
_DEFAULT_MIN_TRUST = 0.05
_MIN_TRUST = {("primitive", "phrase"): 0.6}
"""Verb-noun phrases are evaluated by benchmarks/network.py; those sampled here are mostly noun compounds."""
_RIDGE_PENALTY = 3.0


def read_calibration(facts: LexicalFacts | None = None) -> dict[str, float]:
    """Return the prior of each concept that has an offset or a quality, in its most frequent word class."""
    facts = facts or LexicalFacts(Snapshot(get_knowledge_directory()))
    fitted = map(get_local_name, select_related_pairs(facts.knowledge, G.calibration, SG.offset)[0])
    senses = map(facts.get_likely_sense, {*fitted, *facts.members, *facts.groups})
    return {name: prior for (name, _), prior in get_learned_priors(facts, senses).items()}


def get_learned_priors(facts: LexicalFacts, senses: Iterable[Sense]) -> dict[Sense, float]:
    answers = resolve_priors(facts.knowledge, senses).items()
    return {sense: answer.value for sense, answer in answers if answer.via in LEARNED_TIERS}


def write_calibration(
    model: InheritanceModel,
    offsets: Mapping[OffsetKey, float],
    phrases: Mapping[str, float],
    facts: LexicalFacts,
    text_count: int,
) -> None:
    """Write the calibration graph.

    `phrases` has the teachers' totals for a sample of SenticNet's phrases, which set the trust in those.
    """
    lines = [f"@prefix {prefix}: <{PREFIXES[prefix]}> ." for prefix in ("prov", "rdfs", "sg", "xsd")]
    lines.append(
        f"<{G.calibration}> a prov:Entity ; prov:wasDerivedFrom <{G.senticnet}> ; "
        f'prov:generatedAtTime "{datetime.date.today()}T00:00:00Z"^^xsd:dateTime ; '
        f'rdfs:comment "Fitted to {text_count} texts, labelled by people or by models." .'
    )
    priors = zip(
        model.senses, model.compute_priors().tolist(), model.counts[model.entry].tolist(), strict=True
    )
    rare = {sense: prior for sense, prior, count in priors if count < _RARE_COUNT and sense[0] in facts.nodes}
    rare |= {(name, "phrase"): total for name, total in phrases.items()}
    lines += _iter_trust_bands(rare, facts.knowledge)
    for primitive, value in zip(model.primitives[1:], model.values[1:].tolist(), strict=True):
        lines.append(f"<{primitive}> sg:calibratedPolarity {_format_double(value)} .")
    for (name, word_class), offset in sorted(offsets.items(), key=lambda item: item[0].name):
        statements = [f"sg:{f'{word_class}Offset' if word_class else 'offset'} {_format_double(offset)}"]
        if not word_class and name not in facts.nodes:
            statements.append(f"a sg:Concept ; rdfs:label {format_string(name.replace('_', ' '))}")
        lines.append(f"<{CONCEPT[name]}> {' ; '.join(statements)} .")
    CALIBRATION_FILE.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))


def _format_double(value: float) -> str:
    return f"{round(value, 2) + 0.0:g}e0"


def _query_tier_values(senses: Sequence[Sense], knowledge: Database) -> dict[str, dict[Sense, float]]:
    """Return each tier's own values for `senses`. The tiers below SenticNet are queried for a sample only."""
    published = load_published_values()
    values_by_tier = {"senticnet": {sense: published[sense[0]] for sense in senses if sense[0] in published}}
    values_by_tier |= {tier: {} for tier in ("primitive", "isa", "neighbours", "space")}
    sample = dict(random.Random(0).sample(sorted(senses), min(_SAMPLE_SIZE, len(senses))))
    parameters = [(CONCEPT[name], word_class) for name, word_class in sample.items()]
    for row in knowledge.select_rows("network/tiers", senses=parameters):
        name = get_local_name(row["concept"])
        values_by_tier[row["tier"]][name, sample[name]] = row["value"]
    return values_by_tier


def _iter_trust_bands(truth: Mapping[Sense, float], knowledge: Database) -> Iterator[str]:
    """Yield Turtle for each trust band, whose scale is the ridge-regression slope of `truth` on the tier's values."""
    for tier, answers in _query_tier_values(list(truth), knowledge).items():
        by_class = defaultdict(list)
        for sense, value in answers.items():
            by_class[sense[1]].append((value, truth[sense]))
        for word_class in get_args(WordClass):
            for band_index, (low, high) in enumerate(pairwise(_STRENGTHS)):
                band = [(value, true) for value, true in by_class[word_class] if low <= abs(value) < high]
                slope = sum(value * true for value, true in band) / (
                    sum(value**2 for value, _ in band) + _RIDGE_PENALTY
                )
                yield (
                    f'<{G.calibration}/{tier}-{word_class}-{band_index}> a sg:Trust ; sg:tier "{tier}" ; '
                    f'sg:wordClass "{word_class}" ; sg:minStrength {low}e0 ; sg:maxStrength {high}e0 ; '
                    f"sg:scale {min(1.0, max(slope, _MIN_TRUST.get((tier, word_class), _DEFAULT_MIN_TRUST))):.2f}e0 ."
                )
