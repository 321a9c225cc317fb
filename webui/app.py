"""The WSGI application and its server."""

import contextlib
import logging
import signal
import threading
import time
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import waitress
from flask import Flask, Response, request
from jinja2 import FileSystemLoader
from werkzeug.exceptions import HTTPException
from werkzeug.middleware.proxy_fix import ProxyFix

from .. import progress
from ..api import OpinionGraph
from ..cells import format_json
from ..errors import (
    BusyError,
    InputError,
    LimitError,
    RefusedError,
    SenticGraphError,
    StoppedError,
    StoreError,
    UnacceptableError,
)
from ..opinions.reports import formats
from . import api, api_senticnet, linked, pages, sparql
from .security import Security
from .settings import Settings

# The first matching class applies. The SPARQL protocol specifies 500 for a query that fails during execution.
_STATUS_BY_ERROR_TYPE: dict[type[SenticGraphError], int] = {
    RefusedError: 403,
    UnacceptableError: 406,
    StoppedError: 500,
    LimitError: 413,
    InputError: 400,
    SenticGraphError: 503,
}
# Threads in addition to those that queries can occupy, so that queries never block pages or error responses.
_SPARE_THREADS = 8
_POLL_INTERVAL_SECONDS = 2


def create_app(graph: OpinionGraph, settings: Settings | None = None) -> Flask:
    """Create a WSGI application that serves `graph` with `settings`. A missing store is created."""
    settings = settings or Settings()
    if not graph.exists():
        progress.note(f"Making an empty store in {graph.folder}")
        graph.init()
    if settings.public:
        # Views must never receive the private store.
        graph = graph.public()
    app = Flask(__package__)
    # The overview reuses the report's chart template.
    app.jinja_loader = FileSystemLoader([Path(app.root_path, "templates"), formats.TEMPLATES])
    # Any client can forge these headers, so `Security` treats a request that has them as remote.
    app.wsgi_app = ProxyFix(app.wsgi_app, x_for=0, x_proto=1, x_host=1)  # type: ignore[method-assign]
    app.extensions["graph"] = graph
    app.config["MAX_CONTENT_LENGTH"] = settings.max_upload_bytes
    app.extensions["settings"] = settings
    security = app.extensions["security"] = Security(settings, graph.base_iri)
    security.register_hooks(app)
    app.register_error_handler(SenticGraphError, _handle_application_error)
    app.register_error_handler(HTTPException, _handle_http_error)
    for module in (pages, sparql, linked, api, api_senticnet):
        app.register_blueprint(module.create_blueprint(graph))
    threading.Thread(target=_release_outdated_snapshots, args=[weakref.ref(app)], daemon=True).start()
    return app


def serve(
    graph: OpinionGraph, settings: Settings | None = None, ready: Callable[[str], object] = lambda url: None
) -> None:
    """Serve `graph` until interrupted. `ready` is called with the server's URL, including any required token."""
    settings = settings or Settings()
    app = create_app(graph, settings)
    graph = app.extensions["graph"]
    graph.revision()  # Build the public copy now instead of during the first request.
    # Waitress warns whenever a request waits for a thread, which is expected here.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = _create_server(app, settings)
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    port = server.effective_listen[0][1] if hasattr(server, "effective_listen") else server.effective_port
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    url = f"http://{f'[{host}]' if ':' in host else host}:{port}/"
    ready(f"{url}?token={settings.token}" if app.extensions["security"].needs_token else url)
    try:
        # Returns on Ctrl-C.
        server.run()
    finally:
        app.extensions["uploads"].cancel_all()
        graph.close()


def _release_outdated_snapshots(app_reference: "weakref.ref[Flask]") -> None:
    """Poll the store's revision while `app_reference` is alive.

    An idle app would otherwise keep an outdated snapshot, which may contain removed texts, on disk.
    """
    while app := app_reference():
        with contextlib.suppress(StoreError, OSError):
            app.extensions["tables"].refresh_revision()
        del app
        time.sleep(_POLL_INTERVAL_SECONDS)


def _create_server(app: Flask, settings: Settings) -> Any:
    limits = settings.limits
    try:
        return waitress.create_server(
            app,
            host=settings.host,
            port=settings.port,
            threads=limits.workers + limits.max_queue + _SPARE_THREADS,
            connection_limit=500,
            asyncore_use_poll=True,
            max_request_body_size=settings.max_upload_bytes,
            clear_untrusted_proxy_headers=False,
            ident="senticgraph",
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot listen on {settings.host}, port {settings.port} (see --host and --port): {error}"
        ) from error


def _handle_application_error(error: SenticGraphError) -> Response:
    status = next(
        status for error_type, status in _STATUS_BY_ERROR_TYPE.items() if isinstance(error, error_type)
    )
    return _build_error_response(
        str(error), status, [("Retry-After", "1")] if isinstance(error, BusyError) else []
    )


def _handle_http_error(error: HTTPException) -> Response:
    headers = [header for header in error.get_headers() if header[0] != "Content-Type"]
    return _build_error_response(str(error.description), error.code, headers)


def _build_error_response(message: str, status: int | None, headers: list[tuple[str, str]]) -> Response:
    if request.path.startswith("/api/"):
        return Response(format_json({"error": message}), status, headers, mimetype="application/json")
    return Response(message + "\n", status, headers, mimetype="text/plain")
