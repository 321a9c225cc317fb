"""BERT's word pieces, which both substitution models read."""

from functools import cached_property
from pathlib import Path

from tokenizers import Tokenizer

from ..nlp.english.words import get_base_form, is_known_word

UNKNOWN, START, END, MASK = 100, 101, 102, 103


class WordPieces:
    def __init__(self, tokenizer: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def encode_text(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def encode_word(self, word: str) -> list[int]:
        """Return one to six piece ids for `word`."""
        return self.encode_text(word)[:6] or [UNKNOWN]

    @cached_property
    def words(self) -> dict[str, int]:
        """The ids of the pieces that are whole English words, most frequent first."""
        pieces = sorted(self._tokenizer.get_vocab().items(), key=lambda item: item[1])
        return {
            word: piece for word, piece in pieces if len(word) > 1 and word.isalpha() and is_known_word(word)
        }

    @cached_property
    def lemmas(self) -> list[str]:
        return [word for word in self.words if get_base_form(word) == word]
