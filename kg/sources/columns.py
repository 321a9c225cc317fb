"""Detection of the text, question, speaker, date, author and subject columns."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from ..errors import InputError, StaffValuesError
from .dates import Order, parse_date
from .long_format import is_question_column_name, list_question_columns
from .names import (
    AUTHOR,
    DATE,
    SUBJECT,
    TEXT,
    Words,
    has_word,
    is_named,
    is_question,
    list_header_suffixes,
    split_header,
)
from .sample import Sample, Values
from .speakers import are_sides_known, is_speaker_column, list_speaker_candidates
from .text_columns import TextColumnFinder
from .values import compute_date_ratio, compute_distinct_ratio, compute_mean_word_count, may_be_people

DETAIL_ROLES = ("id", "author", "date", "subject", "question", "speaker")
"""The metadata roles that a column can have."""

_SECONDARY_DATE_WORDS = split_header("updated modified edited added reply replied response end")
_PERSONAL_DATE_WORDS = split_header(
    "birth birthday birthdate born dob anniversary joined since registered signup hire hired expiry expires"
)
_REVIEW_WORDS = split_header("review rating star score feedback comment customer")
_MIN_REVIEW_YEAR = 1995
_NAME_SUFFIXES: tuple[Words, ...] = (
    ("name",),
    ("display", "name"),
    ("title",),
    (),
    ("handle",),
    ("nickname",),
    ("id",),
)


@dataclass(frozen=True, slots=True)
class Columns:
    """Headers by role. None enables detection (except for `id`), and "" disables the role."""

    text: str | Sequence[str] | None = None
    id: str | None = None
    author: str | None = None
    date: str | None = None
    subject: str | None = None
    date_order: Order | None = None
    """The field order of dates such as 03/04/24. None infers it from the other dates."""
    header: bool | None = None
    """Whether a table's first row is its header. None infers it from the rows."""
    question: str | None = None
    """The column that holds each row's question, in a long-format survey."""
    speaker: str | None = None
    """The column that says whether a customer or the staff wrote the row."""
    staff_values: Sequence[str] = ()
    """The values of the speaker column that mean staff. If empty, they are inferred from their wording."""
    keep_placeholders: bool = False
    """Whether to read the values that a system seems to have filled in."""

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.text] if isinstance(self.text, str) else self.text or ()))

    @property
    def answer(self) -> str:
        """The text column that the question column applies to: the first whose header is not itself a question."""
        return min(self.texts, key=is_question)


def choose_columns(sample: Sample, requested: Columns, *, text_only: bool = False) -> Columns:
    """Resolve the `requested` columns to the headers of `sample`, and detect the unspecified ones."""
    headers = sample.headers
    chosen = {
        role: _resolve_header(name, headers) if (name := getattr(requested, role)) else None
        for role in DETAIL_ROLES
    }
    texts, chosen["question"] = _choose_texts_and_question(sample, requested, chosen)
    if requested.speaker is None and not text_only:
        chosen["speaker"] = _find_speaker_column(sample, texts, chosen["question"])
    _check_speaker_column(sample, chosen["speaker"], requested.staff_values)
    values = sample.get_values(required_columns=texts)
    # A speaker column whose staff values are given may hold names, and so be the author column too.
    shareable_roles = ("id", "speaker") if requested.staff_values else ("id",)

    def detect_role(role: str, find_column: Callable[[Values], str | None]) -> None:
        assigned = {*texts, *(name for other, name in chosen.items() if other not in shareable_roles)}
        if getattr(requested, role) is None and not text_only:
            chosen[role] = find_column(
                {name: cells for name, cells in values.items() if cells and name not in assigned}
            )

    is_reviews = any(has_word(name, _REVIEW_WORDS) or is_question(name) for name in headers)
    detect_role("date", _find_date_column)
    detect_role("author", _find_author_column)
    detect_role(
        "subject",
        partial(_find_subject_column, authors=values.get(chosen["author"] or "", ()), is_reviews=is_reviews),
    )
    return Columns(
        texts,
        **chosen,
        date_order=requested.date_order,
        header=requested.header,
        staff_values=requested.staff_values,
        keep_placeholders=requested.keep_placeholders,
    )


