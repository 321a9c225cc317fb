"""The teacher of the encoder's trees: spaCy's small English model, run on the project's own tokens."""

import os
from collections.abc import Iterable, Iterator, Sequence

from ..errors import ModelError
from ..nlp.analysis import NAME_TAGS, TokenSpan, Tree
from ..nlp.tokens import Shape, Token

_MODEL = "en_core_web_sm"


class SpacyParser:
    def __init__(self) -> None:
        import spacy

        model = os.environ.get("SENTICGRAPH_PARSER", _MODEL)
        try:
            self._nlp = spacy.load(model, exclude=["lemmatizer", "attribute_ruler", "senter"])
        except OSError as error:
            raise ModelError(
                f"install spaCy's {_MODEL}, or set SENTICGRAPH_PARSER to its directory"
            ) from error

    def parse_sentences(self, sentences: Iterable[Sequence[Token]]) -> Iterator[Tree]:
        from spacy.tokens import Doc

        def create_doc(tokens: Sequence[Token]) -> Doc:
            starts: list[bool | int | None] = [index == 0 for index in range(len(tokens))]
            return Doc(self._nlp.vocab, words=_normalize_for_spacy(tokens), sent_starts=starts)

        for doc in self._nlp.pipe(map(create_doc, sentences), batch_size=128):
            yield Tree(
                [word.tag_ for word in doc],
                [word.head.i for word in doc],
                [word.dep_ for word in doc],
                {
                    TokenSpan(name.start, name.end): name.label_
                    for name in doc.ents
                    if name.label_ in NAME_TAGS
                },
            )


def _normalize_for_spacy(tokens: Sequence[Token]) -> list[str]:
    """Return the words of `tokens` with emoji replaced and all-caps words lowered, since spaCy mistags both."""
    is_all_caps = sum(token.shape == Shape.CAPITALS for token in tokens) > 2
    return [
        ":)"
        if token.shape == Shape.PICTURE
        else token.word
        if token.shape == Shape.CAPITALS
        and (is_all_caps or len(token.word) > 4 or token.word in ("not", "love"))
        else token.text
        for token in tokens
    ]
