"""Builds frames from opinion roles, resolving each holder and topic, including pronouns."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ...document import Span
from ..analysis import Roles, TokenSpan
from ..types import Frame, Name, Pattern, Rival, Topic
from . import rules
from .comparisons import Comparison, find_comparison
from .draft import DEFAULT_POLAR_TOTAL, SentenceDraft
from .parse import Parse
from .people import Person, PersonResolver
from .quotations import TokenPosition, find_quotations
from .reasons import find_reason_matches
from .roles import compute_orientation, find_event_verb, find_implied_target, find_patient, find_trigger
from .topics import (
    extract_names,
    extract_subtopics,
    extract_topic,
    find_topic_head,
    get_surface_text,
    strip_article,
)

_PRONOUN_WINDOW = 2
"""The number of preceding sentences to search for the antecedent of "it" or "they"."""
_MIN_COMPARATIVE_TOTAL = 0.1
"""A comparative whose priors sum to less has no sign of its own."""


class _Holder(NamedTuple):
    span: Span
    name: str | None
    """None for the writer."""
    is_entity: bool = False
    person: Person | None = None


class FrameBuilder:
    """Builds the frames of one passage's sentences in order, tracking mentions for coreference."""

    def __init__(self, parses: Sequence[Parse], subject: str | None) -> None:
        self._parses = parses
        self._subject = Topic(subject, kind="subject") if subject else None
        self._quotations = find_quotations(parses)
        self._people = PersonResolver(parses, self._quotations)
        self._mentions: dict[str, tuple[int, Topic]] = {}
        self._holders: dict[str, _Holder] = {}
        self._last_holder: _Holder | None = None
        self._sentence_index = 0

    def fork_state(self) -> "FrameBuilder":
        """Return a copy whose frames do not affect this builder's pronoun resolution."""
        fork = copy.copy(self)
        fork._mentions, fork._holders = dict(self._mentions), dict(self._holders)
        return fork

    def advance_sentence(self) -> None:
        parse = self._parses[self._sentence_index]
        self._record_mentions(parse, len(parse.words))
        self._sentence_index += 1

    def find_names(self) -> tuple[Name, ...]:
        """Return the current sentence's named entities, with each person's full name."""
        parse = self._parses[self._sentence_index]
        return tuple(extract_names(parse, self._get_full_name))

    def _get_full_name(self, token_index: int) -> str | None:
        person = self._people.get_referent(TokenPosition(self._sentence_index, token_index))
        return person.name if person and person.is_named else None

    def build_frame(self, draft: SentenceDraft, roles: Roles) -> Frame:
        """Return the frame for `roles` in the current sentence, `draft`. A comparison may change its target."""
        parse = draft.parse
        comparison = find_comparison(parse, roles, self._subject.name if self._subject else None)
        if comparison is None:
            return self.build_literal_frame(draft, roles)
        frame = self.build_literal_frame(draft, roles._replace(target=comparison.target), comparison)
        rivals = (
            Rival(parse.to_character_span(span), topic)
            for span in comparison.rivals
            if (topic := self._resolve_rival(parse, span))
        )
        frame = replace(frame, rivals=tuple(rivals))
        cues = list(draft.cues.values())
        graph_total = sum(cues[index].pattern_gain * cues[index].prior for index in frame.cues)
        if not comparison.is_inverted and comparison.target == roles.target:
            return frame
        # The model's terms were predicted for another target, so the priors decide the sign.
        frame = replace(frame, remainder=0.0)
        if abs(graph_total) < _MIN_COMPARATIVE_TOTAL:
            return frame
        sign = math.copysign(1.0, frame.orientation * graph_total)
        return replace(
            frame, remainder=sign * max(0.0, DEFAULT_POLAR_TOTAL - sign * frame.compute_total(cues))
        )

    def _resolve_rival(self, parse: Parse, token_span: TokenSpan) -> Topic | None:
        head = find_topic_head(parse, token_span)
        person = self._people.get_referent(TokenPosition(self._sentence_index, head))
        return (
            Topic(person.name, kind="name")
            if person and person.is_named
            else extract_topic(parse, token_span)
        )

    def build_literal_frame(
        self, draft: SentenceDraft, roles: Roles, comparison: Comparison | None = None
    ) -> Frame:
        """Return the frame for `roles` in `draft`, keeping its target. `comparison` sets its orientation."""
        parse = draft.parse
        frame_cues = {
            cue_index: cue
            for cue_index, (anchor, cue) in enumerate(draft.cues.items())
            if anchor in roles.expression.positions
        }
        patterns = next(iter(frame_cues.values())).patterns if frame_cues else ()
        target = _find_event_target(parse, roles) or roles.target
        trigger = find_trigger(parse, roles)
        holder = self._resolve_holder(roles)
        is_inverted = bool(comparison and comparison.is_inverted)
        described = target or (None if is_inverted else find_implied_target(parse, roles.expression))
        if comparison and described and any(described.end == rival.end for rival in comparison.rivals):
            described = None
        topic = self._resolve_topic(parse, described, holder and holder.person, roles.expression)
        if topic in (None, self._subject) and (patient := find_patient(parse, roles.expression)):
            topic = extract_topic(parse, patient) or topic
        if topic and holder and holder.name and topic.name in (holder.name, holder.name.removesuffix("s")):
            topic = None  # a holder that is its own topic usually indicates a parse error
        return Frame(
            expression=(parse.to_character_span(roles.expression),),
            cues=tuple(frame_cues),
            target=(parse.to_character_span(_include_article(parse, target)),) if target else (),
            topic=topic,
            subtopics=tuple(extract_subtopics(parse, target)) if target else (),
            holder=(holder.span,) if holder else (),
            holder_name=holder.name if holder else None,
            holder_is_entity=bool(holder and holder.is_entity),
            trigger=(parse.to_character_span(trigger),) if trigger else (),
            orientation=_compute_frame_orientation(parse, patterns, roles, comparison),
            remainder=roles.remainder * draft.gain,
            reason_matches=tuple(find_reason_matches(parse, roles.expression, topic)),
        )

    def _resolve_topic(
        self,
        parse: Parse,
        target: TokenSpan | None,
        holder: Person | None,
        expression: TokenSpan | None = None,
    ) -> Topic | None:
        if target is None:
            return self._subject
        head = find_topic_head(parse, target)
        word = parse.words[head]
        person = self._people.get_referent(TokenPosition(self._sentence_index, head), other_than=holder)
        if person and person.is_named:
            return Topic(person.name, kind="name")
        if word in rules.get_word_list("personPronouns"):
            return Topic(person.name, concept=person.name.replace(" ", "_")) if person else None
        if topic := extract_topic(parse, target, expression):
            self._mentions[_get_agreement_class(parse, head)] = self._sentence_index, topic
            return topic
        if (
            parse.tags[head].startswith("V")
            and (agent := parse.find_subject(head)) is not None
            and agent != head
        ):
            is_nominal = parse.tags[agent][0] in "NP"
            return (
                self._resolve_topic(parse, TokenSpan(agent, agent + 1), holder)
                if is_nominal
                else self._subject
            )
        if word in rules.get_word_list("writerPronouns"):
            return None
        if word not in rules.get_word_list("pluralPronouns") and word != "it":
            return self._subject
        self._record_mentions(parse, head)
        mention_sentence, topic = self._mentions.get(_get_agreement_class(parse, head), (0, None))
        # In a review, "it" in a new sentence usually refers to the product, not to the last mention.
        window = 0 if self._subject and word == "it" else _PRONOUN_WINDOW
        return topic if topic and self._sentence_index - mention_sentence <= window else self._subject

    def _record_mentions(self, parse: Parse, end: int) -> None:
        """Record the antecedents before token index `end`.

        A pronoun prefers the last subject or target, then the row's subject, then an object.
        """
        deps = ("nsubj", "nsubjpass") if self._subject else ("nsubj", "nsubjpass", "dobj", "attr")
        for token_index in range(end):
            if parse.deps[token_index] in deps and parse.tags[token_index].startswith("NN"):
                agreement = _get_agreement_class(parse, token_index)
                is_recorded = self._mentions.get(agreement, (-1,))[0] == self._sentence_index
                if not is_recorded and (topic := extract_topic(parse, parse.get_noun_phrase(token_index))):
                    self._mentions[agreement] = self._sentence_index, topic

    def _resolve_holder(self, roles: Roles) -> _Holder | None:
        """Return the holder of `roles`. Inside a quotation it is the speaker, unless the quotation names another."""
        holder = _skip_weekday(self._parses[self._sentence_index], roles.holder) if roles.holder else None
        explicit_holder = self._create_holder(self._sentence_index, holder) if holder else None
        for quoted_span, speaker in self._quotations[self._sentence_index]:
            names_another = (
                holder and holder.start in quoted_span.positions and explicit_holder and explicit_holder.name
            )
            if speaker and roles.expression.start in quoted_span.positions and not names_another:
                return self._create_holder(
                    speaker.sentence_index,
                    self._parses[speaker.sentence_index].get_noun_phrase(speaker.token_index),
                )
        return explicit_holder

    def _create_holder(self, sentence_index: int, token_span: TokenSpan) -> _Holder:
        parse = self._parses[sentence_index]
        head, span = find_topic_head(parse, token_span), parse.to_character_span(token_span)
        word = parse.words[head]
        if (
            word in rules.get_word_list("writerPronouns")
            or word in rules.get_word_list("readerPronouns")
            or (word == "@user" and not head)
        ):
            return _Holder(span, None)
        if person := self._people.get_referent(TokenPosition(sentence_index, head)):
            return _Holder(span, person.name, person.has_full_name, person)
        if word in rules.get_word_list("pluralPronouns") or word == "it":
            if self._last_holder:
                return self._last_holder._replace(span=span)
            mention = self._mentions.get(_get_agreement_class(parse, head))
            return _Holder(span, mention[1].name if mention else word)
        entity = next((name for name in parse.names if head == name.end - 1), None)
        is_entity = entity is not None and parse.tokens[head].text != word
        has_determiner = parse.tags[token_span.start] in ("DT", "PRP$") and token_span.start < head
        name = get_surface_text(
            parse,
            strip_article(parse, entity)
            if entity
            else TokenSpan(token_span.start + has_determiner, token_span.end),
        )
        holder = _Holder(
            span, name if is_entity or parse.tags[head].startswith("NNP") else name.lower(), is_entity
        )
        # "The union" after "the rail union" is the same holder.
        earlier_holder = self._holders.get(word)
        if earlier_holder and earlier_holder.name and earlier_holder.name.lower().endswith(name.lower()):
            holder = earlier_holder._replace(span=span)
        if word not in rules.get_word_list("personPronouns"):
            self._last_holder = self._holders[word] = holder
        return holder


