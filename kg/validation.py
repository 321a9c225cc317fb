"""Validation: SHACL for the shapes, and HermiT for consistency with this ontology and the reused ones."""

import io
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import pyoxigraph as ox
import pyshacl
import rdflib
from rdflib.namespace import SH

from senticgraph import ontology

from . import progress
from .store.conformance import add_implied_quads
from .store.database import Database
from .syntaxes import read_rdf
from .vocab import NIF, RDF, SG, XSD, G, shorten_iri

_ONTOLOGY_DIRECTORY = Path(ontology.__file__).parent
_GRAPHS_PER_BATCH = 100
"""pySHACL holds its data in memory."""
_NIF_KEY = (NIF.referenceContext, NIF.beginIndex, NIF.endIndex)


class Problem(NamedTuple):
    checker: str
    node: str
    message: str


@dataclass(frozen=True)
class Findings:
    problems: list[Problem]
    reasoned: bool
    """Whether HermiT ran, which needs Java."""

    def __bool__(self) -> bool:
        return not self.problems


def check_batches(batches: Iterable[set[ox.Triple]]) -> Findings:
    shapes = (
        rdflib.Graph()
        .parse(_ONTOLOGY_DIRECTORY / "shapes.ttl")
        .parse(_ONTOLOGY_DIRECTORY / "borrowed" / "shapes.ttl")
    )
    problems: set[Problem] = set()
    representatives: dict[frozenset[tuple[str, ...]], Iterable[ox.Triple]] = {}
    for triples in batches:
        problems.update(_find_shape_violations(triples, shapes))
        representatives |= _select_representatives(_merge_nodes_by_nif_key(triples))
    reasoned = shutil.which("java") is not None
    if reasoned:
        with progress.step("Reasoning"):
            problems.update(
                _find_inconsistencies({triple for group in representatives.values() for triple in group})
            )
    return Findings(sorted(problems), reasoned)


def iter_store_batches(database: Database, base: str, sample: int | None) -> Iterator[set[ox.Triple]]:
    """Yield `database` in independently checkable batches, excluding SenticNet and loaded RDF.

    `sample` limits the number of documents.
    """
    yield set(database.run_query("network/validation_triples"))
    names = sorted(graph.value for graph in database.oxigraph.named_graphs())
    skipped = (G.senticnet, G.network, G.ontology, G.parses, G.tallies)
    shared_graphs = [name for name in names if name.startswith(str(G)) and not name.startswith(skipped)]
    # Document IRIs are hashes, so the first `sample` are a random sample.
    documents = [name for name in names if name.startswith(f"{base}document/")][:sample]
    yield _collect_with_descriptions(database, shared_graphs, base)
    with progress.step("Checking", len(documents)) as advance:
        for start in range(0, len(documents), _GRAPHS_PER_BATCH):
            batch = documents[start : start + _GRAPHS_PER_BATCH]
            yield _collect_with_descriptions(database, batch, base)
            advance(len(batch))


def _collect_with_descriptions(database: Database, graphs: list[str], base: str) -> set[ox.Triple]:
    """Return the exported triples of `graphs` and of the nodes under `base` that are reachable from them."""
    find_quads = database.oxigraph.quads_for_pattern
    frontier = {quad for graph in graphs for quad in find_quads(None, None, None, ox.NamedNode(graph))}
    quads: set[ox.Quad] = set()
    described = {quad.subject for quad in frontier}
    while frontier:
        quads |= frontier
        linked = {
            quad.object
            for quad in frontier
            if isinstance(quad.object, ox.NamedNode) and quad.object.value.startswith(base)
        }
        frontier = {quad for node in linked - described for quad in find_quads(node, None, None)}
        described |= linked
    return _to_exported_triples(quads)


def _to_exported_triples(quads: Iterable[ox.Quad]) -> set[ox.Triple]:
    return {quad.triple for quad in add_implied_quads(sorted(quads, key=attrgetter("graph_name.value")))}


