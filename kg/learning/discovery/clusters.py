"""Clusters verbs, nouns and adjectives by substitutability, keeping antonyms in separate clusters."""

import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform
from sklearn.preprocessing import MultiLabelBinarizer

from ... import progress
from ...substitution.bilstm import WINDOW, BiLstmRanker, Matrix, normalize_rows
from ...vocab import SG
from .corpus import Corpus
from .curated import read_curated_values
from .word_classes import Word

MAX_WORDS = 7_000
"""The limit for each word class. The most frequent are kept, since clustering is quadratic in time and memory."""
_MIN_CLASS_FRACTION = 0.3
"""A word's vector reflects its most frequent part of speech, so it is not clustered under a rare one."""
_MIN_MEMBERS = 3
_CONTEXTS_PER_WORD = 12
_CONTEXT_WEIGHT = 0.5
_SAME_FIELD_BONUS = 0.15
_SAME_FAMILY_BONUS = 0.3
_MIN_SIMILARITY = 0.7
_MIN_POLARITY = 0.2
_CANNOT_LINK = -1e6
"""A similarity so low that average linkage never merges the pair's clusters."""

Polarities = Callable[[Sequence[Word]], Sequence[float]]


@dataclass
class Cluster:
    name: str
    words: list[Word]
    """Most frequent first."""
    effect: str | None = None

    @property
    def kind(self) -> str:
        return Counter(word.kind for word in self.words).most_common(1)[0][0]


def discover_clusters(
    corpus: Corpus, model: BiLstmRanker, polarities: Polarities, min_count: int, words: Sequence[Word]
) -> list[Cluster]:
    """Return the clusters of those `words` that occur at least `min_count` times in `corpus`."""
    seeds = tomllib.loads(Path(__file__).with_name("seeds.toml").read_text())
    effects = {word: effect for effect, verbs in seeds["effects"].items() for word in verbs.split()}
    seeds_by_class = {
        "verb": (seeds["actions"], effects),
        "noun": (seeds["nouns"], {}),
        "adjective": ({}, {}),
    }
    clusters: dict[str, Cluster] = {}
    for word_class, (anchors, seeded) in seeds_by_class.items():
        seed_words = {*seeded, *" ".join(anchors.values()).split()}
        frequent = _select_frequent_words(
            corpus, [w for w in words if w.word_class == word_class], seed_words, min_count
        )
        if len(frequent) < 2:
            continue
        similarity = _compute_substitutability(corpus, model, [word.lemma for word in frequent])
        _apply_knowledge(similarity, frequent, polarities(frequent), seeded)
        for name, group in _cluster_words(similarity, frequent, anchors, seeded).items():
            effect = next((seeded[word.lemma] for word in group if word.lemma in seeded), None)
            if len(group) >= _MIN_MEMBERS or effect or name in anchors:
                unique_name = (
                    f"{name}_{word_class.upper()}"
                    if name in clusters or name in _get_reserved_names()
                    else name
                )
                clusters[unique_name] = Cluster(unique_name, group, effect)
    return list(clusters.values())


@cache
def _get_reserved_names() -> set[str]:
    return set(read_curated_values("qualities", SG.hasPrimitive).values())


def _select_frequent_words(
    corpus: Corpus, words: Iterable[Word], seeds: set[str], min_count: int
) -> list[Word]:
    def estimate_count(word: Word) -> float:
        return len(corpus.occurrences.get(word.lemma, ())) * word.class_fraction

    def is_frequent(word: Word) -> bool:
        if word.lemma in seeds:
            return estimate_count(word) > 0
        return estimate_count(word) >= min_count and word.class_fraction >= _MIN_CLASS_FRACTION

    return sorted(filter(is_frequent, words), key=estimate_count, reverse=True)[:MAX_WORDS]


