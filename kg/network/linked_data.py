"""RDF descriptions of single nodes, for dereferencing IRIs."""

import re
from itertools import chain

from pyoxigraph import NamedNode, Triple

from ..store.conformance import describe_with_implied_quads
from ..store.database import Database
from ..store.languages import list_language_graphs
from ..vocab import G, Iri, Namespace
from .emotions import is_first_emotion, iter_onyx_quads

MAX_INCOMING_LINKS = 200
"""A topic can have a million opinions; the rest are available from the SPARQL endpoint."""


def describe_node(database: Database, node: Iri) -> list[Triple]:
    stored = list(database.run_query("exchange/describe", node=node, links=MAX_INCOMING_LINKS))
    # Full emotion sets are not stored, so derive them from the node that owns them.
    owner = node if stored else Iri(re.sub("/emotions(/[^/]+)?$", "", node))
    derived = chain(describe_with_implied_quads(database, node), iter_onyx_quads(database, [owner]))
    stored = [
        triple for triple in stored if not (is_first_emotion(triple) and triple.subject == NamedNode(node))
    ]
    return list(dict.fromkeys([*stored, *(quad.triple for quad in derived)]))


def read_senticnet_entry(database: Database, language: str, name: str) -> list[Triple] | None:
    """Return the triples of concept `name` in `language`: [] for an unknown concept, None for a missing language."""
    release = G.senticnet if language == "en" else list_language_graphs(database).get(language)
    if release is None:
        return None
    concepts = Namespace(f"http://sentic.net/api/{language}/concept/")
    for spelling in (name, "_".join(name.lower().split())):
        if triples := list(database.run_query("exchange/entry", concept=concepts[spelling], release=release)):
            return triples
    return []
