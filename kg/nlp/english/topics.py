"""Normalizes topic names, so that "battery", "batteries" and "the battery life" are grouped."""

from collections.abc import Callable, Iterator

from ..analysis import TokenSpan
from ..tokens import Shape
from ..types import Name, Subtopic, Topic
from . import rules
from .concepts import to_concept_name
from .parse import SUBJECT_RELATIONS, Parse
from .words import is_known_word

_MAX_WORDS = 4


def to_topic_name(text: str) -> str:
    """Return the topic name for the user input `text`: "The Batteries" gives "battery"."""
    words = to_concept_name(text).split("_")
    if (last := text.lower().rpartition(" ")[2]) in rules.get_word_list("ownPlurals"):
        words[-1] = last
    elif last == words[-1]:
        words[-1] = _singularize(last)
    return " ".join(words[1:] if len(words) > 1 and words[0] in rules.get_word_list("articles") else words)


def _singularize(noun: str) -> str:
    """Return the singular of a regular plural that the word table lists as its own lemma, such as "apps"."""
    is_plural = len(noun) > 3 and noun.endswith("s") and not noun.endswith(("ss", "us", "is", "as", "ics"))
    return noun[:-1] if is_plural and is_known_word(noun[:-1]) else noun


def get_surface_text(parse: Parse, token_span: TokenSpan) -> str:
    """Return the normalized words of `token_span`, spaced as in the text."""
    tokens = parse.tokens[token_span.start : token_span.end]
    return "".join(
        (" " if offset and token.start > tokens[offset - 1].end else "") + token.text
        for offset, token in enumerate(tokens)
    )


def find_topic_head(parse: Parse, token_span: TokenSpan) -> int:
    """Return the index of the head of the target `token_span`.

    Fragments parse poorly, so a non-noun head without arguments yields to the last noun.
    """
    head = parse.find_head(token_span)
    nouns = [token_index for token_index in token_span.positions if parse.tags[token_index].startswith("NN")]
    if (
        parse.tags[head].startswith("NN")
        or not nouns
        or parse.find_child(head, *SUBJECT_RELATIONS, "dobj") is not None
    ):
        return head
    return nouns[-1]


def extract_topic(parse: Parse, token_span: TokenSpan, expression: TokenSpan | None = None) -> Topic | None:
    """Return the topic of `token_span`, or None for a pronoun or vague word, which needs coreference.

    The words of the opinion's `expression` are no part of the topic.
    """
    excluded = expression.positions if expression else range(0)
    head = _find_compound_head(parse, find_topic_head(parse, token_span), excluded)
    if fixed_name := _match_fixed_topic(parse, head):
        return Topic(fixed_name, concept=fixed_name.replace(" ", "_"))
    tag, lemma = parse.tags[head], parse.lemmas[head]
    if prefixed := _join_prefix(parse, head):
        return Topic(prefixed, concept=prefixed)
    measured = (
        parse.find_prepositional_object(head, "of") if lemma in rules.get_word_list("measureNouns") else None
    )
    if measured is not None and measured > head and parse.tags[measured].startswith("NN"):
        # A name such as "Lots of Luck" includes the measure noun.
        return extract_topic(
            parse, TokenSpan(max(parse.get_noun_phrase(measured).start, head + 1), measured + 1), expression
        )
    if (
        tag.startswith(("PRP", "DT", "W", "CD", "RB", "CC", "IN", "MD", "UH"))
        or (lemma in rules.get_word_list("vagueNouns") and not _is_compound_modifier(parse, head - 1))
        or lemma == "url"
        or not lemma.strip("@")[:1].isalpha()
    ):
        return None
    if parse.tokens[head].shape == Shape.ADDRESS:
        return None if lemma == "@user" and not head else Topic(parse.tokens[head].text, kind="name")
    if lemma in rules.get_word_list("functioningVerbs") and (
        tag.startswith("V") or parse.words[head] == "works"
    ):
        return None
    if (
        phrasal := "".join(
            word for word in parse.lemmas[token_span.start : token_span.end] if word not in ("-", "it")
        )
    ) in rules.get_word_list("phrasalNouns"):
        return Topic(phrasal, concept=phrasal)
    if tag.startswith("V") and token_span.end - token_span.start > 1:
        affected = parse.find_child(head, "nsubjpass", "dobj")
        agent = parse.find_child(head, "nsubj")
        words = [agent, head] if affected is None else [head, affected]
        name = " ".join(
            parse.lemmas[token_index]
            for token_index in words
            if token_index is not None and parse.tags[token_index][0] in "NV"
        )
        return Topic(name, concept=lemma, kind="event")
    for name_span in (strip_article(parse, entity) for entity in parse.names):
        if head == name_span.end - 1 and parse.tokens[head].shape != Shape.LOWER and not parse.is_headline():
            return Topic(get_surface_text(parse, name_span), kind="name")
    if lemma == "job" and parse.lemmas[parse.heads[head]] == "do":
        return None  # "they did a great job"
    if tag in ("VBZ", "VBD") and parse.find_child(head, *SUBJECT_RELATIONS) is not None:
        return None
    start = _find_topic_start(parse, head, token_span, excluded)
    words_before = [word for word in parse.words[start:head] if word.isalnum()]
    if not words_before and lemma in rules.get_word_list("faultNouns"):
        return None
    if parse.words[head] in rules.get_word_list("ownPlurals") or len(lemma) == 1:
        last = parse.words[head]
    elif tag.startswith("NNP"):
        last = to_topic_name(parse.words[head])
    else:
        last = _singularize(lemma) if tag == "NNS" and lemma == parse.words[head] else lemma
    broader = (
        None
        if not words_before
        else words_before[-1]
        if last in rules.get_word_list("genericHeads")
        else last
    )
    return Topic(" ".join([*words_before, last]), broader, "_".join([*words_before, last]))


