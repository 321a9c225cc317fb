"""Merging of small clusters into the groups that become themes.

Similar clusters are merged first. The highest-weight groups are then kept, and absorb the related groups. Plain
agglomeration down to a few groups would instead merge everything into the largest.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .clustering import Labels
from .embedding import Vectors, normalise_vectors

MAX_GROUPS = 12
LINK_WEIGHT = 3.0
MIN_MERGE_SIMILARITY, MIN_ABSORB_SIMILARITY = 0.55, 0.3
COHESION_EXPONENT = 3
"""A group with low cohesion is mostly noise, so it weighs less than a cohesive group of the same size."""
MIN_GROUP_FRACTION = 0.025
DOMINANT_FRACTION, ABSENT_FRACTION, COMPARABLE_SIZE = 0.3, 0.15, 0.4


class Groups:
    """Per-group sums over the statements. Merging two groups adds their rows."""

    def __init__(
        self,
        points: Vectors,
        graph: sparse.csr_array,
        aspects: Sequence[str],
        labels: Labels,
        clusters: Sequence[int],
    ) -> None:
        membership = np.array([labels == cluster for cluster in clusters], np.float32).reshape(
            -1, len(labels)
        )
        has_aspect = np.equal.outer(aspects, sorted(set(aspects) - {""}) or ["none"])
        self.clusters = [[cluster] for cluster in clusters]
        self.sizes = membership.sum(1)
        self._sums = membership @ points
        self._links = membership @ (graph @ membership.T)
        self._aspects = membership @ has_aspect
        self.weights = self.sizes * (np.linalg.norm(self._sums, axis=1) / self.sizes) ** COHESION_EXPONENT

    def merge_pair(self, first: int, second: int) -> None:
        members = np.eye(len(self.clusters), dtype=np.float32)
        members[first, second] = 1
        members = np.delete(members, second, axis=0)
        self.clusters[first] += self.clusters[second]
        del self.clusters[second]
        self.sizes, self.weights = members @ self.sizes, members @ self.weights
        self._sums, self._aspects = members @ self._sums, members @ self._aspects
        self._links = members @ self._links @ members.T

    def merge_all(self, indexes: Sequence[int]) -> None:
        """Merge the groups at `indexes`, which must be ascending, into the first."""
        for index in reversed(indexes[1:]):
            self.merge_pair(indexes[0], index)

    def compute_similarities(self) -> Vectors:
        """Return the pairwise cosine similarity of the group centres, plus their normalised neighbour-link weight."""
        directions, degrees = normalise_vectors(self._sums), self._links.sum(1) + 1e-9
        expected_links = np.sqrt(np.minimum.outer(degrees, degrees) * np.sqrt(np.outer(degrees, degrees)))
        similarities: Vectors = directions @ directions.T + LINK_WEIGHT * self._links / expected_links
        np.fill_diagonal(similarities, -np.inf)
        return similarities

    def find_aspect_conflicts(self) -> NDArray[np.bool_]:
        """Return a mask of the pairs in which one group's dominant aspect, such as speed, is rare in the other."""
        dominant, counts = self._aspects.argmax(1), self._aspects.max(1)
        has_dominant = (counts > DOMINANT_FRACTION * self.sizes) & (
            counts > MIN_GROUP_FRACTION * self.sizes.sum()
        )
        lacks_aspect = ABSENT_FRACTION * self.sizes > self._aspects[:, dominant].T
        comparable = self.sizes > COMPARABLE_SIZE * self.sizes[:, None]
        conflicts: NDArray[np.bool_] = has_dominant[:, None] & lacks_aspect & comparable
        return conflicts | conflicts.T


def merge_into_groups(groups: Groups, min_groups: int) -> tuple[list[list[int]], list[int]]:
    """Merge `groups`. Return the clusters of each retained group by descending weight, and the unmerged clusters."""
    while len(groups.clusters) > min_groups:
        similarities = np.where(groups.find_aspect_conflicts(), -np.inf, groups.compute_similarities())
        if similarities.max() < MIN_MERGE_SIMILARITY:
            break
        groups.merge_pair(*divmod(int(similarities.argmax()), len(similarities)))

    by_weight = np.argsort(-groups.weights, kind="stable").tolist()
    is_large = groups.sizes > MIN_GROUP_FRACTION * groups.sizes.sum()
    retained = [
        index for rank, index in enumerate(by_weight[:MAX_GROUPS]) if rank < min_groups or is_large[index]
    ]
    similarities = groups.compute_similarities()
    merged = {index: list(groups.clusters[index]) for index in retained}
    unmerged: list[int] = []
    for index in by_weight:
        if index in merged:
            continue
        nearest = retained[similarities[index, retained].argmax()]
        if similarities[index, nearest] >= MIN_ABSORB_SIMILARITY:
            merged[nearest] += groups.clusters[index]
        else:
            unmerged += groups.clusters[index]
    return list(merged.values()), unmerged
