"""The packaged ontology, as triples and as the template context of its documentation page."""

from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

from pyoxigraph import Triple, parse

from .. import ontology
from ..vocab import OWL, RDF, RDFS, SG, Iri, from_term, get_local_name, shorten_iri

_SECTION_TITLES = {OWL.Class: "Classes", OWL.ObjectProperty: "Links", OWL.DatatypeProperty: "Values"}
_DEFAULT_SECTION_TITLE = "Others"


@cache
def load_triples() -> list[Triple]:
    return [quad.triple for quad in parse(path=Path(ontology.__file__).with_name("senticgraph.ttl"))]


@cache
def build_documentation() -> dict[str, Any]:
    """Return the ontology's `summary`, `namespace` and `sections`, which list the terms of each type."""
    facts: dict[Iri, dict[Iri, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for triple in load_triples():
        facts[from_term(triple.subject)][from_term(triple.predicate)].append(from_term(triple.object))
    sections: dict[str, list[dict[str, Any]]] = {
        title: [] for title in (*_SECTION_TITLES.values(), _DEFAULT_SECTION_TITLE)
    }
    for node, properties in sorted(facts.items()):
        if node.startswith(str(SG)):
            title = next(
                (
                    _SECTION_TITLES[term_type]
                    for term_type in properties[RDF.type]
                    if term_type in _SECTION_TITLES
                ),
                _DEFAULT_SECTION_TITLE,
            )
            sections[title].append(_describe_term(node, properties))
    summary = next(
        properties[RDFS.comment][0] for properties in facts.values() if OWL.Ontology in properties[RDF.type]
    )
    return {"summary": summary, "namespace": str(SG), "sections": sections}


def _describe_term(node: Iri, properties: dict[Iri, list[Any]]) -> dict[str, Any]:
    """Return the `name`, `comment` and `facts` of the term `node` from its `properties`.

    A fact is a property name and its values, each with its anchor if the value is documented on the same page.
    """
    return {
        "name": get_local_name(node),
        "comment": " ".join(properties[RDFS.comment]),
        "facts": [
            (
                get_local_name(property),
                [(shorten_iri(value), value.partition(str(SG))[2]) for value in map(str, values)],
            )
            for property, values in properties.items()
            if property not in (RDF.type, RDFS.label, RDFS.comment)
        ],
    }
