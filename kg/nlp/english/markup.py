"""Converts a text to plain text, without tags, entities, mojibake and struck-out words, and maps offsets back."""

import bisect
import html
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from ...document import Span

MASK = "\x1e"
"""Replaces each character that is not read, and ends a sentence. `to_plain_text` never returns it."""

_ASCII_MARKUP = r"""
    (?P<struck><(?P<tag>s|del|strike)(?:\s[^<>]{0,100})?>(?:(?!<(?P=tag)\b).){0,500}?</(?P=tag)>
        |\[(?P<code>s|del|strike)\](?:(?!\[(?P=code)\]).){0,500}?\[/(?P=code)\]
        |(?<![\w~])~~(?![\s~])[^~\n]{1,500}(?<!\s)~~(?!~))
    |</?(?P<block>br|p|div|li|ul|ol|h[1-6]|tr|td|table|blockquote|hr)\b[^<>]{0,500}>
    |(?P<inline><(?!(?-i:[A-Z][a-z]{2,})>)/?[a-z][a-z0-9]{0,9}(?:\s[^<>=]{0,50}=[^<>]{0,500})?\s?/?>|\[/?(?:[biu*]|h[1-6]|o?list|spoiler)\])
    |&(?:amp;)?(?:\#\d{1,7}|\#x[0-9a-f]{1,6}|[a-z]{2,8});"""
_UNICODE_MARKUP = r"""
    |(?P<overlaid>[\u0335-\u0338]?(?:[^\u0335-\u0338][\u0335-\u0338]{1,2}){2,})
    |(?P<apostrophe>(?<=[a-z])(?:\ufffd{1,3}|ï¿½|\x92)(?=(?:t|s|m|d|ve|re|ll)\b))
    |(?P<mojibake>(?-i:[Â-ô][\x80-\xbfŒœŠšŸŽžƒˆ˜–-›€™]|‚[Äòô]|[√¬][\xa0-\xff])[^\x00-\x7f]{0,60})"""
_MARKUP_FLAGS = re.IGNORECASE | re.VERBOSE | re.DOTALL
_ASCII_PREFILTER = re.compile(r"[<\[&~]")
_CHARACTER_REPLACEMENTS = str.maketrans(
    {**dict.fromkeys("’‘´ʼ′`", "'"), **dict.fromkeys("“”„«»", '"')}
    | dict.fromkeys(
        "\u200b\u200e\u200f\ufeff\ufe0f\ufffd" + "".join(map(chr, [*range(9), *range(14, 32)])), " "
    )
)


class _Replacement(NamedTuple):
    """The span of a piece of markup in the original text, and of its replacement in the plain text."""

    plain_start: int
    plain_end: int
    start: int
    end: int


class PlainText(NamedTuple):
    text: str
    replacements: Sequence[_Replacement]

    def to_source_span(self, start: int, end: int) -> Span:
        """Return the span in the original text of the non-empty range `start`:`end` of `text`."""
        return self._find_source_span(start)[0], self._find_source_span(end - 1)[1]

    def _find_source_span(self, offset: int) -> Span:
        before = bisect.bisect(self.replacements, offset, key=lambda replacement: replacement.plain_start)
        last = self.replacements[before - 1] if before else _Replacement(0, 0, 0, 0)
        if offset < last.plain_end:
            return last.start, last.end
        start = last.end + offset - last.plain_end
        return start, start + 1


def to_plain_text(text: str) -> PlainText:
    matches: Iterable[re.Match[str]] = ()
    if not text.isascii():
        matches = re.finditer(_ASCII_MARKUP + _UNICODE_MARKUP, text, _MARKUP_FLAGS)
    elif _ASCII_PREFILTER.search(text):
        matches = re.finditer(_ASCII_MARKUP, text, _MARKUP_FLAGS)
    parts, replacements = [], []
    consumed = length = 0
    for match in matches:
        replacement = _get_replacement(match)
        if replacement == match[0]:
            continue
        parts += [text[consumed : match.start()], replacement]
        start = length + match.start() - consumed
        consumed, length = match.end(), start + len(replacement)
        replacements.append(_Replacement(start, length, *match.span()))
    return PlainText(("".join(parts) + text[consumed:]).translate(_CHARACTER_REPLACEMENTS), replacements)


def mask_spans(text: str, spans: Iterable[Span], fill: str = MASK) -> str:
    """Return `text` with each character in `spans` replaced by `fill`, which keeps all offsets."""
    parts, consumed = [], 0
    for start, end in sorted(spans):
        if end > consumed:
            start = max(start, consumed)
            parts += [text[consumed:start], fill * (end - start)]
            consumed = end
    return "".join(parts) + text[consumed:]


def _get_replacement(match: re.Match[str]) -> str:
    match match.lastgroup:
        case "block":
            return "\n\n"
        case "apostrophe":
            return "'"
        case "mojibake":
            return _repair_encoding(match[0])
        case None:
            return html.unescape(html.unescape(match[0]))
    return " "


@lru_cache(maxsize=1024)
def _repair_encoding(characters: str) -> str:
    """Return the decoding of `characters` if they are UTF-8 that was read as another encoding."""
    from ftfy import fix_encoding

    # ftfy's heuristic needs the letters around a short sequence.
    return fix_encoding(f"a{characters}a")[1:-1] or characters
