"""The IRIs of the RDF model (docs/rdf.md), and the mapping between Python values and RDF terms."""

import datetime
import hashlib
import re
from dataclasses import dataclass
from typing import Any, cast
from urllib.parse import quote, unquote

from pyoxigraph import Literal, NamedNode

from .errors import InputError


class Iri(str):
    """A string that is bound and stored as an IRI, where a plain string would be a literal."""

    __slots__ = ()


class Namespace:
    """An IRI prefix. `SG.hasCue` is a term; `SG["hasCue"]` is the same, and percent-encodes the name."""

    def __init__(self, iri: str) -> None:
        self._iri = iri

    def __str__(self) -> str:
        return self._iri

    def __getitem__(self, name: str) -> Iri:
        return Iri(self._iri + quote(name, safe=""))

    def __getattr__(self, name: str) -> Iri:
        if name.startswith("_"):
            raise AttributeError(name)
        iri = self.__dict__[name] = self[name]
        return iri


PREFIXES = {
    "sg": "https://w3id.org/senticgraph#",
    "g": "https://w3id.org/senticgraph/graph/",
    "mood": "https://w3id.org/senticgraph/mood/",
    "primitive": "https://w3id.org/senticgraph/primitive/",
    "entity": "https://w3id.org/senticgraph/entity/",
    "concept": "http://sentic.net/api/en/concept/",
    "marl": "http://www.gsi.upm.es/ontologies/marl/ns#",
    "onyx": "http://www.gsi.upm.es/ontologies/onyx/ns#",
    "nif": "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#",
    "prov": "http://www.w3.org/ns/prov#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "dct": "http://purl.org/dc/terms/",
    "void": "http://rdfs.org/ns/void#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}

SG = Namespace(PREFIXES["sg"])
G = Namespace(PREFIXES["g"])
MOOD = Namespace(PREFIXES["mood"])
PRIMITIVE = Namespace(PREFIXES["primitive"])
ENTITY = Namespace(PREFIXES["entity"])
CONCEPT = Namespace(PREFIXES["concept"])
MARL = Namespace(PREFIXES["marl"])
ONYX = Namespace(PREFIXES["onyx"])
NIF = Namespace(PREFIXES["nif"])
PROV = Namespace(PREFIXES["prov"])
SKOS = Namespace(PREFIXES["skos"])
DCT = Namespace(PREFIXES["dct"])
OWL = Namespace(PREFIXES["owl"])
RDF = Namespace(PREFIXES["rdf"])
RDFS = Namespace(PREFIXES["rdfs"])
XSD = Namespace(PREFIXES["xsd"])

KNOWLEDGE_GRAPHS = (G.ontology, G.senticnet, G.network, G.calibration, G.patterns, G.triggers)
"""The graphs that seed every store."""
SHARED_GRAPHS = (G.catalog, G.topics, G.entities, G.priors, G.links, G.themes)
"""Descriptions of the nodes that documents share."""
PRIVATE_GRAPHS = (G.authors, G.columns)
"""Authors' names and a file's other columns, which are exported only on request."""

Value = str | float | bool | datetime.date
Triple = tuple[Iri, Iri, Value]
Row = dict[str, Any]
"""One solution of a query, by variable."""


def get_local_name(iri: str) -> str:
    """Return the percent-decoded last segment of `iri`: the name of a concept, topic, mood or term."""
    return unquote(iri[max(iri.rfind("/"), iri.rfind("#")) + 1 :])


def compute_digest(*parts: str, size: int = 10) -> str:
    return hashlib.blake2b("\0".join(parts).encode(), digest_size=size).hexdigest()


@dataclass(frozen=True)
class Minter:
    """A factory for the IRIs under one store's base."""

    base: str
    secret: str = ""
    """Never exported, so that nobody can test a guessed name or id against an author's or a document's IRI."""

    def mint_node(self, kind: str, name: str) -> Iri:
        """Return the IRI of the node `name` of `kind`, such as "source", "topic" or "entity"."""
        return Iri(f"{self.base}{kind}/{quote(name, safe='')}")

    def mint_document(self, source: str, key: str) -> Iri:
        """Return the IRI of the document `key` in `source`. It also names its graph and prefixes its parts' IRIs."""
        return Iri(f"{self.base}document/{compute_digest(self.secret, source, key)}")

    def mint_column(self, header: str) -> Iri:
        """Return the property IRI for `header`. Its local name must be an XML name, which RDF/XML requires."""
        slug = re.sub(r"^[^A-Za-z]|[^A-Za-z0-9_]", lambda match: f"_{ord(match[0]):x}-", header)
        return Iri(f"{self.base}column/{slug}")

    def mint_author(self, author: str | None) -> Iri:
        return (
            self.mint_node("holder", "writer")
            if author is None
            else self.mint_node("author", compute_digest(self.secret, author))
        )


def to_term(value: Value) -> NamedNode | Literal:
    """Convert `value` to an RDF term. Raise ValueError for an invalid `Iri`."""
    if isinstance(value, Iri):
        return NamedNode(value)
    if isinstance(value, datetime.date):
        datatype = XSD.dateTime if isinstance(value, datetime.datetime) else XSD.date
        return Literal(value.isoformat(), datatype=NamedNode(datatype))
    return Literal(value)


def validate_iri(iri: str) -> Iri:
    try:
        to_term(Iri(iri))
    except ValueError as error:
        raise InputError(f"{iri!r} is not an IRI: {error}") from error
    return Iri(iri)


_PARSERS: dict[str, Any] = {
    XSD.double: float,
    XSD.float: float,
    XSD.decimal: float,
    XSD.integer: int,
    XSD.boolean: ("true", "1").__contains__,
}


def _parse_literal(text: str, datatype: str) -> Any:
    """Parse `text` as `datatype`, or return it unchanged if it is ill-typed, as a user's RDF or query may be."""
    try:
        return _PARSERS.get(datatype, str)(text)
    except ValueError:
        return text


def from_term(term: Any) -> Any:
    """Convert `term` to an `Iri`, number, bool or string (dates in ISO form), or to None if it is unbound."""
    if isinstance(term, Literal):
        return _parse_literal(term.value, term.datatype.value)
    return None if term is None else Iri(term.value)


def get_subject(quad: Any) -> str:
    return cast(str, quad.subject.value)


def get_object(quad: Any) -> str:
    """Return the IRI or the lexical form of the object of `quad`."""
    return cast(str, quad.object.value)


def get_graph(quad: Any) -> str:
    return cast(str, quad.graph_name.value)


def from_json(term: dict[str, str] | None) -> Any:
    """Convert `term` from the SPARQL JSON results format, as `from_term` does."""
    if term is None:
        return None
    if term["type"] == "literal":
        return _parse_literal(term["value"], term.get("datatype", ""))
    return Iri(term["value"])


def shorten_iri(iri: str) -> str:
    """Return `iri` as a prefixed name such as `sg:Opinion`, or unchanged if no shared prefix matches."""
    prefix = next((prefix for prefix, namespace in PREFIXES.items() if iri.startswith(namespace)), None)
    return f"{prefix}:{iri.removeprefix(PREFIXES[prefix])}" if prefix else iri
