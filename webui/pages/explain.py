"""The Explain page, which shows how the score of a text or opinion was computed."""

import re
from typing import cast

from flask import Blueprint, abort, redirect, render_template, request
from werkzeug.wrappers import Response

from ...api import OpinionGraph
from ...nlp.types import Mode
from ...vocab import Row, get_local_name
from ..security import mark_read_only
from .circuit import Circuit
from .display import build_url, parse_page_number
from .recent import RecentValueCache

_SENTENCES_PER_PAGE = 20
_MAX_URL_LENGTH = 6000
_MAX_FORM_BYTES = 30_000_000
"""Large enough for the longest analysable text in any encoding."""
_EXAMPLES = (
    "The car is very old but it is rather not expensive.",
    "Joy Ride is not an interesting film but the director John Dahl made a perfect work.",
    "The union welcomed the dismissal of the minister.",
    "The new pillow really reduced my neck pain, although the delivery was slow.",
)


def register_routes(routes: Blueprint, graph: OpinionGraph) -> None:
    pasted_texts = RecentValueCache[str](8)

    @routes.app_template_global()
    def build_explanation_url(document: str, part_iri: str | None) -> str:
        """Return the URL that explains `document`, or its opinion or sentence with the IRI `part_iri`."""
        match = re.match(r"/(s(\d+)(/o[^/]+)?)", (part_iri or "").removeprefix(document))
        if not match:
            return build_url("explain_text", document=document)
        page = int(match[2]) // _SENTENCES_PER_PAGE + 1
        return (
            build_url(
                "explain_text", document=document, opinion=match[3] and match[1], page=page > 1 and page
            )
            + f"#s{match[2]}"
        )

    @routes.app_template_global()
    def get_facts(iri: str) -> Row:
        return {get_local_name(row["property"]): row["node"] or row["value"] for row in graph.facts(iri).rows}

    @routes.post("/explain")
    @mark_read_only
    def submit_text() -> Response:
        """Redirect to a shareable URL that contains the posted text. Cache a text that is too long for a URL."""
        request.max_form_memory_size = _MAX_FORM_BYTES
        # Browsers submit line endings as CR LF.
        text, mode = request.form.get("text", "").replace("\r\n", "\n"), request.form.get("mode")
        url = build_url("explain_text", text=text, mode=mode)
        if len(url) > _MAX_URL_LENGTH:
            url = build_url("explain_text", pasted=pasted_texts.add(text), mode=mode)
        return redirect(url, 303)

    @routes.get("/explain")
    def explain_text() -> str:
        stored_document = graph.document(iri) if (iri := request.args.get("document")) else {}
        if stored_document:
            stored_document["themes"] = [row["path"] for row in graph.theme_list()]
        text = stored_document.get("text") or request.args.get("text", "")
        if key := request.args.get("pasted"):
            text = pasted_texts.get(key) or abort(404, "That text is no longer kept: paste it again.")
        mode = cast(Mode, request.args.get("mode") or stored_document.get("mode", "full"))
        state = {name: request.args.get(name) for name in ("document", "text", "pasted", "mode")}
        context = {
            "text": text,
            "mode": mode,
            "stored_document": stored_document,
            "examples": _EXAMPLES,
            "state": state,
        }
        if text.strip():
            record = graph.analyze_stored(iri, mode=mode) if iri else graph.analyze(text, mode=mode)
            page, sentence_count, opinion_id = (
                parse_page_number(),
                len(record["sentences"]),
                request.args.get("opinion"),
            )
            sentence_indices = range(sentence_count)[
                (page - 1) * _SENTENCES_PER_PAGE : page * _SENTENCES_PER_PAGE
            ]
            context |= {
                "record": record,
                "circuits": [Circuit(record, index, opinion_id) for index in sentence_indices],
                "page": page,
                "has_next_page": page * _SENTENCES_PER_PAGE < sentence_count,
            }
        return render_template("explain.html", **context)
