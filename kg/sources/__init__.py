"""Readers that convert a file, a directory or standard input to Documents."""

from .columns import Columns
from .source import Preview, Source, get_default_source_name, iter_texts, open_source, preview_file

__all__ = [
    "Columns",
    "Preview",
    "Source",
    "get_default_source_name",
    "iter_texts",
    "open_source",
    "preview_file",
]
