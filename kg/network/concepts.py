"""Concept lookup: the records that the `concept` command returns."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import cast

from ..errors import InputError
from ..nlp.types import WordClass
from ..opinions.core.lexicon import PriorLookup, resolve_priors
from ..store.database import Database
from ..vocab import CONCEPT, PRIMITIVE, RDF, SG, Row, get_local_name

_DIMENSIONS = (
    *(SG.introspection, SG.temper, SG.attitude, SG.sensitivity),
    *(SG.pleasantness, SG.attention, SG.classicSensitivity, SG.aptitude),
)
_UNKNOWN_PRIOR = PriorLookup(0.0, "none", "")


def resolve_senses(database: Database, text: str) -> str:
    """Return the concept name for `text`.

    In order of preference: its exact spelling if that was learned, a form that has a quality, a published spelling,
    then its lemmas.
    """
    name = "_".join(text.encode(errors="replace").decode().lower().split())
    if not name:
        raise InputError("A concept's name cannot be empty")
    if database.get_values(CONCEPT[name], SG.offset) or _has_quality(database, name):
        return name
    from ..nlp.english.concepts import MAX_PHRASE_WORDS, to_concept_name
    from ..nlp.english.words import get_possible_lemmas

    words = re.split("[_-]", name)
    if len(words) <= MAX_PHRASE_WORDS:
        forms = map("_".join, product(*(dict.fromkeys(get_possible_lemmas(word)) for word in words)))
        if quality_form := next((form for form in forms if _has_quality(database, form)), None):
            return quality_form
    is_known = any(
        database.get_values(CONCEPT[name], property_) for property_ in (SG.polarity, SG.hasPrimitive)
    )
    return name if is_known else to_concept_name(text) or name


def _has_quality(database: Database, name: str) -> bool:
    primitives = database.get_values(CONCEPT[name], SG.hasPrimitive)
    return any(SG.Quality in database.get_values(primitive, RDF.type) for primitive in primitives)


def describe_concepts(
    database: Database, texts: Sequence[str], word_class: WordClass | None = None, similar: int = 0
) -> list[Row]:
    names = [resolve_senses(database, text) for text in texts]
    facts: dict[str, list[Row]] = defaultdict(list)
    for fact in database.select_rows(
        "network/describe_concept", concepts=[CONCEPT[name] for name in set(names)]
    ):
        facts[get_local_name(fact["concept"])].append(fact)
    senses = [(name, word_class or _infer_word_class(name, facts[name])) for name in names]
    priors = resolve_priors(database, set(senses), corrections=True)
    records = [_build_record(*sense, priors.get(sense, _UNKNOWN_PRIOR), facts[sense[0]]) for sense in senses]
    if similar:
        from ..knowledge import space

        for record in records:
            record["similar"] = dict(space.find_similar_concepts(database, CONCEPT[record["name"]], similar))
    return records


def _infer_word_class(name: str, facts: Sequence[Row]) -> WordClass:
    kinds = {fact["kind"] for fact in facts}
    if "_" in name:
        return "phrase"
    values_by_property = {fact["property"]: fact["value"] for fact in facts}
    if declared_class := values_by_property.get(SG.onlyAs) or values_by_property.get(SG.wordClass):
        return cast(WordClass, declared_class)
    if kinds & {SG.State, SG.Object}:
        return "noun"
    return "verb" if SG.Action in kinds else "adverb" if name.endswith("ly") else "adjective"


def _build_record(name: str, word_class: WordClass, prior: PriorLookup, facts: list[Row]) -> Row:
    def get_values(*properties: str) -> list[str]:
        return [fact["value"] for property_ in properties for fact in facts if fact["property"] == property_]

    path = prior.path.split()
    primitives = [node for node in path if node.startswith(str(PRIMITIVE))] + get_values(SG.hasPrimitive)
    return {
        "name": name,
        "polarity": prior.value,
        "inherited": prior.inherited,
        "via": prior.via,
        "path": [get_local_name(node) for node in path],
        "word_class": word_class,
        "published": next(iter(get_values(SG.polarity)), None),
        "sentics": {
            get_local_name(property_): value for property_ in _DIMENSIONS for value in get_values(property_)
        },
        "moods": list(map(get_local_name, get_values(SG.primaryMood, SG.secondaryMood))),
        "primitives": list(map(get_local_name, dict.fromkeys(primitives))),
        "isa": list(map(get_local_name, get_values(SG.isA))),
        "neighbours": list(map(get_local_name, get_values(SG.relatedTo))),
    }
