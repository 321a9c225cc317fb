"""The theme panel of the overview, and the theme editor page."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from flask import Blueprint, redirect, render_template, request
from werkzeug.utils import secure_filename
from werkzeug.wrappers import Response

from ...api import OpinionGraph
from ...errors import InputError
from ...opinions.corrections import Change
from ...opinions.reports import Reports, formats
from ...opinions.reports.chart import build_priority_chart
from ...opinions.reports.options import ReportOptions
from ...opinions.reports.sections import compute_sections
from .corrections import format_change_id
from .display import build_url
from .recent import add_outcome

_PANEL_SECTIONS = ("themes", "drivers", "changes", "intents")


def build_theme_context(reports: Reports, column: str | None) -> dict[str, Any]:
    """Return the context of panels/themes.html for `reports`. `column` is the selected rating column."""
    fields = compute_sections(reports, ReportOptions(drivers=column), _PANEL_SECTIONS)
    return {
        "report": fields,
        "drivers": {row["theme"]: row for row in fields["drivers"]},
        "changes": {row["theme"]: row for row in fields["changes"]},
        "priorities_chart": build_priority_chart(
            fields["themes"], fields["drivers"], fields["driver_column"]
        ),
        "intent_titles": formats.INTENT_TITLES,
    }


def register_routes(routes: Blueprint, graph: OpinionGraph) -> None:
    for function in (formats.format_effect, formats.format_change):
        routes.add_app_template_filter(function)

    def run_form_action(form: Mapping[str, str]) -> Change:
        name, target_name = form.get("theme", ""), form.get("other", "")
        match form.get("do"):
            case "rename":
                return graph.theme_rename(name, form.get("name", ""))
            case "merge":
                return graph.theme_merge(name, target_name)
            case "move":
                return graph.theme_move(name, target_name or None)
            case "hide" | "show" as action:
                return graph.theme_hide(name, hidden=action == "hide")
            case "discover" | "more" as action:
                return graph.theme_discover(more=action == "more")
            case "import":
                return import_codebook()
        raise InputError("A change is one of rename, merge, move, hide, show, discover, more and import")

    def import_codebook() -> Change:
        if not (file := request.files.get("file")):
            raise InputError("Choose a file first")
        with tempfile.TemporaryDirectory(prefix="senticgraph-") as directory:
            path = Path(directory, secure_filename(file.filename or "") or "codebook")
            file.save(path)
            return graph.theme_import(path)

    @routes.get("/themes")
    def show_themes() -> str:
        return render_template(
            "themes.html", themes=graph.theme_list(), unassigned_share=graph.theme_unassigned()
        )

    @routes.post("/themes")
    def edit_themes() -> Response:
        change = run_form_action(request.form)
        if not change.can_undo:
            return redirect(
                build_url("show_themes", done=add_outcome(f"Nothing changed: {change.description}.")), 303
            )
        outcome = add_outcome(f"Applied: {change.description}. {change.describe_lapsed_fixes()}".strip())
        return redirect(
            build_url("show_themes", done=outcome, changed=format_change_id(graph.lexicon_history().rows[0])),
            303,
        )
