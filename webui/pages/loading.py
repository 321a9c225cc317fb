"""Views of the Data page that load and unload the user's RDF graphs."""

import contextlib
import tempfile
from pathlib import Path, PureWindowsPath

from flask import Blueprint, redirect, request
from werkzeug.wrappers import Response

from ...api import OpinionGraph
from ...errors import InputError
from ...syntaxes import parse_format
from .display import build_url
from .recent import add_outcome


def register_routes(routes: Blueprint, graph: OpinionGraph) -> None:
    routes.add_app_template_global(graph.loaded, "list_loaded_graphs")

    @routes.post("/data/load")
    def load_rdf() -> Response:
        if not (file := request.files.get("file")):
            raise InputError("Choose a file first")
        # The base name of the file determines the syntax and the default graph name.
        name = PureWindowsPath(file.filename or "").name
        parse_format(name)
        with tempfile.TemporaryDirectory(prefix="senticgraph-") as directory:
            try:
                file.save(path := Path(directory, name))
            except (OSError, ValueError) as error:
                raise InputError(f"The file cannot be saved as {name!r}") from error
            graph_iri = request.form.get("graph", "").strip() or None
            result = graph.load(path, graph_iri, public="public" in request.form)
        if result["replaced"]:
            outcome = f"{name} has replaced the earlier content of <{result['graph']}>."
            return redirect(build_url("show_data_page", done=add_outcome(outcome)), 303)
        return redirect(build_url("show_data_page") + "#loaded", 303)

    @routes.post("/data/unload")
    def unload_rdf() -> Response:
        # The second request of a double click arrives after the graph is unloaded.
        with contextlib.suppress(InputError):
            graph.unload(request.form.get("graph", ""))
        return redirect(build_url("show_data_page") + "#loaded", 303)
