"""Classifies a survey question by what it asks for."""

import re
from functools import lru_cache
from typing import Literal

from .lists import Prompt
from .rules import matches_wording
from .tokenizer import join_words, split_sentences

QuestionKind = Prompt | Literal["mixed"]
"""A "mixed" question asks for improvements among other things: "Any comments or suggestions?"."""


@lru_cache(maxsize=1024)
def classify_question(question: str) -> QuestionKind | None:
    """Return the kind of `question`, which may be a header such as "whatDidYouDislike", or None if it is open."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])|_|(?<=\w)[.-](?=\w)", " ", question)
    plain_text = join_words([token for sentence in split_sentences(spaced) for token in sentence])
    asks_for_merits = matches_wording("asksForMerits", plain_text)
    if matches_wording("asksForImprovements", plain_text):
        return (
            "mixed" if asks_for_merits or matches_wording("asksForComments", plain_text) else "improvements"
        )
    if asks_for_merits == matches_wording("asksForFaults", plain_text):
        return None
    return "merits" if asks_for_merits else "faults"
