"""The values that calibration fits: one for each primitive, and an offset for each concept."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import torch

from ..knowledge.space import select_related_pairs
from ..nlp.types import Sense, WordClass
from ..opinions.core.lexicon import resolve_priors
from ..store.database import Database
from ..vocab import CONCEPT, PRIMITIVE, RDF, SG, G, Iri, get_local_name
from .discovery.curated import read_curated_values
from .discovery.word_classes import load_word_classes

_MIN_NOUN_FRACTION = 0.6
_MIN_COUNT_FOR_CLASS_OFFSET = 30
"""The count at which a word's secondary word class gets its own offset."""


class LexicalFacts:
    """The knowledge graph's facts about words, before any fitting."""

    def __init__(self, knowledge: Database) -> None:
        self.knowledge = knowledge
        self.opposites = {
            PRIMITIVE[a]: PRIMITIVE[b] for a, b in read_curated_values("qualities", SG.opposedTo).items()
        }
        """The opposite of each curated quality. These are polar; discovered ones are mostly neutral."""
        members = knowledge.select_rows("network/members")
        self.members = {
            get_local_name(row["concept"]) for row in members if row["primitive"] in self.opposites
        }
        self.kinds: dict[Iri, Iri] = {row["primitive"]: row["kind"] for row in members}
        self.only_as = self._read_values_by_name(SG.onlyAs)
        self.groups = self._read_values_by_name(SG.namesGroup).keys()
        words = sorted(load_word_classes(), key=lambda word: word.class_fraction)
        self._classes = {word.lemma: word.word_class for word in words}
        nouns = [word for word in words if word.word_class == "noun"]
        self.abstract_nouns = {word.lemma for word in nouns if word.kind == "State"}
        self.judging_nouns = {word.lemma for word in nouns if word.is_evaluative}

    def _read_values_by_name(self, predicate: Iri) -> dict[str, Any]:
        subjects, values = select_related_pairs(self.knowledge, G.network, predicate)
        return dict(zip(map(get_local_name, subjects), values, strict=True))

    @cached_property
    def nodes(self) -> set[str]:
        """The names of the concepts in SenticNet or the network."""
        typed = (
            node
            for graph in (G.senticnet, G.network)
            for node in select_related_pairs(self.knowledge, graph, RDF.type)[0]
        )
        return {get_local_name(node) for node in typed if node.startswith(str(CONCEPT))}

    def get_likely_sense(self, name: str) -> Sense:
        default_class: WordClass = "phrase" if "_" in name else "other"
        return name, self.only_as.get(name) or self._classes.get(name, default_class)


class OffsetKey(NamedTuple):
    """The owner of an offset: a concept, or one of its word classes."""

    name: str
    word_class: WordClass | None


class InheritanceModel:
    """Computes a sense's prior as its primitive's value plus its offset, as the traversal query does.

    Primitive 0 represents no primitive. `value_limits` and `offset_limits` bound the magnitudes.
    """

    def __init__(self, facts: LexicalFacts, counts: Mapping[Sense, int], unseen: Iterable[str]) -> None:
        """Index the corpus's senses in `counts`, which come first in `senses`, then the concept names in `unseen`."""
        extra = sorted(set(unseen) - {name for name, _ in counts})
        counts = {**counts, **dict.fromkeys(map(facts.get_likely_sense, extra), 0)}
        counts_by_key = _group_by_offset_key(counts)
        self.senses, self.entries = list(counts), list(counts_by_key)
        self.counts = torch.tensor([float(sense_counts.total()) for sense_counts in counts_by_key.values()])
        self.main_senses = [sense_counts.most_common(1)[0][0] for sense_counts in counts_by_key.values()]
        self.main_sense = _to_indexes(self.main_senses, self.senses)
        entry_of = {sense: entry for entry, sense_counts in counts_by_key.items() for sense in sense_counts}
        self.entry = _to_indexes(map(entry_of.get, self.senses), self.entries)

        inherited_from = {
            sense: item.primitive for sense, item in resolve_priors(facts.knowledge, self.senses).items()
        }
        self.primitives = [Iri(""), *sorted(filter(None, set(inherited_from.values())))]
        self.primitive = _to_indexes(
            (inherited_from.get(sense) or "" for sense in self.senses), self.primitives
        )
        self.main_primitive = self.primitive[self.main_sense]
        self.opposite = _to_indexes(
            (facts.opposites.get(item, "") for item in self.primitives), self.primitives
        )

        kinds = list(map(facts.kinds.get, self.primitives))
        self.is_quality = self.opposite > 0
        self.is_state = torch.tensor([kind == SG.State for kind in kinds])
        self.has_quality = self.is_quality[self.main_primitive]
        self.is_noun = torch.tensor(list(map(_is_noun, counts_by_key.values()))) & ~self.has_quality
        self.is_thing = self.is_noun & torch.tensor(
            [name not in facts.abstract_nouns for name, _ in self.entries]
        )
        # Identity terms and neutral concrete nouns get no offset, whatever they co-occur with.
        is_plain = self.is_thing & torch.tensor([name not in facts.judging_nouns for name, _ in self.entries])
        is_group = torch.tensor([name in facts.groups for name, _ in self.entries])
        self.offset_limits = (~(is_plain | is_group)).float()
        self.value_limits = torch.tensor([kind not in (None, SG.Object) for kind in kinds]).float()
        self.values = torch.zeros(len(self.primitives), requires_grad=True)
        self.offsets = torch.zeros(len(self.entries), requires_grad=True)

    def compute_priors(self) -> torch.Tensor:
        """Return the prior of each of `senses`."""
        return self.values.index_select(0, self.primitive) + self.offsets.index_select(0, self.entry)


def _group_by_offset_key(counts: Mapping[Sense, int]) -> dict[OffsetKey, Counter[Sense]]:
    counts_by_key: dict[OffsetKey, Counter[Sense]] = defaultdict(Counter)
    for (name, word_class), count in Counter(counts).most_common():
        has_own_offset = (
            OffsetKey(name, None) in counts_by_key
            and count >= _MIN_COUNT_FOR_CLASS_OFFSET
            and word_class != "phrase"
        )
        counts_by_key[OffsetKey(name, word_class if has_own_offset else None)][name, word_class] = count
    return counts_by_key


def _is_noun(sense_counts: Counter[Sense]) -> bool:
    noun_count = sum(count + 1 for (_, word_class), count in sense_counts.items() if word_class == "noun")
    return noun_count >= _MIN_NOUN_FRACTION * (sense_counts.total() + len(sense_counts))


def _to_indexes(items: Iterable[object], vocabulary: Iterable[object]) -> torch.Tensor:
    indexes = {item: index for index, item in enumerate(vocabulary)}
    return torch.tensor([indexes[item] for item in items])