def _find_compound_head(parse: Parse, noun: int, excluded: range) -> int:
    """Return the index of the noun that ends the compound of `noun`: "lounge" for "class" in "class lounge"."""
    while _is_compound_modifier(parse, noun) and noun + 1 not in excluded:
        noun += 1
    return noun


def _is_compound_modifier(parse: Parse, index: int) -> bool:
    return (
        index >= 0
        and parse.deps[index] == "compound"
        and parse.heads[index] == index + 1
        and parse.tags[index][:2] == parse.tags[index + 1][:2] == "NN"
    )


def _match_fixed_topic(parse: Parse, head: int) -> str | None:
    """Return the three-word entry of `fixedTopics` that contains the token at `head`, or None."""
    window = range(max(0, head - 4), min(head + 5, len(parse.words)))
    indexes = [index for index in window if parse.words[index] not in ("-", "/")]
    for trigram in zip(indexes, indexes[1:], indexes[2:], strict=False):
        name = " ".join(parse.words[index] for index in trigram)
        if head in trigram and name in rules.get_word_list("fixedTopics"):
            return name
    return None


def _find_topic_start(parse: Parse, head: int, target: TokenSpan, excluded: range) -> int:
    """Return the index of the first word that narrows the noun at `head`, the head of `target`."""
    compound_start = parse.get_noun_phrase(head).start
    start, word_count = head, 1
    while start and word_count < _MAX_WORDS:
        index = start - 1
        word = parse.words[index]
        if word == "-" and index and parse.tokens[index - 1].end == parse.tokens[index].start:
            start -= 2  # "front-end design"
        elif f"{word} {parse.lemmas[start]}" in rules.get_word_list("fixedTopics"):
            start -= 1
        elif (
            (index in excluded and head not in excluded and not parse.tags[index].startswith("NN"))
            or word in rules.get_word_list("evaluativeAdjectives")
            or word in rules.get_word_list("incidentalAdjectives")
            or not (word.isalnum() and (index >= compound_start or _is_modifier(parse, index, target)))
        ):
            break
        else:
            start -= 1
        word_count += 1
    return start


