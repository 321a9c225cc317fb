"""Detection of a long-format survey, which has a row for each answer and a column for its question."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from .choices import is_closed_question
from .names import UNAMBIGUOUS_TEXT, has_word, is_text_header, list_header_suffixes, split_header
from .sample import Sample
from .values import compute_distinct_ratio, compute_mean_word_count, count_words

_MAX_QUESTIONS = 200
_MAX_UNREPEATED_QUESTIONS = 20
_MIN_PROMPT_SHARE = 0.6
_MIN_CLOSED_ANSWERS = 3
_MIN_UNIQUE_PAIR_RATIO = 0.7

_QUESTION_NOUNS = split_header("question prompt")
_QUESTION_QUALIFIERS = split_header(
    "survey open ended text title name label wording asked description full id no nr number code key ref"
)
_ANSWER_NOUNS = split_header("comment feedback answer response verbatim")
_KIND_NOUNS = split_header("type kind heading section field")
_UNRELATED_WORDS = split_header(
    "security secret thread video post article page book movie film song product sentiment polarity"
)
_PROMPT = re.compile(
    r"\?|^(\w{1,4}[.:)] ?)?(what|why|how|please|tell us|describe|explain|any|anything|is there|one thing)\b[ _]\w"
)
_CUSTOMER_QUESTION = re.compile(r"\bmy\b|\b(do|can) i\b")
_HEADING = re.compile(
    r"pros?|cons?|(dis)?like[sd]|(dis)?liked? (most|least|best)|strengths?|weakness(es)?|(dis)?advantages?"
    r"|positives|negatives|(the )?(good|bad|best|worst|positive|negative) (thing|point|part|aspect|bit)s?"
    r"|the (good|bad)|(went|worked|done|doing) well|even better if|(keep|start|stop) doing|advice( to \w+)?"
    r"|.*\b(could|should|can|needs?)( to)?( be| do| have been)? (improved?|improving|improvement|better)"
    r"|((areas?|room|suggestions?|ideas?|things?) )?(for|to) improve(ment)?|improvements"
    r"|(other|additional|further|general) (comments?|feedback)"
)
_CATEGORY = re.compile(
    r"(positive|negative|good|bad|best|worst|complaint|praise|compliment|suggestion|improve(ment)?|concern)s?"
)
"""A heading only under a header such as "Comment type". Elsewhere it is a label that someone gave to the text."""
_SENTIMENT_ONLY_LABELS = {"neutral", "mixed"}

_RESPONDENT_NOUNS = split_header(
    "respondent response participant submission resp person user customer employee student patient member guest "
    "reviewer author review survey interview session case record entry contact email name"
)
_KEY_WORDS = split_header("id uuid no nr num number key ref reference code address full")


def list_question_columns(sample: Sample) -> list[str]:
    """Return the columns that plainly hold each row's question, with wordings before codes."""
    values = sample.get_values()
    # Many different questions are customers' own, unless another column is plainly the text.
    has_text_column = any(is_text_header(name, UNAMBIGUOUS_TEXT) for name in values)
    max_unrepeated = _MAX_QUESTIONS if has_text_column else _MAX_UNREPEATED_QUESTIONS
    names = [
        name for name, cells in values.items() if cells and _holds_questions(name, cells, max_unrepeated)
    ]
    return sorted(
        names,
        key=lambda name: (
            -round(_compute_prompt_share(set(values[name])), 1),
            -compute_mean_word_count(values[name]),
        ),
    )


def is_question_column_name(header: str) -> bool:
    """Return whether `header` is a name such as "Question" or "question_text"."""
    allowed = {*_QUESTION_NOUNS, *_QUESTION_QUALIFIERS}
    return any(
        allowed.issuperset(words) and not set(words).isdisjoint(_QUESTION_NOUNS)
        for words in list_header_suffixes(header)
    )


def _holds_questions(header: str, values: Sequence[str], max_unrepeated: int) -> bool:
    distinct = set(values)
    if len(distinct) > _MAX_QUESTIONS:
        return False
    are_prompts = _compute_prompt_share(distinct) >= _MIN_PROMPT_SHARE
    are_repeated = compute_distinct_ratio(values) <= 0.5
    if is_question_column_name(header):
        return are_repeated or (are_prompts and len(distinct) <= max_unrepeated)
    # Under a header that asks something, the values are the options of a closed question.
    if "?" in header or is_text_header(header, UNAMBIGUOUS_TEXT) or has_word(header, _UNRELATED_WORDS):
        return False
    if has_word(header, _ANSWER_NOUNS) and has_word(header, _KIND_NOUNS):
        wordings = set(map(_normalise_wording, distinct))
        heading_count = sum(bool(_CATEGORY.fullmatch(value)) or _is_prompt(value) for value in wordings)
        return (
            len(distinct) < len(values)
            and 2 * heading_count >= len(wordings)
            and wordings.isdisjoint(_SENTIMENT_ONLY_LABELS)
        )
    # One word throughout, such as "Pro", is as likely to be the name of a product.
    return are_prompts and are_repeated and sum(map(count_words, distinct)) > 1


def _compute_prompt_share(values: Collection[str]) -> float:
    return sum(_is_prompt(_normalise_wording(value)) for value in values) / len(values)


def _normalise_wording(value: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", value).casefold().strip(" :.…")


def _is_prompt(wording: str) -> bool:
    is_survey_question = count_words(wording) and _PROMPT.search(wording)
    return bool(
        (is_survey_question and not _CUSTOMER_QUESTION.search(wording)) or _HEADING.fullmatch(wording)
    )


def find_respondent_column(sample: Sample, question_column: str, excluded: Collection[str]) -> str | None:
    """Return the column whose value the answers of one person share, ignoring the `excluded` columns."""
    allowed = {*_RESPONDENT_NOUNS, *_KEY_WORDS}
    ranked: list[tuple[int, int, str]] = []
    for name in sample.headers:
        if name in excluded or not any(
            words and allowed.issuperset(words) for words in list_header_suffixes(name)
        ):
            continue
        pairs = [(row[name], row.get(question_column)) for row in sample.rows if name in row]
        question_counts = Counter(value for value, _ in set(pairs))
        # A value that answers one question many times is a group, such as "Anonymous" or a survey's name.
        if pairs and len(set(pairs)) >= _MIN_UNIQUE_PAIR_RATIO * len(pairs):
            ranked.append((sum(count > 1 for count in question_counts.values()), -len(ranked), name))
    return max(ranked)[-1] if ranked else None


def find_closed_questions(sample: Sample, question_column: str, answer_column: str) -> set[str]:
    """Return the values of `question_column` that are closed questions, unless all of them are."""
    answers = defaultdict(list)
    for row in sample.rows:
        if question_column in row and answer_column in row:
            answers[row[question_column]].append(row[answer_column])
    closed = {
        question
        for question, values in answers.items()
        if len(values) >= _MIN_CLOSED_ANSWERS and is_closed_question(question, values)
    }
    return closed if len(closed) < len(answers) else set()