def _compute_frame_orientation(
    parse: Parse, patterns: Sequence[Pattern], roles: Roles, comparison: Comparison | None
) -> float:
    if comparison is None:
        return compute_orientation(parse, patterns, roles.expression, roles.target)
    # "It could not be better than this" keeps the sign of its comparative.
    is_inverted = comparison.is_inverted and all(pattern.name != "unsurpassed" for pattern in patterns)
    return (-1.0 if is_inverted else 1.0) * compute_orientation(parse, patterns)


def _skip_weekday(parse: Parse, holder: TokenSpan) -> TokenSpan | None:
    """Return `holder` or, if it is a weekday ("Monday's criticism"), the governing subject."""
    head = find_topic_head(parse, holder)
    if parse.words[head] not in rules.get_word_list("weekdays"):
        return holder
    subjects = (parse.find_subject(ancestor) for ancestor in parse.get_ancestors(head))
    named_subjects = (
        token_index
        for token_index in subjects
        if token_index is not None and parse.tags[token_index] in ("NNP", "PRP") and token_index != head
    )
    return next(map(parse.get_noun_phrase, named_subjects), None)


def _get_agreement_class(parse: Parse, token_index: int) -> str:
    word = parse.words[token_index]
    if word in rules.get_word_list("pluralPronouns") or parse.tags[token_index] in ("NNS", "NNPS"):
        return "plural"
    is_name = any(
        token_index in token_span.positions for token_span, tag in parse.names.items() if tag == "PERSON"
    )
    return "person" if is_name or word in rules.get_person_nouns() else "thing"


def _find_event_target(parse: Parse, roles: Roles) -> TokenSpan | None:
    """Return the event clause of `roles`, if any: in "glad the minister was dismissed", the whole clause."""
    verb = find_event_verb(parse, parse.find_head(roles.expression))
    if verb is None or parse.lemmas[verb] not in rules.get_impacts():
        return None
    start, end = parse.get_subtree_span(verb)
    clause = TokenSpan(start + (parse.deps[start] == "mark"), end - (parse.deps[end - 1] == "punct"))
    return clause if roles.target is None or roles.target.start in clause.positions else None


def _include_article(parse: Parse, target: TokenSpan) -> TokenSpan:
    has_article = target.start > 0 and parse.words[target.start - 1] in rules.get_word_list("articles")
    return TokenSpan(target.start - has_article, target.end)
