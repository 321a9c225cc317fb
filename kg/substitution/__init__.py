"""Lexical substitution: ranks the words that could replace a target word in its context."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from ..errors import InputError, LimitError
from ..nlp.english.words import get_base_form, get_possible_lemmas, lemmatize_word

Model = Literal["bert", "bilstm"]
Index = Literal["sum", "product"]

MAX_CANDIDATES = 1_000
MAX_WORD_CHARACTERS = 100
_CONTEXT_CHARACTERS = 400


class Slot(NamedTuple):
    """A target word with its left and right context."""

    before: str
    word: str
    after: str

    @classmethod
    def from_target(cls, text: str, target: object) -> "Slot":
        """Return the slot of `target` in `text`. `target` is a span, or a word, meaning its first occurrence."""
        match target:
            case str(word) if word and (
                occurrence := re.search(rf"(?i)(?<!\w){re.escape(word)}(?!\w)", text)
            ):
                start, end = occurrence.span()
            case [int(start), int(end)] if 0 <= start < end <= len(text) and text[start:end].strip():
                pass
            case _:
                raise InputError(f"The target must be a word of the text or its [start, end], not {target!r}")
        if end - start > MAX_WORD_CHARACTERS:
            raise LimitError(f"The target is longer than {MAX_WORD_CHARACTERS} characters")
        before, after = (
            text[max(0, start - _CONTEXT_CHARACTERS) : start],
            text[end : end + _CONTEXT_CHARACTERS],
        )
        return cls(*map(_replace_surrogates, (before, text[start:end].strip(), after)))


class Ranker(Protocol):
    def propose_candidates(self, slot: Slot) -> list[str]:
        """Return a few dozen candidate substitutes for `slot`."""

    def score_candidates(self, slot: Slot, candidates: Sequence[str]) -> list[float]: ...


def open_ranker(model: Model, index: Index) -> Ranker:
    if model == "bilstm":
        from .bilstm import BiLstmRanker

        return BiLstmRanker(index=index)
    from .bert import BertRanker

    return BertRanker()


def rank_candidates(ranker: Ranker, slot: Slot, candidates: Sequence[str] | None, limit: int) -> list[str]:
    """Return all `candidates`, best first. If `candidates` is None, return the best `limit` that `ranker` proposes."""
    if candidates is None:
        return rank_candidates(
            ranker, slot, _lemmatize_proposals(ranker.propose_candidates(slot), slot.word.lower()), limit
        )[:limit]
    if not isinstance(candidates, list | tuple) or not all(isinstance(word, str) for word in candidates):
        raise InputError("The candidates must be a list of words")
    if len(candidates) > MAX_CANDIDATES or any(len(word) > MAX_WORD_CHARACTERS for word in candidates):
        raise LimitError(
            f"At most {MAX_CANDIDATES:,} candidates of {MAX_WORD_CHARACTERS} characters are ranked"
        )
    scores = (
        ranker.score_candidates(slot, [_replace_surrogates(word).lower() for word in candidates])
        if candidates
        else []
    )
    return [word for _, word in sorted(zip(scores, candidates, strict=True), key=lambda pair: -pair[0])]


def _lemmatize_proposals(proposed: list[str], word: str) -> list[str]:
    """Return the lemmas of `proposed`, except those of `word`.

    If `word` is an inflected verb, proposals such as "acquired" are lemmatized as verbs.
    """
    is_verb = word != get_base_form(word) == lemmatize_word(word, "VBD")
    lemmas = (lemmatize_word(other, "VBD") if is_verb else get_base_form(other) for other in proposed)
    return [other for other in dict.fromkeys(lemmas) if other not in get_possible_lemmas(word)]


def _replace_surrogates(text: str) -> str:
    """Replace the lone surrogates in `text`, which JSON allows and the tokenizer rejects."""
    return text.encode(errors="replace").decode()
