"""Normalizes English tokens for the encoder, and loads the encoder with that normalization."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..paths import CHECKPOINT_FILE
from ..tokens import Shape, Token
from .identity_terms import mask_identity_terms
from .rules import get_word_list, get_word_mapping

if TYPE_CHECKING:
    from ..encoder import Encoder


def load_encoder(checkpoint: Path = CHECKPOINT_FILE) -> "Encoder":
    """Return the encoder of `checkpoint` for English tokens. Only this call imports ONNX Runtime."""
    from ..encoder import Encoder

    return Encoder(checkpoint, normalize_tokens)


def normalize_tokens(tokens: Sequence[Token]) -> list[Token]:
    """Return `tokens` with identity terms masked, and each `text` replaced by the encoder's spelling."""
    masks = mask_identity_terms(tokens)
    masked = [masks.get(index, token) for index, token in enumerate(tokens)] if masks else tokens
    return [
        token if (text := get_model_spelling(token)) == token.text else token._replace(text=text)
        for token in masked
    ]


def get_model_spelling(token: Token) -> str:
    """Return the text that a model reads for `token`. An emoji, which no model knows, becomes its name."""
    if token.shape == Shape.ADDRESS:
        return token.word.lstrip("@")
    if token.word in get_word_mapping("glosses"):
        return get_word_mapping("glosses")[token.word]
    if token.shape == Shape.PICTURE and not token.text.isascii():
        name = unicodedata.name(token.text, "picture").lower().replace("-", " ").split()
        return " ".join([word for word in name if word not in get_word_list("emojiNameFiller")] or name)
    return token.text
