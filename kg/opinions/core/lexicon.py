"""Batched, cached graph lookups for the reader and the scorer."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self, TypeVar, cast

from ...cache import get_or_build_entry
from ...nlp.pattern_set import PatternRule, PatternSet
from ...nlp.types import ENGLISH, Prior, Sense, Topic, WordClass
from ...nquads import format_double
from ...store.database import Database
from ...vocab import CONCEPT, SG, G, Iri, Triple, compute_digest, get_local_name
from .fixes import Fix
from .reasons import Quality
from .topics import read_final_topics

_MAX_CACHE_ENTRIES = 200_000

K = TypeVar("K")
V = TypeVar("V")


class PriorLookup(NamedTuple):
    """The result of the graph traversal for one prior."""

    value: float
    via: str
    path: str
    """The IRIs of the traversed nodes, separated by spaces."""
    inherited: float = 0.0
    """The part of `value` that is inherited from other nodes."""
    primitive: Iri | None = None
    """The primitive whose value or correction the concept inherits."""

    @property
    def prior(self) -> Prior:
        return Prior(self.value, self.via, (self.primitive or "").rpartition("/")[2])


@dataclass(frozen=True)
class Rules:
    """The user's corrections by concept or primitive, merges, and fixes by document. Each worker gets a copy."""

    corrections: Mapping[str, list[Triple]]
    merges: list[Triple]
    fixes: Mapping[Iri, list[Fix]]
    holders: Mapping[str, str]
    """The canonical name of each merged holder, keyed by lower-case alias."""
    final_topics: Mapping[str, str]
    """The final topic name of each merged topic. Keys and values are case-folded."""

    @classmethod
    def from_database(cls, database: Database) -> Self:
        triples = defaultdict(list)
        for row in database.select_rows("polarity/rules"):
            triples[get_local_name(row["concept"] or "")].append((row["node"], row["property"], row["value"]))
        merges = triples.pop("", [])
        fixes = defaultdict(list)
        for row in database.select_rows("corrections/fixes"):
            fixes[row["document"]].append(Fix.from_row(row))
        final_topics = {
            get_local_name(topic).casefold(): get_local_name(final).casefold()
            for topic, final in read_final_topics(database).items()
        }
        return cls(dict(triples), merges, dict(fixes), read_aliases(database), final_topics)

    def get_general_polarity(self, concept: str) -> float | None:
        return self._polarities.get(concept, {}).get(None)

    def find_topic_correction(self, concept: str, topic: Topic | None) -> tuple[Iri, float] | None:
        """Return the topic and polarity of the correction of `concept` that applies to `topic`, or None.

        An exact match takes precedence over a merged topic, and a merged topic over a broader one.
        """
        polarities = {
            topic_iri: value for topic_iri, value in self._polarities.get(concept, {}).items() if topic_iri
        }
        if topic is None or not polarities:
            return None
        topic_name = topic.name.casefold()
        merged = self._resolve_merges(topic_name)
        # A topic that was merged into another no longer counts under its broader one.
        broader = (
            self._resolve_merges(topic.broader.casefold()) if topic.broader and merged == topic_name else None
        )
        ranked = sorted(
            (name != topic_name, final != merged, topic_iri)
            for topic_iri in polarities
            if (final := self._resolve_merges(name := get_local_name(topic_iri).casefold()))
            in (merged, broader)
        )
        return (ranked[0][-1], polarities[ranked[0][-1]]) if ranked else None

    @cached_property
    def primitives(self) -> set[str]:
        """The names of the corrected primitives, which are the only upper-case keys of `corrections`."""
        return set(filter(str.isupper, self.corrections))

    def list_topic_corrections(self) -> set[tuple[str, Iri]]:
        """Return the (concept, topic) pair of each topic-scoped correction."""
        return {(concept, topic) for concept, topics in self._polarities.items() for topic in topics if topic}

    @cached_property
    def _polarities(self) -> dict[str, dict[Iri | None, float]]:
        polarities: dict[str, dict[Iri | None, float]] = defaultdict(dict)
        for concept, triples in self.corrections.items():
            topics = {node: Iri(value) for node, key, value in triples if key == SG.forTopic}
            for node in {node for node, _, _ in triples}:
                polarities[concept][topics.get(node)] = self.get_polarity(concept, node)
        return dict(polarities)

    def _resolve_merges(self, name: str) -> str:
        return self.final_topics.get(name, name)

    def get_polarity(self, concept: str, correction: Iri) -> float:
        values = {(node, key): value for node, key, value in self.corrections[concept]}
        return cast(float, values[correction, SG.correctedPolarity])


