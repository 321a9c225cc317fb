"""Hourglass emotions and their intensities, derived on demand. Only each sentence's first emotion is stored."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, filterfalse

import pyoxigraph as ox

from ..errors import InputError
from ..opinions.core.lexicon import GraphLexicon
from ..scale import HALF_POLARITY_TOTAL, MIN_EMOTION, NEUTRAL_POLARITY
from ..store.database import Database, WritableDatabase
from ..store.export import Selection
from ..vocab import ONYX, RDF, SG, G, Iri, Row, Triple, get_local_name, to_term

_NODES_PER_QUERY = 2_000


def _select_emotion_rows(database: Database, nodes: Sequence[Iri]) -> Iterator[Row]:
    for start in range(0, len(nodes), _NODES_PER_QUERY):
        batch = nodes[start : start + _NODES_PER_QUERY]
        yield from database.select_rows(
            "network/emotions",
            nodes=batch,
            neutral=NEUTRAL_POLARITY,
            half=HALF_POLARITY_TOTAL,
            min_emotion=MIN_EMOTION,
        )


def compute_emotions(database: Database, nodes: Sequence[Iri]) -> dict[Iri, list[Row]]:
    """Return the `mood`, `dimension` and signed `value` of the emotions of each of `nodes`, strongest first."""
    emotions_by_node = defaultdict(list)
    for row in _select_emotion_rows(database, nodes):
        names = {key: get_local_name(row[key]) for key in ("mood", "dimension")}
        emotions_by_node[row["node"]].append({**names, "value": row["sign"] * row["intensity"]})
    return {node: emotions_by_node[node] for node in nodes}


def iter_onyx_quads(
    database: Database, nodes: Sequence[Iri] | None = None, get_exported_iri: Callable[[Iri], Iri] = Iri
) -> Iterator[ox.Quad]:
    """Yield the emotions of `nodes`, or of all nodes if it is None, as Onyx quads."""
    graph, previous_set = ox.NamedNode(G.emotions), None
    for row in _select_emotion_rows(
        database, database.select_column("network/emotion_nodes") if nodes is None else nodes
    ):
        node = get_exported_iri(row["node"])
        emotion_set = Iri(f"{node}/emotions")
        emotion = Iri(f"{emotion_set}/{get_local_name(row['mood'])}")
        triples: list[Triple] = [
            (emotion_set, ONYX.hasEmotion, emotion),
            (emotion, RDF.type, ONYX.Emotion),
            (emotion, ONYX.hasEmotionCategory, row["mood"]),
            (emotion, ONYX.hasEmotionIntensity, row["intensity"]),
            (emotion, SG.dimension, row["dimension"]),
            (emotion, SG.hourglassValue, row["sign"] * row["intensity"]),
        ]
        if previous_set != emotion_set:
            previous_set = emotion_set
            triples += [
                (node, ONYX.hasEmotionSet, emotion_set),
                (emotion_set, RDF.type, ONYX.EmotionSet),
                (emotion_set, ONYX.usesEmotionModel, SG.RevisedHourglass),
            ]
        yield from (
            ox.Quad(ox.NamedNode(subject), ox.NamedNode(predicate), to_term(value), graph)
            for subject, predicate, value in triples
        )


def is_first_emotion(statement: ox.Quad | ox.Triple) -> bool:
    """Return whether `statement` links to a stored first emotion, which the full emotion set would duplicate."""
    return statement.predicate.value == ONYX.hasEmotionSet


def compute_unsaved_emotions(analysed: Iterable[bytes], knowledge: Database) -> list[Row]:
    """Return the sentence emotions of the unsaved N-Quads `analysed`, by running the same query in a scratch store."""
    scratch = WritableDatabase()
    for nquads in analysed:
        scratch.load_nquads(nquads)
    concepts = [
        row["node"]
        for row in scratch.select_rows("polarity/referenced_nodes")
        if row["property"] == SG.concept
    ]
    scratch.load_nquads(GraphLexicon(knowledge).serialise_emotion_weights(map(get_local_name, concepts)))
    sentences = scratch.select_rows("network/sentences")
    emotions_by_node = compute_emotions(scratch, [sentence["node"] for sentence in sentences])
    return [
        {
            "text": sentence["text"],
            "polarity": sentence["polarity"],
            "emotions": emotions_by_node[sentence["node"]],
        }
        for sentence in sentences
    ]


def iter_quads_with_emotions(selection: Selection) -> Iterator[ox.Quad]:
    """Iterate over the quads of `selection`, followed by the emotions of its nodes."""
    if selection.scope != "opinions":
        raise InputError(
            f"Emotions go with the opinions; they cannot be added to the scope {selection.scope!r}."
        )
    snapshot = selection.snapshot
    nodes = (
        snapshot.select_column("exchange/source_emotion_nodes", source=selection.source)
        if selection.source
        else None
    )
    emotions = iter_onyx_quads(snapshot, nodes, selection.get_exported_iri)
    return chain(filterfalse(is_first_emotion, selection.iter_quads()), emotions)
