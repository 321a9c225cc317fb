"""The label, kind and polarity of graph nodes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..store.database import Database
from ..vocab import CONCEPT, SG, Iri, Row, get_local_name, validate_iri
from .concepts import describe_concepts

_MAX_LABEL_LENGTH = 200


@dataclass(frozen=True, slots=True)
class Node:
    iri: Iri
    label: str
    kind: str
    """The name of its class in lower case, such as primitive, concept, entity, topic or opinion.

    A class from another vocabulary is capitalised.
    """
    polarity: float | None
    """A concept's prior, a topic's mean, or the node's own score."""
    document: Iri | None
    """The document that contains it."""
    is_a: str | None = None
    """An entity's IsA parent."""
    is_known: bool = True
    """Whether the store mentions it or, for a concept, can resolve a prior for it."""


def describe_nodes(database: Database, iris: Iterable[str]) -> dict[Iri, Node]:
    unique_iris = list(dict.fromkeys(map(validate_iri, iris)))
    rows = {row["node"]: row for row in database.select_rows("browse/nodes", nodes=unique_iris)}
    nodes = {iri: _build_node(rows[iri]) for iri in unique_iris}
    concepts = [
        node for node in nodes.values() if node.kind == "concept" and get_local_name(node.iri).strip()
    ]
    records = describe_concepts(database, [get_local_name(concept.iri) for concept in concepts])
    for node, record in zip(concepts, records, strict=True):
        prior = None if record["via"] == "none" else record["polarity"]
        nodes[node.iri] = replace(node, polarity=prior, is_known=node.is_known or prior is not None)
    return nodes


def _build_node(row: Row) -> Node:
    iri = row["node"]
    kind = (
        "concept" if iri.startswith(str(CONCEPT)) else _get_kind(row["class"], is_property=row["isProperty"])
    )
    name = get_local_name(iri).replace("_", " ") if kind == "concept" else get_local_name(iri)
    label = str(row["label"] or name or iri)
    if kind == "opinion":
        label = ": ".join(filter(None, [get_local_name(row["topic"] or ""), row["label"]])) or kind
    is_a = row["isA"] and get_local_name(row["isA"]).replace("_", " ")
    return Node(iri, label[:_MAX_LABEL_LENGTH], kind, row["polarity"], row["document"], is_a, row["isStored"])


def _get_kind(class_iri: Iri | None, *, is_property: bool) -> str:
    if not isinstance(class_iri, Iri):
        return "property" if is_property else "node"
    return (
        get_local_name(class_iri).lower()
        if class_iri.startswith(str(SG))
        else get_local_name(class_iri).capitalize()
    )