def _compute_substitutability(corpus: Corpus, model: BiLstmRanker, lemmas: list[str]) -> Matrix:
    """Return the symmetrized sum index of each of `lemmas` in a sample of each other lemma's contexts."""
    rng = np.random.default_rng(0)
    samples = [rng.permutation(corpus.occurrences[lemma])[:_CONTEXTS_PER_WORD] for lemma in lemmas]
    windows = corpus.tokens[np.concatenate(samples)[:, None] + np.arange(-WINDOW, WINDOW + 1)]
    word_ids, window_indexes = np.unique(windows, return_inverse=True)
    vectors = model.vectors.embed_words([corpus.words[word_id] for word_id in word_ids])
    contexts = []
    with progress.step("Reading contexts", len(lemmas), "words") as advance:
        for rows in np.split(window_indexes, np.cumsum([len(sample) for sample in samples])[:-1]):
            contexts.append(
                model.encode_contexts(vectors[rows[:, :WINDOW]], vectors[rows[:, WINDOW + 1 :]]).mean(0)
            )
            advance(1)
    targets, mean_contexts = model.encode_targets(lemmas), np.stack(contexts)
    # Centre the vectors, or words that fit any context would be similar to all.
    targets, mean_contexts = (
        normalize_rows(targets - targets.mean(0)),
        normalize_rows(mean_contexts - mean_contexts.mean(0)),
    )
    context_scores = targets @ mean_contexts.T
    similarity: Matrix = targets @ targets.T + np.float32(_CONTEXT_WEIGHT / 2) * (
        context_scores + context_scores.T
    )
    return similarity


def _apply_knowledge(
    similarity: Matrix, words: list[Word], polarities: Sequence[float], effects: Mapping[str, str]
) -> None:
    """Adjust `similarity` in place with WordNet and `polarities`.

    Antonyms share contexts, so substitution alone would merge them.
    """
    fields = np.unique([word.field for word in words], return_inverse=True)[1]
    similarity[fields[:, None] == fields] += _SAME_FIELD_BONUS
    similarity[_compute_relatedness(words)] += _SAME_FAMILY_BONUS
    effect = np.unique([effects.get(word.lemma, "") for word in words] + [""], return_inverse=True)[1][:-1]
    seeded = np.outer(effect > 0, effect > 0)
    similarity[seeded & (effect[:, None] != effect)] = _CANNOT_LINK
    values = np.array(polarities)
    opposed = np.outer(values > _MIN_POLARITY, values < -_MIN_POLARITY) & ~seeded
    similarity[opposed | opposed.T] = _CANNOT_LINK
    index_by_lemma = {word.lemma: index for index, word in enumerate(words)}
    for index, word in enumerate(words):
        antonyms = [index_by_lemma[antonym] for antonym in word.antonyms if antonym in index_by_lemma]
        similarity[index, antonyms] = similarity[antonyms, index] = _CANNOT_LINK


def _cluster_words(
    similarity: Matrix, words: list[Word], anchors: Mapping[str, str], effects: Mapping[str, str]
) -> dict[str, list[Word]]:
    tree = linkage(2 - squareform(similarity, checks=False), "average")
    labels = fcluster(tree, 2 - _MIN_SIMILARITY, "distance")
    anchored = {word: name for name, members in anchors.items() for word in members.split()}
    # Unrelated words can share contexts, as "glove" and "suitcase" do. So a cluster is split into
    # its WordNet-connected components, unless it contains a seed.
    seeded = np.isin(labels, labels[[word.lemma in anchored or word.lemma in effects for word in words]])
    adjacency = (labels[:, None] == labels) & (_compute_relatedness(words) | seeded)
    components = connected_components(adjacency, directed=False)[1]
    names = {
        component: anchored[word.lemma]
        for word, component in zip(words, components, strict=True)
        if word.lemma in anchored
    }
    groups: dict[str, list[Word]] = {}
    for word, component in zip(words, components, strict=True):
        groups.setdefault(names.setdefault(component, word.lemma.upper()), []).append(word)
    return groups


def _compute_relatedness(words: list[Word]) -> NDArray[np.bool_]:
    """Return a boolean matrix of the pairs of `words` that share a sense or a sense's parent."""
    families = MultiLabelBinarizer(sparse_output=True).fit_transform([word.families for word in words])
    related: NDArray[np.bool_] = (families @ families.T).astype(bool).toarray()
    return related


def find_opposed_pairs(clusters: Iterable[Cluster]) -> list[tuple[str, str]]:
    """Return the pairs of names of `clusters` that have antonyms among their members."""
    memberships = [(word, cluster.name) for cluster in clusters for word in cluster.words]
    cluster_by_word = {(word.lemma, word.word_class): name for word, name in memberships}
    pairs = {
        (name, other)
        for word, name in memberships
        for antonym in word.antonyms
        if (other := cluster_by_word.get((antonym, word.word_class), name)) != name
    }
    return sorted(pairs | {(other, name) for name, other in pairs})
