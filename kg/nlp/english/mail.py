"""Finds the parts of a mail that are not its writer's opinion. Each function returns spans of plain text."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from ...document import Span
from .rules import compile_text_pattern, get_gender, get_word_list

_LINE = re.compile(r"[^\s][^\n\x1e]*")
_LETTER = re.compile(r"[^\W\d_]")
_FIELD_LINE = re.compile(r"\*?[-\w ]{2,30}:.")
_HEADER_CANDIDATE = re.compile(r":\s?$|^[-_]{3}|^\*?(?:From|Von|De|Van):.")
_HEADER_FIELD = re.compile(r"\*?(?:(?P<subject>subject)|from|sent|date|to|b?cc|reply-to):\*?", re.IGNORECASE)
_QUOTED_LINE = re.compile(r">(?![:=<.]|_+<|\d)")
_QUOTE_TAG = re.compile(r"\[quote(?:=[^\]]{0,80})?\](?:(?!\[quote).){0,3000}?\[/quote\]", re.I | re.DOTALL)
_NEXT_QUOTED_LINE = re.compile(r"[ \t\r]{0,9}\n\s{0,9}>")
_FOOTER_END = re.compile(r"\x1e|\Z")
_LINE_END = re.compile(r"\n|\Z")
_NAME = re.compile(r"[-~ ]{0,3}((?:[^\W\d_][\w.'-]{0,25} ?){1,4})(?:$|[,|(/–—-])")
_SHORT_LINE = re.compile(r"\w{1,20}|[A-Z][\w.'-]{0,20}(?: [\w.'-]{1,20}){0,5}(?<!\.)")
_LEADING_NAME = re.compile(r"[,.! -]{1,4}([A-Z][\w.'-]{0,25}(?: [A-Z][\w.'-]{0,25}){0,2})")
_MAX_HEADER_CANDIDATES, _MAX_HEADER_LINE_LENGTH, _HEADER_WINDOW_LINES = 100, 200, 5
"""Bound the input of quotequail, whose time is superlinear in the line length and the line count."""
_MAX_SIGNATURE_LINES, _MAX_INLINE_SIGNATURE_LENGTH = 14, 300
_CONTACT_WINDOW_LINES, _MAX_CONTACT_LINE_WORDS = 3, 10
_MAX_NAME_PARTICLE_LENGTH = 3
"""As in "Eva van der Berg"."""

_Lines = Sequence[re.Match[str]]


def find_quoted_mail(text: str) -> Iterator[Span]:
    """Yield the spans of earlier and forwarded mails. A reply between or below ">" lines is not included."""
    if "[" in text:
        yield from (match.span() for match in _QUOTE_TAG.finditer(text))
    if ":" not in text and ">" not in text and "--" not in text:
        return
    lines = list(_LINE.finditer(text))
    quoted_lines = _find_quoted_lines(lines)
    yield from quoted_lines
    body_start = 0
    for start, end in sorted([*_find_line_headers(lines), *_find_inline_headers(text)]):
        if start < body_start:
            continue
        if _NEXT_QUOTED_LINE.match(text, end):
            yield start, end
            body_start = end
        elif body_start or _LETTER.search(text, 0, start):
            yield start, len(text)
            return
        else:
            # The text opens with the header of its own mail.
            fields = list(_find_header_fields(text, lines, (start, end)))
            yield from fields
            body_start = fields[-1][1]


def find_footers(text: str) -> Iterator[Span]:
    """Yield the spans of legal disclaimers, and of lines such as "Sent from my phone"."""
    for match in compile_text_pattern("deviceFooter", "{sentence_start}(?:{})").finditer(text):
        yield match.span()
    position = banner_end = 0
    while disclaimer := compile_text_pattern("disclaimer", "{sentence_start}(?:{})").search(text, position):
        if _LETTER.search(text, banner_end, disclaimer.start()):
            # In a thread whose quoted lines are masked, the writer may continue below them.
            position = next(_FOOTER_END.finditer(text, disclaimer.end())).end()
        else:
            # A banner above the mail is one line.
            position = banner_end = next(_LINE_END.finditer(text, disclaimer.end())).end()
        yield disclaimer.start(), position


def find_salutations(text: str) -> list[Span]:
    """Return the spans of the greeting, the signature, and the polite formulas that accompany them."""
    greeting = compile_text_pattern("greeting", r"\s*+(?:{})").match(text)
    spans = [greeting.span()] if greeting and _LETTER.search(text, greeting.end()) else []
    signature_start = _find_signature(text) or _find_inline_signature(text, has_greeting=bool(spans))
    body_start, body_end = spans[0][1] if spans else 0, signature_start or len(text)
    if signature_start:
        postscript = compile_text_pattern("postscript", "{sentence_start}(?:{})").search(text, body_end)
        spans.append((signature_start, postscript.start() if postscript else len(text)))
    template = r"(?:{sentence_start}|(?<=, ))(?:{})(?:[.!,]++|[ \r]{{0,3}}(?=[\n\x1e]|\Z)| (?=but\b))"
    courtesies = compile_text_pattern("letterCourtesy" if spans else "courtesy", template)
    body = text[body_start:body_end]
    matches = list(courtesies.finditer(body))
    # A mail that has nothing but thanks means them.
    if matches and _LETTER.search(courtesies.sub("", body)):
        spans += [(body_start + match.start(), body_start + match.end()) for match in matches]
    return spans


def _find_quoted_lines(lines: _Lines) -> list[Span]:
    """Return the ">" lines and their attribution, unless ">" is a bullet: on every line, or under a heading."""
    spans: list[Span] = []
    attribution = compile_text_pattern("attribution")
    is_bulleted = False
    for index, line in enumerate(lines):
        if _QUOTED_LINE.match(line[0]):
            spans += [] if is_bulleted else [line.span()]
        elif index + 1 < len(lines) and _QUOTED_LINE.match(lines[index + 1][0]):
            content = line[0].rstrip()
            is_attribution = len(content) < _MAX_HEADER_LINE_LENGTH and bool(attribution.search(content))
            is_bulleted = content.endswith(":") and not is_attribution
            spans += [line.span()] if is_attribution and ". " not in content else []
    return spans if len(spans) < len(lines) else []


def _find_line_headers(lines: _Lines) -> Iterator[Span]:
    """Yield the first lines of the reply and forward headers that quotequail recognizes."""
    candidates = (
        index for index, line in enumerate(lines) if line[0][0] != ">" and _HEADER_CANDIDATE.search(line[0])
    )
    for index in islice(candidates, _MAX_HEADER_CANDIDATES if len(lines) > 1 else 0):
        if _starts_with_header(lines[index : index + _HEADER_WINDOW_LINES]):
            yield lines[index].span()
        elif index and _starts_with_header(lines[index - 1 : index + 1], only_reply=True):
            yield lines[index - 1].start(), lines[index].end()


def _starts_with_header(lines: _Lines, *, only_reply: bool = False) -> bool:
    import quotequail

    contents = [line[0][:_MAX_HEADER_LINE_LENGTH].strip() for line in lines]
    fields = quotequail.unwrap("\n".join(contents))
    if not fields or "text_top" in fields or fields["type"] == "quote":
        return False
    if fields["type"] == "reply":
        # "On the box they wrote:" has no date.
        return bool(re.search(r"[\d@]", contents[0]))
    if only_reply:
        return False
    if contents[0].startswith("_"):
        return "from" in fields
    # An itinerary also has "From:", "To:" and "Date:".
    has_mail_field = "subject" in fields or any(
        "@" in line or re.match(r"\*?(?:Sent|Gesendet):", line) for line in contents
    )
    return not _FIELD_LINE.match(contents[0]) or ("from" in fields and has_mail_field)


def _find_inline_headers(text: str) -> Iterator[Span]:
    """Yield the headers in a text that has lost its line breaks, which quotequail requires."""
    matches = compile_text_pattern("inlineMailHeader").finditer(text)
    for match in islice(matches, _MAX_HEADER_CANDIDATES):
        line_start = text.rfind("\n", 0, match.start()) + 1
        if not text.startswith(">", line_start):
            yield match.span()


def _find_header_fields(text: str, lines: _Lines, first: Span) -> Iterator[Span]:
    """Yield `first` and the header lines that follow it, without the subject's value."""
    yield first
    for line in lines:
        if line.start() >= first[0]:
            field = _HEADER_FIELD.match(text, line.start())
            if field and (line.start() > first[0] or line is not lines[-1]):
                yield field.span() if field["subject"] else line.span()
            elif line.start() > first[0]:
                return


