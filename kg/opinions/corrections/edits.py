"""Edits to the corrections graph. `changes` detects them and updates the scores."""

import datetime
from collections.abc import Iterable
from dataclasses import dataclass

from ... import progress
from ...errors import InputError
from ...store.database import Database, WritableDatabase
from ...vocab import (
    CONCEPT,
    DCT,
    PRIMITIVE,
    PROV,
    RDF,
    RDFS,
    SG,
    G,
    Iri,
    Minter,
    Value,
    compute_digest,
    get_local_name,
)
from ..core.lexicon import read_aliases, resolve_priors
from ..core.topics import find_topic, is_stored, resolve_merges
from ..history import get_current_time


@dataclass(frozen=True, slots=True)
class Correction:
    concept: str
    """A word or phrase in any inflection, or an upper-case PRIMITIVE."""
    polarity: float
    topic: str | None = None
    """None for all topics."""
    note: str | None = None
    author: str | None = None
    time: datetime.datetime | None = None
    """The original creation time, for a correction imported from another store."""
    is_exact: bool = False
    """Whether `concept` is already a concept name, so that "delayed" is not lemmatised to "delay"."""


def mint_correction_iri(minter: Minter, name: str, topic: Iri | None) -> Iri:
    return minter.mint_node("correction", compute_digest(name, get_local_name(topic or "")))


def is_primitive(database: Database, name: str) -> bool:
    return (
        name.isascii() and name.isupper() and SG.Primitive in database.get_values(PRIMITIVE[name], RDF.type)
    )