def read_aliases(database: Database) -> dict[str, str]:
    return {get_local_name(row["alias"]): row["name"] for row in database.select_rows("corrections/aliases")}


def resolve_priors(
    database: Database, senses: Iterable[Sense], *, corrections: bool = False
) -> dict[Sense, PriorLookup]:
    """Return the prior of each of `senses` that a tier resolves. With `corrections`, global corrections win."""
    lookups: dict[Sense, PriorLookup] = {}
    unresolved = list(senses)
    # Lower-tier traversals are most of the query, whose planning costs more than its execution. Few words need them.
    for traverses_lower_tiers in (False, True):
        if not unresolved:
            break
        rows = database.select_cells(
            "polarity/priors",
            senses=[(CONCEPT[name], word_class) for name, word_class in unresolved],
            corrections=G.corrections if corrections else None,
            walking=traverses_lower_tiers,
        )
        unresolved = []
        for concept, word_class, prior, inherited, via, path, primitive in rows:
            sense = get_local_name(concept), cast(WordClass, word_class)
            if prior:
                lookups[sense] = PriorLookup(
                    float(prior), via, path, float(inherited), Iri(primitive) or None
                )
            else:
                unresolved.append(sense)
    return lookups


class PatternRow(NamedTuple):
    """One operator phrase of a pattern in `g:patterns`. `phrase` is "" for a pattern without operators."""

    rule: PatternRule
    phrase: str
    language: str


def select_pattern_rows(database: Database) -> list[PatternRow]:
    """Return the patterns of `database`, sorted. A phrase without a language tag is English."""
    return sorted(
        PatternRow(
            PatternRule(get_local_name(pattern), get_local_name(kind), float(gain)),
            phrase.lower(),
            tag.partition("-")[0] or ENGLISH,
        )
        for pattern, kind, gain, phrase, tag in database.select_cells("polarity/patterns")
    )


