"""Finds ratings in a text, such as "9/10", "two stars" and "★★★★☆", and normalizes them to one scale."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from ...document import Span
from .rules import compile_text_pattern, get_word_list, get_word_mapping

MIDDLE_RATING = "3/5"
RATING_SIGNS = {"1/5": -1, "2/5": -1, "4/5": 1, "5/5": 1}

_RATING_PREFILTER = re.compile(r"/|star|out of|[⭐★🌟]|[-:=] ?\d", re.IGNORECASE)
_LABEL_WORD = r"[^\W\d_]{2,20}(?:-[^\W\d_]{1,20})?"
_LABEL = rf"{_LABEL_WORD}(?:(?: (?:for|of|and|&) |[ /]){_LABEL_WORD}){{0,2}}"
_LABEL_BEFORE = re.compile(rf"(?<![\w'-])({_LABEL}) {{0,3}}([-–:=(]?) {{0,3}}$")
_LABEL_AFTER = re.compile(rf" (?:for |on )?(?:the )?({_LABEL})(?= ?(?:[,;.|\r\n\d]|$))")
_SEPARATOR = re.compile(r"[\s,;.|/)•*·-]{0,8}(?:and )?")
_MAX_LABEL_LENGTH = 60
_WORD_BEFORE = re.compile(r"(n't|\w+) ?$")
_WORD_AFTER = re.compile(r" ?(\w+)")


class _Candidate(NamedTuple):
    start: int
    end: int
    score: float
    scale: float | None
    """None for a bare number, as in "Food: 4"."""
    is_standalone: bool
    """Whether it is a rating even outside a run of sub-ratings."""


class _SubRating(NamedTuple):
    """An aspect and its rating, such as "Staff 1/5"."""

    span: Span
    label: str
    rating: _Candidate


@cache
def _compile_rating_regex() -> re.Pattern[str]:
    number_words = "|".join(sorted(get_word_mapping("numberWords")))
    number = rf"\d{{1,2}}(?:\.\d)?|{number_words}"
    return re.compile(
        rf"""(?<![\w/.$£€])(?<!\d[-,:])(?P<score>{number})
        (?:(?:\ stars?)?(?:\ ?/\ ?|\ out\ of\ )(?P<scale>5|10|five|ten)(?:\ stars?)?|[ -]?stars?)
        (?![\w/%]|[-.]\d)
    |(?P<stars>(?:[⭐★🌟]\ ?){{0,4}}[⭐★🌟])(?P<empty>\ ?☆{{1,4}})?
    |(?:(?<=[^\W\d_][:=])|(?<=[-–:=]\ ))(?P<bare>(?:10|\d)(?:\.\d)?)(?![\w/%]|[-.:,]\d)""",
        re.VERBOSE | re.IGNORECASE,
    )


def find_ratings(text: str) -> Iterator[tuple[Span, str]]:
    """Yield the span of each rating in `text`, and its normalized word: "1/5" to "5/5"."""
    candidates = _find_candidates(text)
    run_scales: dict[_Candidate, int] = {}
    for run in _find_runs(text, candidates):
        scale = 10 if any(max(item.rating.score, item.rating.scale or 0) > 5 for item in run) else 5
        run_scales |= {item.rating: scale for item in run}
    for candidate in candidates:
        if candidate.is_standalone or candidate in run_scales:
            fraction = candidate.score / (candidate.scale or run_scales[candidate])
            yield (candidate.start, candidate.end), f"{min(5, max(1, math.ceil(5 * fraction)))}/5"


def find_sub_rating_gaps(text: str) -> Iterator[Span]:
    """Yield the separators in and around each run of labelled ratings, such as "Cleanliness 5/5 Staff 1/5"."""
    for run in _find_runs(text, _find_candidates(text)):
        yield from ((first.span[1], second.span[0]) for first, second in pairwise(run))
        for offset in (run[0].span[0] - 1, run[-1].span[1]):
            if offset >= 0 and text[offset : offset + 1].isspace():
                yield offset, offset + 1


def _find_candidates(text: str) -> list[_Candidate]:
    candidates = []
    for match in _compile_rating_regex().finditer(text) if _RATING_PREFILTER.search(text) else ():
        if match["bare"]:
            candidates.append(_Candidate(*match.span(), float(match["bare"]), None, False))
        elif match["stars"]:
            score = len(match["stars"].replace(" ", ""))
            # A lone star is a bullet or a decoration.
            is_standalone = (score > 1 or bool(match["empty"])) and "🌟" not in match["stars"]
            candidates.append(_Candidate(*match.span(), score, 5, is_standalone))
        else:
            value, scale = _parse_number(match["score"]), _parse_number(match["scale"] or "5")
            if value <= scale + 1:
                is_standalone = not _has_non_rating_context(text, *match.span())
                candidates.append(_Candidate(*match.span(), value, scale, is_standalone))
    return candidates


def _find_runs(text: str, candidates: Sequence[_Candidate]) -> Iterator[list[_SubRating]]:
    """Yield each sequence of two or more ratings that only their labels separate."""
    if len(candidates) < 2:
        return
    claimed: set[_Candidate] = set()
    for attach_label in (_attach_preceding_label, _attach_following_label):
        runs: list[list[_SubRating]] = []
        for index, candidate in enumerate(candidates):
            previous_end = candidates[index - 1].end if index else 0
            item = None if candidate in claimed else attach_label(text, candidate, previous_end)
            if item and runs and _SEPARATOR.fullmatch(text, runs[-1][-1].span[1], item.span[0]):
                runs[-1].append(item)
            elif item:
                runs.append([item])
        for run in filter(_is_rating_run, runs):
            claimed.update(item.rating for item in run)
            yield run


def _attach_preceding_label(text: str, rating: _Candidate, previous_end: int) -> _SubRating | None:
    label = _LABEL_BEFORE.search(text, max(previous_end, rating.start - _MAX_LABEL_LENGTH), rating.start)
    return label and _SubRating((label.start(), rating.end), label[1], rating)


def _attach_following_label(text: str, rating: _Candidate, _previous_end: int) -> _SubRating | None:
    label = _LABEL_AFTER.match(text, rating.end) if rating.is_standalone else None
    return label and _SubRating((rating.start, label.end()), label[1], rating)


def _is_rating_run(run: Sequence[_SubRating]) -> bool:
    """Return whether `run` rates aspects. "Adults: 2 Children: 1" and "from 5 stars to 2 stars" do not."""
    aspect = compile_text_pattern("ratedAspect", r"\b(?:{})s?\b")
    aspect_count = sum(bool(aspect.search(item.label)) for item in run)
    if len(run) < 2 or any(compile_text_pattern("notInRatingLabel").search(item.label) for item in run[1:]):
        return False
    if all(item.rating.scale for item in run) and 2 * aspect_count == len(run):
        return True
    return 2 * aspect_count > len(run) or 2 * sum(item.rating.is_standalone for item in run) > len(run)


def _parse_number(number: str) -> float:
    return float(get_word_mapping("numberWords").get(number.lower(), number))


def _has_non_rating_context(text: str, start: int, end: int) -> bool:
    before = _WORD_BEFORE.search(text, max(0, start - 12), start)
    after = _WORD_AFTER.match(text, end)
    return bool(
        (before and before[1].lower() in get_word_list("notBeforeRatings"))
        or (after and after[1].lower() in get_word_list("notAfterRatings"))
    )
