"""The WordNet data that discovery uses: each word's word classes, lexical field and antonyms."""

import gzip
from typing import NamedTuple

from ...nlp.paths import TRAINED_DIRECTORY
from ...nlp.types import WordClass

WORD_CLASSES_FILE = TRAINED_DIRECTORY / "word_classes.tsv.gz"

_CLASSES: dict[str, WordClass] = {"verb": "verb", "noun": "noun", "adj": "adjective"}
OBJECT_FIELDS = frozenset(
    f"noun.{field}"
    for field in (
        "Tops",
        "animal",
        "artifact",
        "body",
        "food",
        "group",
        "location",
        "object",
        "person",
        "plant",
        "substance",
    )
)


class Word(NamedTuple):
    lemma: str
    field: str
    """WordNet's lexicographer class for its most frequent sense, such as verb.consumption."""
    class_fraction: float
    """The fraction of its uses that have this part of speech."""
    is_evaluative: bool
    """Whether it is slang, or its definition contains a quality, as those of "scoundrel" and "hovel" do."""
    antonyms: list[str]
    families: list[str]
    """The ids of its frequent senses and their parents. Words that share one are related."""

    @property
    def word_class(self) -> WordClass:
        return _CLASSES[self.field.partition(".")[0]]

    @property
    def kind(self) -> str:
        """The kind of primitive that the word can belong to."""
        if self.word_class == "noun":
            return "Object" if self.field in OBJECT_FIELDS else "State"
        return "Action" if self.word_class == "verb" else "Quality"


def load_word_classes() -> list[Word]:
    """Return a `Word` for each frequent word class of each known word."""
    rows = (
        line.split("\t") for line in gzip.decompress(WORD_CLASSES_FILE.read_bytes()).decode().splitlines()
    )
    return [
        Word(lemma, field, float(class_fraction), is_evaluative == "1", antonyms.split(), families.split())
        for lemma, field, class_fraction, is_evaluative, antonyms, families in rows
    ]
