"""Finds the two sides of a comparison, and decides which of them the opinion is about."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ..analysis import Roles, TokenSpan
from . import rules
from .parse import Parse
from .roles import find_participants

_COMPARATIVE_TAGS = ("JJR", "RBR")
_DEGREE_WORDS = ("more", "less")
_CLAUSE_DELIMITERS = frozenset({",", ";", ":", "--", "...", ".", "!", "?", "but"})
_PREMODIFIER_TAGS = ("DT", "PDT", "PRP$", "JJ", "CD", "HYPH", "VBG")
_POSTMODIFIER_TAGS = ("POS", "IN", "PRP", "W", "JJ", "RB", "V")
_MAX_MARKER_DISTANCE = 6
"""The maximum number of tokens between a comparative and its "than"."""


class Comparison(NamedTuple):
    """One opinion's view of a comparison."""

    target: TokenSpan | None
    rivals: tuple[TokenSpan, ...]
    is_inverted: bool = False
    """Whether the comparative describes the rivals, so that the target gets its opposite."""


class _Sides(NamedTuple):
    """The parts of "Delta has better legroom than you"."""

    described: TokenSpan | None
    """What the comparative is said of: "Delta"."""
    aspect: TokenSpan | None
    """The noun that an attributive comparative modifies: "legroom"."""
    standards: tuple[TokenSpan, ...]
    """What it is compared with: "you"."""
    predicate: int
    """The index of the adjective, adverb or verb that compares."""


def find_comparison(parse: Parse, roles: Roles, subject: str | None) -> Comparison | None:
    """Return the comparison that `roles` expresses, or None. `subject` is the name of what is reviewed.

    The opinion is about the side that is reviewed, and the other side is its rival. Only between two peers, as in
    "the tea is nicer than the coffee", may each side have an opinion.
    """
    sides = _find_sides(parse, roles.expression)
    if sides is None:
        return None
    described, aspect, standards, predicate = sides
    is_on_standard = roles.target is not None and (
        any(_overlap(roles.target, span) for span in standards)
        or any(parse.words[index] == "than" for index in parse.get_ancestors(roles.target.end - 1))
    )
    if not standards:
        if is_on_standard:
            return Comparison(aspect or described, ())
        is_rival = described and not aspect and _is_alternative(parse, described)
        return Comparison(None, (described,), True) if described and is_rival else None
    if parse.lemmas[described.start if described else max(0, predicate - 1)] == "nothing":
        return Comparison(standards[0], ())  # "nothing is better than this"
    if (
        (described or aspect)
        and _is_reviewed_side(parse, standards[0], described, subject)
        and not _is_equative(parse, predicate)
    ):
        return Comparison(aspect or standards[0], (described,) if described else (), True)
    if is_on_standard and described and not aspect and _are_peers(parse, described, standards[0], subject):
        return Comparison(roles.target, (described,), not _is_equative(parse, predicate))
    return Comparison(aspect or described if is_on_standard else roles.target, standards)


def _find_sides(parse: Parse, expression: TokenSpan) -> _Sides | None:
    for predicate, standard_start in _iter_markers(parse, expression):
        standards = tuple(_iter_standards(parse, standard_start))
        if standards or parse.tags[predicate][0] != "V":
            described, aspect = _find_described(parse, predicate)
            if described and any(_overlap(described, span) for span in standards):
                described = None
            if aspect and any(_overlap(aspect, span) for span in standards):
                aspect = None
            return _Sides(described, aspect, standards, predicate)
    return None


def _iter_markers(parse: Parse, expression: TokenSpan) -> Iterator[tuple[int, int]]:
    """Yield the index of each word that compares in `expression`, and the index at which its standard starts."""
    for index in expression.positions:
        if (standard_start := _find_standard_start(parse, index)) is not None:
            yield index, standard_start
    words, head = parse.words, parse.find_head(expression)
    for index, word in enumerate(words):
        is_near = head < index <= head + _MAX_MARKER_DISTANCE
        if is_near and word == "than":
            # "I like it better than X"
            if words[index - 1] in ("better", "more") and rules.get_trigger(
                parse.lemmas[head], parse.tags[head]
            ):
                yield head, index + 1
        elif is_near and word in ("to", "over") and parse.lemmas[head] == "prefer":
            yield head, index + 1
        elif (length := _match_comparing_words(words, index)) and (
            index in expression.positions or parse.find_clause_head(index) == parse.find_clause_head(head)
        ):
            yield head, index + length
    if parse.tags[head] in _COMPARATIVE_TAGS and "than" not in words:
        yield head, len(words)


