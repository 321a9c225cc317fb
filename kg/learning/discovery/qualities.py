"""Extends the curated qualities to the rest of WordNet's words.

A classifier, trained on leave-one-out features of the curated words, weighs each kind of evidence: the biLSTM,
sentence embeddings of the word and of its definition, WordNet's relations, and polarity.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import GroupKFold, cross_val_predict

from ... import progress
from ...nlp.english.words import get_base_form, is_known_word, lemmatize_word, list_known_words
from ...nlp.types import Sense, WordClass
from ...substitution.bilstm import BiLstmRanker, Matrix, normalize_rows
from ...vocab import SG
from ..theme_vectors import iter_teacher_vectors
from .curated import read_curated_values
from .word_classes import OBJECT_FIELDS
from .wordnet import WordNet

_CLASSES: dict[str, WordClass] = {"a": "adjective", "v": "verb", "n": "noun", "r": "adverb"}
_SENSE_COUNT = 4
_SHORTLIST_SIZE = 10
_NEIGHBOUR_COUNT = 3
_MIN_PROBABILITY = 0.55
_MAX_SENSES = {"a": 4, "r": 3, "v": 2, "n": 1}
_MAX_COUNT = 6
"""A word with more senses, or a higher count in WordNet, is too ambiguous and is left to curation."""
_MIN_POLARITY = 0.1
"""A word joins a quality only if its own polarity has this magnitude and the quality's sign."""
_MIN_MAIN_CLASS_FRACTION = 0.8
"""A word whose main class has a smaller fraction of its uses gets the quality only in that class."""


class Member(NamedTuple):
    quality: str
    only_as: str | None = None


def get_main_sense(wordnet: WordNet, word: str) -> Sense:
    return word, _CLASSES[_get_main_part_of_speech(wordnet, word)]


def _get_main_part_of_speech(wordnet: WordNet, word: str) -> str:
    fractions = wordnet.get_class_fractions(word)
    return max(fractions, key=fractions.__getitem__)


def extend_qualities(wordnet: WordNet, polarities: Mapping[str, float]) -> dict[str, Member]:
    """Return new members of the curated qualities, given the words' current `polarities`."""
    curated_qualities = read_curated_values("qualities", SG.hasPrimitive)
    assigned = curated_qualities.keys() | read_curated_values("groups", SG.namesGroup).keys()
    words = [
        word
        for word in wordnet.words
        if word.isalpha() and word in polarities and wordnet.get_class_fractions(word)
    ]
    members = [word for word in words if word in curated_qualities]
    others = [word for word in words if word not in assigned and abs(polarities[word]) >= _MIN_POLARITY]
    others = [word for word in others if _is_eligible(wordnet, word)]
    evidence = _QualityFeatures(wordnet, members, others, curated_qualities, polarities)

    features, shortlist = evidence.compute_features(members)
    is_correct = shortlist == np.array([curated_qualities[word] for word in members])[:, None]
    classifier = HistGradientBoostingClassifier(max_depth=4, learning_rate=0.06, max_iter=200, random_state=0)
    _report_cross_validation(classifier, features, is_correct)
    classifier.fit(features, is_correct.ravel())

    features, shortlist = evidence.compute_features(others)
    probabilities = classifier.predict_proba(features)[:, 1].reshape(shortlist.shape)
    new_members = {}
    for word, names, word_probabilities in zip(others, shortlist, probabilities, strict=True):
        quality = str(names[word_probabilities.argmax()])
        agrees = polarities[word] * evidence.mean_polarities[quality] > 0
        if word_probabilities.max() >= _MIN_PROBABILITY and agrees and evidence.is_linked(word, quality):
            is_mixed = max(wordnet.get_class_fractions(word).values()) < _MIN_MAIN_CLASS_FRACTION
            new_members[word] = Member(quality, get_main_sense(wordnet, word)[1] if is_mixed else None)

    only_as = read_curated_values("qualities", SG.onlyAs)
    all_members = {
        word: Member(quality, only_as.get(word)) for word, quality in curated_qualities.items()
    } | new_members
    for form, member in _iter_derived_forms(wordnet, all_members):
        # "Later" and "lately" do not have the quality of "late".
        quality_sign = np.sign(evidence.mean_polarities.get(member.quality, 0.0))
        if form not in assigned and quality_sign * polarities.get(form, quality_sign) >= _MIN_POLARITY:
            new_members[form] = member
    return new_members


