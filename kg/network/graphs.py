"""Parts of the store as networkx graphs: the path between two nodes, neighbourhoods, and topics."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations, pairwise

import networkx as nx

from ..errors import InputError, LimitError
from ..store.database import Database
from ..vocab import CONCEPT, PREFIXES, PRIMITIVE, RDF, RDFS, SG, Iri, Row, get_local_name, to_term
from .concepts import resolve_senses

MAX_NODES = 200_000
_NODES_PER_QUERY = 500
_MAX_TOPICS_PER_DOCUMENT = 30
"""A document with more is weak evidence of co-occurrence, and its pair count grows quadratically."""


def find_node(database: Database, name: str) -> Iri:
    """Return the node for `name`: an IRI, a primitive's name in capitals, or an entity, concept or topic name."""
    name = name.encode(errors="replace").decode()
    prefix, _, local_name = name.partition(":")
    labelled_nodes: list[Iri] = database.select_column("network/nodes_by_name", name=name)
    concept = CONCEPT[resolve_senses(database, name)]
    candidates = [
        PRIMITIVE[name],
        *([concept, *labelled_nodes] if name.islower() else [*labelled_nodes, concept]),
    ]
    if local_name:
        candidates.insert(0, Iri(PREFIXES[prefix] + local_name if prefix in PREFIXES else name))
    for node in candidates:
        try:
            to_term(node)
        except ValueError:
            continue
        if database.get_values(node, RDF.type) or database.get_values(node, SG.calibratedPolarity):
            return node
    raise InputError(f"There is no concept, primitive, entity or topic {name!r}")


def _expand_nodes(database: Database, graph: nx.DiGraph, nodes: Iterable[Iri]) -> set[Iri]:
    """Add the edges of `nodes` to `graph`, and return their endpoints."""
    pending, endpoints = sorted(nodes), set()
    for start in range(0, len(pending), _NODES_PER_QUERY):
        for edge in database.select_rows("network/edges", nodes=pending[start : start + _NODES_PER_QUERY]):
            graph.add_edge(edge["subject"], edge["object"], relation=get_local_name(edge["property"]))
            endpoints |= {edge["subject"], edge["object"]}
        if len(graph) > MAX_NODES:
            raise LimitError(f"The search passed its limit of {MAX_NODES:,} nodes")
    return endpoints


def find_shortest_path(database: Database, start: Iri, end: Iri) -> list[Row]:
    """Return the edges of a shortest undirected path from `start` to `end`, loading only the nodes that it visits."""
    graph = nx.DiGraph()
    graph.add_nodes_from((start, end))
    visited, frontiers = [{start}, {end}], [{start}, {end}]
    while visited[0].isdisjoint(visited[1]):
        side = int(len(frontiers[1]) < len(frontiers[0]))
        frontiers[side] = _expand_nodes(database, graph, frontiers[side]) - visited[side]
        if not frontiers[side]:
            raise InputError(f"No path joins {get_local_name(start)} and {get_local_name(end)}")
        visited[side] |= frontiers[side]
    steps = []
    # Sorted, so that every process chooses the same one of several shortest paths.
    undirected = nx.Graph(sorted(graph.edges))
    undirected.add_node(start)
    for source, target in pairwise(nx.shortest_path(undirected, start, end)):
        forward = graph.has_edge(source, target)
        relation = graph.edges[(source, target) if forward else (target, source)]["relation"]
        steps.append({"from": source, "relation": relation, "forward": forward, "to": target})
    return steps


def build_neighbourhood(database: Database, nodes: Iterable[Iri], depth: int) -> nx.DiGraph:
    graph, frontier = nx.DiGraph(), set(nodes)
    graph.add_nodes_from(frontier)
    for _ in range(depth):
        visited = set(graph)
        frontier = _expand_nodes(database, graph, frontier) - visited
    for node, attributes in graph.nodes.items():
        kinds = {SG.Primitive, SG.Entity, SG.Topic}.intersection(database.get_values(node, RDF.type))
        attributes["label"] = database.get_value(node, RDFS.label) or get_local_name(node)
        attributes["kind"] = get_local_name(min(kinds, default=SG.Concept))
        if (polarity := database.get_value(node, SG.polarity)) is not None:
            attributes["published"] = polarity
    return graph


def build_topic_graph(database: Database) -> nx.Graph:
    """Return the topic graph of `database`, with opinion counts, communities and edges weighted by shared documents."""
    graph, documents = nx.Graph(), defaultdict(list)
    for row in sorted(
        database.select_rows("network/topic_scores"), key=lambda row: (row["topic"], row["document"])
    ):
        graph.add_node(row["topic"], label=get_local_name(row["topic"]))
        topic = graph.nodes[row["topic"]]
        topic["opinions"] = topic.get("opinions", 0) + row["opinions"]
        topic["polarity"] = topic.get("polarity", 0.0) + row["sum"]
        documents[row["document"]].append(row["topic"])
    for topics in documents.values():
        for pair in combinations(topics if len(topics) <= _MAX_TOPICS_PER_DOCUMENT else (), 2):
            graph.add_edge(*pair, weight=graph.get_edge_data(*pair, {}).get("weight", 0) + 1)
    for community_index, community in enumerate(
        sorted(nx.community.louvain_communities(graph, seed=0), key=len, reverse=True)
    ):
        for topic in map(graph.nodes.__getitem__, community):
            topic.update(community=community_index, polarity=round(topic["polarity"] / topic["opinions"], 6))
    return graph
