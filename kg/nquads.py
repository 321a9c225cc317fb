"""N-Quads as text. Bulk operations write and compare lines, since term objects cost several times more.

Terms are serialised exactly as Oxigraph does, so a line written here equals the same line read back from a store.
"""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

from pyoxigraph import Literal

from .vocab import XSD, Iri, Triple, to_term

Facts = Sequence[tuple[Iri, str]]
"""Properties, and their values in N-Quads syntax."""

TRUE = f'"true"^^<{XSD.boolean}>'

_DOUBLE, _INTEGER = f"^^<{XSD.double}>", f"^^<{XSD.integer}>"
_DOCUMENT = rb"<[^>]*document/[0-9a-f]+"
_TRIPLE = re.compile(rb"(" + _DOCUMENT + rb")([^\n]*) \.\n")


def format_string(text: str) -> str:
    return str(Literal(text))


def format_integer(value: int) -> str:
    return f'"{value}"{_INTEGER}'


def format_double(value: float) -> str:
    """Format `value` with the shortest digits that round-trip, without an exponent or ".0"."""
    digits = repr(value)
    if "e" in digits:
        digits = format(Decimal(digits), "f")
    return f'"{digits.removesuffix(".0")}"{_DOUBLE}'


def format_facts(subject: Iri, facts: Facts, graph: Iri) -> list[str]:
    prefix, suffix = f"<{subject}> <", f" <{graph}> .\n"
    return [prefix + predicate + "> " + value + suffix for predicate, value in facts]


def format_triples(graph: Iri, triples: Iterable[Triple]) -> list[str]:
    return [
        f"<{subject}> <{predicate}> {to_term(value)} <{graph}> .\n" for subject, predicate, value in triples
    ]


class Line(NamedTuple):
    """The four terms of one line, in N-Quads syntax."""

    subject: bytes
    predicate: bytes
    value: bytes
    graph: bytes


def split_line(line: bytes) -> Line:
    """Split `line` into its four terms. Only the object can contain a space."""
    subject, predicate, rest = line.split(b" ", 2)
    value, graph, _ = rest.rsplit(b" ", 2)
    return Line(subject, predicate, value, graph)


def format_iri(iri: Iri) -> bytes:
    return f"<{iri}>".encode()


def parse_iri(term: bytes) -> Iri | None:
    """Return the IRI in `term`, or None for a literal."""
    return Iri(term[1:-1].decode()) if term.startswith(b"<") else None


def add_document_graphs(triples: bytes) -> bytes:
    """Convert the N-Triples `triples` of documents to N-Quads. The IRI of a part starts with its graph's name."""
    return b"".join([b"%s%s %s> .\n" % (start, rest, start) for start, rest in _TRIPLE.findall(triples)])


def build_delete_update(nquads: Iterable[bytes]) -> str:
    """Return a SPARQL update that deletes the lines `nquads`."""
    blocks = (b"GRAPH %s { %s %s %s }" % (line.graph, *line[:3]) for line in map(split_line, nquads))
    return f"DELETE DATA {{ {b''.join(blocks).decode()} }}"
