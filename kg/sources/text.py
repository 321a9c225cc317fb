"""Encoding detection, and decoding of files into lines."""

import mmap
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ..errors import InputError, LimitError

MAX_LINE_CHARACTERS = 250_000_000

# Given every encoding, the detector mistakes English with a few accents for Czech or Icelandic.
_COMMON_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "mac_roman", "cp1251", "gb18030", "cp932", "cp949"),
)
_NON_ASCII_SPAN = re.compile(rb"[^\x01-\x7f].{0,400}", re.DOTALL)
_MAX_SAMPLE_SPANS = 200
_CAPITAL_IN_WORD = re.compile("[a-z][À-Þ]")


def detect_encoding(path: Path) -> str:
    """Return the encoding of `path`: UTF-8, unless most of its non-ASCII bytes are invalid UTF-8."""
    import chardet

    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        # An English file may have megabytes between the bytes that distinguish encodings.
        spans = [match.span() for match in islice(_NON_ASCII_SPAN.finditer(data), _MAX_SAMPLE_SPANS)] or [
            (0, 0)
        ]
        ends = [0, *(end for _, end in spans)]
        sample = b"".join(
            data[max(start - 40, previous_end) : end]
            for (start, end), previous_end in zip(spans, ends, strict=False)
        )
        head = data[:4096]
    if b"\0" not in head:
        valid_count = sum(not character.isascii() for character in sample.decode(errors="ignore"))
        if valid_count >= sample.decode(errors="replace").count("\ufffd"):
            return "utf-8"
    # Normalise line endings, which would otherwise bias the detector.
    evidence = head if b"\0" in head else sample.replace(b"\r", b"\n")
    candidates = chardet.detect_all(evidence, include_encodings=_COMMON_ENCODINGS, ignore_threshold=True)
    best_encodings = [
        candidate["encoding"] or "utf-8"
        for candidate in candidates
        if candidate["confidence"] > 0.9 * candidates[0]["confidence"]
    ]
    # Windows-1252 punctuation decodes as capitals in Mac Roman, and vice versa: "WellÖ", "isnÕt".
    return min(
        best_encodings or ["utf-8"],
        key=lambda name: (
            len(_CAPITAL_IN_WORD.findall(evidence.decode(name, "replace"))),
            "1252" not in name,
        ),
    )


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """Yield the lines of `path`, converting line endings to line feeds and invalid bytes to U+FFFD."""
    try:
        with path.open(encoding=encoding, errors="replace") as file:
            while line := file.readline(MAX_LINE_CHARACTERS + 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise LimitError(f"{path.name} has a line of over {MAX_LINE_CHARACTERS:,} characters")
                yield line.removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{path.name} cannot be read as {encoding}: {error}") from error
