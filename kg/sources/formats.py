"""Detection of file types, and rejection of unsupported ones."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from ..errors import InputError, LimitError

MAX_FILE_BYTES = 20_000_000_000
MAX_WORKBOOK_BYTES = 2_000_000_000
"""The limit on the uncompressed size, since a sheet is held in memory."""

Kind = Literal["text", "workbook", "parquet", "gzip", "zip", "empty"]

_KINDS_BY_SIGNATURE: dict[bytes, Kind] = {
    b"\xd0\xcf\x11\xe0": "workbook",
    b"PAR1": "parquet",
    b"\x1f\x8b": "gzip",
    b"PK": "zip",
}
_UNSUPPORTED_SIGNATURES = {
    b"%PDF": "a PDF: save its text first",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
}
_REJECTED_FORMATS = {
    "RTF": (".rtf", r"\A\s*\{\\rtf"),
    "RDF": (
        ".ttl .trig .nt .nq .n3 .rdf .owl .jsonld",
        r'^(@prefix |@base |PREFIX \w*: *<|<\w+:\S+> <\w+:)|<rdf:RDF|\A[\s\[{]*"@(id|graph|context)"',
    ),
    "HTML or XML": (".html .htm .xhtml .xml .svg", r"\A\s*<(\?xml|!|[A-Za-z][\w:-]*[\s>/])|\AMIME-Version:"),
    "a script or its settings": (".js .ts .py .sh .sql .rq .css .r .yaml .yml .toml .ini", r"\A#!/"),
    "not text": ("", r"[\x00-\x08\x0e-\x19][^\n]{0,20}" * 8),
}
"""The extensions and the content pattern of each format."""
_CODE_LINE = re.compile(r"[{};\[]$|^\s*(import [\w.]+$|from [\w.]+ import |(def|class) \w+[(:]|[\w.]+ = )")


def detect_file_kind(path: Path) -> Kind:
    size = path.stat().st_size
    if size > MAX_FILE_BYTES:
        raise LimitError(f"{path.name} is over the limit of {MAX_FILE_BYTES:,} bytes: split it")
    with path.open("rb") as file:
        magic = file.read(4)
    for signature, name in _UNSUPPORTED_SIGNATURES.items():
        if magic.startswith(signature):
            raise InputError(f"{path.name} is {name}")
    kind: Kind = next(
        (kind for signature, kind in _KINDS_BY_SIGNATURE.items() if magic.startswith(signature)), "text"
    )
    if kind == "zip":
        return _detect_zip_kind(path) if magic[2:] in (b"\x03\x04", b"\x05\x06") else "text"
    return kind if size else "empty"


def _detect_zip_kind(path: Path) -> Kind:
    try:
        with zipfile.ZipFile(path) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
    except zipfile.BadZipFile as error:
        raise InputError(f"{path.name} is cut short, or is not a readable workbook or zip file") from error
    if "[Content_Types].xml" not in sizes and "META-INF/manifest.xml" not in sizes:
        return "zip"
    if sum(sizes.values()) > MAX_WORKBOOK_BYTES:
        raise LimitError(f"{path.name} unpacks to over {MAX_WORKBOOK_BYTES:,} bytes: save it as CSV")
    return "workbook"


def reject_markup(path: Path, head: Sequence[str], *, check_extension: bool = True) -> None:
    head_text = "".join(line[:1000] for line in head[:50])
    for name, (extensions, pattern) in _REJECTED_FORMATS.items():
        if (check_extension and path.suffix.lower() in extensions.split()) or re.search(
            pattern, head_text, re.MULTILINE
        ):
            raise InputError(f"{path.name} is {name}: save its texts as CSV, xlsx or plain text")


def reject_source_code(path: Path, head: Sequence[str]) -> None:
    """Raise InputError if `head`, the first lines of a file that is neither JSON nor a table, looks like code."""
    lines = [line[:1000].rstrip() for line in head if line.strip()]
    if sum(bool(_CODE_LINE.search(line)) for line in lines) > max(1, len(lines) / 3):
        raise InputError(f"{path.name} is a script: save its texts as CSV, xlsx or plain text")
