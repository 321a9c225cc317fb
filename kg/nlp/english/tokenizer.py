"""Splits informal text into sentences of tokens, whose offsets refer to the original text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise

from ..tokens import MAX_SENTENCE_TOKENS, Shape, Token
from .markup import MASK, PlainText, to_plain_text
from .ratings import find_ratings
from .rules import get_text_pattern, get_word_list, matches_wording
from .spelling import REPEATED_LETTERS, collapse_elongation, find_word_boundaries, normalize_spelling
from .words import is_known_word

_EMOJI = "[\U0001f300-\U0001f3fa\U0001f400-\U0001faff\u2600-\u27bf\u2b50\u2b55\u231a\u231b\u23f0-\u23f3]"
_LETTER = r"(?:[^\W_]|[\u0300-\u036f\u00ad])"
_MARKS = {"-LRB-": "(", "-RRB-": ")", "''": '"', "…": "...", "–": "--", "—": "--"}
_CONTRACTION = re.compile(r"(.+?)(n't|'s|'m|'d|'re|'ve|'ll)$", re.IGNORECASE)
_HASHTAG_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\WA-Z\d_]+|\d+")
_MAX_NAME_LENGTH, _MAX_HASHTAG_LENGTH = 11, 60
_MAX_REPLY_TOKENS = 8
_CLOSING_MARKS = frozenset("\"')]")
_SPLIT_POINTS = frozenset({",", ";", ":", "--", "...", "and", "but"})


@cache
def _compile_token_regex() -> re.Pattern[str]:
    abbreviations = "|".join(sorted(get_word_list("abbreviations")))
    return re.compile(
        rf"""(?P<plain>[a-z]{{2,30}}(?=[ ,]))
    |(?P<address>(?i:https?://|www\.)[^\s<>"]*[^\s<>".,;:!?)']|@\w+
        |[\w.+-]{{1,64}}@[\w-]{{1,63}}(?:\.[\w-]{{1,63}}){{1,4}}
        |[\w-]{{1,63}}\.(?:com|org|net)\b(?:/[^\s<>"]*[^\s<>".,;:!?)'])?)
    |(?P<picture>{_EMOJI}(?:[\U0001f3fb-\U0001f3ff]|\u200d.)*
        |(?<![\d(])[:;=]'?-?(?:\)+|\(+(?!\w)|[DPp/\\|*\]\[](?![\w/]))|</?3+(?![\w.,%]\w|\w)
        |\^_*\^|-_+-|\b[xX]D\b|\bT_T\b)
    |(?P<mark>-[LR]RB-|''|[.!?]+|--+|\d+(?:[.,:]\d+)+|(?:[A-Za-z]\.){{2,5}}(?!\w)|U\.\ [SKN]\.
        |(?:[A-Za-z]\.){{1,5}}[A-Za-z](?![\w'])|(?:{get_text_pattern("citationAbbreviation")})
        |(?:{abbreviations}|[A-HJ-Z](?=\.\ [A-Z]))\.)
    |(?P<word>(?:[A-Za-z]/[A-Za-z]|[A-Z]{{1,2}}&[A-Z]|b&b)(?![\w/])|\#?{_LETTER}+(?:'{_LETTER}+)*|'(?i:s|m|d|re|ve|ll)\b)
    |\S""",
        re.VERBOSE,
    )


@cache
def _index_contractions() -> dict[str, list[str]]:
    """Return each contraction's stem and clitic, keyed by its spelling without the apostrophe."""
    return {re.sub("[ ']", "", entry): entry.split() for entry in get_word_list("contractions")}


def split_sentences(text: str) -> list[list[Token]]:
    """Return every sentence of `text`, whoever wrote it. The reader uses `structure.iter_writer_sentences`."""
    return list(iter_sentences(to_plain_text(text)))


def iter_sentences(plain: PlainText) -> Iterator[list[Token]]:
    for sentence in _merge_replies(_group_sentences(plain.text, _iter_tokens(plain.text))):
        yield [_restore_offsets(token, plain) for token in sentence] if plain.replacements else sentence


def join_words(tokens: Sequence[Token]) -> str:
    """Join the words of `tokens` with spaces, without leading and trailing punctuation and emoji."""
    words = [token.word for token in tokens]
    word_indexes = [
        index
        for index, token in enumerate(tokens)
        if token.shape < Shape.PICTURE and token.word[-1].isalnum()
    ]
    return " ".join(words[word_indexes[0] : word_indexes[-1] + 1]) if word_indexes else ""


def _restore_offsets(token: Token, plain: PlainText) -> Token:
    start, end = plain.to_source_span(token.start, token.end)
    return token._replace(start=start, end=end)


def _iter_tokens(text: str) -> Iterator[Token]:
    consumed = 0
    for (start, end), rating in find_ratings(text):
        yield from _tokenize_range(text, consumed, start)
        yield Token(start, end, rating, rating, Shape.LOWER)
        consumed = end
    yield from _tokenize_range(text, consumed, len(text))


def _tokenize_range(text: str, range_start: int, range_end: int) -> Iterator[Token]:
    for match in _compile_token_regex().finditer(text, range_start, range_end):
        offset = match.start()
        for start, end, spelling, word, shape in _tokenize_match(match[0], match.lastgroup):
            yield Token(offset + start, offset + end, spelling, word, shape)


@lru_cache(maxsize=100_000)
def _tokenize_match(raw: str, kind: str | None) -> tuple[Token, ...]:
    if kind == "address":
        name = raw if raw[0] == "@" else "URL"
        return (Token(0, len(raw), name, "@user" if raw[0] == "@" else "url", Shape.ADDRESS),)
    if kind == "picture":
        name = raw[0] if not raw.isascii() else re.sub(r"(.)\1+", r"\1", re.sub(r"(?<=[:;='])-", "", raw))
        return (Token(0, len(raw), name, name.lower(), Shape.PICTURE),)
    if kind in ("mark", None):
        mark = _MARKS.get(raw) or (raw if raw.strip(".!?") else _normalize_terminator(raw))
        mark = mark.encode(errors="replace").decode()  # a lone surrogate cannot be stored or encoded
        return (Token(0, len(raw), mark, mark.lower(), Shape.TITLE if mark[0].isupper() else Shape.LOWER),)
    if raw[0] == "#":
        return (Token(0, 1, "#", "#", Shape.LOWER), *_split_hashtag(raw))
    if parts := _index_contractions().get(raw.lower()):
        stem, clitic = parts
        return _create_word_token(0, len(stem), raw[: len(stem)]), _create_word_token(
            len(stem), len(raw), clitic
        )
    if contraction := _CONTRACTION.match(raw):
        return _create_word_token(*contraction.span(1), contraction[1]), _create_word_token(
            *contraction.span(2), contraction[2].lower()
        )
    return (_create_word_token(0, len(raw), raw),)


def _split_hashtag(raw: str) -> Iterator[Token]:
    """Split the hashtag `raw` at capitals, then into known words.

    A short title-case part is a name and is not split.
    """
    for part in _HASHTAG_PART.finditer(raw):
        is_name = part[0].istitle() and len(part[0]) < _MAX_NAME_LENGTH
        boundaries = (
            [0, len(part[0])]
            if is_name or len(part[0]) > _MAX_HASHTAG_LENGTH
            else find_word_boundaries(part[0])
        )
        for start, end in pairwise(boundaries):
            offset = part.start() + start
            for token in _tokenize_match(part[0][start:end], "word"):
                yield token._replace(start=offset + token.start, end=offset + token.end)


def _normalize_terminator(marks: str) -> str:
    return "?" if "?" in marks else "!" if "!" in marks else "." if len(marks) == 1 else "..."


def _create_word_token(start: int, end: int, raw: str) -> Token:
    text = unicodedata.normalize("NFKC", raw).replace("\u00ad", "") or raw
    shape = Shape.CAPITALS if len(text) > 1 and text.isupper() else Shape(text[0].isupper())
    if REPEATED_LETTERS.search(text) and not is_known_word(text.lower()):
        text, shape = collapse_elongation(text), Shape.ELONGATED
    text = normalize_spelling(text)
    return Token(start, end, text, text.lower(), shape)


def _merge_replies(sentences: Iterable[list[Token]]) -> Iterator[list[Token]]:
    """Merge each question with its short reply: "Would I go back? No." has sentiment only as one sentence."""
    question: list[Token] = []
    for sentence in sentences:
        if question and _is_reply(sentence) and len(question) + len(sentence) <= MAX_SENTENCE_TOKENS:
            yield question + sentence
            question = []
            continue
        if question:
            yield question
        question = sentence if sentence[-1].word == "?" else []
        if not question:
            yield sentence
    if question:
        yield question


def _is_reply(sentence: Sequence[Token]) -> bool:
    return len(sentence) <= _MAX_REPLY_TOKENS and any(
        matches_wording(name, join_words(sentence)) for name in ("yes", "noReply")
    )


def _group_sentences(text: str, tokens: Iterable[Token]) -> Iterator[list[Token]]:
    sentence: list[Token] = []
    has_terminator = False
    for token in tokens:
        if sentence and _is_sentence_boundary(text, sentence, token, has_terminator):
            yield sentence
            sentence, has_terminator = [], False
        elif len(sentence) == MAX_SENTENCE_TOKENS:
            half = MAX_SENTENCE_TOKENS // 2
            split_index = next(
                (
                    index
                    for index in range(len(sentence) - 1, half, -1)
                    if sentence[index].word in _SPLIT_POINTS
                ),
                half,
            )
            yield sentence[:split_index]
            sentence = sentence[split_index:]
        sentence.append(token)
        if token.word in (".", "!", "?"):
            has_terminator = True
        elif has_terminator and token.word not in _CLOSING_MARKS and token.shape < Shape.PICTURE:
            has_terminator = False
    if sentence:
        yield sentence


def _is_sentence_boundary(text: str, sentence: list[Token], token: Token, has_terminator: bool) -> bool:
    last = sentence[-1]
    gap = text[last.end : token.start]
    if MASK in gap:
        return True
    if "\n" in gap:
        # A single newline after a long line, or before a lower-case letter, is line wrapping.
        line_start = text.rfind("\n", max(0, last.end - 60), last.end)
        short_line = line_start >= 0 or last.end < 60
        if has_terminator or gap.count("\n") > 1 or (short_line and not token.text[0].islower()):
            return True
    if not has_terminator or token.shape == Shape.PICTURE or token.word in (".", "!", "?", ",", "url"):
        return False
    if token.word in _CLOSING_MARKS:
        opens_quotation = token.word in "\"'" and bool(gap) and text[token.end : token.end + 1].isalpha()
        return opens_quotation
    return not (last.word in _CLOSING_MARKS and token.text[0].islower())
