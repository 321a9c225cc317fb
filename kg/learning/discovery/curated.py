"""Reads the curated Turtle files that seed discovery."""

from importlib.resources import files

import pyoxigraph

from ...vocab import Iri, from_term, get_local_name


def read_curated_values(name: str, predicate: Iri) -> dict[str, str]:
    """Return each subject's value for `predicate` in ontology/`name`.ttl, by local name."""
    turtle = (files("senticgraph.ontology") / f"{name}.ttl").read_bytes()
    return {
        get_local_name(from_term(triple.subject)): get_local_name(from_term(triple.object))
        for triple in pyoxigraph.parse(turtle, pyoxigraph.RdfFormat.TURTLE)
        if triple.predicate.value == predicate
    }
