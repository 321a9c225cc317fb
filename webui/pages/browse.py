"""The graph view, whose entire state is in its URL, and the node pages."""

from collections import Counter, defaultdict
from dataclasses import asdict
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from flask import Blueprint, abort, render_template, request

from ...api import OpinionGraph
from ...errors import InputError, LimitError
from ...vocab import Iri, Row, get_local_name
from .display import classify_polarity, format_signed, parse_page_number
from .tables import ROWS_PER_PAGE, TableCache

if TYPE_CHECKING:
    from ...api import Node

MAX_VIEW_NODES = 60
"""The maximum number of nodes in a view's URL, excluding their neighbours."""
_LINKS_PER_RELATION = 6
_KINDS_WITH_EMOTIONS = ("sentence", "opinion", "topic")


def register_routes(routes: Blueprint, graph: OpinionGraph, tables: TableCache) -> None:
    @routes.get("/browse")
    def browse_graph() -> str:
        return render_template("browse.html", start_topics=graph.reports().topics(limit=8).rows)

    @routes.get("/search")
    def search_nodes() -> list[Row]:
        text = request.args.get("q", "")
        # Rank exact-case matches first: "INGEST" is a primitive and "Boston" an entity, but both are also concepts.
        matches = sorted(
            graph.search(text, kind=request.args.get("kind")), key=lambda node: node.label != text.strip()
        )
        notes = [_describe_suggestion(node, graph.base_iri) for node in matches]
        suggestion_counts = Counter(zip((node.label for node in matches), notes, strict=True))
        return [
            asdict(node)
            | {
                "note": note
                if suggestion_counts[node.label, note] == 1
                else f"{note}, {get_local_name(node.iri)}"
            }
            for node, note in zip(matches, notes, strict=True)
        ]

    @routes.get("/browse.json")
    def get_graph_view() -> dict[str, Any]:
        """Return the path between `from` and `to`, or else the `trail` and one `page` of each `open` node's links."""
        if request.args.get("from") and request.args.get("to"):
            return build_path_view(request.args["from"], request.args["to"])
        trail, open_iris = request.args.getlist("trail"), request.args.getlist("open")
        if len(trail) + len(open_iris) > MAX_VIEW_NODES:
            raise LimitError(
                f"A view holds at most {MAX_VIEW_NODES} opened nodes: close some, or start again"
            )
        edges = graph.links_among([*trail, *open_iris])
        linked_iris = {end for edge in edges for end in (edge["source"], edge["target"])}
        # A prior may be derived by a rule instead of a stored link, for example from the words of a phrase.
        edges += [
            {"source": trail[0], "relation": "via", "target": iri}
            for iri in trail[1:]
            if iri not in linked_iris
        ]
        has_more_by_iri = {}
        for iri, page in zip_longest(
            open_iris, request.args.getlist("page")[: len(open_iris)], fillvalue="1"
        ):
            links, has_more_by_iri[iri] = _get_link_page(graph, iri, parse_page_number(page))
            edges += links
        return build_view([*trail, *open_iris], edges, has_more_by_iri) | {"trail": trail}

    def build_path_view(start: str, end: str) -> dict[str, Any]:
        if not (steps := tables.get_page("path", {"from": start, "to": end}).rows):
            raise InputError("Choose two different nodes for a path")
        trail = [row["from"] for row in steps[:1]] + [row["to"] for row in steps]
        edges = [
            {"source": ends[0], "relation": row["relation"], "target": ends[1]}
            for row in steps
            for ends in [(row["from"], row["to"]) if row["forward"] else (row["to"], row["from"])]
        ]
        return build_view(trail, edges, {}) | {"trail": trail, "isPath": True}

    def build_view(
        requested_iris: list[str], edges: list[Row], has_more_by_iri: dict[str, bool]
    ) -> dict[str, Any]:
        nodes = graph.nodes([*requested_iris, *(edge[end] for edge in edges for end in ("source", "target"))])
        for iri in requested_iris:
            _check_node_exists(nodes[Iri(iri)])
        return {
            "nodes": [
                asdict(node)
                | {
                    "tone": classify_polarity(node.polarity),
                    "score": format_signed(node.polarity),
                    "more": has_more_by_iri.get(iri),
                }
                for iri, node in nodes.items()
            ],
            "edges": [edge | {"relation": get_local_name(edge["relation"])} for edge in edges],
        }

    @routes.get("/node")
    def show_node() -> str:
        iri, page = request.args.get("iri", ""), parse_page_number()
        facts = tables.get_page("facts", {"iri": iri}).rows
        referrers = tables.get_page("referrers", {"iri": iri, "page": str(page)}).rows
        nodes = graph.nodes(
            [iri, *(row["node"] for row in referrers), *(row["node"] for row in facts if row["node"])]
        )
        node = nodes[Iri(iri)]
        _check_node_exists(node)
        concept = graph.concept(get_local_name(iri)) if node.kind == "concept" else None
        return render_template(
            "node.html",
            node=node,
            nodes=nodes,
            facts=facts,
            concept=concept,
            has_emotions=node.kind in _KINDS_WITH_EMOTIONS,
            referrers=referrers[:ROWS_PER_PAGE],
            page=page,
            has_next_page=len(referrers) > ROWS_PER_PAGE,
        )

    @routes.get("/node/emotions")
    def show_emotions() -> str:
        """Render the emotions of `iri`. The node page loads them asynchronously, because a large topic is slow."""
        (iri,) = graph.nodes([request.args.get("iri", "")])
        return render_template("emotions.html", emotions=graph.emotions_of([iri])[iri])


def _check_node_exists(node: "Node") -> None:
    if not node.is_known:
        abort(404, f"The store says nothing about <{node.iri}>.")


def _describe_suggestion(node: "Node", base_iri: str) -> str:
    """Return a note that distinguishes `node` from other suggestions with the same label."""
    if node.kind != "entity":
        return node.kind
    return "name in your documents" if node.iri.startswith(base_iri) else node.is_a or node.kind


def _get_link_page(graph: OpinionGraph, node: str, page: int) -> tuple[list[Row], bool]:
    """Return one `page` of the links of `node`, and whether any relation has further links."""
    rows = graph.links(node, _LINKS_PER_RELATION + 1, _LINKS_PER_RELATION * (page - 1)).rows
    groups = defaultdict(list)
    for row in rows:
        groups[row["relation"], row["source"] == node].append(row)
    page_rows = [row for group in groups.values() for row in group[:_LINKS_PER_RELATION]]
    return page_rows, len(page_rows) < len(rows)
