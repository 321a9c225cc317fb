"""Conversion of cells to text, and statistics of a column's values."""

import datetime
import json
import re
import unicodedata
from collections.abc import Sequence
from statistics import fmean

from .dates import parse_date

PROSE_WORDS = 3
"""The minimum word count of prose. A shorter value is a label or a name."""

# A lone surrogate, as in a tweet truncated inside an emoji. It cannot be encoded in a file or store.
_SURROGATE = re.compile("[\ud800-\udfff]")
_PERSON = re.compile(r"(\w[\w'’-]*\.?,? ){1,2}\w[\w'’.-]*|\S*@\S+")


def to_cell(value: object) -> str:
    match value:
        case str():
            return _SURROGATE.sub("\ufffd", value)
        case None:
            return ""
        case bytes():
            return value.decode(errors="replace")
        case float() if value.is_integer():
            return str(int(value))
        case float() if value != value:
            return ""
        case datetime.datetime() if value.time() == datetime.time():
            return str(value.date())
        case bool() | list() | dict():
            return to_cell(json.dumps(value, ensure_ascii=False, default=str))
    return str(value)


def normalise_cell(value: str) -> str:
    """Return `value` stripped and in NFC, so that visually identical names compare equal."""
    return unicodedata.normalize("NFC", value.replace("\xa0", " ").replace("\0", "").strip())


def is_json(value: str) -> bool:
    if not value.startswith(("[", "{")):
        return False
    try:
        json.loads(value)
    except (ValueError, RecursionError):
        return False
    return True


def count_words(value: str) -> int:
    """Return the number of words in `value`, or 0 for numbers and nested JSON."""
    if value.startswith(('["', "[{", "[[", '{"')):
        return 0
    return sum(any(map(str.isalpha, word)) for word in value[:2000].split())


def compute_mean_word_count(values: Sequence[str]) -> float:
    return fmean(list(map(count_words, values)) or [0])


def compute_distinct_ratio(values: Sequence[str]) -> float:
    return len(set(values)) / max(1, len(values))


def compute_date_ratio(values: Sequence[str]) -> float:
    parsed = [parse_date(value, "day-first") or parse_date(value, "month-first") for value in values[:100]]
    return fmean([date is not None for date in parsed] or [0])


def are_titles(values: Sequence[str]) -> bool:
    """Return whether most of `values` are in title case, as names, job titles and addresses are."""
    return sum(value.istitle() and not value.endswith((".", "!")) for value in values) > 0.7 * len(values)


def may_be_people(values: Sequence[str]) -> bool:
    """Return whether most of `values` look like personal names or email addresses.

    "Blue Kettle" is indistinguishable from "Ann Lee", so both qualify.
    """
    person_values = [
        value
        for value in values
        if _PERSON.fullmatch(value) and ("@" in value or (value[0].isupper() and value[-1].isalpha()))
    ]
    return 2 * len(person_values) > len(values)


def may_be_first_names(values: Sequence[str]) -> bool:
    """Return whether the single words in `values` include a common first name, or are mostly unknown words."""
    from ..nlp.english.rules import get_word_list
    from ..nlp.english.words import is_known_word

    words = [value.lower() for value in values if " " not in value]
    names = get_word_list("masculineNames") | get_word_list("feminineNames")
    return not names.isdisjoint(words) or 2 * sum(not is_known_word(word) for word in words) >= len(values)
