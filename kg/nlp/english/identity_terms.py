"""Finds identity terms: words that name a group of people. The context model reads one mask word for all."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ..tokens import Shape, Token
from . import rules
from .words import get_base_form, is_known_word

_MASK_WORD, _PLURAL_MASK_WORD = "northern", "northerners"
"""It fits most contexts of an identity term, and has no sentiment."""
_MAX_SUBJECT_TOKENS = 4


class _TermIndex(NamedTuple):
    names: frozenset[str]
    first_words: frozenset[str]
    max_length: int
    unambiguous: frozenset[str]
    qualifiers: frozenset[str]


@cache
def _load_term_index() -> _TermIndex:
    names = rules.get_identity_terms()
    return _TermIndex(
        names,
        first_words=frozenset(name.split("_")[0] for name in names),
        max_length=max(name.count("_") for name in names) + 1,
        unambiguous=names - rules.get_word_list("ambiguousGroups"),
        qualifiers=names - rules.get_person_nouns(),
    )


def mask_identity_terms(tokens: Sequence[Token]) -> dict[int, Token]:
    """Return the mask token for each identity term in `tokens`, keyed by token index."""
    first_words = _load_term_index().first_words
    lemmas = [token.word if token.word in first_words else get_base_form(token.word) for token in tokens]
    masks: dict[int, Token] = {}
    if first_words.isdisjoint(lemmas):
        return masks
    for start, lemma in enumerate(lemmas):
        if lemma in first_words and start not in masks:
            for token_index in _match_identity_term(tokens, lemmas, start):
                masks[token_index] = _create_mask_token(tokens[token_index], lemmas[token_index])
    return masks


def _match_identity_term(tokens: Sequence[Token], lemmas: Sequence[str], start: int) -> list[int]:
    terms = _load_term_index()
    word_indexes = [
        token_index
        for token_index in range(start, min(start + 2 * terms.max_length, len(tokens)))
        if lemmas[token_index] != "-"
    ]
    for length in range(terms.max_length, 1, -1):
        spellings = (
            [lemmas[token_index] for token_index in word_indexes[:length]],
            [tokens[token_index].word for token_index in word_indexes[:length]],
        )
        if len(word_indexes) >= length and any("_".join(spelling) in terms.names for spelling in spellings):
            return word_indexes[:length]
    is_group = lemmas[start] in terms.unambiguous or (
        lemmas[start] in terms.names and _describes_person(lemmas, start)
    )
    return [start] if is_group else []


def _describes_person(lemmas: Sequence[str], token_index: int) -> bool:
    """Return whether the word at `token_index` describes a person.

    True for "a blind man" and "she is blind"; false for "a blind spot" and "she is blind to it".
    """
    terms = _load_term_index()
    next_lemma = lemmas[token_index + 1] if token_index + 1 < len(lemmas) else ""
    if next_lemma in rules.get_person_nouns() or next_lemma in terms.unambiguous:
        return True
    if next_lemma == "to":
        return False
    subject = token_index - 1
    while subject >= 0 and (
        lemmas[subject] in rules.get_word_list("identityLinks") or lemmas[subject] in terms.qualifiers
    ):
        subject -= 1
    if subject < 0 or not any(lemma in ("be", "'s", "as") for lemma in lemmas[subject + 1 : token_index]):
        return False
    return _is_person(lemmas[subject]) or _has_personal_subject(lemmas[:subject])


def _is_person(lemma: str) -> bool:
    is_listed = (
        lemma in rules.get_word_list("personalSubjects")
        or lemma in rules.get_person_nouns()
        or bool(rules.get_gender(lemma))
    )
    may_be_a_name = lemma.isalpha() and not is_known_word(lemma)
    return is_listed or may_be_a_name or lemma.endswith(tuple(rules.get_word_list("personEndings")))


def _has_personal_subject(lemmas: Sequence[str]) -> bool:
    """Return whether the `lemmas` before the verb start with a person: "the man at the desk", "the girl who …"."""
    modifier_index = next(
        (
            token_index
            for token_index, lemma in enumerate(lemmas)
            if lemma in rules.get_word_list("describingWords")
        ),
        0,
    )
    has_verb = "who" not in lemmas and not rules.get_word_list("identityLinks").isdisjoint(
        set(lemmas) - {"a", "an"}
    )
    return (
        0 < modifier_index <= _MAX_SUBJECT_TOKENS and _is_person(lemmas[modifier_index - 1]) and not has_verb
    )


def _create_mask_token(token: Token, lemma: str) -> Token:
    is_plural = token.word != lemma
    if lemma in rules.get_word_list("sexNouns"):
        word = "people" if is_plural else "person"
        return token._replace(text=word, word=word)
    word = _PLURAL_MASK_WORD if is_plural else _MASK_WORD
    return token._replace(text=word, word=word, shape=Shape.TITLE)
