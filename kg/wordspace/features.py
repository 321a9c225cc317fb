"""The features of a text in the word space: its lemmas, its constructions and its bag of concepts."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ..nlp.english.tokenizer import split_sentences
from ..nlp.english.words import get_base_form
from ..store.database import Database
from ..vocab import CONCEPT, get_local_name
from .constructions import find_constructions


class Features(NamedTuple):
    words: list[str]
    constructions: list[str]
    concepts: list[str]


def extract_features(texts: Iterable[str], knowledge: Database) -> list[Features]:
    all_features = []
    for text in texts:
        sentences = [[token.word for token in sentence] for sentence in split_sentences(text)]
        lemmas = [get_base_form(word) for sentence in sentences for word in sentence]
        all_features.append(
            Features(lemmas, [name for sentence in sentences for name in find_constructions(sentence)], [])
        )
    words = sorted({word for text in all_features for word in text.words if word.isalpha()})
    generalisations = defaultdict(list)
    for row in knowledge.select_rows("network/generalisations", concepts=[CONCEPT[word] for word in words]):
        generalisations[get_local_name(row["concept"])].append(row["general"])
    for features in all_features:
        features.concepts.extend(
            concept for word in features.words for concept in generalisations.get(word, ())
        )
    return all_features