def _is_eligible(wordnet: WordNet, word: str) -> bool:
    part = _get_main_part_of_speech(wordnet, word)
    count = sum(
        sense.count() for part_of_speech in _CLASSES for sense in wordnet.get_senses(word, part_of_speech)
    )
    senses = wordnet.get_senses(word, part)
    is_concrete = senses[0].synset().lexname() in OBJECT_FIELDS
    return len(senses) <= _MAX_SENSES[part] and count <= _MAX_COUNT and not is_concrete


def _iter_derived_forms(wordnet: WordNet, members: Mapping[str, Member]) -> Iterator[tuple[str, Member]]:
    """Yield the forms of `members` that lemmatization keeps: degrees, adverbs, participles and their verbs."""
    for word, (quality, only_as) in members.items():
        if only_as in (None, "adjective") and wordnet.get_senses(word, "a"):
            stems = {word, word.removesuffix("e"), word + word[-1], re.sub("y$", "i", word)}
            for form in sorted(stem + ending for stem in stems for ending in ("er", "est", "ly", "ness")):
                if is_known_word(form) or wordnet.get_class_fractions(form):
                    is_degree = form.endswith("er") and wordnet.get_senses(form, "n")
                    yield form, Member(quality, "adjective" if is_degree else None)
            verb = lemmatize_word(word, "VBN")
            if verb not in members and 0 < len(wordnet.get_senses(verb, "v")) <= _MAX_SENSES["v"]:
                yield verb, Member(quality, "verb")
    for form in list_known_words():
        verb = lemmatize_word(form, "VBN")
        if form.endswith(("ed", "ing")) and verb in members and members[verb].only_as in (None, "verb"):
            yield form, Member(members[verb].quality, members[verb].only_as and "adjective")


def _report_cross_validation(classifier: Any, features: Matrix, is_correct: NDArray[np.bool_]) -> None:
    words = np.repeat(np.arange(len(is_correct)), _SHORTLIST_SIZE)
    folds = GroupKFold(5)
    probabilities = cross_val_predict(
        classifier, features, is_correct.ravel(), groups=words, cv=folds, method="predict_proba"
    )[:, 1].reshape(is_correct.shape)
    is_assigned = probabilities.max(1) >= _MIN_PROBABILITY
    correct = is_correct[np.arange(len(is_correct)), probabilities.argmax(1)]
    progress.note(
        f"Of {len(is_correct)} curated words held out, {is_assigned.mean():.0%} are assigned, "
        f"{correct[is_assigned].mean():.0%} of them in their own quality"
    )