def _is_modifier(parse: Parse, index: int, target: TokenSpan) -> bool:
    """Return whether the word at `index` narrows the noun after it. A tagged `target` is a core phrase."""
    tag = parse.tags[index]
    if index in target.positions and parse.deps[index] != "nsubj":
        is_particle = index > 0 and parse.words[index - 1] == "-"
        return is_particle or tag.startswith(("NN", "VBG", "VBN")) or tag in ("JJ", "VB")
    return parse.deps[index] == "amod" and parse.words[index] in rules.get_word_list("classifyingAdjectives")


def _join_prefix(parse: Parse, head: int) -> str | None:
    """Return a hyphenated word such as "co-worker" as one word, if `head` is any of its tokens."""
    for token_index in range(max(0, head - 2), min(head + 1, len(parse.words) - 2)):
        if (
            parse.words[token_index] in rules.get_word_list("prefixes")
            and parse.words[token_index + 1] == "-"
            and parse.tags[token_index + 2][:2] == "NN"
        ):
            return parse.words[token_index] + parse.lemmas[token_index + 2]
    return None


def extract_subtopics(parse: Parse, token_span: TokenSpan) -> Iterator[Subtopic]:
    """Yield the participants of the event in `token_span`: a verb ("was dismissed") or a noun ("the dismissal of")."""
    head = find_topic_head(parse, token_span)
    impact = rules.get_impacts().get(parse.lemmas[head])
    if parse.tags[head].startswith("V"):
        roles = [
            (child, "subject" if parse.deps[child] == "nsubj" else "object")
            for child in parse.children[head]
            if parse.deps[child] in ("nsubj", "nsubjpass", "dobj")
        ]
        if (agent := parse.find_prepositional_object(head, "by")) is not None:
            roles.append((agent, "subject"))
    elif impact:
        owners = (parse.find_prepositional_object(head, "of"), parse.find_child(head, "poss"))
        roles = [(owner, impact.role) for owner in owners if owner is not None]
    else:
        return
    negation_sign = -1 if parse.find_child(head, "neg") is not None else 1
    for token_index, role in roles:
        phrase = parse.get_noun_phrase(token_index)
        if topic := extract_topic(parse, phrase):
            yield Subtopic(
                parse.to_character_span(phrase),
                topic,
                negation_sign * impact.effect if impact and impact.role == role else 0,
            )


def extract_names(parse: Parse, get_full_name: Callable[[int], str | None]) -> Iterator[Name]:
    """Yield the named entities of `parse`. `get_full_name` maps a token index to its referent's name."""
    for token_span, tag in parse.names.items():
        token_span = strip_article(parse, token_span)
        if any(
            token.shape in (Shape.TITLE, Shape.CAPITALS)
            for token in parse.tokens[token_span.start : token_span.end]
        ):
            person = get_full_name(token_span.end - 1)
            kind = _find_hypernym(parse, token_span.end - 1)
            yield Name(
                parse.to_character_span(token_span),
                person or get_surface_text(parse, token_span),
                "PERSON" if person else tag,
                kind,
            )


def strip_article(parse: Parse, token_span: TokenSpan) -> TokenSpan:
    start = token_span.start + (
        parse.words[token_span.start] == "the" and token_span.end - token_span.start > 1
    )
    return TokenSpan(
        start, token_span.end - (parse.words[token_span.end - 1] == "'s" and token_span.end - start > 1)
    )


def _find_hypernym(parse: Parse, token_index: int) -> str | None:
    """Return the hypernym that the text gives for the name at `token_index`.

    Examples: "cars like Honda", "brands such as Jeep and Honda", "Honda, a carmaker", "the director John Dahl".
    """
    while parse.deps[token_index] == "conj" and parse.heads[token_index] != token_index:
        token_index = parse.heads[token_index]
    head = parse.heads[token_index]
    kind = head if parse.deps[token_index] == "appos" else parse.find_child(token_index, "appos")
    if parse.deps[token_index] == "pobj" and (
        parse.words[head] in ("like", "including") or parse.words[head - 1] == "such"
    ):
        kind = parse.heads[head]
    return parse.lemmas[kind] if kind is not None and parse.tags[kind] in ("NN", "NNS") else None
