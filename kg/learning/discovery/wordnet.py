"""Derives the IsA taxonomy, the named entities and discovery's word classes from Open English WordNet."""

import gzip
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from ...nlp.english.words import get_base_form, is_known_word
from ...nlp.paths import TRAINED_DIRECTORY
from ...nquads import format_string
from ...vocab import ENTITY, PREFIXES, SG
from .curated import read_curated_values
from .general_corpus import open_wordnet
from .word_classes import WORD_CLASSES_FILE

TAXONOMY_FILE = TRAINED_DIRECTORY / "wordnet.ttl.gz"

_CREDIT = """g:network dct:source <https://en-word.net/> ;
    dct:rights "IsA links and entities are derived from Open English Wordnet 2021 (CC BY 4.0), by the Open \
English Wordnet team, which is based on WordNet 3.1, copyright 2011 Princeton University." .
"""
_PLAIN_WORD = re.compile(r"[a-z][a-z0-9_-]*[a-z0-9]")
_COMMON_SENSES = 2
_MIN_NOUN_FRACTION = 0.3
"""Topics are nouns, so a word with this fraction of noun uses counts as a noun."""
_MIN_CLASS_FRACTION = 0.15
"""A word counts as a verb, a noun or an adjective if this fraction of its uses has that class."""


def derive_wordnet_files(nltk_data: Path) -> None:
    wordnet = WordNet(open_wordnet(nltk_data))
    header = [
        f"@prefix {prefix}: <{PREFIXES[prefix]}> ."
        for prefix in ("sg", "g", "concept", "dct", "rdfs", "skos")
    ]
    # Sorted by parent, which halves the compressed size.
    links = [
        f"concept:{_to_concept_name(word)} sg:isA concept:{parent} ."
        for parent, word in sorted(wordnet.iter_isa_links())
    ]
    artifacts = [f"concept:{word} sg:unambiguous true ." for word in wordnet.iter_unambiguous_artifacts()]
    nouns = [f'concept:{word} sg:wordClass "noun" .' for word in wordnet.iter_noun_verb_homographs()]
    _write_gzipped_lines(
        TAXONOMY_FILE, [*header, _CREDIT, *links, *artifacts, *nouns, *wordnet.iter_entity_statements()]
    )
    _write_gzipped_lines(WORD_CLASSES_FILE, sorted(wordnet.iter_word_class_rows()))


def _write_gzipped_lines(path: Path, lines: list[str]) -> None:
    path.write_bytes(gzip.compress("\n".join([*lines, ""]).encode(), mtime=0))


def _to_concept_name(word: str) -> str:
    return word.replace("-", "_")


