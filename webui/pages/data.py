"""Views of the Data page: file upload, source removal and the export form."""

import threading
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, redirect, render_template, request
from werkzeug.datastructures import FileStorage, MultiDict
from werkzeug.wrappers import Response

from ...api import OpinionGraph
from ...errors import InputError
from ...sample import SAMPLE
from ...sources import Columns, get_default_source_name, preview_file
from ...sources.columns import DETAIL_ROLES
from ...sources.dates import ORDERS
from .display import build_url
from .uploads import Upload, Uploads, format_for_page

_HAS_HEADER_BY_CHOICE = {"header": True, "answer": False}


def register_routes(routes: Blueprint, graph: OpinionGraph) -> None:
    uploads, removal_lock = Uploads(), threading.Lock()
    routes.record_once(lambda state: state.app.extensions.update(uploads=uploads))
    routes.add_app_template_filter(format_for_page)

    def receive_file(file: FileStorage) -> Response:
        return redirect(build_url("show_upload", upload=uploads.add(file).id), 303)

    def get_requested_upload() -> Upload:
        return uploads.get(request.args.get("upload", ""))

    @routes.get("/data")
    def show_data_page() -> str:
        running_uploads = uploads.list_running()
        sources = graph.reports().breakdown("source").rows
        return render_template(
            "data.html",
            sources=sources,
            unfinished_sources=graph.unfinished_sources(),
            running_uploads=running_uploads,
        )

    @routes.post("/data")
    def add_file() -> Response:
        if not (file := request.files.get("file")):
            raise InputError("Choose a file first")
        return receive_file(file)

    @routes.post("/data/sample")
    def add_sample() -> Response:
        with SAMPLE.open("rb") as file:
            return receive_file(FileStorage(file, SAMPLE.name))

    @routes.post("/data/remove")
    def remove_source() -> Response:
        source = request.form.get("source", "")
        # The second request of a double click arrives after the source is removed.
        with removal_lock:
            if source in graph.sources():
                graph.remove(source)
        return redirect(build_url("show_data_page"), 303)

    @routes.get("/data/upload")
    def show_upload() -> str:
        upload = get_requested_upload()
        if upload.state != "waiting":
            return render_template("progress.html", upload=upload)
        preview = preview_file(
            upload.path, _parse_columns(request.args), encoding=request.args.get("encoding") or None
        )
        default_source = get_default_source_name(upload.path.name)
        return render_template("preview.html", upload=upload, preview=preview, default_source=default_source)

    @routes.post("/data/upload")
    def ingest_upload() -> Response:
        upload, form = get_requested_upload(), request.form
        columns = _parse_columns(form)
        if not columns.texts:
            raise InputError("Tick at least one column under “Text”")
        options: dict[str, Any] = {
            f"{role}_column": getattr(columns, role) for role in ("text", *DETAIL_ROLES)
        } | {
            "date_order": columns.date_order,
            "header": columns.header,
            "staff_values": columns.staff_values,
            "keep_placeholders": columns.keep_placeholders,
            "encoding": form.get("encoding") or None,
            "source": form.get("source", "").strip() or None,
            "mode": form.get("mode", "full"),
            "allow_repeats": "allow_repeats" in form,
            "replace": "replace" in form,
        }
        upload.start(lambda: graph.ingest(upload.path, **options)[0])
        # Keep the form values in the URL, to restore the preview if the file is rejected.
        return redirect(
            f"{build_url('show_upload', upload=upload.id)}&{urlencode(list(form.items(multi=True)))}", 303
        )

    @routes.get("/data/progress")
    def get_upload_progress() -> dict[str, Any]:
        upload = get_requested_upload()
        status_text = "Stopping" if upload.is_cancelling else upload.status_text
        return {
            "state": upload.state,
            "doing": status_text,
            "done": upload.completed_count,
            "total": upload.total,
        }

    @routes.post("/data/cancel")
    def cancel_upload() -> Response:
        upload = get_requested_upload()
        has_started = upload.state != "waiting"
        upload.cancel()
        return redirect(
            build_url("show_upload", upload=upload.id) if has_started else build_url("show_data_page"), 303
        )


def _parse_columns(form: MultiDict[str, str]) -> Columns:
    return Columns(
        form.getlist("text"),
        **{role: form.get(role) for role in DETAIL_ROLES},
        date_order=next((order for order in ORDERS if order == form.get("date_order")), None),
        header=_HAS_HEADER_BY_CHOICE.get(form.get("first_row", "")),
        staff_values=tuple(filter(None, map(str.strip, form.get("staff_values", "").split(",")))),
        keep_placeholders="keep_placeholders" in form,
    )