def _find_signature(text: str) -> int | None:
    """Return the offset of a signature that starts on its own line, below some other text."""
    lines = list(_LINE.finditer(text))[-_MAX_SIGNATURE_LINES:] if "\n" in text else []
    for index, line in enumerate(lines[1:], 1):
        following = [other[0].rstrip() for other in lines[index + 1 :]]
        starts_paragraph = text.count("\n", lines[index - 1].end(), line.start()) > 1
        if _opens_signature(line[0].rstrip("\r"), following, starts_paragraph=starts_paragraph):
            return line.start()
    return None


def _opens_signature(line: str, following: Sequence[str], *, starts_paragraph: bool) -> bool:
    """Return whether `line` is a sign-off, a "-- " delimiter, or the name above a signature's other lines."""
    content = line.rstrip()
    has_name_below = bool(following) and _is_name(following[0])
    if sign_off := compile_text_pattern("signOff", r"(?:{})\b").match(content):
        if rest := content[sign_off.end() :].lstrip(",.! "):
            return _is_name(rest)
        # After "Thanks,", any short line is a name.
        has_short_line_below = not following or bool(_SHORT_LINE.fullmatch(following[0]))
        return bool(sign_off["formal"]) or has_name_below or (content[-1] == "," and has_short_line_below)
    if not content.strip("-_—"):
        return has_name_below or line == "-- "
    if not _is_name(content) or compile_text_pattern("ratedAspect", r"\b(?:{})s?\b").match(content):
        return False
    words = content.strip("-~ ").split()
    is_signed = (
        starts_paragraph and len(words) <= 2 and get_gender(words[0]) is not None and len(following) <= 2
    )
    return is_signed or (len(words) > 1 and _has_contact_line([content, *following]))