class WordNet:
    """Maps each word to one sense, since a concept is a word: the sense in senses.ttl, or its most frequent."""

    def __init__(self, reader: Any) -> None:
        self.reader = reader
        self.words = sorted(word for word in reader.all_lemma_names() if _PLAIN_WORD.fullmatch(word))
        self.chosen_parents = read_curated_values("senses", SG.isA)
        self.get_senses = cache(self._find_senses)
        self.get_class_fractions = cache(self._compute_class_fractions)
        self.get_main_synset = cache(self._find_main_synset)

    def _find_senses(self, word: str, part_of_speech: str) -> list[Any]:
        """Return the senses of the lower-case `word` for `part_of_speech`, most frequent first."""
        lemmas = [lemma for lemma in self.reader.lemmas(word, part_of_speech) if lemma.name() == word]
        if part_of_speech == "n" and word in self.chosen_parents:
            lemmas = [lemma for lemma in lemmas if _has_hypernym(lemma.synset(), self.chosen_parents[word])]
        return sorted(lemmas, key=lambda lemma: -lemma.count())

    def _compute_class_fractions(self, word: str) -> dict[str, float]:
        counts = {part: sum(lemma.count() + 1 for lemma in self.get_senses(word, part)) for part in "nvar"}
        return {part: count / sum(counts.values()) for part, count in counts.items() if count}

    def _find_main_synset(self, word: str) -> Any:
        if word in self.chosen_parents:
            return next((sense.synset() for sense in self.get_senses(word, "n")), None)
        fractions = self.get_class_fractions(word)
        if not fractions:
            return None
        part = (
            "n" if fractions.get("n", 0) >= _MIN_NOUN_FRACTION else max(fractions, key=fractions.__getitem__)
        )
        first, *others = self.get_senses(word, part)
        # Without a dominant sense ("airline" is also a hose), a link would be unreliable.
        competing = [other for other in others if other.synset().lexname() != first.synset().lexname()]
        return None if competing and first.count() < 1.5 * competing[0].count() + 1 else first.synset()

    def find_synset_word(self, synset: Any) -> str | None:
        """Return a word whose main sense is `synset`. Any other word would change the sense."""
        return next(
            (
                w
                for w in synset.lemma_names()
                if _PLAIN_WORD.fullmatch(w) and self.get_main_synset(w) == synset
            ),
            None,
        )

    def find_nearest_concept(self, synset: Any) -> str | None:
        """Return the nearest concept at or above `synset`."""
        while synset and not self.find_synset_word(synset):
            synset = _get_parent(synset)
        return _to_concept_name(self.find_synset_word(synset) or "") if synset else None

    def iter_isa_links(self) -> Iterator[tuple[str, str]]:
        for word in {
            _to_concept_name(word): word for word in self.words if self.get_main_synset(word)
        }.values():
            synset = self.get_main_synset(word)
            parent = self.find_nearest_concept(
                _get_parent(synset) if self.find_synset_word(synset) == word else synset
            )
            if word in self.chosen_parents or not parent or parent == _to_concept_name(word):
                continue
            if synset.pos() == "n" or word.isalpha():
                yield parent, word

    def iter_unambiguous_artifacts(self) -> Iterator[str]:
        for word in filter(str.isalpha, self.words):
            senses = self.get_senses(word, "n")
            if (
                len(senses) == 1
                and self.get_class_fractions(word)["n"] == 1
                and senses[0].synset().lexname() == "noun.artifact"
            ):
                yield word

    def iter_noun_verb_homographs(self) -> Iterator[str]:
        for word in filter(is_known_word, self.words):
            fractions = self.get_class_fractions(word)
            if "v" in fractions and (
                word in self.chosen_parents or fractions.get("n", 0) >= _MIN_NOUN_FRACTION
            ):
                yield word

    def iter_entity_statements(self) -> Iterator[str]:
        instances = [synset for synset in self.reader.all_synsets("n") if synset.instance_hypernyms()]
        name_counts: Counter[str] = Counter()
        for synset in sorted(instances, key=self._rank_sense):
            names = synset.lemma_names()
            if synset.lexname() == "noun.person":
                # A surname alone is ambiguous.
                names = [name for name in names if "_" in name] or names
            kinds = {self.find_nearest_concept(parent) for parent in synset.instance_hypernyms()}
            name_counts[names[0]] += 1
            iri = ENTITY[names[0] + (f"_{name_counts[names[0]]}" if name_counts[names[0]] > 1 else "")]
            label, *others = (format_string(name.replace("_", " ")) for name in names)
            facts = [f"rdfs:label {label}", *(f"skos:altLabel {other}" for other in others)]
            facts += [f"sg:isA concept:{kind}" for kind in sorted(filter(None, kinds))]
            yield f"<{iri}> a sg:Entity ; {' ; '.join(facts)} ."

    def _rank_sense(self, synset: Any) -> tuple[int, str]:
        return self.reader.synsets(synset.lemma_names()[0], "n").index(synset), synset.name()

    def iter_word_class_rows(self) -> Iterator[str]:
        synset_ids: dict[Any, int] = {}
        qualities = (
            read_curated_values("qualities", SG.hasPrimitive).keys()
            - read_curated_values("qualities", SG.onlyAs).keys()
        )
        for word in filter(is_known_word, self.words):
            for part, fraction in self.get_class_fractions(word).items():
                # An inflected form such as "going" is represented by its lemma.
                if (
                    part not in "nva"
                    or fraction < _MIN_CLASS_FRACTION
                    or len(word) < 3
                    or get_base_form(word) != word
                ):
                    continue
                senses = self.get_senses(word, part)[:_COMMON_SENSES]
                antonyms = {other.name() for sense in senses for other in sense.antonyms()}
                synsets = [sense.synset() for sense in senses]
                # Person nouns such as "nurse" and "wife" share only contexts, so their parents are ignored.
                parents = [_get_parent(synset) for synset in synsets if synset.lexname() != "noun.person"]
                families = {
                    synset_ids.setdefault(synset, len(synset_ids))
                    for synset in (*synsets, *parents)
                    if synset
                }
                lists = (" ".join(map(str, sorted(items))) for items in (antonyms, families))
                defining = map(get_base_form, re.findall("[a-z]+", synsets[0].definition()))
                is_evaluative = bool(synsets[0].usage_domains()) or not qualities.isdisjoint(defining)
                yield "\t".join([word, synsets[0].lexname(), f"{fraction:.1f}", f"{is_evaluative:d}", *lists])


def _has_hypernym(synset: Any, word: str) -> bool:
    ancestors = [synset, *synset.closure(lambda lower: lower.hypernyms())]
    return any(word in other.lemma_names() for other in ancestors)


def _get_parent(synset: Any) -> Any:
    """Return the parent of `synset`. An adjective's parent is the head of its cluster."""
    parents = (
        synset.similar_tos() if synset.pos() == "s" else synset.hypernyms() + synset.instance_hypernyms()
    )
    return min(
        parents,
        key=lambda parent: (-sum(lemma.count() for lemma in parent.lemmas()), parent.name()),
        default=None,
    )
