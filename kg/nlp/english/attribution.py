"""Corrects the holders of reported opinions: speech that continues past a conjunction, wishes and citations."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..analysis import Roles, TokenSpan
from . import rules
from .parse import Parse
from .roles import find_event_verb, iter_source_triggers


class Citation(NamedTuple):
    """The token indexes in "Lee cited Kim's insults about Joe"."""

    citer: int
    author: int
    target: int | None


class Wish(NamedTuple):
    """In "Lee hopes that Kim resigns", an opinion of Lee's on Kim with the `sign` of the event's impact."""

    roles: Roles
    sign: int
    extent: TokenSpan


class _Speech(NamedTuple):
    speaker: int
    verb: int
    continuation: Sequence[str]
    """The words from the conjunction after the reported clause to the end of the next opinion's expression."""


def attribute_holders(parse: Parse, opinions: Sequence[Roles]) -> list[Roles]:
    """Return `opinions`, which are in text order, with the holders that the syntax gives."""
    attributed: list[Roles] = []
    for roles in opinions:
        roles = reassign_citation(parse, roles)
        previous = attributed[-1] if attributed else None
        if previous and previous.holder and roles.holder in (None, previous.holder):
            speech = _find_preceding_speech(parse, previous.holder, previous.expression, roles.expression)
            if speech:
                roles = roles._replace(holder=None if _is_rebuttal(parse, speech) else previous.holder)
        if roles.holder is None and (speaker := _find_speaker(parse, roles.expression)) is not None:
            roles = roles._replace(holder=parse.get_noun_phrase(speaker))
        attributed.append(roles)
    return attributed


def _find_speaker(parse: Parse, expression: TokenSpan) -> int | None:
    """Return the person whose speech verb directly governs the clause of `expression`."""
    clause = parse.find_clause_head(parse.find_head(expression))
    for verb, speaker in iter_source_triggers(parse, parse.find_head(expression)):
        if parse.deps[clause] == "ccomp" and parse.heads[clause] == verb and _is_person(parse, speaker):
            return speaker
    return None


def _is_person(parse: Parse, token_index: int) -> bool:
    return (
        parse.tags[token_index].startswith("NNP")
        or parse.words[token_index] in rules.get_word_list("personPronouns")
        or parse.lemmas[token_index] in rules.get_person_nouns()
    )


def _find_preceding_speech(
    parse: Parse, holder: TokenSpan, reported: TokenSpan, expression: TokenSpan
) -> _Speech | None:
    """Return the third party's speech that contains `reported`, if "and" or "but" joins `expression` to it."""
    speaker = parse.find_head(holder)
    triggers = iter_source_triggers(parse, parse.find_head(reported))
    verb = next((verb for verb, source in triggers if source == speaker and verb < reported.start), None)
    between = range(reported.end, expression.start)
    conjunction = next((index for index in between if parse.words[index] in ("and", "but")), None)
    if verb is None or conjunction is None or parse.words[speaker] in rules.get_word_list("writerPronouns"):
        return None
    clause = range(conjunction, expression.end)
    has_other_source = any(
        parse.words[index] in ("i", "we")
        or (
            rules.get_trigger(parse.lemmas[index], parse.tags[index])
            and parse.find_child(index, "nsubj") is not None
        )
        for index in clause
    )
    return None if has_other_source else _Speech(speaker, verb, parse.words[conjunction : expression.end])


def _is_rebuttal(parse: Parse, speech: _Speech) -> bool:
    """Return whether the writer contradicts `speech`: "the waiter said it was fresh, but it was rotten"."""
    conjunction, *words = speech.continuation
    has_same_subject = words[0] in ("it", "they", "that", "this")
    is_named = parse.tags[speech.speaker].startswith("NNP")
    is_doubted = not is_named or parse.lemmas[speech.verb] in rules.get_word_list("contestedVerbs")
    return conjunction == "but" and (
        (has_same_subject and is_doubted) or not rules.get_word_list("rebuttalWords").isdisjoint(words)
    )


def find_citation(parse: Parse, expression: TokenSpan) -> Citation | None:
    """Return the citation of another person's words that contains `expression`, or None."""
    head = parse.find_head(expression)
    for verb in (head, *parse.get_ancestors(head)):
        if parse.lemmas[verb] not in rules.get_word_list("citingVerbs") or parse.tags[verb][0] != "V":
            continue
        citer, cited = parse.find_subject(verb), parse.find_child(verb, "dobj", "ccomp")
        if parse.lemmas[verb] == "point":
            cited = parse.find_prepositional_object(verb, "to")
        if citer is None or cited is None or parse.lemmas[cited] == "be":
            continue
        clause = cited if parse.tags[cited][0] == "V" else parse.find_child(cited, "relcl", "acl")
        authors = [parse.find_child(cited, "poss"), parse.find_prepositional_object(cited, "by", "from")]
        targets = [parse.find_prepositional_object(cited, "about", "of", "on", "against", "at")]
        if clause is not None:
            authors += [parse.find_child(clause, "nsubj"), parse.find_prepositional_object(clause, "by")]
            targets += [
                parse.find_prepositional_object(clause, "about", "on", "against", "at"),
                parse.find_child(clause, "dobj"),
            ]
        author = next((index for index in authors if index is not None and _is_person(parse, index)), None)
        target = next(
            (index for index in targets if index is not None and parse.tags[index].startswith(("NN", "PRP"))),
            None,
        )
        is_speech = parse.lemmas[cited] in rules.get_word_list("utterances") or rules.get_trigger(
            parse.lemmas[cited], parse.tags[cited]
        )
        if author is not None and is_speech:
            return Citation(citer, author, target)
    return None


def reassign_citation(parse: Parse, roles: Roles) -> Roles:
    """Return `roles` with a cited opinion's author as its holder. The citer's opinion of the author is kept."""
    citation = find_citation(parse, roles.expression)
    if citation is None or (roles.holder and citation.citer not in roles.holder.positions):
        return roles
    if roles.holder and roles.target and citation.author in roles.target.positions:
        return roles
    target = roles.target if citation.target is None else parse.get_noun_phrase(citation.target)
    is_citer = target is not None and citation.citer in target.positions
    return roles._replace(holder=parse.get_noun_phrase(citation.author), target=None if is_citer else target)


def iter_wishes(parse: Parse) -> Iterator[Wish]:
    """Yield each third party's hope or wish for an event that is good or bad for a participant."""
    for verb, lemma in enumerate(parse.lemmas):
        trigger = rules.get_trigger(lemma, parse.tags[verb])
        if not trigger or trigger.name != "desiring" or parse.find_child(verb, "neg") is not None:
            continue
        holder, event = parse.find_subject(verb), find_event_verb(parse, verb)
        if holder is None or event is None or parse.words[holder] in rules.get_word_list("writerPronouns"):
            continue
        impact = rules.get_impacts().get(parse.lemmas[event])
        if impact is None:
            continue
        participant = parse.find_child(
            event, *(("nsubj",) if impact.role == "subject" else ("nsubjpass", "dobj"))
        )
        if participant is not None and parse.tags[participant].startswith("NN"):
            sign = impact.effect if parse.find_child(event, "neg") is None else -impact.effect
            roles = Roles(
                TokenSpan(event, event + 1), parse.get_noun_phrase(participant), parse.get_noun_phrase(holder)
            )
            yield Wish(roles, sign, TokenSpan(verb, max(event, participant) + 1))