def _find_standard_start(parse: Parse, index: int) -> int | None:
    """Return the index at which the standard of the word at `index` starts, or None if it does not compare."""
    word, tag = parse.words[index], parse.tags[index]
    previous, following = parse.words[max(0, index - 1) : index], parse.words[index + 1 : index + 3]
    if tag.startswith(("JJ", "VBN")) and previous in (["as"], ["so"]) and following[:1] == ["as"]:
        is_simile = following[1:] in (["a"], ["an"])
        return None if is_simile else index + 2
    if parse.lemmas[index] in rules.get_word_list("outdoingVerbs") and tag[0] == "V":
        return index + 1 if _is_named_or_marked(parse, index + 1) else None
    is_comparative = (
        tag in _COMPARATIVE_TAGS
        or (tag.startswith(("JJ", "RB", "VBN")) and previous in (["more"], ["less"]))
        or (word.endswith("er") and following[:1] == ["than"])
    )
    than = _find_than(parse, index) if is_comparative and word not in _DEGREE_WORDS else None
    return None if than is None else than + 1


def _match_comparing_words(words: Sequence[str], start: int) -> int:
    """Return the token count of the entry of `comparingWords` at `start`, or 0."""
    if words[start] not in _get_comparing_openers():
        return 0
    phrases = rules.get_word_list("comparingWords")
    return next((length for length in (1, 2, 3) if " ".join(words[start : start + length]) in phrases), 0)


@cache
def _get_comparing_openers() -> frozenset[str]:
    return frozenset(phrase.split()[0] for phrase in rules.get_word_list("comparingWords"))


def _find_than(parse: Parse, comparative: int) -> int | None:
    for index in range(comparative + 1, min(len(parse.words), comparative + _MAX_MARKER_DISTANCE + 2)):
        if parse.words[index] in _CLAUSE_DELIMITERS:
            break
        if parse.words[index] == "than":
            return None if parse.words[index - 1] in (*_DEGREE_WORDS, "rather", "other") else index
    return None


def _iter_standards(parse: Parse, start: int) -> Iterator[TokenSpan]:
    """Yield the coordinated noun phrases from `start` on. A clause, as in "than I expected", has none."""
    if parse.words[start : start + 2] in (["that", "of"], ["those", "of"]):
        start += 2
    elif start < len(parse.words) and parse.tags[start] == "IN":
        start += 1
    while span := _match_noun_phrase(parse, start):
        next_tag = parse.tags[span.end] if span.end < len(parse.tags) else ""
        if parse.tags[span.start] == "PRP" and next_tag.startswith(("V", "MD", "RB")):
            return
        yield span
        following = _match_noun_phrase(parse, span.end + 1)
        is_conjunct = following and parse.deps[following.end - 1] == "conj"
        if not is_conjunct or parse.words[span.end] not in ("and", "or", ",", "/", "&"):
            return
        start = span.end + 1


def _match_noun_phrase(parse: Parse, start: int) -> TokenSpan | None:
    """Return the noun phrase, pronoun or "here" that starts at `start`, with its determiner and adjectives."""
    tags, end = parse.tags, start
    while end < len(tags) and tags[end].startswith(_PREMODIFIER_TAGS):
        end += 1
    noun_start = end
    while end < len(tags) and tags[end].startswith("NN"):
        end += 1
        if parse.words[end : end + 1] == ["-"] and end + 1 < len(tags) and tags[end + 1].startswith("NN"):
            end += 1
        elif parse.deps[end - 1] not in ("compound", "nmod", "amod"):
            break
    if end > noun_start:
        return TokenSpan(start, end)
    is_pronoun = start < len(tags) and (
        tags[start] == "PRP" or parse.words[start] in rules.get_word_list("selfWords")
    )
    return TokenSpan(start, max(end, start + 1)) if is_pronoun else None


