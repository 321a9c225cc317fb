"""The pool-worker protocol: a path and a Request in; chunks of bytes, then a syntax name or an error, out."""

from dataclasses import dataclass

PIPE_BYTES = 1 << 18
"""Oxigraph writes 8 kB at a time; waking the other process for each would slow a large answer by a tenth."""


@dataclass(frozen=True, slots=True)
class Request:
    sparql: str
    result_syntax: str | None = "json"
    """For SELECT and ASK: a key of RESULT_SYNTAXES, or None if the client accepts none of them."""
    rdf_syntax: str | None = "nt"
    """For CONSTRUCT and DESCRIBE: a key of RDF_SYNTAXES, or None if the client accepts none of them."""
    default_graphs: tuple[str, ...] = ()
    named_graphs: tuple[str, ...] = ()
    base_iri: str | None = None