class _QualityFeatures:
    """Computes the classifier's features for each pair of a word and a quality."""

    def __init__(
        self,
        wordnet: WordNet,
        members: list[str],
        others: list[str],
        curated_qualities: Mapping[str, str],
        polarities: Mapping[str, float],
    ) -> None:
        self._wordnet, self._curated_qualities, self._polarities = wordnet, curated_qualities, polarities
        self._only_as = read_curated_values("qualities", SG.onlyAs)
        self._opposites = read_curated_values("qualities", SG.opposedTo)
        self._names = sorted({curated_qualities[word] for word in members})
        self._quality_indexes = {name: index for index, name in enumerate(self._names)}
        self._member_qualities = np.array(
            [self._quality_indexes[curated_qualities[word]] for word in members]
        )
        values = np.array([polarities[word] for word in members])
        self.mean_polarities = {
            name: values[self._member_qualities == index].mean()
            for name, index in self._quality_indexes.items()
        }
        words = members + others
        self._word_indexes = {word: index for index, word in enumerate(words)}
        definitions = [
            "; ".join(sense.synset().definition() for sense in self._get_senses(w)[:2]) for w in words
        ]
        spaces = (BiLstmRanker().encode_targets(words), _embed_texts(words), _embed_texts(definitions))
        self._spaces = [normalize_rows(space - space.mean(0)) for space in spaces]

    def compute_features(self, words: Sequence[str]) -> tuple[Matrix, NDArray[np.str_]]:
        """Return the features and the names of the most probable qualities of each of `words`."""
        rows = np.array([self._word_indexes[word] for word in words])
        similarities = np.stack([self._compute_similarities(space, rows) for space in self._spaces], -1)
        links = np.stack([self._count_links(word) for word in words])
        link_fractions = links / (links.sum(1, keepdims=True) + 0.5)
        margins = similarities - similarities.max(1, keepdims=True)
        signs = np.sign([self.mean_polarities[name] for name in self._names])
        agreement = np.outer([self._polarities[word] for word in words], signs)
        features = np.concatenate([similarities, margins, links, link_fractions, agreement[..., None]], -1)
        heuristic_scores = similarities.sum(-1) + link_fractions.sum(-1) / 2 + np.sign(agreement) / 4
        best = np.argsort(-heuristic_scores, axis=1)[:, :_SHORTLIST_SIZE]
        chosen = np.take_along_axis(features, best[..., None], 1)
        return chosen.reshape(-1, chosen.shape[-1]), np.array(self._names)[best]

    def is_linked(self, word: str, quality: str) -> bool:
        """Return whether WordNet links `word` to `quality`. Vectors alone would assign "broom" to DIRTY."""
        return bool(self._count_links(word)[self._quality_indexes[quality]].any())

    def _compute_similarities(self, space: Matrix, rows: NDArray[np.int64]) -> Matrix:
        """Return the mean cosine of each of `rows` with each quality's nearest members, excluding itself."""
        cosines = space[rows] @ space[: len(self._member_qualities)].T
        cosines[rows[:, None] == np.arange(len(self._member_qualities))] = 0
        groups = (
            np.sort(cosines[:, self._member_qualities == index])[:, -_NEIGHBOUR_COUNT:]
            for index in self._quality_indexes.values()
        )
        return np.stack([group.sum(1) / _NEIGHBOUR_COUNT for group in groups], 1)

    def _count_links(self, word: str) -> Matrix:
        """Return the count of members linked to `word`, by quality and relation, weighted towards frequent senses."""
        counts = np.zeros((len(self._names), 5), np.float32)
        for rank, sense in enumerate(self._get_senses(word)):
            for relation, (related, is_opposite) in enumerate(_iter_relations(sense)):
                for other in (set(related) & self._curated_qualities.keys()) - {word}:
                    quality = (
                        self._opposites[self._curated_qualities[other]]
                        if is_opposite
                        else self._curated_qualities[other]
                    )
                    if quality in self._quality_indexes:
                        counts[self._quality_indexes[quality], relation] += 1 / (1 + rank)
        return counts

    def _get_senses(self, word: str) -> list[Any]:
        parts: dict[str, str] = {name: part for part, name in _CLASSES.items()}
        limited = self._wordnet.get_senses(word, parts[self._only_as[word]]) if word in self._only_as else []
        senses: list[Any] = limited or self._wordnet.get_senses(
            word, _get_main_part_of_speech(self._wordnet, word)
        )
        return senses[:_SENSE_COUNT]


def _embed_texts(texts: Sequence[str]) -> Matrix:
    return np.concatenate([batch.float().numpy() for batch in iter_teacher_vectors(texts)])


def _iter_relations(sense: Any) -> Iterator[tuple[list[str], bool]]:
    """Yield the words that each WordNet relation of `sense` leads to, and whether they are antonyms."""
    synset = sense.synset()
    near = [*synset.similar_tos(), *synset.also_sees(), *synset.verb_groups(), *synset.hypernyms()]
    defining = re.findall("[a-z]+", synset.definition())
    yield synset.lemma_names(), False
    yield [name for other in near for name in other.lemma_names()], False
    yield [other.name() for other in sense.derivationally_related_forms() + sense.pertainyms()], False
    yield [*defining, *map(get_base_form, defining)], False
    yield [other.name() for other in sense.antonyms()], True
