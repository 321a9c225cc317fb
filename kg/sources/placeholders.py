"""Detection of the values that a system writes in a text column when a person wrote nothing."""

import re
from collections import Counter
from collections.abc import Sequence

from .values import count_words

_MIN_SENTENCE_WORDS, _MAX_SENTENCE_WORDS = 5, 50
_MIN_SENTENCE_COUNT = 5
_MIN_SENTENCE_SHARE = 0.1
_MIN_DOMINANCE = 4
"""The factor by which a placeholder outnumbers the most frequent sentence that people wrote."""
_MAX_SENTENCE_PLACEHOLDERS = 3
_MIN_AMBIGUOUS_COUNT = 3
_MIN_AMBIGUOUS_SHARE = 0.05

_TEXT_NOUN = r"(comment|review|feedback|text|message|post|content|response|answer|narrative)s?"
_MARKER = re.compile(
    r"No (Negative|Positive)"
    r"|(?i:[\[(<{]+ ?(\w+ )?(deleted|removed|redacted|blank|empty|skipped|not answered|omitted"
    rf"|no {_TEXT_NOUN})( \w+){{0,4}} ?[\])>}}]+)"
)
_NOTICE = re.compile(
    rf"(this |the )?{_TEXT_NOUN} (has been |was |is )?(removed|deleted|hidden|withheld|redacted|suppressed)\b.*"
    rf"|(there (are|is) )?no (written )?{_TEXT_NOUN} (was |were )?(provided|entered|left|submitted|available)"
    r"( (for|by) th\w+ \w+)?"
    r"|(this |the )(user|guest|customer|reviewer|respondent) (did ?n[o'’]t|has not) "
    rf"(leave|left|write|written|provided?) (an? |any )?{_TEXT_NOUN}\b.*"
    rf"|(please )?(type|enter|write) (your )?{_TEXT_NOUN} here",
    re.IGNORECASE,
)
_AMBIGUOUS_NOTICE = re.compile(
    r"(did not|declined to|prefer not to) (answer|respond|say)|no (answer|response|comment)( given)"
    r"|no (answer|response)|not (answered|asked|provided|specified|stated)|unanswered|(question )?skipped",
    re.IGNORECASE,
)
"""A person may write "No response" too, as a complaint."""
_FIRST_PERSON = re.compile(r"\b(i|my|me)\b", re.IGNORECASE)


def find_placeholders(values: Sequence[str]) -> set[str]:
    """Return those of a column's `values` that a system filled in."""
    counts = Counter(values)
    placeholders = {
        value for value, count in counts.items() if _has_system_wording(value, count, len(values))
    }
    sentence_counts = Counter(
        {
            value: count
            for value, count in counts.items()
            if value not in placeholders and count_words(value) >= _MIN_SENTENCE_WORDS
        }
    )
    return placeholders | _find_dominant_sentences(sentence_counts, counts)


def _has_system_wording(value: str, count: int, value_count: int) -> bool:
    if _MARKER.fullmatch(value):
        return True
    if count < 2:
        return False
    wording = value.strip(".…[]()<>*- ")
    is_frequent = count >= max(_MIN_AMBIGUOUS_COUNT, _MIN_AMBIGUOUS_SHARE * value_count)
    return bool(_NOTICE.fullmatch(wording) or (is_frequent and _AMBIGUOUS_NOTICE.fullmatch(wording)))


def _find_dominant_sentences(sentence_counts: Counter[str], counts: Counter[str]) -> set[str]:
    """Return the few sentences that fill a large share of a column whose other sentences are mostly unique."""
    min_count = max(_MIN_SENTENCE_COUNT, _MIN_SENTENCE_SHARE * counts.total())
    frequent = {value for value, count in sentence_counts.items() if count >= min_count}
    if not frequent or len(frequent) > _MAX_SENTENCE_PLACEHOLDERS:
        return set()
    unique_count = sum(count == 1 for count in counts.values())
    other_counts = [count for value, count in sentence_counts.items() if value not in frequent]
    if unique_count < _MIN_SENTENCE_COUNT or 2 * other_counts.count(1) < len(other_counts):
        return set()
    return {
        value
        for value in frequent
        if counts[value] >= _MIN_DOMINANCE * max(other_counts, default=1)
        and count_words(value) <= _MAX_SENTENCE_WORDS
        # A sentence in the first person is a form letter, which each sender means.
        and not _FIRST_PERSON.search(value)
    }
