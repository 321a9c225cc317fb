"""Coreference for people: resolves a passage's names, titles and pronouns, so that each person has one name."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..analysis import TokenSpan
from ..tokens import Shape
from . import rules
from .parse import SUBJECT_RELATIONS, Parse
from .quotations import Quotation, TokenPosition
from .topics import get_surface_text

_OBJECT_PRONOUNS = frozenset({"him", "her"})
_MAX_SHORT_LINE_TOKENS = 6
_PRONOUN_WINDOW = 5
"""The number of preceding sentences to search for a pronoun's antecedent."""


@dataclass(eq=False)
class Person:
    name: str
    """The fullest name in the passage, or a common noun in lower case."""
    is_named: bool
    gender: str | None = None
    titles: set[str] = field(default_factory=set)

    @property
    def has_full_name(self) -> bool:
        return self.is_named and " " in self.name

    def matches_gender(self, gender: str | None) -> bool:
        return gender is None or self.gender in (None, gender)


class _NameMention(NamedTuple):
    token_span: TokenSpan
    words: tuple[str, ...]
    titles: frozenset[str]

    @property
    def gender(self) -> str | None:
        by_title = next(filter(None, map(rules.get_gender, sorted(self.titles))), None)
        return by_title or rules.get_gender(self.words[0])


class PersonResolver:
    def __init__(self, parses: Sequence[Parse], quotations: Sequence[Sequence[Quotation]]) -> None:
        self._parses, self._quotations = parses, quotations
        self._by_name: dict[str, Person] = {}
        self._referents: list[dict[int, list[Person]]] = [{} for _ in parses]
        """For each sentence and token index, the candidate referents, most probable first."""
        names = [list(_iter_person_names(parse)) for parse in parses]
        self._full_names = Counter(
            name.words for mentions in names for name in mentions if len(name.words) > 1
        )
        if any(names):
            self._resolve_names(names)
        if any(names) or any(
            not rules.get_word_list("personPronouns").isdisjoint(parse.words) for parse in parses
        ):
            for sentence_index in range(len(parses)):
                self._resolve_nouns(sentence_index)
                self._resolve_pronouns(sentence_index)

    def get_referent(self, position: TokenPosition, other_than: Person | None = None) -> Person | None:
        """Return the person that the token at `position` refers to. A pronoun never resolves to `other_than`."""
        people = self._referents[position.sentence_index].get(position.token_index, [])
        if self._parses[position.sentence_index].words[position.token_index] in rules.get_word_list(
            "personPronouns"
        ):
            people = [person for person in people if person is not other_than]
        return people[0] if people else None

    def _resolve_names(self, names: Sequence[list[_NameMention]]) -> None:
        surnames = {words[-1] for words in self._full_names}
        for parse, sentence_names in zip(self._parses, names, strict=True):
            sentence_names += _iter_untagged_surnames(parse, surnames)
        # Resolve full names first, since their titles and genders disambiguate surnames.
        mentions = [
            (sentence_index, name)
            for sentence_index, sentence_names in enumerate(names)
            for name in sentence_names
        ]
        for sentence_index, name in sorted(mentions, key=lambda mention: len(mention[1].words) == 1):
            person = self._resolve_name(name)
            person.gender = person.gender or name.gender
            person.titles |= name.titles
            self._referents[sentence_index] |= {
                token_index: [person] for token_index in name.token_span.positions
            }

    def _resolve_name(self, name: _NameMention) -> Person:
        if len(name.words) > 1:
            forms = [words for words in self._full_names if _is_shorter_form(words, name.words)]
            shortest = min(forms, key=len)
            return self._get_or_create_person(" ".join(shortest), is_named=True)
        mention_counts: Counter[Person] = Counter()
        unsuffixed = [
            words
            for words in self._full_names
            if words[-1].rstrip(".").lower() not in rules.get_word_list("nameSuffixes")
        ]
        by_surname = [words for words in unsuffixed if words[-1] == name.words[0]]
        for words in by_surname or [words for words in unsuffixed if words[0] == name.words[0]]:
            person = self._resolve_name(_NameMention(name.token_span, words, frozenset()))
            mention_counts[person] += self._full_names[words] * person.matches_gender(name.gender)
        titled = Counter(
            {person: count for person, count in mention_counts.items() if person.titles & name.titles}
        )
        ranked = (+titled or +mention_counts).most_common(2)
        # A shared surname resolves to the person mentioned most often, or to neither on a tie.
        if len(ranked) == 1 or (ranked and ranked[0][1] > ranked[1][1]):
            return ranked[0][0]
        namesake = self._get_or_create_person(name.words[0], is_named=True)
        if namesake.matches_gender(name.gender):
            return namesake
        return self._get_or_create_person(
            f"{min(name.titles).capitalize()}\u00a0{name.words[0]}", is_named=True
        )

    def _get_or_create_person(self, name: str, *, is_named: bool) -> Person:
        return self._by_name.setdefault(name, Person(name, is_named))

    def _resolve_nouns(self, sentence_index: int) -> None:
        """Resolve person nouns: "the senator" is the last person with that title."""
        person_nouns = rules.get_person_nouns()
        parse, referents = self._parses[sentence_index], self._referents[sentence_index]
        for token_index, word in enumerate(parse.words):
            if (
                word not in person_nouns
                or token_index in referents
                or parse.tags[token_index] not in ("NN", "NNP")
                or parse.deps[token_index] == "compound"
            ):
                continue
            appositive = (
                parse.heads[token_index]
                if parse.deps[token_index] == "appos"
                else parse.find_child(token_index, "appos")
            )
            if appositive is not None and appositive in referents:
                person = referents[appositive][0]
                person.titles.add(word)
            else:
                determiner = parse.find_child(token_index, "det")
                is_definite = determiner is not None and parse.words[determiner] == "the"
                title_holders = (
                    candidate
                    for candidate in self._iter_antecedents(TokenPosition(sentence_index, token_index))
                    if word in candidate.titles
                )
                title_holder = next(title_holders, None) if is_definite else None
                person = title_holder or self._get_or_create_person(
                    get_surface_text(parse, parse.get_noun_phrase(token_index)).lower(), is_named=False
                )
            person.gender = person.gender or rules.get_gender(word)
            referents[token_index] = [person]

    def _resolve_pronouns(self, sentence_index: int) -> None:
        pronouns = rules.get_word_list("personPronouns")
        parse, referents = self._parses[sentence_index], self._referents[sentence_index]
        for token_index, word in enumerate(parse.words):
            if word in pronouns:
                people = [
                    candidate
                    for candidate in self._iter_antecedents(TokenPosition(sentence_index, token_index))
                    if candidate.matches_gender(rules.get_gender(word))
                ]
                # In "the mayor called him", "him" cannot refer to the subject.
                is_object = word in _OBJECT_PRONOUNS and parse.tags[token_index] != "PRP$"
                subject = _find_governing_subject(parse, token_index) if is_object else None
                agent = None if subject is None else self.get_referent(TokenPosition(sentence_index, subject))
                referents[token_index] = [person for person in dict.fromkeys(people) if person is not agent]

    def _iter_antecedents(self, position: TokenPosition) -> Iterator[Person]:
        """Yield the people mentioned before `position`: the nearest sentence first, and its subject first.

        Outside a quotation, people mentioned only inside one come last.
        """
        is_quoted, quoted_only = self._is_quoted(position), []
        for sentence_index in range(
            position.sentence_index, max(-1, position.sentence_index - _PRONOUN_WINDOW - 1), -1
        ):
            parse, referents = self._parses[sentence_index], self._referents[sentence_index]
            before = [
                token_index
                for token_index in referents
                if referents[token_index] and (sentence_index, token_index) < position
            ]
            for token_index in sorted(
                before,
                key=lambda token_index: (parse.deps[token_index] not in SUBJECT_RELATIONS, token_index),
            ):
                if is_quoted or not self._is_quoted(TokenPosition(sentence_index, token_index)):
                    yield referents[token_index][0]
                else:
                    quoted_only.append(referents[token_index][0])
        yield from quoted_only

    def _is_quoted(self, position: TokenPosition) -> bool:
        return any(
            position.token_index in quotation.token_span.positions
            for quotation in self._quotations[position.sentence_index]
        )


