"""Finds direct speech, and the words that name its speaker."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..analysis import TokenSpan
from . import rules
from .parse import Parse


class TokenPosition(NamedTuple):
    """The position of a token in a passage."""

    sentence_index: int
    token_index: int


class Quotation(NamedTuple):
    """The part of one sentence that is between quotation marks."""

    token_span: TokenSpan
    speaker: TokenPosition | None


def find_quotations(parses: Sequence[Parse]) -> list[list[Quotation]]:
    """Return the quoted spans of each of `parses`. A quotation may cover several sentences."""
    quotations: list[list[Quotation]] = [[] for _ in parses]
    mark_pairs = list(_iter_mark_pairs(parses))
    for opening, closing in mark_pairs:
        for sentence_index in range(opening.sentence_index, closing.sentence_index + 1):
            start = opening.token_index if sentence_index == opening.sentence_index else 0
            end = (
                closing.token_index
                if sentence_index == closing.sentence_index
                else len(parses[sentence_index].words)
            )
            quotations[sentence_index].append(Quotation(TokenSpan(start, end), None))
    speakers = {
        sentence_index: _find_speaker(parses, sentence_index, quoted)
        for sentence_index, quoted in enumerate(quotations)
        if quoted
    }
    last_speaker, last_sentence = None, -2
    for opening, closing in mark_pairs:
        speaker = speakers[closing.sentence_index] or speakers[opening.sentence_index]
        if not speaker and opening.token_index == 0 and opening.sentence_index:
            # A standalone quotation continues the previous one, or the previous sentence's reported speech.
            is_continuation = last_sentence == opening.sentence_index - 1
            speaker = (
                last_speaker if is_continuation else _find_speaker(parses, opening.sentence_index - 1, [])
            )
        for sentence_index in range(opening.sentence_index, closing.sentence_index + 1):
            quotations[sentence_index] = [
                quotation._replace(speaker=speaker)
                if opening <= (sentence_index, quotation.token_span.start) <= closing
                else quotation
                for quotation in quotations[sentence_index]
            ]
        last_speaker, last_sentence = speaker, closing.sentence_index
    return quotations


def _iter_mark_pairs(parses: Sequence[Parse]) -> Iterator[tuple[TokenPosition, TokenPosition]]:
    """Yield each opening mark with its closing mark.

    A multi-paragraph quotation opens each paragraph and closes only the last.
    """
    opened: dict[str, TokenPosition] = {}
    for sentence_index, parse in enumerate(parses):
        for token_index, mark in enumerate(parse.words):
            if mark not in "\"'" or (mark == "'" and '"' in opened):
                continue
            adjoins_next = (
                token_index + 1 < len(parse.words)
                and parse.tokens[token_index + 1].start == parse.tokens[token_index].end
            )
            adjoins_previous = (
                token_index > 0 and parse.tokens[token_index - 1].end == parse.tokens[token_index].start
            )
            if mark in opened and (adjoins_previous or not adjoins_next):
                yield opened.pop(mark), TokenPosition(sentence_index, token_index)
                opened.clear()
            elif mark in opened and token_index:
                opened[mark] = TokenPosition(
                    sentence_index, token_index
                )  # the previous opening mark was never closed
            elif not adjoins_previous and (adjoins_next or mark == '"'):
                opened.setdefault(mark, TokenPosition(sentence_index, token_index))


def _find_speaker(
    parses: Sequence[Parse], sentence_index: int, quoted: Sequence[Quotation]
) -> TokenPosition | None:
    """Return the position of the subject of a speech verb outside the `quoted` spans."""
    parse = parses[sentence_index]
    outside = [
        token_index
        for token_index in range(len(parse.words))
        if not any(token_index in quotation.token_span.positions for quotation in quoted)
    ]
    for token_index in outside:
        trigger = rules.get_trigger(parse.lemmas[token_index], parse.tags[token_index])
        is_speech = parse.lemmas[token_index] in rules.get_word_list("sayingVerbs") or (
            trigger and trigger.holder_role == "subject"
        )
        if (
            is_speech
            and parse.deps[token_index] != "acl"
            and parse.find_child(token_index, "auxpass") is None
        ):
            subjects = (parse.find_subject(token_index), parse.find_child(token_index, "dobj", "npadvmod"))
            speaker = next((word for word in subjects if word in outside), None)
            if speaker is not None and parse.tags[speaker].startswith(("NN", "PRP")):
                return (
                    None
                    if parse.words[speaker] in rules.get_word_list("writerPronouns")
                    else TokenPosition(sentence_index, speaker)
                )
    return None
