"""Loads the English rule data in ontology/ on first use: triggers, factual impacts and word lists."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import pyoxigraph

from ...vocab import compute_digest, get_local_name
from ..pattern_set import PatternRule, PatternSet


class Trigger(NamedTuple):
    name: str
    holder_role: str


class Impact(NamedTuple):
    role: str
    effect: int


class ReasonRule(NamedTuple):
    regex: str
    reason: str | None
    about: str | None
    """The name of the word list of the topics that it is limited to."""
    is_fallback: bool


_LIST_FILES = ("words.ttl", "spellings.ttl", "people.ttl", "wordings.ttl")
_SENTENCE_START = r"(?:^|(?<=[.!?\x1e]))[ \t*_#(\[-]{0,6}+"
_RULE_FILES = ("triggers.ttl", "groups.ttl", "reasons.ttl", *_LIST_FILES)


def hash_rule_files() -> str:
    """Return a digest of the triples of the rule files, except patterns.ttl: patterns come from the store."""
    return compute_digest(
        *(
            _serialize_facts(name, facts)
            for file in _RULE_FILES
            for name, facts in sorted(_load_rule_file(file).items())
        )
    )


def hash_word_lists(names: Iterable[str]) -> str:
    """Return a digest of the entries of the word lists and phrase regexes in `names`."""
    return compute_digest(*(_serialize_facts(name, _get_list_facts(name)) for name in names))


def _serialize_facts(name: str, facts: dict[str, list[str]]) -> str:
    """Return `facts` in a canonical order, without labels and comments."""
    return repr(
        [
            name,
            *sorted(
                (key, sorted(values))
                for key, values in facts.items()
                if values and key not in ("label", "comment")
            ),
        ]
    )


@cache
def _load_rule_file(name: str) -> dict[str, dict[str, list[str]]]:
    """Return the file `name` as {subject: {property: values}}, with IRIs reduced to local names."""
    facts: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    turtle = (files("senticgraph.ontology") / name).read_bytes()
    for triple in pyoxigraph.parse(turtle, pyoxigraph.RdfFormat.TURTLE):
        facts[_to_local_value(triple.subject)][_to_local_value(triple.predicate)].append(
            _to_local_value(triple.object)
        )
    return dict(facts)


def _to_local_value(term: Any) -> str:
    return str(term.value) if isinstance(term, pyoxigraph.Literal) else get_local_name(term.value)


def _get_list_facts(name: str) -> dict[str, list[str]]:
    [facts] = (_load_rule_file(file)[name] for file in _LIST_FILES if name in _load_rule_file(file))
    return facts


@cache
def get_word_list(name: str) -> frozenset[str]:
    return frozenset(_get_list_facts(name)["word"])


@cache
def get_word_mapping(name: str) -> dict[str, str]:
    """Return the word list `name` as a mapping. Each entry is a word, a space and its replacement."""
    return dict(entry.split(" ", 1) for entry in get_word_list(name))


def matches_wording(name: str, plain_text: str) -> bool:
    """Return whether `plain_text` matches the phrase regexes `name` of wordings.ttl."""
    return bool(search_wording(name, plain_text))


def search_wording(name: str, plain_text: str) -> re.Match[str] | None:
    included, excluded = _compile_wording(name)
    match = included.search(plain_text)
    return match if match and not excluded.search(plain_text) else None


@cache
def _compile_wording(name: str) -> tuple[re.Pattern[str], ...]:
    alternatives = ("|".join(_get_list_facts(name)[key]) or "(?!)" for key in ("matches", "unless"))
    return tuple(re.compile(rf"(?<!\S)(?:{regex})(?!\S)") for regex in alternatives)


def hash_text_patterns() -> str:
    """Return a digest of every sg:TextPattern. They are all part of the segmenter."""
    return compute_digest(
        *(
            _serialize_facts(name, facts)
            for name, facts in sorted(_load_rule_file("wordings.ttl").items())
            if "TextPattern" in facts["type"]
        )
    )


@cache
def get_text_pattern(name: str) -> str:
    """Return the regexes of the sg:TextPattern `name` as alternatives, with each "{otherName}" expanded."""
    alternatives = "|".join(_load_rule_file("wordings.ttl")[name]["matches"])
    return re.sub(r"\{([a-zA-Z]+)\}", lambda match: f"(?:{get_text_pattern(match[1])})", alternatives)


@cache
def compile_text_pattern(name: str, template: str = "{}") -> re.Pattern[str]:
    """Compile the sg:TextPattern `name` inside the format string `template`, which may use {sentence_start}."""
    regex = template.format(get_text_pattern(name), sentence_start=_SENTENCE_START)
    return re.compile(regex, re.IGNORECASE | re.MULTILINE)


@cache
def get_identity_terms() -> frozenset[str]:
    """Return the concepts that name a group of people."""
    return frozenset(_load_rule_file("groups.ttl"))


@cache
def get_person_nouns() -> frozenset[str]:
    nouns = frozenset().union(*map(get_word_list, ("personNouns", "titles", "masculine", "feminine")))
    return nouns - get_word_list("personPronouns")


def get_gender(word: str) -> str | None:
    """Return the gender of the pronoun, noun, title or first name `word`, or None if it is unknown."""
    return _load_genders().get(word.lower())


@cache
def _load_genders() -> dict[str, str]:
    genders = ("masculine", "feminine")
    return {
        word: gender for gender in genders for word in get_word_list(gender) | get_word_list(f"{gender}Names")
    }


@cache
def load_shipped_patterns() -> PatternSet:
    """Return the patterns of patterns.ttl, for code that has no store. Readers use `Lexicon.get_patterns`."""
    return PatternSet(
        (PatternRule(name, facts["type"][0], float(facts["gain"][0])), facts["word"])
        for name, facts in _load_rule_file("patterns.ttl").items()
        if facts["gain"]
    )


@cache
def _load_triggers() -> dict[tuple[str, str], Trigger]:
    word_classes = {"feeling": "J", "attitudeNoun": "N", "viewpoint": "N"}
    return {
        (word, word_classes.get(name, "V")): Trigger(name, facts["holderRole"][0])
        for name, facts in _load_rule_file("triggers.ttl").items()
        if facts["holderRole"]
        for word in facts["word"]
    }


def get_trigger(lemma: str, tag: str) -> Trigger | None:
    return _load_triggers().get((lemma, "N" if lemma in ("accord", "according") else tag[0]))


@cache
def get_impacts() -> dict[str, Impact]:
    return {
        word: Impact(facts["sensitiveRole"][0], int(facts["effect"][0]))
        for facts in _load_rule_file("triggers.ttl").values()
        if facts["effect"]
        for word in facts["word"]
    }


@cache
def load_reason_rules() -> list[ReasonRule]:
    return [
        ReasonRule(
            "|".join(facts["matches"]),
            next(iter(facts["reason"]), None),
            next(iter(facts["about"]), None),
            facts["isFallback"] == ["true"],
        )
        for facts in _load_rule_file("reasons.ttl").values()
        if facts["type"] == ["ReasonRule"]
    ]


@cache
def get_reason_topics() -> dict[str, list[str]]:
    """Return the names of the word lists of reasons.ttl that contain each word."""
    names_by_word = defaultdict(list)
    for name, facts in _load_rule_file("reasons.ttl").items():
        for word in facts["word"]:
            names_by_word[word].append(name)
    return dict(names_by_word)
