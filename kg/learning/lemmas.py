"""Builds the table of known words and their lemmas from a corpus and WordNet."""

import gzip
import re
from collections import Counter
from pathlib import Path

from ..nlp.english.words import WORDS_FILE
from .background import iter_background_texts
from .examples import iter_labelled_examples

_MIN_COUNT = 12
"""The minimum count at which a word that is not in WordNet is accepted as English."""


def build_word_table(data_directory: Path, nltk_data: Path) -> None:
    import nltk
    from nltk.corpus import stopwords, wordnet2021

    nltk.data.path.insert(0, str(nltk_data))
    texts = [text for _, text in iter_background_texts(nltk_data)]
    texts += {
        example.text for example in iter_labelled_examples(data_directory) if example.source != "sst_phrases"
    }
    counts = Counter(word for text in texts for word in re.findall(r"\b[a-z]+\b", text))
    function_words = set(stopwords.words("english"))

    def find_lemma(word: str, part_of_speech: str) -> str:
        others = set(wordnet2021._morphy(word, part_of_speech)) - {word}
        return max(sorted(others), key=counts.__getitem__, default=word) if len(word) > 1 else word

    lines = []
    for word in sorted(counts.keys() | {name for name in wordnet2021.all_lemma_names("a") if name.isalpha()}):
        parts_of_speech = {part for part in "nvar" if wordnet2021._morphy(word, part)}
        # Elongated spellings ("sooo", "soo") must stay unknown, so that they are shortened.
        is_elongated = re.search(r"(.)\1\1", word) or (
            re.search(r"(.)\1$", word) and counts[word[:-1]] > 50 * counts[word]
        )
        if (is_elongated and word != "too") or (not parts_of_speech and counts[word] < _MIN_COUNT):
            continue
        noun, verb = find_lemma(word, "n"), find_lemma(word, "v")
        is_own_lemma = word in wordnet2021._morphy(word, "a") or (word in function_words and verb == word)
        inflected = verb if verb != word and counts[verb] >= counts[noun] * (noun != word) else noun
        base = (
            word
            if is_own_lemma or word.endswith("eed") or counts[inflected] * 10 < counts[word]
            else inflected
        )
        forms = [form if form != word else "" for form in (noun, verb, base)]
        lines.append("\t".join([word, *forms]) if any(forms) else word)
    WORDS_FILE.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))