def _find_inline_signature(text: str, *, has_greeting: bool) -> int | None:
    """Return the offset of a sign-off that follows a sentence on the same line, near the end of `text`."""
    text = text.rstrip()
    pattern = compile_text_pattern("signOff", r"(?<=[.!?] ) ?(?:{})\b")
    for sign_off in pattern.finditer(text, max(0, len(text) - _MAX_INLINE_SIGNATURE_LENGTH)):
        if sign_off["formal"] and not text[sign_off.end() :].strip(",.!"):
            return sign_off.start()
        name = _LEADING_NAME.match(text, sign_off.end())
        if not name or not _is_name(name[1]):
            continue
        if sign_off["formal"] and text[sign_off.end()] not in ".!":
            return sign_off.start()
        rest = text[name.end() :].lstrip(" \r")
        # Without a comma, "Thank you Nicola" praises an employee.
        is_signed = text[sign_off.end()] == "," and (rest or get_gender(name[1].split()[0]))
        if rest[:1] in ("", "\n", "|") and (has_greeting or sign_off["formal"] or is_signed):
            return sign_off.start()
    return None


def _is_name(line: str) -> bool:
    """Return whether `line` is, or opens with, up to four capitalised words that are not common English."""
    name = _NAME.match(line)
    words = name[1].split() if name else []
    return (
        bool(words)
        and words[0] not in ("I", "We")
        and all(word[0].isupper() for word in (words[0], words[-1]))
        and all(word[0].isupper() or len(word) <= _MAX_NAME_PARTICLE_LENGTH for word in words)
        and get_word_list("englishMarkers").isdisjoint(map(str.lower, words))
    )


def _has_contact_line(lines: Sequence[str]) -> bool:
    """Return whether `lines`, of which the first is a name, soon give a job title or contact details."""
    return len(lines) > 1 and any(
        len(line.split()) <= _MAX_CONTACT_LINE_WORDS
        and len(line) < _MAX_HEADER_LINE_LENGTH
        and compile_text_pattern("contactDetail").search(line, 0 if index else line.index(" ") + 1)
        and (index or re.search("[,|]", line))
        for index, line in enumerate(lines[:_CONTACT_WINDOW_LINES])
    )