def _find_described(parse: Parse, predicate: int) -> tuple[TokenSpan | None, TokenSpan | None]:
    """Return `_Sides.described` and `_Sides.aspect` for the comparative at `predicate`."""
    aspect = None
    if parse.deps[predicate] == "amod":
        noun = parse.heads[predicate]
        owner = parse.find_subject(parse.find_clause_head(noun))
        if parse.deps[noun] != "attr" or owner is None:
            aspect = parse.get_noun_phrase(noun)
        described = None if owner == noun else owner
    else:
        _, described = find_participants(parse, predicate)
    if (
        described is None
        or not parse.tags[described].startswith(("NN", "PRP", "DT"))
        or parse.words[described] in rules.get_word_list("writerPronouns")
    ):
        return None, aspect
    start = min([parse.get_noun_phrase(described).start, *parse.children[described][:1]])
    is_contiguous = all(tag.startswith((*_PREMODIFIER_TAGS, "NN")) for tag in parse.tags[start:described])
    return TokenSpan(start, described + 1) if is_contiguous else parse.get_noun_phrase(described), aspect


def _is_reviewed_side(
    parse: Parse, standard: TokenSpan, described: TokenSpan | None, subject: str | None
) -> bool:
    """Return whether `standard`, and not `described`, refers to what is reviewed."""
    if described and _refers_to_subject(parse, described, subject):
        return False
    if _has_word(parse, standard, "rivalWords"):
        return False
    return (
        _refers_to_subject(parse, standard, subject)
        or parse.words[slice(*standard)] == ["it"]
        or bool(described and _is_alternative(parse, described))
    )


def _refers_to_subject(parse: Parse, side: TokenSpan, subject: str | None) -> bool:
    if parse.words[side.start] in rules.get_word_list("selfWords"):
        return not _has_word(parse, side, "rivalWords")
    words = {word.lstrip("@") for word in parse.words[slice(*side)]} - rules.get_word_list("articles")
    subject_words = set((subject or "").lower().split())
    return bool(words and subject_words) and (words <= subject_words or subject_words <= words)


def _is_alternative(parse: Parse, side: TokenSpan) -> bool:
    """Return whether `side` is like "the old version", which is a rival even without "than"."""
    is_person = parse.lemmas[side.end - 1] in rules.get_person_nouns()
    return _has_word(parse, side, "alternativeWords") and not is_person


def _are_peers(parse: Parse, first: TokenSpan, second: TokenSpan, subject: str | None) -> bool:
    """Return whether both sides are definite and of one kind: common nouns, or names in a text without a subject."""
    sides: Sequence[TokenSpan] = (first, second)
    are_names = {parse.tags[side.end - 1].startswith("NNP") for side in sides}
    return (
        all(parse.words[side.start] == "the" for side in sides)
        and (are_names == {False} or (are_names == {True} and subject is None))
        and not any(tag.startswith(_POSTMODIFIER_TAGS) for tag in parse.tags[second.end : second.end + 1])
        and parse.lemmas[first.end - 1] != parse.lemmas[second.end - 1]
        and not _refers_to_subject(parse, first, subject)
        and not any(_has_word(parse, second, name) for name in ("rivalWords", "depictions", "vagueNouns"))
    )


def _is_equative(parse: Parse, predicate: int) -> bool:
    """Return whether `predicate` is in "as good as", but not in "not as good as"."""
    before = parse.lemmas[max(0, predicate - 3) : predicate]
    return before[-1:] == ["as"] and rules.get_word_list("negators").isdisjoint(before)


def _is_named_or_marked(parse: Parse, start: int) -> bool:
    """Return whether the phrase at `start` is a rival: "beats Netflix", but not "cannot beat the price"."""
    span = _match_noun_phrase(parse, start)
    return span is not None and (
        parse.tags[span.end - 1].startswith("NNP") or _has_word(parse, span, "rivalWords")
    )


def _has_word(parse: Parse, token_span: TokenSpan, word_list: str) -> bool:
    return not rules.get_word_list(word_list).isdisjoint(parse.lemmas[slice(*token_span)])


def _overlap(first: TokenSpan, second: TokenSpan) -> bool:
    return first.start < second.end and second.start < first.end
