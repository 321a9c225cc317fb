"""The HTML pages (docs/ui.md). Each module registers its views on one blueprint."""

from flask import Blueprint, Response, render_template, request
from werkzeug.exceptions import HTTPException

from ...api import OpinionGraph
from ...errors import InputError, SenticGraphError
from . import browse, corrections, data, display, explain, loading, overview, query, themes
from .tables import TableCache


def create_blueprint(graph: OpinionGraph) -> Blueprint:
    routes, tables = Blueprint("pages", __name__), TableCache(graph)
    routes.record_once(lambda state: state.app.extensions.update(tables=tables))
    display.register_template_helpers(routes)
    for module in (explain, corrections, data, loading, themes):
        module.register_routes(routes, graph)
    for module in (overview, browse, query):
        module.register_routes(routes, graph, tables)
    routes.register_error_handler(SenticGraphError, _handle_application_error)
    routes.register_error_handler(
        HTTPException, lambda error: _build_error_response(error.description, error.code)
    )
    return routes


def _handle_application_error(error: SenticGraphError) -> Response:
    return _build_error_response(str(error), 400 if isinstance(error, InputError) else 503)


def _build_error_response(message: str, status: int) -> Response:
    """Return `message` with `status`: as an HTML page for navigation, or as plain text for a script to display."""
    message = message[:1].upper() + message[1:]
    if "text/html" in request.headers.get("Accept", ""):
        return Response(render_template("problem.html", message=message), status)
    return Response(f"{message}\n", status, mimetype="text/plain")
