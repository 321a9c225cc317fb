"""A corpus as one array of word ids, the input of training and clustering."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...nlp.english.tokenizer import split_sentences
from ...nlp.english.words import get_base_form
from ...substitution.bilstm import WINDOW


@dataclass(frozen=True)
class Corpus:
    words: list[str]
    """Word 0 is padding: a window of it surrounds every sentence."""
    tokens: NDArray[np.int64]
    lemmas: NDArray[np.int64]
    """For each word, its lemma's id; 0 for punctuation and numerals."""

    @classmethod
    def from_texts(cls, texts: Iterable[str]) -> "Corpus":
        word_ids = {"": 0}
        tokens = array("q", [0] * WINDOW)
        for text in texts:
            for sentence in split_sentences(text):
                tokens.extend(word_ids.setdefault(token.word, len(word_ids)) for token in sentence)
                tokens.extend([0] * WINDOW)
        lemmas = {word: get_base_form(word) for word in word_ids if word.isalpha()}
        if not lemmas:
            raise InputError("The corpus has no words")
        for lemma in list(lemmas.values()):
            word_ids.setdefault(lemma, len(word_ids))
        lemma_ids = [word_ids[lemmas.get(word, "")] for word in word_ids]
        return cls(list(word_ids), np.array(tokens), np.array(lemma_ids))

    @cached_property
    def occurrences(self) -> dict[str, NDArray[np.int64]]:
        """Each lemma's positions in `tokens`."""
        lemmas = self.lemmas[self.tokens]
        ends = np.bincount(lemmas, minlength=len(self.words)).cumsum()
        return dict(zip(self.words, np.split(lemmas.argsort(kind="stable"), ends[:-1]), strict=True))