class GraphLexicon:
    """An implementation of the reader's `Lexicon` that queries one database."""

    def __init__(self, database: Database, rules: Rules | None = None) -> None:
        self.database = database
        self.rules = rules or Rules.from_database(database)
        self._priors: dict[Sense, PriorLookup | None] = {}
        self._kinds: dict[tuple[str, str], list[Iri]] = {}
        self._quality_primitives: dict[Sense, Iri | None] = {}
        self._emotion_weights: dict[str, str] = {}
        self._pattern_sets: dict[str, PatternSet] = {}
        self._cache_lock = threading.Lock()

    @property
    def corrected(self) -> Set[str]:
        return self.rules.corrections.keys()

    @cached_property
    def calibrated_phrases(self) -> Set[str]:
        return self._load_phrases("network/learned_phrases", G.network, G.calibration)

    @cached_property
    def published_phrases(self) -> Set[str]:
        return self._load_phrases("network/published_phrases", G.senticnet)

    def get_priors(self, senses: Iterable[Sense]) -> Mapping[Sense, Prior]:
        return {sense: lookup.prior for sense, lookup in self.look_up_priors(senses).items()}

    def get_patterns(self, language: str) -> PatternSet:
        if language not in self._pattern_sets:
            self._pattern_sets[language] = PatternSet(
                (row.rule, [row.phrase] if row.language == language else [])
                for row in select_pattern_rows(self.database)
            )
        return self._pattern_sets[language]

    def look_up_priors(self, senses: Iterable[Sense]) -> dict[Sense, PriorLookup]:
        def fetch_missing(missing: list[Sense]) -> Mapping[Sense, PriorLookup | None]:
            return dict.fromkeys(missing) | resolve_priors(self.database, missing)

        return {
            sense: lookup
            for sense, lookup in self._get_or_fetch(self._priors, senses, fetch_missing).items()
            if lookup
        }

    @cached_property
    def reason_qualities(self) -> Mapping[Iri, Quality]:
        """The primitives that can be reasons."""
        return {
            row["quality"]: Quality(row["sign"], row["negated"], bool(row["isFallback"]))
            for row in self.database.select_rows("network/reasons")
        }

    def look_up_qualities(self, senses: Iterable[Sense]) -> dict[Sense, Iri]:
        """Return the quality primitive of each of `senses` that has one."""

        def fetch_missing(missing: list[Sense]) -> Mapping[Sense, Iri | None]:
            sense_rows = [(CONCEPT[name], word_class) for name, word_class in missing]
            return dict.fromkeys(missing) | {
                (get_local_name(row["concept"]), row["wordClass"]): row["quality"]
                for row in self.database.select_rows("network/qualities", senses=sense_rows)
            }

        return {
            sense: primitive
            for sense, primitive in self._get_or_fetch(
                self._quality_primitives, senses, fetch_missing
            ).items()
            if primitive
        }

    def serialise_emotion_weights(self, concepts: Iterable[str]) -> bytes:
        """Return the weights of `concepts` on the Hourglass poles as N-Quads, for a scratch database."""

        def fetch_missing(missing: list[str]) -> dict[str, str]:
            lines = dict.fromkeys(missing, "")
            for concept, pole, weight in self.database.select_cells(
                "network/concept_emotion_weights", concepts=map(CONCEPT.__getitem__, missing)
            ):
                if float(weight):
                    lines[get_local_name(concept)] += (
                        f"<{concept}> <{pole}> {format_double(float(weight))} <{G.calibration}> .\n"
                    )
            return lines

        return "".join(self._get_or_fetch(self._emotion_weights, concepts, fetch_missing).values()).encode()

    def look_up_kinds(self, names: Iterable[tuple[str, str]]) -> dict[tuple[str, str], list[Iri]]:
        """Return the kinds (IsA concepts) of each (name, tag) pair in `names`."""

        def fetch_missing(missing: list[tuple[str, str]]) -> dict[tuple[str, str], list[Iri]]:
            kinds: dict[tuple[str, str], list[Iri]] = {name: [] for name in missing}
            for row in self.database.select_rows("network/kinds", names=missing):
                kinds[row["name"], row["tag"]].append(row["kind"])
            return kinds

        return self._get_or_fetch(self._kinds, names, fetch_missing)

    def _get_or_fetch(
        self, cache: dict[K, V], keys: Iterable[K], fetch_missing: Callable[[list[K]], Mapping[K, V]]
    ) -> dict[K, V]:
        unique_keys = set(keys)
        with self._cache_lock:
            if len(cache) > _MAX_CACHE_ENTRIES:
                cache.clear()
            if missing := [key for key in unique_keys if key not in cache]:
                cache.update(fetch_missing(missing))
            return {key: cache[key] for key in unique_keys}

    def _load_phrases(self, query: str, *graphs: Iri) -> Set[str]:
        """Return the phrases that `query` selects, cached on disk per version of `graphs`: the query takes 1 s."""

        def write_phrases(directory: Path) -> None:
            concepts = self.database.select_column(query)
            (directory / "phrases").write_text("\n".join(map(get_local_name, concepts)), encoding="utf-8")

        version = compute_digest(
            query, *(str(self.database.get_value(graph, SG.version)) for graph in graphs)
        )
        return set(
            (get_or_build_entry(f"phrases-{version}", write_phrases) / "phrases")
            .read_text(encoding="utf-8")
            .splitlines()
        )
