"""General English and WordNet's synonyms from nltk_data: the training data of the shipped network."""

import html
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..background import iter_background_texts

_EVALUATED_FRAMES = re.compile(
    r'frame="(Complaining|Emotion_directed|Experiencer_(focus|obj)|Judgment\w*|Opinion|Taking_sides)"'
)
# A sentence with a docID is from FrameNet's running texts, which substitution benchmarks draw on.
_FRAMENET_EXAMPLE = re.compile(r"<sentence (?![^>]*docID)[^>]*>\s*<text>([^<]*)")


def open_wordnet(nltk_data: Path) -> Any:
    import nltk
    from nltk.corpus import wordnet2021

    nltk.data.path.insert(0, str(nltk_data))
    return wordnet2021


def iter_general_texts(nltk_data: Path) -> Iterator[str]:
    root = nltk_data / "corpora"
    yield from (
        text for domain, text in iter_background_texts(nltk_data) if domain not in ("social", "press")
    )
    for path in sorted(root.glob("brown/c[a-r][0-9][0-9]")):
        yield " ".join(word.rpartition("/")[0] for word in path.read_text().split())
    for path in sorted([*root.glob("gutenberg/*.txt"), *root.glob("inaugural/*.txt")]):
        if not path.name.startswith(("bible", "shakespeare", "milton")):
            yield " ".join(path.read_text("latin-1").split())
    for path in sorted(root.glob("framenet_v17/lu/*.xml")):
        unit = path.read_text()
        if not _EVALUATED_FRAMES.search(unit, 0, 1000):
            yield from map(html.unescape, _FRAMENET_EXAMPLE.findall(unit))
    for synset in open_wordnet(nltk_data).all_synsets():
        yield from synset.examples()
        yield synset.definition()


def iter_synonym_pairs(nltk_data: Path) -> Iterator[tuple[str, str]]:
    """Yield each word paired with the words of its senses and their nearest relatives, repeating frequent senses."""
    for synset in open_wordnet(nltk_data).all_synsets():
        relatives = [*synset.similar_tos(), *synset.verb_groups(), *synset.also_sees(), *synset.hypernyms()]
        others = 2 * synset.lemma_names() + [name for other in relatives for name in other.lemma_names()[:3]]
        for lemma in synset.lemmas():
            pairs = [(lemma.name(), other) for other in others if other != lemma.name()]
            yield from pairs * (1 + min(lemma.count(), 3))
