"""Validation of untrusted query text. Parsing can crash the process, so only workers call these functions."""

import contextlib
import re
import secrets

from pyoxigraph import Store

from ..errors import InputError, RefusedError
from ..query_limits import build_update_error
from ..vocab import PREFIXES

_PROLOGUE = r"(?:\s|#[^\r\n]*+|PREFIX[^<]*+<[^>]*+>|BASE\s*+<[^>]*+>)*+"
_UPDATE = re.compile(_PROLOGUE + r"(?:INSERT|DELETE|LOAD|CLEAR|DROP|CREATE|ADD|MOVE|COPY|WITH)\b", re.I)
_POSITION = re.compile(r"error at (\d+):(\d+)")
# The parser's explanations are the capitalised phrases in its list of expected tokens.
_EXPLANATION = re.compile(r"(?:expected|one of|,) ([A-Z][a-z]+ [^,]+)")


def check_services(sparql: str, allowed: tuple[str, ...], base_iri: str | None) -> None:
    """Raise RefusedError if `sparql` calls a SERVICE that is not the full IRI of an endpoint in `allowed`."""
    probe = sparql
    for endpoint in allowed:
        # GRAPH takes the same operands. Keep line breaks, or a comment could hide another call.
        probe = re.sub(rf"(?i:service(\s*+)(?:silent)?)(?=\s*+<{re.escape(endpoint)}>)", r"GRAPH\1", probe)
    if _uses_keyword(probe, "service", base_iri):
        _parse_query(sparql, base_iri)
        allowed_list = ", ".join(f"<{endpoint}>" for endpoint in allowed) or "none"
        raise RefusedError(
            f"SERVICE is refused, except for endpoints listed with --allow-service: {allowed_list}."
        )


def has_dataset_clause(sparql: str, base_iri: str | None) -> bool:
    return _uses_keyword(sparql, "from", base_iri)


def translate_syntax_error(sparql: str, error: SyntaxError) -> InputError:
    """Convert the parser's verbose `error` for `sparql` to a one-line InputError."""
    if _UPDATE.match(sparql):
        return build_update_error()
    position = _POSITION.match(str(error))
    location = f" near line {position[1]}, column {position[2]}" if position else ""
    explanation = _EXPLANATION.search(str(error))
    hint = explanation[1] if explanation else "Check the brackets, dots and prefixes up to there"
    return InputError(f"The query is not valid SPARQL{location}. {hint}.")


def _uses_keyword(sparql: str, keyword: str, base_iri: str | None) -> bool:
    """Return whether `sparql` uses `keyword`, according to the parser.

    A text search is not enough: `trueSERVICESILENT<x>` is a call and "customer service" is not. Misspelling the
    word everywhere leaves literals, IRIs, names and comments valid, but invalidates a keyword. A query that was
    already invalid also counts as using it.
    """
    token = "x" + secrets.token_hex(8)
    misspelt, match_count = re.subn(f"({keyword[0]})(?={keyword[1:]})", rf"\1{token}", sparql, flags=re.I)
    if match_count:
        try:
            _parse_query(misspelt, base_iri)
        except SyntaxError:
            return True
    return False


def _parse_query(sparql: str, base_iri: str | None) -> None:
    # pyoxigraph has no call that only parses, but it rejects these two options after parsing.
    with contextlib.suppress(ValueError):
        Store().query(
            sparql, base_iri=base_iri, prefixes=PREFIXES, use_default_graph_as_union=True, default_graph=[]
        )
