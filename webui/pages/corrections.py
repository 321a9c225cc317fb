"""Views that preview, apply and undo polarity corrections, opinion fixes and topic merges."""

from collections.abc import Mapping
from urllib.parse import parse_qsl, urlencode, urlsplit

from flask import Blueprint, redirect, render_template, request
from werkzeug.wrappers import Response

from ...api import OpinionGraph
from ...errors import InputError
from ...opinions.corrections import Change
from ...vocab import Row
from .display import build_url
from .recent import RecentValueCache

_MAX_DISPLAYED_FLIPS = 30
_FIXABLE_FIELDS = ("label", "topic", "theme", "holder")


def register_routes(routes: Blueprint, graph: OpinionGraph) -> None:
    outcomes = RecentValueCache[str](32)
    routes.record_once(lambda query_pairs: query_pairs.app.extensions.update(outcomes=outcomes))
    routes.add_app_template_global(outcomes.get, "get_outcome")

    @routes.app_template_global()
    def get_latest_change() -> Row | None:
        return next(iter(graph.lexicon_history().rows), None)

    def run_form_action(form: Mapping[str, str], *, dry_run: bool) -> Change:
        concept, topic = form.get("concept", ""), form.get("topic", "").strip() or None
        match form.get("do"):
            case "set":
                polarity = _parse_polarity(form.get("polarity", ""))
                # Text prefilled by a page is already a concept name, and must not be lemmatised again.
                is_exact = form.get("exact", "").replace("_", " ") == concept
                return graph.lexicon_set(
                    form["exact"] if is_exact and concept else concept,
                    polarity,
                    topic,
                    note=form.get("note"),
                    author=form.get("author"),
                    exact=is_exact,
                    replaces=(form["was_concept"], form.get("was_topic"))
                    if form.get("was_concept")
                    else None,
                    dry_run=dry_run,
                )
            case "fix" if form.get("drop"):
                return graph.opinion_drop(form.get("opinion", ""), note=form.get("note"), dry_run=dry_run)
            case "fix":
                edited_fields = {
                    name: form[name]
                    for name in _FIXABLE_FIELDS
                    if form.get(name, "") not in ("", form.get(f"was_{name}"))
                }
                return graph.opinion_set(
                    form.get("opinion", ""), note=form.get("note"), dry_run=dry_run, **edited_fields
                )
            case "rename":
                return graph.topic_rename(topic or "", form.get("name", ""), dry_run=dry_run)
            case "unset":
                return graph.lexicon_unset(concept, topic, dry_run=dry_run)
            case "merge":
                return graph.topic_merge(topic or "", form.get("into", ""), dry_run=dry_run)
            case "split":
                return graph.topic_split(topic or "", dry_run=dry_run)
            case "undo":
                # A double click or a stale page must not undo a different change.
                if form.get("change") != format_change_id(get_latest_change()):
                    raise InputError("That change is no longer the latest one: see the Corrections page")
                return graph.lexicon_undo(dry_run=dry_run)
        raise InputError("A change is one of set, unset, fix, rename, merge, split and undo")

    @routes.get("/corrections")
    def show_corrections() -> str:
        return render_template(
            "corrections.html",
            corrections=graph.lexicon_list().rows,
            fixes=graph.opinion_list().rows,
            merges=graph.topic_merges(),
            history=graph.lexicon_history().rows,
        )

    @routes.post("/corrections/preview")
    def preview_change() -> str:
        return render_template(
            "flips.html", change=run_form_action(request.form, dry_run=True), max_flips=_MAX_DISPLAYED_FLIPS
        )

    @routes.post("/corrections")
    def apply_change() -> Response:
        change = run_form_action(request.form, dry_run=False)
        # Redirect to the form's page, using only its path and query so that the target is on this server.
        return_url = urlsplit(request.form.get("back") or build_url("show_corrections"))
        query_pairs = [pair for pair in parse_qsl(return_url.query) if pair[0] not in ("changed", "done")]
        undone_description = change.description.removeprefix("undo ")
        message = (
            f"Undone: {undone_description}"
            if request.form["do"] == "undo"
            else f"Applied: {change.description}"
        )
        query_pairs.append(("done", outcomes.add(f"{message}. {change.format_summary()}")))
        if change.can_undo:
            query_pairs.append(("changed", format_change_id(get_latest_change())))
        path = "/" + return_url.path.lstrip("/\\")
        return redirect(f"{path}?{urlencode(query_pairs)}", 303)

    routes.add_app_template_filter(format_change_id)


def format_change_id(change: Row | None) -> str:
    """Return an identifier of `change`. It includes the time, because change numbers are reused after an undo."""
    return f"{change['number']}-{change['time']}" if change else ""


def _parse_polarity(text: str) -> float:
    try:
        return float(text)
    except ValueError as error:
        raise InputError(f"A polarity is a number from -1 to 1, not {text!r}") from error
