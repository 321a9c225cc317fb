"""AffectiveSpace: the concept graph's relation-concept features, randomly projected to 100 dimensions."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .. import progress
from ..cache import get_or_build_entry
from ..store.database import Database
from ..vocab import CONCEPT, SG, G, Iri, compute_digest, get_local_name

DIMENSIONS = 100
_NON_ZERO_RATIO = 0.1
_AFFECT_WEIGHT = 0.5
"""The weight of a mood or a polarity, relative to a concept's link features."""


def select_related_pairs(database: Database, graph: Iri, predicate: Iri) -> tuple[list[Any], list[Any]]:
    """Return the subjects and the objects of `predicate` in `graph`, as parallel lists."""
    rows = database.select_cells("network/pairs", graph=graph, property=predicate)
    cells = list(map(sys.intern, chain.from_iterable(rows)))
    return cells[::2], cells[1::2]


@dataclass(frozen=True)
class AffectiveSpace:
    nodes: list[str]
    """The IRIs of the concepts and primitives, sorted."""
    positions: NDArray[np.float32]
    axis: NDArray[np.float32]
    """The polarity axis: its dot product with a position is that node's polarity."""

    @classmethod
    def project_vectors(cls, database: Database) -> Self:
        from scipy import sparse

        links = [
            select_related_pairs(database, G.senticnet, SG.relatedTo),
            select_related_pairs(database, G.network, SG.isA),
        ]
        # Single words only: "reduce pain" is no evidence of the polarity of PAIN.
        members = [
            link
            for link in zip(*select_related_pairs(database, G.network, SG.hasPrimitive), strict=True)
            if "_" not in link[0]
        ]
        links.append(([word for word, _ in members], [primitive for _, primitive in members]))
        published, polarity_strings = select_related_pairs(database, G.senticnet, SG.polarity)
        moods = [select_related_pairs(database, G.senticnet, SG.primaryMood)]
        names = sorted({*published}.union(*(side for link in links + moods for side in link)))
        node_indexes = {name: node_index for node_index, name in enumerate(names)}

        def to_indexes(iris: Sequence[str]) -> NDArray[np.int32]:
            return np.fromiter(map(node_indexes.__getitem__, iris), np.int32, len(iris))

        def build_adjacency(edges: Sequence[tuple[list[str], list[str]]]) -> Any:
            rows, columns = (np.concatenate([to_indexes(edge[side]) for edge in edges]) for side in (0, 1))
            return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), (len(names),) * 2)

        # Normalise each direction separately, or the thousands of links into "happy" would outweigh its few
        # outgoing ones.
        adjacency = build_adjacency(links)
        transition = _normalise_rows(_normalise_rows(adjacency) + _normalise_rows(adjacency.T))
        # A sparse ternary index vector for each feature "linked to X" or "has mood X", and one for polarity.
        draws = np.random.default_rng(0).integers(
            round(2 / _NON_ZERO_RATIO), size=(len(names) + 1, DIMENSIONS), dtype=np.int8
        )
        index_vectors = (draws == 0).astype(np.float32) - (draws == 1)
        rows, polarities = to_indexes(published), np.array(polarity_strings, np.float32)
        affect = build_adjacency(moods) @ index_vectors[:-1]
        affect[rows] += polarities[:, None] * index_vectors[-1]
        # Aggregate the features of a concept's neighbours over two hops. Its own affect is excluded, so that
        # concepts with and without a published value are embedded in the same way.
        one_hop = transition @ (_AFFECT_WEIGHT * affect + index_vectors[:-1])
        positions = one_hop + transition @ one_hop
        published_positions = positions[rows]
        axis = np.linalg.solve(
            published_positions.T @ published_positions + np.eye(DIMENSIONS),
            published_positions.T @ polarities,
        )
        return cls(names, positions, axis.astype(np.float32))

    @property
    def polarities(self) -> NDArray[np.float32]:
        return (self.positions @ self.axis).clip(-1, 1)


def _normalise_rows(links: Any) -> Any:
    return links.multiply(1 / np.maximum(links.sum(1), 1)[:, None]).tocsr()


def find_similar_concepts(database: Database, concept: Iri, limit: int) -> list[tuple[str, float]]:
    """Return up to `limit` nearest neighbours of `concept`, with their cosines.

    Positions are cached outside the store.
    """

    def write_directions(directory: Path) -> None:
        progress.note("Projecting AffectiveSpace; this is done once")
        space = AffectiveSpace.project_vectors(database)
        rows = [node_index for node_index, node in enumerate(space.nodes) if node.startswith(str(CONCEPT))]
        positions = space.positions[rows] - space.positions[rows].mean(0)
        directions = positions / np.linalg.norm(positions, axis=1, keepdims=True).clip(1e-9)
        np.save(directory / "directions.npy", np.round(127 * directions).astype(np.int8))
        (directory / "concepts").write_text(
            "\n".join(get_local_name(space.nodes[node_index]) for node_index in rows), encoding="utf-8"
        )

    versions = (str(database.get_value(graph, SG.version)) for graph in (G.senticnet, G.network))
    directory = get_or_build_entry(f"space-{compute_digest(*versions)}", write_directions)
    names, name = (directory / "concepts").read_text(encoding="utf-8").split("\n"), get_local_name(concept)
    if name not in names:
        return []
    directions = np.load(directory / "directions.npy", mmap_mode="r")
    cosines = np.einsum("ij,j->i", directions, directions[names.index(name)], dtype=np.int32) / 127**2
    nearest = [
        (names[node_index], min(1.0, round(float(cosines[node_index]), 2)))
        for node_index in np.argsort(-cosines)[: limit + 1]
    ]
    return [pair for pair in nearest if pair[0] != name][:limit]
