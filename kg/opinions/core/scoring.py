"""Execution of the scoring queries, in order, on a scratch database that contains only the documents to score."""

from collections.abc import Collection

from ...nquads import add_document_graphs
from ...scale import HALF_POLARITY_TOTAL, MIN_EMOTION, NEUTRAL_POLARITY
from ...store.database import WritableDatabase
from ...vocab import MARL, ONYX, SG, G
from .lexicon import GraphLexicon

DERIVED_PROPERTIES = (
    *(SG.correctedBy, SG.contextOff, SG.contribution, SG.total, MARL.polarityValue, MARL.hasPolarity),
    *(SG.hasTopic, SG.hasSubTopic, SG.participant, SG.comparedTo, SG.rivalTopic, ONYX.hasEmotionSet),
)
"""The properties that the queries write."""

_STEPS = ("corrections", "contributions", "totals", "polarities", "topics", "emotions")


def derive_scores(scratch: WritableDatabase, lexicon: GraphLexicon, concepts: Collection[str]) -> bytes:
    """Score the documents in `scratch`, whose cues refer to `concepts`, and return the derived N-Quads."""
    rules = lexicon.rules
    corrections = [
        triple for name in {*concepts, *rules.primitives} for triple in rules.corrections.get(name, ())
    ]
    scratch.add_triples(G.corrections, corrections + rules.merges)
    scratch.load_nquads(lexicon.serialise_emotion_weights(concepts))
    derived = b""
    for step in _STEPS[0 if corrections else 1 :]:
        triples = scratch.construct_triples(
            f"polarity/{step}",
            half_polarity_total=HALF_POLARITY_TOTAL,
            neutral_polarity=NEUTRAL_POLARITY,
            min_emotion=MIN_EMOTION,
        )
        scratch.load_nquads(quads := add_document_graphs(triples))
        derived += quads
    return derived
