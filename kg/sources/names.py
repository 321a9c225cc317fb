"""Classification of columns by header or JSON key. Each word list is ordered by decreasing likelihood."""

import re
from collections.abc import Iterable
from functools import lru_cache

Words = tuple[str, ...]

_MAX_HEADER_LENGTH = 1000


@lru_cache(maxsize=10_000)
def split_header(header: str) -> Words:
    """Split `header` into lower-case singular words, so that reviewText and Review_Texts are equal."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header[:_MAX_HEADER_LENGTH]).casefold()
    return tuple(re.sub(r"(?<=[a-z]{2}[^s])s$", "", word) for word in re.findall(r"[^\W_]+", spaced))


UNAMBIGUOUS_TEXT = split_header("text review comment body content feedback tweet message sentence verbatim")
TEXT = UNAMBIGUOUS_TEXT + split_header("opinion response answer post remark note description headline")
AUTHOR = split_header(
    "author reviewer username user screen nickname customer consumer respondent guest diner profile by"
)
SUBJECT = split_header(
    "product restaurant hotel business app airline item movie film book course listing model variation "
    "variant company brand store shop branch outlet venue place service asin sku package location dish subject"
)
DATE = split_header("date created published posted submitted submission timestamp datetime time at when day")

_TEXT_QUALIFIERS = split_header(
    "full verified customer user guest your original translated open ended free additional"
)
_METADATA_WORDS = split_header(
    "title summary preview subject reply owner developer url link id address name html"
)
_ENTITY_WORDS = split_header("location product category user author")
_PROMPT_WORDS = split_header(
    "pros cons advice suggestion like liked dislike disliked improve improvement reason complaint praise "
    "positive negative best worst strength strengths weakness weaknesses advantage disadvantage"
)
_QUESTION = re.compile(
    r"\?|(^|: )(what|why|how|please|tell|describe|explain|any|anything)\b[ _]\w", re.IGNORECASE
)
_COMMON_HEADER_WORDS = {
    *TEXT,
    *AUTHOR,
    *SUBJECT,
    *DATE,
    *_METADATA_WORDS,
    *split_header("rating score star label sentiment"),
}
# XML that was converted to JSON stores each value under such a key.
_VALUE_KEY = re.compile(r"\.(label|value|_)$")


def has_word(header: str, words: Iterable[str]) -> bool:
    return not set(split_header(header)).isdisjoint(words)


def list_header_suffixes(header: str) -> list[Words]:
    """Return the words of `header` and, for a path such as data.user.name, those of each suffix."""
    segments = [header] if " " in header else _VALUE_KEY.sub("", header).split(".")
    return [split_header(" ".join(segments[start:])) for start in range(len(segments))]


def is_named(header: str, names: Iterable[str]) -> bool:
    """Return whether `header` matches one of the user's `names`. "Q2" also matches "Q2: Why?"."""
    spellings = split_header(header), split_header(header.partition(": ")[0])
    return any(name == header or (any(words := split_header(name)) and words in spellings) for name in names)


@lru_cache(maxsize=10_000)
def is_text_header(header: str, nouns: Words = TEXT) -> bool:
    """Return whether `header` consists only of words for a text column, and ends in one of `nouns`."""
    allowed = {*TEXT, *_TEXT_QUALIFIERS}
    return not is_metadata_header(header) and any(
        0 < len(words) <= 3 and words[-1] in nouns and allowed.issuperset(words)
        for words in list_header_suffixes(header)
    )


def is_metadata_header(header: str) -> bool:
    """Return whether `header` names prose that is not an answer: a title, an owner's reply, a product description."""
    if _QUESTION.search(header):
        return False
    ends_in_text = list_header_suffixes(header)[0][-1:] in [
        (word,) for word in (*UNAMBIGUOUS_TEXT, "response", "opinion")
    ]
    return has_word(header, _METADATA_WORDS) or (has_word(header, _ENTITY_WORDS) and not ends_in_text)


@lru_cache(maxsize=10_000)
def is_question(header: str) -> bool:
    """Return whether `header` is an open question, such as "Cons" or "What did you like?"."""
    has_prompt_word = len(split_header(header)) <= 5 and has_word(header, _PROMPT_WORDS)
    return bool(_QUESTION.search(header)) or (has_prompt_word and not is_metadata_header(header))


def is_common_header(header: str) -> bool:
    words = split_header(header)
    return 0 < len(words) <= 3 and 2 * sum(word in _COMMON_HEADER_WORDS for word in words) > len(words)
