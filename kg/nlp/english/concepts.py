"""Finds the concepts in a sentence: phrases first, longest first, then syntactic pairs, then words."""

from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import chain
from typing import NamedTuple

from ..analysis import TokenSpan
from ..tokens import Shape
from ..types import LEARNED_TIERS, Lexicon, Prior, Sense, WordClass
from .identity_terms import mask_identity_terms
from .parse import Parse
from .patterns import NEGATION_WINDOW, Operator, get_forward_scope
from .rules import get_word_list, get_word_mapping
from .tokenizer import split_sentences
from .words import get_base_form

MAX_PHRASE_WORDS = 6
EXCESS_CONCEPT = "too_much"
ABSENCE_CONCEPT = "absence_of"
"""Represents a negation with no polar word in its scope: "it does not connect" is usually a complaint."""
_MIN_POLAR_PRIOR = 0.15

_WORD_CLASSES: dict[str, WordClass] = {"JJ": "adjective", "RB": "adverb", "VB": "verb", "NN": "noun"}
_OTHER_TAGS = frozenset({"UH", "FW", "RP", "ADD", "XX", "NFP", "SYM", "LS", "AFX"})
_PAIR_RELATIONS = frozenset({"dobj", "amod", "prt", "nsubj", "nsubjpass", "acomp"})

Phrase = tuple[str, tuple[int, ...]]
"""A concept's name, and the indexes of its tokens."""


class ConceptMatch(NamedTuple):
    sense: Sense
    anchor: int
    """The index of the token whose position in the tree determines which patterns apply."""
    positions: tuple[int, ...]

    @property
    def token_span(self) -> TokenSpan:
        return TokenSpan(min(self.positions), max(self.positions) + 1)


def to_concept_name(text: str) -> str:
    """Return the concept name for the user input `text`: "Batteries died" gives battery_die."""
    words = (token.word for sentence in split_sentences(text.replace("_", " ")) for token in sentence)
    return "_".join(get_base_form(word) for word in words if word != "-")


def find_word_senses(parse: Parse) -> dict[int, Sense]:
    """Return the sense of each token of `parse` that can be a concept, by token index. Identity terms are excluded."""
    glosses = get_word_mapping("glosses")
    grammar_words = get_word_list("grammarWords")
    senses: dict[int, Sense] = {}
    for token_index, (token, lemma, tag) in enumerate(
        zip(parse.tokens, parse.lemmas, parse.tags, strict=True)
    ):
        if token.shape == Shape.PICTURE or lemma in glosses:
            senses[token_index] = lemma, "other"
        elif token.shape != Shape.ADDRESS and lemma not in grammar_words and lemma[0].isalpha():
            word_class = _WORD_CLASSES.get(tag[:2]) or ("other" if tag in _OTHER_TAGS else None)
            if word_class:
                senses[token_index] = lemma, word_class
    masked_tokens = mask_identity_terms(parse.tokens)
    return {token_index: sense for token_index, sense in senses.items() if token_index not in masked_tokens}


def iter_phrases(parse: Parse, lemmas: Sequence[str]) -> Iterator[Phrase]:
    """Yield every n-gram of `lemmas`, longest first, and then every dependency pair."""
    sequences: list[list[int]] = [[]]
    for token_index, lemma in enumerate(lemmas):
        if lemma[0].isalnum() or lemma[0] == "'":
            sequences[-1].append(token_index)
        elif lemma != "-" and sequences[-1]:
            sequences.append([])
    lemma_sequences = [[lemmas[token_index] for token_index in sequence] for sequence in sequences]
    for length in range(MAX_PHRASE_WORDS, 1, -1):
        for sequence, words in zip(sequences, lemma_sequences, strict=True):
            for start in range(len(sequence) - length + 1):
                yield "_".join(words[start : start + length]), tuple(sequence[start : start + length])
    yield from iter_dependency_pairs(parse, lemmas)


def iter_dependency_pairs(parse: Parse, lemmas: Sequence[str]) -> Iterator[Phrase]:
    for token_index, dep in enumerate(parse.deps):
        if (
            dep in _PAIR_RELATIONS
            and parse.tags[token_index][0] in "NJRV"
            and lemmas[head := parse.heads[token_index]] != "be"
        ):
            first, second = (token_index, head) if dep in ("amod", "nsubj") else (head, token_index)
            yield f"{lemmas[first]}_{lemmas[second]}", (first, second)


def iter_verb_object_pairs(
    parse: Parse, senses: Mapping[int, Sense], priors: Mapping[Sense, Prior]
) -> Iterator[Phrase]:
    """Yield the pairs of a non-polar verb and a polar object, which the primitives may score: "allay fears"."""
    for token_index, dep in enumerate(parse.deps):
        verb = parse.heads[token_index]
        if (
            dep == "dobj"
            and verb in senses
            and _is_polar(priors, senses.get(token_index))
            and not _is_polar(priors, senses[verb])
        ):
            yield f"{parse.lemmas[verb]}_{parse.lemmas[token_index]}", (verb, token_index)