class Editor:
    def __init__(self, database: WritableDatabase, minter: Minter) -> None:
        self.database = database
        self.minter = minter
        self._required_topics: list[Iri] = []

    def check_topics(self) -> None:
        """Raise if a required topic is not stored. Call after rescoring, which may create a topic's first opinion."""
        for topic in self._required_topics:
            self._require_topic(get_local_name(topic))

    def set_correction(self, correction: Correction, *, any_topic: bool = False) -> None:
        """Add or update `correction`. With `any_topic`, accept a topic that only a later ingest will create."""
        if not -1 <= correction.polarity <= 1:
            raise InputError(
                f"a polarity is between -1 and 1: {correction.concept!r} has {correction.polarity}"
            )
        # Exported names are already normalised: "finding" must not become "find".
        exact = correction.time is not None
        topic = self._resolve_topic(correction.topic, exact=exact)
        iri, concept = self._resolve_correction(correction.concept, topic, exact=exact or correction.is_exact)
        if topic and not is_stored(self.database, topic):
            if (
                any_topic
                or self.database.get_value(iri, RDF.type)
                or not self.database.select_rows("store/sources")
            ):
                progress.note(f"No stored opinion is on the topic {get_local_name(topic)!r} yet")
            else:
                self._required_topics.append(topic)
        facts: dict[Iri, Value | None] = {
            RDF.type: SG.Correction,
            SG.concept: concept,
            SG.correctedPolarity: float(correction.polarity),
            SG.forTopic: topic,
            RDFS.comment: correction.note,
            DCT.creator: correction.author,
        }
        if any(self.database.get_value(iri, predicate) != value for predicate, value in facts.items()):
            facts[PROV.generatedAtTime] = correction.time or get_current_time()
            self.database.remove_triples(G.corrections, iri)
            self.database.add_triples(
                G.corrections, [(iri, p, value) for p, value in facts.items() if value is not None]
            )

    def replace_correction(self, replaced: tuple[str, str | None] | None, correction: Correction) -> None:
        """Set `correction`, and drop the correction for the concept and topic `replaced` if that is another."""
        if replaced:
            old, _ = self._resolve_correction(replaced[0], self._resolve_topic(replaced[1]), exact=True)
            new, _ = self._resolve_correction(
                correction.concept, self._resolve_topic(correction.topic), exact=correction.is_exact
            )
            if old != new:
                self.database.remove_triples(G.corrections, old)
        self.set_correction(correction)

    def unset_correction(self, words: str, topic: str | None) -> None:
        spellings = (
            self._resolve_correction(words, self._resolve_topic(topic), exact=exact)[0]
            for exact in (True, False)
        )
        iri = next((iri for iri in spellings if self.database.get_value(iri, RDF.type)), None)
        if iri is None:
            scope = f"the topic {topic!r}" if topic else "all topics"
            raise InputError(f"{words!r} has no correction for {scope}: see `senticgraph lexicon list`")
        self.database.remove_triples(G.corrections, iri)

    def merge_topics(self, names: Iterable[str], into: str) -> None:
        for name in names:
            self.link_topics(self._require_topic(name), self._require_topic(into))

    def merge_holders(self, names: Iterable[str], into: str) -> None:
        """Merge the holders `names` into `into`, and the topics of the same names, so that each person is one node."""
        into = " ".join(into.split())
        into = read_aliases(self.database).get(into.lower(), into)
        if not into:
            raise InputError("a holder's name cannot be empty")
        for name in (" ".join(name.lower().split()) for name in names):
            topic, target = self.minter.mint_node("topic", name), self.minter.mint_node("topic", into.lower())
            is_topic = is_stored(self.database, topic)
            if not is_topic and not self.database.select_rows("corrections/holder_documents", names=[name]):
                raise InputError(
                    f"no one called {name!r} holds an opinion: see `senticgraph report --by holder`"
                )
            existing_aliases = [
                alias
                for alias, canonical_name in read_aliases(self.database).items()
                if canonical_name.lower() == name
            ]
            for alias in (name, into.lower(), *existing_aliases):
                self.add_alias(alias, into)
            if topic != target:
                self.link_topics(topic, target)

    def add_alias(self, alias: str, name: str) -> None:
        node = self.minter.mint_node("alias", alias)
        self.database.remove_triples(G.corrections, node)
        self.database.add_triples(G.corrections, [(node, SG.standsFor, name)])

    def rename_topic(self, name: str, new_name: str) -> None:
        topic = resolve_merges(self.database, self._require_topic(name))
        target = self.minter.mint_node("topic", " ".join(new_name.split()))
        if not get_local_name(target):
            raise InputError("a topic's name cannot be empty")
        self.link_topics(topic, target)

    def link_topics(self, topic: Iri, target: Iri) -> None:
        if topic == target:
            raise InputError(f"{get_local_name(topic)!r} cannot be merged into itself")
        self.database.remove_triples(G.corrections, topic, SG.mergedInto)
        if resolve_merges(self.database, target) == topic:  # Undo a merge in the opposite direction.
            self.database.remove_triples(G.corrections, target, SG.mergedInto)
        self.database.add_triples(G.corrections, [(topic, SG.mergedInto, target)])

    def split_topic(self, name: str) -> None:
        topic = find_topic(self.database, self.minter, name)
        if self.database.get_value(topic, SG.mergedInto) is None:
            raise InputError(f"the topic {name!r} was not merged or renamed")
        self.database.remove_triples(G.corrections, topic, SG.mergedInto)

    def _require_topic(self, name: str) -> Iri:
        topic = find_topic(self.database, self.minter, name)
        if not is_stored(self.database, topic):
            raise InputError(f"there is no topic {name!r}: see `senticgraph topic list`")
        return topic

    def _resolve_topic(self, name: str | None, *, exact: bool = False) -> Iri | None:
        if not name:
            return None
        return self.minter.mint_node("topic", name) if exact else find_topic(self.database, self.minter, name)

    def _resolve_correction(self, words: str, topic: Iri | None, *, exact: bool) -> tuple[Iri, Iri]:
        """Return the correction IRI for `words` and `topic`, and the IRI of the concept or primitive."""
        from ...nlp.english.concepts import MAX_PHRASE_WORDS

        if is_primitive(self.database, words):
            return mint_correction_iri(self.minter, words, topic), PRIMITIVE[words]
        name = words.lower() if exact else self._to_concept_name(words, topic)
        if not name or name.count("_") >= MAX_PHRASE_WORDS:
            raise InputError(f"a correction is for 1 to {MAX_PHRASE_WORDS} words, not {words[:80]!r}")
        return mint_correction_iri(self.minter, name, topic), CONCEPT[name]

    def _to_concept_name(self, words: str, topic: Iri | None) -> str:
        """Lemmatise `words`, so that "crashes" matches "crashed". Separate concepts ("seating", "bore") are kept."""
        from ...nlp.english.concepts import to_concept_name
        from ...nlp.english.tokenizer import split_sentences
        from ...nlp.english.words import get_base_form

        if len(split_sentences(words)) > 1:
            raise InputError(f"a correction is for words of one sentence, not {words[:80]!r}")
        surface_form = "_".join(words.encode(errors="replace").decode().lower().split())
        is_corrected = self.database.get_value(
            mint_correction_iri(self.minter, surface_form, topic), RDF.type
        )
        is_concept = (
            surface_form.isalpha()
            and not surface_form.endswith(("s", "ed"))
            and resolve_priors(self.database, [(surface_form, "noun")])
        )
        # A gerund is often a noun whose meaning differs from its verb's, also as the head of a phrase.
        *modifiers, head = surface_form.split("_")
        is_gerund = (
            head.isalpha()
            and head.endswith("ing")
            and all(get_base_form(word) == word and word.isalpha() for word in modifiers)
        )
        return surface_form if is_corrected or is_concept or is_gerund else to_concept_name(words)
