"""Validation of input documents, size limits and batching."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...document import Document
from ...errors import InputError
from ...nlp import registry
from .quads import DocumentRecord

MAX_DOCUMENT_CHARACTERS = 2_000_000
MAX_DOCUMENT_TOKENS = 60_000
MAX_DOCUMENT_SENTENCES = 10_000
"""A document is scored as a unit; these limits keep a process under 1.5 GB even if every word is an opinion."""

BATCH_CHARACTERS = 48_000
"""About 400 sentences: enough for several of each length in the encoder, few enough to keep every core busy."""

_OVERHEAD_CHARACTERS_PER_DOCUMENT = 40
"""The fixed cost of a document, added to its text length."""

_SURROGATE = re.compile("[\ud800-\udfff]")


def to_documents(texts: Iterable[str | Document]) -> Iterator[Document]:
    """Validate `texts` and yield them as documents. Lone surrogates, which are invalid in RDF, become U+FFFD."""
    for number, text in enumerate([texts] if isinstance(texts, str) else texts, 1):
        document = text if isinstance(text, Document) else Document(text)
        if not isinstance(document.text, str):
            raise InputError(f"Text {number} is a {type(document.text).__name__}, not a string")
        if document.target and not 0 <= document.target[0] < document.target[1] <= len(document.text):
            raise InputError(f"The target {list(document.target)} is not a span of the text")
        yield replace(document, text=_SURROGATE.sub("\ufffd", document.text))


def find_exceeded_limit(text: str) -> str | None:
    """Return a description of the size limit that `text` exceeds, or None."""
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        return f"over {MAX_DOCUMENT_CHARACTERS:,} characters"
    sentences = list(registry.SEGMENTER.split_sentences(text)) if len(text) > MAX_DOCUMENT_SENTENCES else []
    if sum(map(len, sentences)) > MAX_DOCUMENT_TOKENS:
        return f"over {MAX_DOCUMENT_TOKENS:,} words and marks"
    if len(sentences) > MAX_DOCUMENT_SENTENCES:
        return f"over {MAX_DOCUMENT_SENTENCES:,} sentences"
    return None


def split_into_batches(entries: Iterable[DocumentRecord]) -> Iterator[list[DocumentRecord]]:
    batch, size = [], 0
    for entry in entries:
        batch.append(entry)
        size += len(entry.document.text) + _OVERHEAD_CHARACTERS_PER_DOCUMENT
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
