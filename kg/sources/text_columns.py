"""Detection of free-text columns."""

import re
from collections.abc import Collection, Sequence

from .choices import is_closed_question
from .names import (
    TEXT,
    UNAMBIGUOUS_TEXT,
    has_word,
    is_metadata_header,
    is_question,
    is_text_header,
    split_header,
)
from .sample import Sample
from .values import (
    PROSE_WORDS,
    are_titles,
    compute_date_ratio,
    compute_distinct_ratio,
    compute_mean_word_count,
)

_NESTED_PROSE = re.compile(r'^[\[{].*"[^"]*\w \w+ \w')
_ANSWER_WORDS = (*TEXT, "value", "reply")
_MIN_CONSTANT_COUNT = 5


class TextColumnFinder:
    def __init__(self, sample: Sample, excluded: Collection[str] = ()) -> None:
        """Classify the columns of `sample` outside `excluded`, as if their placeholders were empty cells."""
        sampled_values = sample.get_values()
        values = {
            name: [cell for cell in cells if cell not in sample.placeholders[name]]
            for name, cells in sampled_values.items()
            if name not in excluded
        }
        self._sample, self._values = sample, values
        self._answer_counts = {
            name: sample.filled[name] * len(cells) / max(1, len(sampled_values[name]))
            for name, cells in values.items()
        }
        self._mean_word_counts = {
            name: compute_mean_word_count(cells)
            for name, cells in values.items()
            if compute_date_ratio(cells) < 0.9
        }
        self._prose_columns = [
            name for name, length in self._mean_word_counts.items() if length >= PROSE_WORDS
        ]
        # Repeated values are a product's description, or the answers to a closed question.
        self._free_text_columns = [
            name
            for name in self._prose_columns
            if self._is_open_ended(name, 0.3) and not is_metadata_header(name)
        ]
        self._named_text_columns = [
            name
            for name, length in self._mean_word_counts.items()
            if is_text_header(name) and (length or not values[name])
        ]
        self._question_columns = [
            name
            for name, length in self._mean_word_counts.items()
            if is_question(name) and length >= 2 and self._is_open_ended(name, 0.4)
        ]
        self._closed_columns = {
            name
            for name in {*self._prose_columns, *self._question_columns}
            if not is_text_header(name) and is_closed_question(name, values[name])
        }

    def find_text_columns(self) -> list[str]:
        """Return the main text column and every open question, in file order, or [] if the choice is ambiguous."""
        headers = self._sample.headers
        chosen = self._find_main_column()
        if not chosen:
            return []
        chosen += self._drop_closed_columns(self._question_columns)
        # Sheets and files may name the text column differently. In the same row, it would be a copy or a reply.
        for name in self._named_text_columns:
            if (
                is_text_header(name, UNAMBIGUOUS_TEXT)
                and self._values[name]
                and not self._shares_row_with(name, chosen)
            ):
                chosen.append(name)
        is_exact_match = any(name.casefold() == "text" for name in chosen) or len(headers) == 1
        if (
            not is_exact_match
            and sum(self._sample.filled[name] for name in set(chosen)) < self._sample.size / 10
        ):
            return []
        return [name for name in headers if name in chosen]

    def find_answer_column(self) -> list[str]:
        """Return the only column that is named like the answers of a long-format survey, however short they are."""
        names = [
            name
            for name, length in self._mean_word_counts.items()
            if length and split_header(name)[-1:] in [(word,) for word in _ANSWER_WORDS]
        ]
        return names if len(names) == 1 else []

    def find_unread_columns(self, chosen: Sequence[str]) -> list[str]:
        """Return the columns outside `chosen` that may also contain answers."""
        nested = [name for name, values in self._values.items() if any(map(_NESTED_PROSE.match, values))]
        open_ended = [name for name in self._prose_columns if self._is_open_ended(name, 0.6)]
        return [
            name
            for name in self._values
            if name not in chosen and name in (*open_ended, *self._question_columns, *nested)
        ]

    def _find_main_column(self) -> list[str]:
        filled, headers = self._answer_counts, list(self._values)
        if len(self._sample.headers) == 1:
            return headers if self._named_text_columns or any(self._mean_word_counts.values()) else []
        max_filled_count = max(
            (
                filled[name]
                for name in self._drop_closed_columns(
                    [*self._free_text_columns, *self._named_text_columns, *self._question_columns]
                )
                if not self._is_boilerplate(name)
            ),
            default=0,
        )
        for candidates in (
            [name for name in headers if name.casefold() == "text"],
            [
                name
                for name in self._named_text_columns
                if name in self._prose_columns and is_text_header(name, UNAMBIGUOUS_TEXT)
            ],
            [
                name
                for name in self._free_text_columns
                if has_word(name, TEXT) or name in self._question_columns
            ],
            self._free_text_columns,
            self._named_text_columns,
            self._question_columns,
            self._prose_columns,
        ):
            if eligible := [
                name
                for name in self._drop_closed_columns(candidates)
                if filled[name] >= max_filled_count / 4 and not self._is_boilerplate(name)
            ]:
                return self._select_unambiguous_column(eligible)
        return []

    def _drop_closed_columns(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if name not in self._closed_columns]

    def _is_boilerplate(self, name: str) -> bool:
        """Return whether the column `name` repeats one sentence throughout, beside a column of free text."""
        values = self._values[name]
        is_constant = len(values) >= _MIN_CONSTANT_COUNT and len(set(values)) == 1
        return is_constant and name in self._prose_columns and bool(self._free_text_columns)

    def _select_unambiguous_column(self, candidates: Sequence[str]) -> list[str]:
        """Return the longest of `candidates`, or [] if it shares a row with one of similar length, unless all are
        questions.
        """
        lengths = {name: self._mean_word_counts.get(name, 0) for name in candidates}
        best, *others = sorted(candidates, key=lengths.__getitem__, reverse=True)
        competitors = [
            name
            for name in others
            if 3 * lengths[name] >= lengths[best] and self._shares_row_with(name, [best])
        ]
        non_questions = [name for name in (best, *competitors) if name not in self._question_columns]
        return [] if competitors and non_questions else [best]

    def _shares_row_with(self, name: str, others: Sequence[str]) -> bool:
        return any(self._sample.have_common_row(name, other) for other in others)

    def _is_open_ended(self, name: str, min_distinct_ratio: float) -> bool:
        # Many people answer an open question with "No" or "Nothing".
        values = self._values[name]
        multiword_values = [value for value in values if " " in value] or values
        return compute_distinct_ratio(multiword_values) > min_distinct_ratio and not are_titles(values)