def match_concepts(
    parse: Parse,
    operators: list[Operator],
    senses: dict[int, Sense],
    lexicon: Lexicon,
    priors: Mapping[Sense, Prior],
) -> tuple[list[ConceptMatch], list[Operator]]:
    """Return the concept matches, and the `operators` that no phrase absorbs ("cannot wait" absorbs "not")."""
    nonpolar_indexes = {
        token_index
        for operator in operators
        if operator.is_nonpolar
        for token_index in operator.token_span.positions
    }
    matches, matched_indexes = [], set[int]()
    known_phrases = _iter_known_phrases(parse, nonpolar_indexes, senses, lexicon, priors)
    for name, positions in chain(known_phrases, _iter_reversals(parse, operators, senses, priors)):
        if matched_indexes.isdisjoint(positions):
            matched_indexes.update(positions)
            content_indexes = [
                index for index in positions if index in senses and index not in nonpolar_indexes
            ]
            anchor = _select_anchor(parse, positions, content_indexes or positions)
            word_class = "phrase" if len(positions) > 1 else senses.get(anchor, (name, "other"))[1]
            matches.append(ConceptMatch((name, word_class), anchor, positions))
    operators = [
        operator
        for operator in operators
        if not (operator.is_nonpolar and operator.token_span.start in matched_indexes)
    ]
    for token_span, rule in operators:
        if rule.kind == "Excess":
            matches.append(ConceptMatch((EXCESS_CONCEPT, "phrase"), token_span.start, (token_span.start,)))
    matches += [
        ConceptMatch(sense, token_index, (token_index,))
        for token_index, sense in senses.items()
        if token_index not in matched_indexes and token_index not in nonpolar_indexes
    ]
    for token_span, rule in operators:
        if rule.name in get_word_list("negators") and (
            absence := _match_absence(parse, token_span, matches, senses, priors)
        ):
            matches.append(absence)
    return sorted(matches, key=lambda match: match.anchor), operators


def _select_anchor(parse: Parse, positions: Sequence[int], candidates: Sequence[int]) -> int:
    """Return the first of `candidates`, or the last if a negator splits `positions`, so that it is in its scope."""
    is_split = any(
        index not in positions and parse.lemmas[index] in get_word_list("negators")
        for index in range(min(positions), max(positions))
    )
    return max(candidates) if is_split else candidates[0]


def _iter_known_phrases(
    parse: Parse,
    nonpolar_indexes: Set[int],
    senses: Mapping[int, Sense],
    lexicon: Lexicon,
    priors: Mapping[Sense, Prior],
) -> Iterator[Phrase]:
    """Yield the calibrated phrases, then SenticNet's.

    Those are less reliable than learned priors, so they match only where no word has a nonzero one.
    """
    calibrated, published = lexicon.calibrated_phrases, lexicon.published_phrases
    published_matches = []
    for name, positions in iter_phrases(parse, parse.lemmas):
        if name in calibrated:
            yield name, positions
        elif name in published:
            published_matches.append((name, positions))
    for name, positions in published_matches:
        word_priors = [priors.get(senses[token_index]) for token_index in positions if token_index in senses]
        learned = [prior.value for prior in word_priors if prior and prior.via in LEARNED_TIERS]
        if len(learned) < len(word_priors) and not any(learned) and nonpolar_indexes.isdisjoint(positions):
            yield name, positions


def _iter_reversals(
    parse: Parse, operators: list[Operator], senses: Mapping[int, Sense], priors: Mapping[Sense, Prior]
) -> Iterator[Phrase]:
    """Yield the verb-object pairs whose primitive inverts the object's polarity."""
    for name, (verb, noun) in iter_verb_object_pairs(parse, senses, priors):
        prior = priors.get((name, "phrase"))
        is_inverted = prior and prior.via == "primitive" and prior.value * priors[senses[noun]].value < 0
        if is_inverted and not any(
            verb in token_span.positions or noun in token_span.positions for token_span, _ in operators
        ):
            yield name, (verb, noun)


def _match_absence(
    parse: Parse,
    negation: TokenSpan,
    matches: list[ConceptMatch],
    senses: Mapping[int, Sense],
    priors: Mapping[Sense, Prior],
) -> ConceptMatch | None:
    scope = get_forward_scope(parse, negation)[:NEGATION_WINDOW]
    negated_matches = [match for match in matches if match.anchor in scope]
    if not negated_matches or any(
        _is_polar(priors, senses.get(m.anchor)) or len(m.positions) > 1 for m in negated_matches
    ):
        return None
    return ConceptMatch(
        (ABSENCE_CONCEPT, "phrase"), negation.start, (negation.start, negated_matches[0].anchor)
    )


def _is_polar(priors: Mapping[Sense, Prior], sense: Sense | None) -> bool:
    return sense is not None and sense in priors and abs(priors[sense].value) > _MIN_POLAR_PRIOR
