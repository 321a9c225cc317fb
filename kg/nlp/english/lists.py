"""Finds lists of pros and cons in plain text: under headings such as "Cons:", or after "+" and "-" bullets."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple, get_args

from ...document import Span
from .rules import get_text_pattern

Prompt = Literal["merits", "faults", "improvements"]
"""What a heading or a survey question asks for."""

_HEADING_PREFILTER = re.compile(r"[:\n?=·]|[-–—] ")
_LINE = re.compile(r"\S[^\n\x1e]*")
_BLANK_LINE = re.compile(r"\n[ \t\r]{0,9}\n|\x1e")
_BULLET = re.compile(r"[-–+*>·•▪●➕➖✅✔✓❌✖✗]{1,2}(?!\d)|\d\d?[.)](?= )")
_INLINE_BULLET = re.compile(rf"(?<= )(?:{_BULLET.pattern})")
_DOT_BULLET = re.compile("[•▪●]")
_PLUS, _MINUS = r"\(\+\)|\[\+\]|[➕✅✔✓👍]|\+{1,3}:?", r"\([-–]\)|\[[-–]\]|[➖❌✖✗✘👎]|[-–−]{1,3}:?"
_SIGN_BULLET = re.compile(rf"(?<!\S)(?:(?P<plus>{_PLUS})|{_MINUS})(?= {{1,3}}\w|[^\W\d])")


class ListEntry(NamedTuple):
    """One line or bullet of a list. It may hold several comma-separated items."""

    span: Span
    prompt: Prompt


class Lists(NamedTuple):
    entries: list[ListEntry]
    markers: list[Span]
    """The headings, bullets and line breaks, which are not read and which end a sentence."""


@cache
def _compile_heading_regex() -> re.Pattern[str]:
    headings = "|".join(
        f"(?P<{name}>{get_text_pattern(f'{name}Heading')})" for name in (*get_args(Prompt), "neutral")
    )
    return re.compile(
        r"(?:^|(?<=[.!?;|\x1e])|(?<=[,/] )(?=\w{3,12}:)|(?<= )(?=(?:pros|cons) ?[-:]|(?-i:[A-Z])[\w' ]{2,20}:))"
        rf"(?P<decoration>[ \t*#_=\[]{{0,6}}+)(?:{headings})[*_=\]]{{0,4}}"
        r"(?P<delimiter> ?(?::-?(?![()])|[-–—=·]{1,2}(?= )|\?)[*_]{0,2}|(?=[ \r]{0,3}\n))",
        re.IGNORECASE | re.MULTILINE,
    )


def find_lists(text: str) -> Lists:
    lists = Lists([], [])
    headings = _find_headings(text)
    for index, (heading, prompt) in enumerate(headings):
        if prompt:
            end = headings[index + 1][0].start() if index + 1 < len(headings) else len(text)
            lists.markers.append(heading.span())
            _add_section(lists, text, (heading.end(), end), prompt)
        elif heading.start() and text[heading.start() - 1].isspace():
            lists.markers.append((heading.start() - 1, heading.start()))
    if not lists.entries:
        _add_signed_bullets(lists, text)
    return lists


def _find_headings(text: str) -> list[tuple[re.Match[str], Prompt | None]]:
    """Return each heading with its prompt. A neutral heading such as "Overall:" only ends a list."""
    matches = _compile_heading_regex().finditer(text) if _HEADING_PREFILTER.search(text) else ()
    headings = [(match, next((name for name in get_args(Prompt) if match[name]), None)) for match in matches]
    prompts = {prompt for _, prompt in headings if prompt}
    # "Good - arrived on time" is an opinion. It is a heading only beside "Bad - ...".
    headings = [
        (match, prompt)
        for match, prompt in headings
        if not prompt or len(prompts) > 1 or _is_unambiguous(text, match, prompt)
    ]
    return headings if any(prompt for _, prompt in headings) else []


def _is_unambiguous(text: str, heading: re.Match[str], prompt: Prompt) -> bool:
    starts_sentence = text[max(0, heading.start() - 2) : heading.start()].strip()[-1:] in ".!?;|"
    if re.fullmatch(get_text_pattern("plainHeading"), heading[prompt], re.IGNORECASE):
        return starts_sentence
    return (
        starts_sentence
        and ":" in heading["delimiter"]
        and not re.fullmatch(get_text_pattern("opinionHeading"), heading[prompt], re.IGNORECASE)
    )


def _add_section(lists: Lists, text: str, section: Span, prompt: Prompt) -> None:
    """Add the lines of `section`, up to the first blank line that no bullet follows."""
    previous_end = None
    has_bullets = has_inline_entry = False
    for line in _LINE.finditer(text, *section):
        is_inline = previous_end is None and "\n" not in text[section[0] : line.start()]
        bullets = _find_bullets(line, is_inline=is_inline)
        is_bulleted = bool(bullets) and bullets[0][0] == line.start()
        if previous_end and not is_bulleted:
            if (has_bullets or has_inline_entry) and line[0][0].islower() and lists.entries:
                # The line continues a wrapped bullet.
                lists.entries[-1] = ListEntry((lists.entries[-1].span[0], line.end()), prompt)
                continue
            if has_bullets or has_inline_entry or _BLANK_LINE.search(text, previous_end, line.start()):
                return
        _add_entries(lists, line.span(), [(bullet, prompt) for bullet in bullets], prompt)
        has_bullets, has_inline_entry = is_bulleted, is_inline
        previous_end = line.end()


def _find_bullets(line: re.Match[str], *, is_inline: bool) -> list[Span]:
    """Return the bullets of `line`. On the heading's own line, more may follow a leading bullet."""
    first = _BULLET.match(line[0])
    others = (_INLINE_BULLET if first and is_inline else _DOT_BULLET).finditer(
        line[0], first.end() if first else 0
    )
    bullets = [first, *others] if first else others
    return [(line.start() + bullet.start(), line.start() + bullet.end()) for bullet in bullets]