def is_survey(texts: Sequence[str], question_column: str | None) -> bool:
    """Return whether the columns `texts` are answers to a questionnaire, so that every writer is a respondent."""
    return bool(question_column) or any(
        is_question(name) and not has_word(name, ["complaint"]) for name in texts
    )


def _choose_texts_and_question(
    sample: Sample, requested: Columns, chosen: Mapping[str, str | None]
) -> tuple[tuple[str, ...], str | None]:
    """Return the text columns and the question column. `chosen` has the requested headers, by role."""
    requested_texts = {_resolve_header(name, sample.headers) for name in requested.texts}
    question = chosen["question"]
    if question in requested_texts:
        raise InputError(f"{question!r} cannot be both the question column and a text column")
    candidates = [question] if question else []
    if requested.question is None:
        assigned = {*requested_texts, *chosen.values()}
        candidates = [name for name in list_question_columns(sample) if name not in assigned]
    texts: Collection[str] = requested_texts
    if not texts and candidates:
        finder = TextColumnFinder(sample, excluded=candidates)
        texts = finder.find_text_columns() or finder.find_answer_column()
    if not question and texts:
        question = next((name for name in candidates if _can_supply_questions(sample, name, texts)), None)
    if not question and not requested_texts:
        # With no answers beside them, unrepeated questions are the customers' own.
        values = sample.get_values()
        repeated = [name for name in candidates if compute_distinct_ratio(values[name]) <= 0.5]
        texts = TextColumnFinder(sample, excluded=repeated if len(values) > 1 else ()).find_text_columns()
    return tuple(name for name in sample.headers if name in texts), question


def _can_supply_questions(sample: Sample, header: str, texts: Collection[str]) -> bool:
    """Return whether the column `header` says more about what was asked than the headers `texts` do."""
    if not all(map(is_question, texts)):
        return True
    return len(texts) == 1 and (is_question_column_name(header) or len(set(sample.get_values()[header])) > 1)


def _find_speaker_column(sample: Sample, texts: Sequence[str], question_column: str | None) -> str | None:
    if is_survey(texts, question_column):
        return None
    candidates = list_speaker_candidates(sample, excluded=texts)
    return next((name for name in candidates if is_speaker_column(sample, name, texts)), None)


def _check_speaker_column(sample: Sample, header: str | None, staff_values: Sequence[str]) -> None:
    if staff_values and not header:
        raise InputError(f"the staff values {format_headers(staff_values)} need a speaker column")
    if header and not staff_values:
        values = dict.fromkeys(sample.get_values()[header])
        if not are_sides_known(header, values):
            raise StaffValuesError(
                f"the values of the speaker column {header!r} ({format_headers(values)}) do not say who is staff"
            )


def format_headers(headers: Collection[str]) -> str:
    names = [repr(name[:80]) for name in headers]
    return ", ".join(names[:60]) + (", ..." if len(names) > 60 else "")


def _resolve_header(name: str, headers: Sequence[str]) -> str:
    if name in headers:
        return name
    matches = [header for header in headers if is_named(header, [name])]
    if len(matches) != 1:
        raise InputError(f"there is no column {name!r}; the columns are {format_headers(headers)}")
    return matches[0]


def _find_date_column(sample: Values) -> str | None:
    ranked = []
    for position, (name, values) in enumerate(sample.items()):
        rank = next((rank for rank, word in enumerate(DATE) if word in split_header(name)), len(DATE))
        if _may_be_text_date(name, values):
            ranked.append(
                (has_word(name, _SECONDARY_DATE_WORDS), not has_word(name, TEXT), rank, position, name)
            )
    return min(ranked)[-1] if ranked else None


