"""Content negotiation: selection of the response syntax from `format=` or the Accept header."""

from collections.abc import Iterable

from flask import Response, abort, request
from pyoxigraph import Triple
from werkzeug.datastructures import MIMEAccept
from werkzeug.utils import get_content_type

from ..syntaxes import RDF_SYNTAXES, SYNTAXES, write_rdf

HTML = "html"

_MEDIA_TYPES = {name: [syntax.media_type.partition(";")[0]] for name, syntax in SYNTAXES.items()}
_MEDIA_TYPES[HTML] = ["text/html"]
# Media types that clients request in addition to the registered ones.
_MEDIA_TYPES["json"] += ["application/json"]
_MEDIA_TYPES["jsonld"] += ["application/json"]
_MEDIA_TYPES["xml"] += ["application/xml", "text/xml"]
_MEDIA_TYPES["rdf"] += ["application/xml", "text/xml"]
_MEDIA_TYPES["ttl"] += ["application/turtle", "application/x-turtle", "text/n3"]
_MEDIA_TYPES["nt"] += ["text/plain"]


def get_content_type_header(name: str) -> str:
    return get_content_type(_MEDIA_TYPES[name][0], "utf-8")


def negotiate_syntax(supported: Iterable[str], requested: str | None) -> str | None:
    """Return `requested` if it is in `supported`, else the best match for the Accept header, or None.

    Without an Accept header, return the first of `supported`.
    """
    names = list(supported)
    if requested in names:
        return requested
    by_media_type: dict[str, str] = {}
    for name in names:
        for media_type in _MEDIA_TYPES[name]:
            by_media_type.setdefault(media_type, name)
    # Strip parameters such as charset or profile, which would prevent a match.
    accept = MIMEAccept([(value.partition(";")[0], quality) for value, quality in request.accept_mimetypes])
    return by_media_type.get(accept.best_match(by_media_type) or "") if accept else names[0]


def require_syntax(supported: Iterable[str]) -> str:
    names = list(supported)
    if name := negotiate_syntax(names, request.args.get("format")):
        return name
    abort(406, "This is available as " + ", ".join(_MEDIA_TYPES[name][0] for name in names) + ".")


def build_rdf_response(triples: Iterable[Triple], syntax: str | None = None) -> Response:
    syntax = syntax or require_syntax(RDF_SYNTAXES)
    chunks: list[bytes] = []
    write_rdf(triples, chunks.append, syntax)
    return Response(
        b"".join(chunks), headers={"Vary": "Accept"}, content_type=get_content_type_header(syntax)
    )