def _find_shape_violations(triples: set[ox.Triple], shapes: rdflib.Graph) -> Iterator[Problem]:
    # pySHACL is twice as fast on Oxigraph as on rdflib's own store.
    database = Database()
    data: Any = database.oxigraph
    data.extend(ox.Quad(triple.subject, triple.predicate, triple.object) for triple in triples)
    for node in database.select_column("exchange/invalid_offsets"):
        yield Problem("NIF", node, "Its offsets do not match its text")
    _, report, _ = pyshacl.validate(data, shacl_graph=shapes, inplace=True)
    for result in report.subjects(rdflib.RDF.type, SH.ValidationResult):
        path, message = report.value(result, SH.resultPath), report.value(result, SH.resultMessage)
        location = f"{shorten_iri(str(path))}: " if path else ""
        yield Problem("SHACL", str(report.value(result, SH.focusNode)), f"{location}{message}")


def _merge_nodes_by_nif_key(triples: set[ox.Triple]) -> Iterator[ox.Triple]:
    """Merge the nodes in `triples` that have the same context and offsets, which NIF treats as one node."""
    keys_by_node: dict[Any, dict[str, Any]] = defaultdict(dict)
    for subject, predicate, value in triples:
        if predicate.value in _NIF_KEY:
            keys_by_node[subject][predicate.value] = value
    first_node_by_key: dict[tuple[Any, ...], Any] = {}
    canonical = {}
    for node, key in keys_by_node.items():
        key.setdefault(NIF.referenceContext, node)
        if len(key) == len(_NIF_KEY):
            canonical[node] = first_node_by_key.setdefault(tuple(map(key.get, _NIF_KEY)), node)
    return (
        ox.Triple(canonical.get(subject, subject), predicate, canonical.get(value, value))
        for subject, predicate, value in triples
    )


def _select_representatives(
    triples: Iterable[ox.Triple],
) -> dict[frozenset[tuple[str, ...]], Iterable[ox.Triple]]:
    """Return the `triples` of one node for each combination of classes and properties.

    Apart from NIF's key, and the single values that the shapes check, the axioms are subclasses, domains, ranges
    and disjoint classes. So two nodes with the same combination are equally consistent, and HermiT's work does not
    grow with the store.
    """
    usages: dict[object, dict[tuple[str, ...], ox.Triple]] = defaultdict(dict)
    for triple in triples:
        subject, predicate, value = triple.subject, triple.predicate.value, triple.object
        if isinstance(value, ox.Literal):
            # No axiom depends on a string's content, and HermiT fails on control characters.
            is_text = value.datatype.value in (XSD.string, RDF.langString)
            representative = ox.Triple(subject, triple.predicate, ox.Literal("text")) if is_text else triple
            usages[subject][predicate, value.datatype.value] = representative
        elif predicate == RDF.type:
            usages[subject][predicate, str(value)] = triple
        else:
            usages[subject][predicate, "from"] = usages[value][predicate, "to"] = triple
    return {frozenset(node): list(node.values()) for node in usages.values()}


def _find_inconsistencies(facts: set[ox.Triple]) -> Iterator[Problem]:
    import owlready2

    files = (_ONTOLOGY_DIRECTORY / "senticgraph.ttl", _ONTOLOGY_DIRECTORY / "borrowed" / "axioms.ttl")
    axioms = {quad.triple for file in files for quad in read_rdf(file)}
    declared = {triple.subject for triple in axioms}
    relevant = {
        triple
        for triple in facts
        if triple.predicate in declared or (triple.predicate.value == RDF.type and triple.object in declared)
    }
    # owlready2 cannot read Turtle.
    ntriples = ox.serialize(axioms | relevant, format=ox.RdfFormat.N_TRIPLES) or b""
    world = owlready2.World()
    world.get_ontology(str(SG)).load(fileobj=io.BytesIO(ntriples), format="ntriples")
    try:
        owlready2.sync_reasoner_hermit(world, debug=0)
    except owlready2.OwlReadyInconsistentOntologyError:
        yield Problem(
            "HermiT", "", "Inconsistent: a node is in two disjoint classes, or a value has the wrong type"
        )
    finally:
        world.close()


def read_file_triples(path: Path) -> set[ox.Triple]:
    """Return the triples in `path`. A full export holds only stored quads, so add the implied ones as for a store."""
    quads = list(read_rdf(path))
    is_store = any(quad.subject == quad.graph_name == ox.NamedNode(G.ontology) for quad in quads)
    return _to_exported_triples(quads) if is_store else {quad.triple for quad in quads}
