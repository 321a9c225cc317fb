"""The SenticNet API, served from the published values in the store."""

from typing import Any

from flask import Blueprint, Response, abort, jsonify

from ..api import OpinionGraph
from ..vocab import SG, Iri, from_term, get_local_name
from .negotiation import build_rdf_response, require_syntax

FACETS = {
    "polarity": (SG.polarity,),
    "sentics": (
        *(SG.introspection, SG.temper, SG.attitude, SG.sensitivity),
        *(SG.pleasantness, SG.attention, SG.classicSensitivity, SG.aptitude),
    ),
    "moodtags": (SG.primaryMood, SG.secondaryMood),
    "semantics": (SG.relatedTo,),
}
# RDF/XML is the default because the original SenticNet server returned it.
_SUPPORTED_SYNTAXES = ("rdf", "ttl", "nt", "json", "jsonld")


def create_blueprint(graph: OpinionGraph) -> Blueprint:
    routes = Blueprint("senticnet", __name__)

    @routes.get("/api/<language>/concept/<path:path>")
    def get_concept(language: str, path: str) -> Response:
        name, _, facet = path.rstrip("/").rpartition("/")
        if not name or facet not in FACETS:
            name, facet = path.rstrip("/"), ""
        iri, triples = _find_entry(graph, language, name)
        syntax = require_syntax(_SUPPORTED_SYNTAXES)
        if syntax != "json":
            return build_rdf_response(
                (triple for triple in triples if not facet or triple.predicate.value in FACETS[facet]), syntax
            )
        facets = _build_facets(triples)
        identity_fields = {"concept": get_local_name(iri), "language": language, "iri": iri}
        response = jsonify(identity_fields | ({facet: facets[facet]} if facet else facets))
        response.vary.add("Accept")
        return response

    return routes


def _find_entry(graph: OpinionGraph, language: str, name: str) -> tuple[Iri, list[Any]]:
    triples = graph.senticnet_entry(name, language)
    if triples is None:
        abort(404, f"This store lacks the language {language!r}: see `senticgraph language add`.")
    if not triples:
        abort(404, f"SenticNet has no concept {name!r} in this language.")
    return from_term(triples[0].subject), triples


def _build_facets(triples: list[Any]) -> dict[str, Any]:
    values = {triple.predicate.value: from_term(triple.object) for triple in triples}
    return {
        "polarity": values[SG.polarity],
        # Both Hourglass models have a dimension named sensitivity.
        "sentics": {
            get_local_name(dimension).removeprefix("classic").lower(): values[dimension]
            for dimension in FACETS["sentics"]
            if dimension in values
        },
        "moodtags": ["#" + get_local_name(values[mood]) for mood in FACETS["moodtags"] if mood in values],
        "semantics": sorted(
            get_local_name(triple.object.value)
            for triple in triples
            if triple.predicate.value == SG.relatedTo
        ),
    }
