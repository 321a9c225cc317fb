"""Finds a company's own words in plain text: its turns in a chat, and its response below a review."""

import re
from collections.abc import Iterator, Sequence, Set
from functools import cache
from itertools import groupby
from typing import Literal, NamedTuple

from ...document import Span
from .rules import compile_text_pattern, get_gender, get_text_pattern
from .words import is_known_word

_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|(?:[A-Z][a-z]{2,8} \d\d?|\d\d? [A-Z][a-z]{2,8})(?:,? \d{4})?"
_TIME = rf"(?:(?:{_DATE})[,T ]{{1,2}})?" r"\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?"
_TIMESTAMP = rf"(?:[\[(] ?(?:{_TIME}|\d\d?m \d\d?s) ?[\])]|{_TIME})"
_WORD = r"[^\W\d_][\w'-]{0,20}+"
_SPEAKER = (
    rf"{_WORD}(?: (?:[A-Z]\.|#?\d{{1,9}}(?!:?\d)|{_WORD})){{0,3}}?(?: ?[(\[][^\W\d][^()\[\]\n]{{0,30}}[)\]])?"
)
_PREFILTER = re.compile(r"[:\]>\n]|[-–—] ")
_PARAGRAPH_END = re.compile(r"\S[ \t\r]{0,9}(\n[ \t\r]{0,9}\n)")
_MAX_TURN_SAMPLE_LENGTH = 400

_Role = Literal["customer", "agent", "department", "aspect", "name"]
"""A "department" such as "Support" and an "aspect" such as "Price" also label the lines of a review."""


class _Turn(NamedTuple):
    speaker: str
    role: _Role
    start: int
    label_end: int
    end: int


@cache
def _compile_label_regex() -> re.Pattern[str]:
    """Match "Sam (Support):", "[10:32] Agent:", "[Agent]", "Sam 10:32 AM" on its own line, and "Agent - "."""
    role = f"(?i:{get_text_pattern('roleWord')})"
    return re.compile(
        rf"(?:^|(?<=[.!?|/] )|(?<=[.!?|/]  )|(?<= )(?=[\[(]\d|(?=[A-Z]|agent|customer|bot){role}:))[-* \t]{{0,4}}+"
        rf"(?:{_TIMESTAMP}[-| ]{{0,3}})?"
        rf"(?:(?P<speaker>{_SPEAKER})(?:[-, ]{{0,3}}{_TIMESTAMP})?\*{{0,2}} ?:(?!//|\d|[-)(])\*{{0,2}}"
        rf"|[\[<](?P<bracketed>{_SPEAKER})[\]>]:?"
        rf"|(?P<timed>{_SPEAKER})[-, ]{{1,3}}{_TIMESTAMP}(?=[ \r]{{0,3}}$)"
        rf"|(?P<role>{role}(?: \([^()\n]{{1,30}}\))?)(?: ?[-–—>]{{1,2}} |[ \r]{{0,3}}$))",
        re.MULTILINE,
    )


def find_agent_turns(text: str) -> Iterator[Span]:
    """If `text` is a chat transcript, yield its labels, its system messages and the turns of the company."""
    turns = _split_turns(text) if _PREFILTER.search(text) else []
    agents = _identify_agents(text, turns) if turns else set()
    if agents:
        yield from _find_turn_spans(text, turns, agents)
        template = r"^[^\n]{{0,60}}?(?:{})[^\n]{{0,40}}$"
        yield from (match.span() for match in compile_text_pattern("chatEvent", template).finditer(text))


def find_company_responses(text: str) -> Iterator[Span]:
    """Yield each "Response from the owner", up to the writer's update or the end of `text`."""
    position = 0
    while heading := compile_text_pattern("companyResponse", "{sentence_start}(?:{})").search(text, position):
        update = compile_text_pattern("postscript", "{sentence_start}(?:{})").search(text, heading.end())
        position = update.start() if update else len(text)
        yield heading.start(), position


def _find_turn_spans(text: str, turns: Sequence[_Turn], agents: Set[str]) -> Iterator[Span]:
    """Yield the turns of `agents` and the other speakers' labels. A "Note:" within a turn is part of it."""
    last_start = max(turn.start for turn in turns if turn.role != "aspect")
    is_agent = False
    for turn in turns:
        if turn.role != "aspect":
            is_agent = turn.speaker in agents
            yield turn.start, turn.end if is_agent else turn.label_end
        elif is_agent and (turn.start < last_start or text[turn.start - 1] != "\n"):
            yield turn.start, turn.end


def _split_turns(text: str) -> list[_Turn]:
    labels = list(_compile_label_regex().finditer(text))
    turns = []
    for index, label in enumerate(labels):
        if index + 1 < len(labels):
            end = labels[index + 1].start()
        else:
            paragraph_end = _PARAGRAPH_END.search(text, label.end())
            end = paragraph_end.start(1) if paragraph_end else len(text)
        speaker = re.sub(r" (?:said|says)$", "", label[label.lastgroup or 0].replace("_", " "))
        turns.append(_Turn(speaker.lower(), _classify_speaker(speaker), *label.span(), end))
    return turns


def _classify_speaker(speaker: str) -> _Role:
    roles: dict[str, _Role] = {
        "agentLabel": "agent",
        "customerLabel": "customer",
        "departmentLabel": "department",
    }
    for name, role in roles.items():
        if compile_text_pattern(name).search(speaker):
            return role
    is_aspect = compile_text_pattern("ratedAspect", r"\b(?:{})s?\b").search(speaker)
    return "aspect" if is_aspect or compile_text_pattern("noteLabel").fullmatch(speaker) else "name"


def _identify_agents(text: str, turns: Sequence[_Turn]) -> set[str]:
    """Return the speakers who speak for the company, or an empty set if `turns` are not a conversation."""
    if all(turn.role in ("aspect", "department") for turn in turns) and len(turns) > 1:
        return set()
    turns = [turn for turn in turns if turn.role != "aspect"]
    roles = {turn.speaker: turn.role for turn in turns}
    phrases = compile_text_pattern("agentPhrase")
    scripted = [
        turn.speaker
        for turn in turns
        if turn.role != "customer"
        and phrases.search(text, turn.label_end, min(turn.end, turn.label_end + _MAX_TURN_SAMPLE_LENGTH))
    ]
    names = {speaker for speaker, role in roles.items() if role == "name"}
    company = {speaker for speaker, role in roles.items() if role in ("agent", "department")}
    sequence = [speaker for speaker, _ in groupby(turn.speaker for turn in turns)]
    alternates = len(sequence) > len(roles)
    proper_names = {
        name for name in names if get_gender(name.split()[0]) or not is_known_word(name.split()[0])
    }
    is_timed = all(re.search(_TIME, text[turn.start : turn.label_end]) for turn in turns) and len(roles) > 1
    if "customer" in roles.values():
        return company | {name for name in names if alternates or name in proper_names or name in scripted}
    if company and (
        alternates
        or is_timed
        or company.intersection(scripted)
        or (proper_names and "agent" in roles.values())
    ):
        return company | (set(scripted) if len(names) > 1 else set())
    return {max(scripted, key=scripted.count)} if scripted and len(names) > 1 else set()
