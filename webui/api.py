"""The JSON API, which analyses one text or a batch and returns JSON or NIF with Marl."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar, get_args

from flask import Blueprint, Response, current_app, json, request
from pyoxigraph import Triple

from ..api import OpinionGraph
from ..cells import format_json
from ..document import Document
from ..errors import InputError, LimitError
from ..nlp.types import Mode
from . import api_nif
from .negotiation import build_rdf_response, require_syntax
from .security import mark_read_only

_SUPPORTED_SYNTAXES = ("json", "ttl", "nt", "rdf", "jsonld")
T = TypeVar("T")


def create_blueprint(graph: OpinionGraph) -> Blueprint:
    routes = Blueprint("api", __name__)

    # Senpy's client appends a slash to every URL, and Senpy servers respond at /api.
    @routes.route("/api/", methods=["GET", "POST"], strict_slashes=False)
    @routes.route("/api/analyze", methods=["GET", "POST"], strict_slashes=False)
    @mark_read_only
    def analyze_texts() -> Response:
        parameters = _parse_request()
        mode = parameters.get("mode", request.args.get("mode", "full"))
        if mode not in get_args(Mode):
            raise InputError(f"The mode must be one of {', '.join(get_args(Mode))}.")

        def analyze_as_nif(texts: Sequence[str | Document]) -> list[Triple]:
            # `workers=1` runs in this process: a request must not spawn processes.
            return graph.analyze_nif(_check_batch_size(texts), mode=mode, workers=1)

        if "input" in parameters:
            return api_nif.build_response(parameters, analyze_as_nif)
        syntax, documents = require_syntax(_SUPPORTED_SYNTAXES), _parse_documents(parameters)
        if syntax != "json":
            return build_rdf_response(analyze_as_nif(documents), syntax)
        records = list(graph.analyze_many(documents, mode=mode, workers=1))
        return _build_json_response({"results": records} if "texts" in parameters else records[0])

    @routes.get("/api/openapi.json")
    def get_openapi_description() -> Response:
        description = json.loads(Path(__file__).with_name("api_openapi.json").read_bytes())
        description["info"]["version"] = version("senticgraph")
        return _build_json_response(description | {"servers": [{"url": request.url_root.rstrip("/")}]})

    return routes


def _parse_request() -> dict[str, Any]:
    query_parameters = api_nif.expand_parameter_names(request.args)
    if request.method != "POST":
        return query_parameters
    limit = current_app.extensions["settings"].max_analyze_kb
    if (request.content_length or 0) > limit * 1024:
        raise LimitError(f"The request is larger than the limit of {limit} kB (max_analyze_kb).")
    body = request.get_data()
    # `curl -d` sends JSON with the form content type.
    form = {} if body.lstrip().startswith(b"{") else api_nif.expand_parameter_names(request.form)
    if "input" in query_parameters | form:
        return query_parameters | form
    if request.mimetype in api_nif.TURTLE_TYPES or "informat" in query_parameters:
        try:
            return {"informat": "turtle", **query_parameters, "input": body.decode("utf-8-sig")}
        except UnicodeDecodeError as error:
            raise InputError("The request is not in UTF-8.") from error
    try:
        parameters = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The request is not valid JSON: {error}") from error
    if not isinstance(parameters, dict):
        raise InputError('The request must be an object such as {"text": "..."}.')
    return query_parameters | parameters if "input" in parameters else parameters


def _parse_documents(parameters: dict[str, Any]) -> list[Document]:
    if ("text" in parameters) == ("texts" in parameters):
        raise InputError('Give either "text" or "texts", or NIF\'s "input".')
    texts = parameters.get("texts", [parameters])
    if not isinstance(texts, list):
        raise InputError('"texts" must be a list.')
    return [
        _parse_document(item if isinstance(item, dict) else {"text": item})
        for item in _check_batch_size(texts)
    ]


def _check_batch_size(texts: Sequence[T]) -> Sequence[T]:
    limit = current_app.extensions["settings"].max_texts
    if len(texts) > limit:
        raise LimitError(f"The batch has more than the limit of {limit} texts (max_texts).")
    return texts


def _parse_document(item: dict[str, Any]) -> Document:
    match item.get("text"), item.get("target"):
        case str(text), None:
            return Document(text)
        case str(text), [int(start), int(end)]:
            return Document(text, target=(start, end))
    raise InputError('Each text must be a string, and each "target" a list of two offsets.')


def _build_json_response(value: object) -> Response:
    return Response(format_json(value), headers={"Vary": "Accept"}, mimetype="application/json")
