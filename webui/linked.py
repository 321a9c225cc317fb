"""Linked data routes: IRI dereferencing as RDF or HTML, the ontology, and export downloads."""

import tempfile
import threading
from typing import cast
from urllib.parse import quote, unquote, urlencode, urlsplit

from flask import Blueprint, abort, redirect, render_template, request, send_file
from werkzeug.wrappers import Response

from ..api import OpinionGraph, Scope
from ..syntaxes import RDF_SYNTAXES, parse_format
from . import linked_ontology
from .negotiation import HTML, build_rdf_response, get_content_type_header, require_syntax

_TRUE_VALUES = ("1", "true", "on")


def create_blueprint(graph: OpinionGraph) -> Blueprint:
    routes = Blueprint("linked", __name__)
    export_lock = threading.Lock()

    @routes.get("/resource")
    def get_resource() -> Response:
        return _dereference_iri(graph, request.args.get("iri", ""))

    @routes.get("/<path:_>", merge_slashes=False)
    def get_minted_resource(_: str) -> Response:
        base = graph.base_iri
        # Use the raw path: after decoding, an escaped slash in a name would look like a separator.
        path, prefix = urlsplit(request.environ["REQUEST_URI"]).path, urlsplit(base).path
        if not (base.startswith(("http://", "https://")) and path.startswith(prefix)):
            abort(404)
        parts = path.removeprefix(prefix).split("/")
        return _dereference_iri(graph, base + "/".join(quote(unquote(part), safe="") for part in parts))

    @routes.get("/ontology")
    def get_ontology() -> Response | tuple[str, dict[str, str]]:
        syntax = require_syntax([*RDF_SYNTAXES, HTML])
        if syntax == HTML:
            return render_template("ontology.html", **linked_ontology.build_documentation()), {
                "Vary": "Accept"
            }
        return build_rdf_response(linked_ontology.load_triples(), syntax)

    @routes.get("/export")
    def download_export() -> Response:
        syntax, is_gzipped = parse_format(request.args.get("format", "ttl"))
        extension, scope = syntax + ".gz" * is_gzipped, request.args.get("scope", "opinions")
        # Write the complete file before sending it, so that a failure gives an error and not a truncated download.
        file = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the response)
        with export_lock:
            graph.export(
                file,
                format=extension,
                scope=cast(Scope, scope),
                source=request.args.get("source") or None,
                personal=request.args.get("personal") in _TRUE_VALUES,
                emotions=request.args.get("emotions") in _TRUE_VALUES,
            )
        size = file.tell()
        file.seek(0)
        response = send_file(file, as_attachment=True, download_name=f"{scope}.{extension}")
        response.content_type = "application/gzip" if is_gzipped else get_content_type_header(syntax)
        response.content_length = size
        return response

    return routes


def _dereference_iri(graph: OpinionGraph, iri: str) -> Response:
    syntax = require_syntax([*RDF_SYNTAXES, HTML])
    triples = graph.describe(iri)
    if not triples:
        abort(404, f"The store says nothing about <{iri}>.")
    if syntax == HTML:
        response = redirect(f"{request.script_root}/node?{urlencode({'iri': iri})}", 303)
        response.vary.add("Accept")
        return response
    return build_rdf_response(triples, syntax)
