"""Separates a writer's own sentences from the structure around them. Offsets refer to the original text."""

from collections.abc import Iterator

from ..tokens import Shape, Token
from .checklists import mask_unticked_options
from .lists import ListEntry, find_lists
from .mail import find_footers, find_quoted_mail, find_salutations
from .markup import PlainText, mask_spans, to_plain_text
from .ratings import find_sub_rating_gaps
from .rules import compile_text_pattern
from .tokenizer import iter_sentences
from .transcripts import find_agent_turns, find_company_responses

_FINDERS = (find_quoted_mail, find_company_responses, find_footers, find_agent_turns, find_salutations)
"""Each is given the text in which the spans of the earlier ones are masked."""


def iter_writer_sentences(text: str) -> Iterator[list[Token]]:
    """Yield the sentences of `text` that are read. Each list entry and sub-rating starts a new one."""
    original = to_plain_text(text)
    plain = _mask_other_text(original)
    masked = mask_spans(plain.text, find_lists(plain.text).markers)
    separators = list(find_sub_rating_gaps(masked))
    if opening := compile_text_pattern("declinedAnswer").match(masked):
        separators.append((opening.end() - 1, opening.end()))
    sentences = iter_sentences(plain._replace(text=mask_spans(masked, separators)))
    return sentences if masked == original.text else filter(_has_content, sentences)


def find_list_entries(text: str) -> list[ListEntry]:
    """Return the entries of the writer's lists of pros and cons, in text order."""
    plain = to_plain_text(text)
    if not find_lists(plain.text).entries:
        return []
    entries = find_lists(_mask_other_text(plain).text).entries
    return [entry._replace(span=plain.to_source_span(*entry.span)) for entry in entries]


def _has_content(sentence: list[Token]) -> bool:
    """Return False for a bullet or a separator that was left between two masked spans."""
    return any(token.shape >= Shape.PICTURE or token.word[0].isalnum() for token in sentence)


def _mask_other_text(plain: PlainText) -> PlainText:
    text = plain.text
    for find_spans in _FINDERS:
        text = mask_spans(text, find_spans(text))
    return plain._replace(text=mask_unticked_options(text))