def _may_be_text_date(name: str, values: Sequence[str]) -> bool:
    """Return whether the column `name` can hold the date of a text.

    Dates are in the default export, so a birthday or a duration must never qualify.
    """
    has_date_word = has_word(name, DATE)
    if compute_date_ratio(values) < (0.5 if has_date_word else 0.9) or (
        not has_date_word and compute_mean_word_count(values) >= 4
    ):
        return False
    describes_author = has_word(name, AUTHOR) and not has_word(name, (*TEXT, "posted", "submitted"))
    if describes_author or has_word(name, _PERSONAL_DATE_WORDS):
        return False
    has_only_date_words = {*DATE, *TEXT}.issuperset(split_header(name))
    dates = (parse_date(value, "day-first") or parse_date(value, "month-first") for value in values)
    years = sorted(date.year for date in dates if date)
    is_recent = years[len(years) // 10] >= _MIN_REVIEW_YEAR
    numbers = [float(value) for value in values[:100] if value.replace(".", "", 1).isdecimal()]
    if not numbers:
        return is_recent or has_only_date_words
    # A spreadsheet's day number could be any amount, while a Unix time is too large to be a duration.
    could_be_amount = max(numbers) < 1e6 and not has_only_date_words and not has_word(name, ["date"])
    return is_recent and (has_date_word or has_word(name, ["modified", "updated"])) and not could_be_amount


def _find_column_by_noun(sample: Values, nouns: Words) -> str | None:
    """Return the column in `sample` named by one of `nouns`: "product name", else "product", else "product id"."""
    ranked = []
    for name, values in sample.items():
        for depth, suffix in enumerate(list_header_suffixes(name)):
            words = tuple(word for word in suffix if word not in ("review", "reviewed", "tweet", "posted"))
            if words and words[0] in nouns and words[1:] in _NAME_SUFFIXES:
                is_id = words[1:] == ("id",)
                # Exclude numeric columns: a survey's "Service" column holds ratings.
                if is_id or compute_mean_word_count(values):
                    ranked.append(
                        (is_id, depth, nouns.index(words[0]), _NAME_SUFFIXES.index(words[1:]), name)
                    )
    return min(ranked)[-1] if ranked else None


def _find_author_column(sample: Values) -> str | None:
    name_columns = (name for name in sample if split_header(name) in (("name",), ("full", "name")))
    return _find_column_by_noun(sample, AUTHOR) or next(
        (name for name in name_columns if not _are_products(sample[name])), None
    )


def _find_subject_column(sample: Values, authors: Sequence[str], *, is_reviews: bool) -> str | None:
    """Return the subject column in `sample`.

    Subjects are in the default export, so a column that may hold people never qualifies.
    """
    candidates = {name: values for name, values in sample.items() if _may_be_subject(name, values)}
    if not is_reviews:
        # A shop's outlet is reviewed, but a news outlet is the publisher.
        candidates = {name: values for name, values in candidates.items() if not has_word(name, ["outlet"])}
    best_match = _find_column_by_noun(candidates, SUBJECT)
    if best_match and split_header(best_match)[-1] not in ("id", "asin", "sku", "brand"):
        return best_match
    for name, values in sample.items():
        shared_by_authors = len(set(authors)) >= 2 * len(set(values)) and not may_be_people(values)
        if split_header(name) == ("name",) and (shared_by_authors or _are_products(values)):
            return name
    return best_match


def _may_be_subject(name: str, values: Sequence[str]) -> bool:
    if has_word(name, ["subject"]) and (may_be_people(values) or len(split_header(name)) > 1):
        return False  # A study's subject is a person.
    if split_header(name)[-1:] in (("subject",), ("location",)):
        # With few repeated values, these are a ticket's title and an author's home town.
        return compute_distinct_ratio(values) <= 0.3 and not has_word(name, AUTHOR)
    return not has_word(name, AUTHOR)


def _are_products(values: Sequence[str]) -> bool:
    """Return whether `values` repeat and are too long to be personal names."""
    return compute_distinct_ratio(values) <= 0.3 and compute_mean_word_count(values) >= 4