def _iter_person_names(parse: Parse) -> Iterator[_NameMention]:
    """Yield the person names in `parse`.

    In a headline a name's end is ambiguous, so it must start with a first name.
    """
    for token_span, tag in parse.names.items():
        name = _parse_name(parse, token_span) if tag == "PERSON" else None
        is_ambiguous = (
            name and len(name.words) > 1 and len(parse.words) > _MAX_SHORT_LINE_TOKENS and parse.is_headline()
        )
        if name and not (is_ambiguous and rules.get_gender(name.words[0]) is None):
            yield name


def _iter_untagged_surnames(parse: Parse, surnames: set[str]) -> Iterator[_NameMention]:
    """Yield the bare `surnames` that the tagger labelled as an organisation, a location or no name."""
    tagged_indexes = {
        token_index
        for token_span, tag in parse.names.items()
        for token_index in token_span.positions
        if tag == "PERSON" or len(token_span.positions) > 1
    }
    for token_index, token in enumerate(parse.tokens):
        if (
            token.text in surnames
            and token_index not in tagged_indexes
            and (name := _parse_name(parse, TokenSpan(token_index, token_index + 1)))
        ):
            yield name


def _parse_name(parse: Parse, token_span: TokenSpan) -> _NameMention | None:
    """Return the name in `token_span` without titles and middle initials, with the titles that precede it."""
    bare_words = [word.rstrip(".") for word in parse.words]
    start, end = token_span
    while start < end - 1 and (
        bare_words[start] in rules.get_word_list("titles") or parse.tokens[start].shape == Shape.LOWER
    ):
        start += 1
    end -= parse.words[end - 1] in ("'s", "'")
    if start >= end or parse.tokens[start].shape not in (Shape.TITLE, Shape.CAPITALS):
        return None
    words = get_surface_text(parse, TokenSpan(start, end)).split()
    words = [word for token_index, word in enumerate(words) if not token_index or len(word.rstrip(".")) > 1]
    first_title = start
    while first_title and bare_words[first_title - 1] in rules.get_word_list("titles"):
        first_title -= 1
    titles = frozenset(
        rules.get_word_mapping("shortTitles").get(title, title) for title in bare_words[first_title:start]
    )
    return _NameMention(
        TokenSpan(first_title, end), tuple(word.title() if word.isupper() else word for word in words), titles
    )


def _is_shorter_form(short: Sequence[str], long: Sequence[str]) -> bool:
    """Return whether `short` abbreviates `long`: "Ada Marsh" matches "Ada Lee Marsh", but not "Ada Marsh Jr."."""
    remaining = iter(long)
    omitted = {word.rstrip(".").lower() for word in long if word not in short}
    return all(word in remaining for word in short) and omitted.isdisjoint(
        rules.get_word_list("nameSuffixes")
    )


def _find_governing_subject(parse: Parse, token_index: int) -> int | None:
    subjects = (parse.find_subject(ancestor) for ancestor in parse.get_ancestors(token_index))
    return next((subject for subject in subjects if subject not in (None, token_index)), None)
