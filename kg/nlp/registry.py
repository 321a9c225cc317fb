"""The languages that are read. To add one, append its `Language` implementation to `LANGUAGES`."""

from .english.language import English
from .language import Language, Segmenter

_ENGLISH = English()

SEGMENTER: Segmenter = _ENGLISH
LANGUAGES: tuple[Language, ...] = (_ENGLISH,)
"""In order of precedence: the first that has a code reads it, and gives a mixed document its language."""
