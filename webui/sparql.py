"""The read-only SPARQL 1.1 Protocol endpoint and its service description."""

import os
from urllib.parse import parse_qsl

from flask import Blueprint, Response, abort, current_app, redirect, request
from werkzeug.datastructures import MultiDict
from werkzeug.wrappers import Response as BaseResponse
from werkzeug.wsgi import wrap_file

from ..api import OpinionGraph, Request
from ..errors import InputError
from ..query_limits import Limits, build_size_error, build_update_error
from ..syntaxes import RDF_SYNTAXES, RESULT_SYNTAXES, SYNTAXES
from ..vocab import Iri
from .negotiation import HTML, build_rdf_response, get_content_type_header, negotiate_syntax, require_syntax
from .security import mark_read_only

_FORM_MEDIA_TYPE, _QUERY_MEDIA_TYPE, _UPDATE_MEDIA_TYPE = (
    "application/x-www-form-urlencoded",
    "application/sparql-query",
    "application/sparql-update",
)
# Percent-encoding can triple a query's size; the remainder allows for the other parameters.
_BODY_BYTES_PER_QUERY_KB = 4 * 1024


def create_blueprint(graph: OpinionGraph) -> Blueprint:
    routes = Blueprint("sparql", __name__)

    @routes.route("/sparql", methods=["GET", "POST"], strict_slashes=False)
    @mark_read_only
    def handle_sparql_request() -> BaseResponse:
        limits = current_app.extensions["settings"].limits
        parameters = _parse_parameters(limits)
        if "update" in parameters:
            raise build_update_error()
        queries = parameters.getlist("query")
        if not queries and request.method != "POST":
            syntax = require_syntax([*RDF_SYNTAXES, HTML])
            if syntax == HTML:
                return redirect(request.script_root + "/query", 303)
            formats = [Iri(rdf_format.iri) for rdf_format in SYNTAXES.values()]
            return build_rdf_response(graph.describe_service(formats, _build_service_links()), syntax)
        if len(queries) != 1:
            raise InputError(f"A request must hold exactly one query; this one holds {len(queries)}.")
        requested_format = parameters.get("format")
        response = graph.answer(
            Request(
                queries[0],
                result_syntax=negotiate_syntax(RESULT_SYNTAXES, requested_format),
                rdf_syntax=negotiate_syntax(RDF_SYNTAXES, requested_format),
                default_graphs=tuple(filter(None, parameters.getlist("default-graph-uri"))),
                named_graphs=tuple(filter(None, parameters.getlist("named-graph-uri"))),
                base_iri=request.base_url,
            ),
            limits,
        )
        size = response.body.seek(0, os.SEEK_END)
        response.body.seek(0)
        return Response(
            wrap_file(request.environ, response.body),
            headers={"Content-Length": str(size), "Vary": "Accept"},
            content_type=get_content_type_header(response.syntax),
            direct_passthrough=True,
        )

    @routes.get("/.well-known/void")
    def get_void_description() -> Response:
        return build_rdf_response(graph.describe_dataset(_build_service_links()))

    return routes


def _build_service_links() -> dict[str, Iri]:
    paths = {
        "endpoint": "sparql",
        "void": ".well-known/void",
        "dataset": ".well-known/void#dataset",
        "lookup": "resource?iri=",
        "union": "sparql#default-graph",
        # Uncompressed triples, because some clients support neither gzip nor named graphs.
        "dump": "export?format=ttl",
    }
    return {name: Iri(request.url_root + path) for name, path in paths.items()}


def _parse_parameters(limits: Limits) -> MultiDict[str, str]:
    """Parse the parameters in the URL and body as strict UTF-8, and check the body size against `limits`.

    Flask's decoding would replace invalid bytes and so alter the query.
    """
    if (request.content_length or 0) > limits.max_query_kb * _BODY_BYTES_PER_QUERY_KB:
        raise build_size_error(limits)
    try:
        pairs = parse_qsl(request.query_string.decode(), errors="strict")
        if request.method == "POST":
            pairs += _parse_body()
    except UnicodeDecodeError as error:
        raise InputError("The request is not in UTF-8.") from error
    return MultiDict(pairs)


def _parse_body() -> list[tuple[str, str]]:
    if request.mimetype == _UPDATE_MEDIA_TYPE:
        raise build_update_error()
    if request.mimetype not in (_FORM_MEDIA_TYPE, _QUERY_MEDIA_TYPE):
        abort(415, f"Post a query as {_QUERY_MEDIA_TYPE} or {_FORM_MEDIA_TYPE}.")
    if request.mimetype_params.get("charset", "utf-8").lower() not in ("utf-8", "utf8", "us-ascii"):
        abort(415, "Post a query in UTF-8.")
    body = request.get_data().decode("utf-8-sig")
    return [("query", body)] if request.mimetype == _QUERY_MEDIA_TYPE else parse_qsl(body, errors="strict")