def _add_entries(lists: Lists, line: Span, bullets: Sequence[tuple[Span, Prompt]], prompt: Prompt) -> None:
    """Add the parts of `line` between `bullets`. The part before the first bullet has `prompt`."""
    start = line[0]
    for bullet, next_prompt in [*bullets, ((line[1], line[1]), prompt)]:
        if start < bullet[0]:
            lists.entries.append(ListEntry((start, bullet[0]), prompt))
        lists.markers.append(bullet)
        start, prompt = bullet[1], next_prompt
    lists.markers.append((max(0, line[0] - 1), line[0]))


def _add_signed_bullets(lists: Lists, text: str) -> None:
    """Add the entries after "+" and "-" bullets. Without a "+" bullet, "-" is an ordinary bullet."""
    if not re.search("[+➕✅✔✓👍]", text):
        return
    matches = list(_LINE.finditer(text))
    lines = [(line, list(_iter_signed_bullets(line, is_inline=len(matches) == 1))) for line in matches]
    if len({prompt for _, bullets in lines for _, prompt in bullets}) < 2:
        return
    for line, bullets in lines:
        if bullets:
            _add_entries(lists, (bullets[0][0][0], line.end()), bullets, bullets[0][1])


def _iter_signed_bullets(line: re.Match[str], *, is_inline: bool) -> Iterator[tuple[Span, Prompt]]:
    """Yield the bullets of `line`. The first must open the line, or be a "+" that opens a sentence."""
    has_inline_list = False
    for bullet in _SIGN_BULLET.finditer(line[0]):
        opens_sentence = not bullet.start() or line[0][bullet.start() - 2] in ".!:"
        if has_inline_list or not bullet.start() or (bullet["plus"] and opens_sentence):
            span = line.start() + bullet.start(), line.start() + bullet.end()
            yield span, "merits" if bullet["plus"] else "faults"
            # In a list of several lines, a dash or a plus within a line is punctuation.
            has_inline_list = is_inline and (has_inline_list or bool(bullet["plus"]))
