"""The syntaxes in which RDF and query results are read and written."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, cast

from pyoxigraph import Quad, QueryResultsFormat, RdfFormat, Triple, parse, serialize

from .errors import InputError
from .vocab import PREFIXES

Syntax = RdfFormat | QueryResultsFormat

# By file extension, the default first.
RESULT_SYNTAXES = {
    "json": QueryResultsFormat.JSON,
    "xml": QueryResultsFormat.XML,
    "csv": QueryResultsFormat.CSV,
    "tsv": QueryResultsFormat.TSV,
}
RDF_SYNTAXES = {
    "ttl": RdfFormat.TURTLE,
    "nt": RdfFormat.N_TRIPLES,
    "rdf": RdfFormat.RDF_XML,
    "jsonld": RdfFormat.JSON_LD,
    "nq": RdfFormat.N_QUADS,
    "trig": RdfFormat.TRIG,
}
SYNTAXES: dict[str, Syntax] = {**RESULT_SYNTAXES, **RDF_SYNTAXES}

_ESCAPE_CANDIDATE_BYTES = bytes({*range(32), 0xEF} - set(b"\t\n"))
_INVALID_XML_CHARACTER = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]")


def open_output_stream(write: Callable[[bytes], object], syntax: Syntax) -> IO[bytes]:
    """Return a stream for Oxigraph's serialiser that escapes each chunk for `syntax` and passes it to `write`."""
    escape = (
        _escape_xml
        if syntax.media_type.endswith("+xml")
        else _escape_tsv
        if syntax.file_extension == "tsv"
        else None
    )
    return cast(IO[bytes], _CallbackStream((lambda chunk: write(escape(chunk))) if escape else write))


def write_rdf(
    statements: Iterable[Triple] | Iterable[Quad],
    write: Callable[[bytes], object],
    name: str,
    prefixes: dict[str, str] = PREFIXES,
) -> None:
    """Serialise `statements` to `write` in the syntax `name`. They may be quads if it supports named graphs."""
    syntax = RDF_SYNTAXES[name]
    serialize(statements, open_output_stream(write, syntax), syntax, prefixes=prefixes)


def read_rdf(path: Path, *, base_iri: str | None = None, streaming: bool = False) -> Iterator[Quad]:
    """Yield the quads of `path`, in the syntax of its extension.

    With `streaming`, JSON-LD is read in constant memory, and must be in this package's export order.
    """
    name, gzipped = parse_format(path.name)
    syntax = RdfFormat.STREAMING_JSON_LD if streaming and name == "jsonld" else RDF_SYNTAXES[name]
    try:
        with cast(io.BufferedReader, (gzip.open if gzipped else open)(path, "rb")) as file:
            if file.peek(len(codecs.BOM_UTF8)).startswith(codecs.BOM_UTF8):
                file.read(len(codecs.BOM_UTF8))
            yield from parse(file, syntax, base_iri=base_iri)
    except (SyntaxError, ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path.name} cannot be read as RDF; it is malformed or cut off: {error}") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}") from error


def _escape_xml(chunk: bytes) -> bytes:
    """Escape the control characters that Oxigraph leaves in `chunk`: XML forbids most, and reads a bare CR as LF."""
    if _needs_no_escaping(chunk):
        return chunk
    return _INVALID_XML_CHARACTER.sub("\N{REPLACEMENT CHARACTER}".encode(), chunk).replace(b"\r", b"&#13;")


def _escape_tsv(chunk: bytes) -> bytes:
    """Escape the control characters in `chunk`, which a terminal would interpret."""
    if _needs_no_escaping(chunk):
        return chunk
    return _INVALID_XML_CHARACTER.sub(lambda match: b"\\u%04X" % ord(match[0].decode()), chunk)


def _needs_no_escaping(chunk: bytes) -> bool:
    """Return whether `chunk` has no byte that may need escaping. This is many times faster than the regex."""
    return len(chunk.translate(None, _ESCAPE_CANDIDATE_BYTES)) == len(chunk)


class _CallbackStream(io.RawIOBase):
    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._write = write

    def write(self, chunk: Any) -> int:
        self._write(chunk)
        return len(chunk)


def parse_format(extension: str) -> tuple[str, bool]:
    """Return the syntax name and a gzip flag for `extension`: "ttl", "nq.gz" or a file name."""
    gzipped = extension.lower().endswith(".gz")
    name = extension.lower().removesuffix(".gz").rpartition(".")[2]
    name = {"xml": "rdf", "owl": "rdf", "json": "jsonld"}.get(name, name)
    if name not in RDF_SYNTAXES:
        extensions = ", ".join(f".{name}" for name in RDF_SYNTAXES)
        raise InputError(
            f"Cannot tell an RDF syntax from {extension!r}: use {extensions}, with or without .gz."
        )
    return name, gzipped
