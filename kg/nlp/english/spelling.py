"""Normalizes slang, typos, elongated words and unsegmented hashtags."""

import difflib
import itertools
import re
from functools import cache

from .rules import get_word_list, get_word_mapping
from .words import is_known_word

REPEATED_LETTERS = re.compile(r"([^\W\d_])\1{2,}", re.IGNORECASE)
_MIN_SIMILARITY = 0.85
"""Allows one wrong letter in seven, or one missing letter in five."""
_MIN_TYPO_LENGTH = 4
_MAX_WORD_LENGTH = 16


def _strip_vowels(word: str) -> str:
    return word[0] + re.sub(r"[aeiou]|(.)(?=\1)", "", word[1:])


@cache
def _index_misspellings() -> tuple[dict[str, list[str]], dict[str, str]]:
    """Return the often misspelled words, keyed by initial and by consonant skeleton."""
    words = sorted(get_word_list("oftenMisspelled"))
    by_initial = {initial: list(group) for initial, group in itertools.groupby(words, lambda word: word[0])}
    return by_initial, {_strip_vowels(word): word for word in words}


def normalize_spelling(text: str) -> str:
    """Return the standard spelling of `text`, in the writer's case."""
    word = text.lower()
    standard = get_word_mapping("slang").get(word) or _correct_typo(word)
    if not standard:
        return text
    return standard.upper() if text.isupper() else standard.capitalize() if text[0].isupper() else standard


def _correct_typo(word: str) -> str | None:
    """Return the listed word that `word` misspells, or None.

    Only listed words are tried, since most unknown words are names, dishes and the like.
    """
    if (
        not _MIN_TYPO_LENGTH <= len(word) <= _MAX_WORD_LENGTH
        or is_known_word(word)
        or is_known_word(word.removesuffix("s"))
    ):
        return None
    by_initial, by_consonants = _index_misspellings()
    close_matches = difflib.get_close_matches(word, by_initial.get(word[0], []), 1, _MIN_SIMILARITY)
    return close_matches[0] if close_matches else by_consonants.get(word)


def collapse_elongation(text: str) -> str:
    """Shorten each repeated letter in `text` to two or one, preferring a known word: "goooood" gives "good"."""
    parts = REPEATED_LETTERS.split(text, maxsplit=4)
    for lengths in itertools.product((2, 1), repeat=len(parts) // 2):
        spelling = "".join(
            part * lengths[index // 2] if index % 2 else part for index, part in enumerate(parts)
        )
        if is_known_word(spelling.lower()):
            break
    return spelling


def find_word_boundaries(text: str) -> list[int]:
    """Return the offsets that split `text` ("worstserviceever") into the fewest known words, both ends included."""
    letters = text.lower()
    best = {0: [0]}
    for end in range(1, len(text) + 1):
        starts = range(max(0, end - _MAX_WORD_LENGTH), end)
        segmentations = [
            best[start] for start in starts if start in best and _is_valid_segment(letters[start:end])
        ]
        if segmentations:
            best[end] = [*min(segmentations, key=len), end]
    return best.get(len(text), [0, len(text)])


def _is_valid_segment(word: str) -> bool:
    return is_known_word(word) if len(word) > 2 else word in get_word_list("shortWords")
