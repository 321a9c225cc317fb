"""Fine-grained clustering of statement vectors."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.sparse.linalg import eigsh

from .embedding import Vectors, normalise_vectors

Labels = NDArray[np.intp]

NEIGHBOURS = 15
SPECTRAL_DIMENSIONS = 16
_ROWS_PER_STEP = 500


def build_neighbour_graph(points: Vectors) -> sparse.csr_array:
    """Return the symmetric k-nearest-neighbour graph of `points`. Each row sums to about 1."""
    neighbour_count = max(1, min(NEIGHBOURS, len(points) // 8))
    nearest = []
    for start in range(0, len(points), _ROWS_PER_STEP):
        similarities = points[start : start + _ROWS_PER_STEP] @ points.T
        np.fill_diagonal(similarities[:, start:], -1)
        nearest.append(np.argpartition(-similarities, neighbour_count - 1)[:, :neighbour_count].copy())
    rows = np.repeat(np.arange(len(points)), neighbour_count)
    links = sparse.csr_array(
        (np.full(len(rows), 0.5 / neighbour_count), (rows, np.vstack(nearest).ravel())), (len(points),) * 2
    )
    return links + links.T


def cluster_points(points: Vectors, graph: sparse.csr_array, cluster_count: int) -> Labels:
    """Cluster `points` into `cluster_count` clusters by Ward's method on the spectrum of `graph`, deterministically."""
    # Regularise the degrees so that a clique of near-duplicates does not occupy its own dimension.
    scale = sparse.diags_array((graph.sum(1) + 0.1) ** -0.5)
    dimensions = min(SPECTRAL_DIMENSIONS, cluster_count, len(points) - 2)
    _, spectrum = eigsh(scale @ graph @ scale, dimensions, which="LA", v0=np.ones(len(points)), tol=1e-6)
    tree = hierarchy.ward(normalise_vectors(spectrum))
    labels: Labels = hierarchy.fcluster(tree, cluster_count, "maxclust") - 1
    return labels


def compute_centres(points: Vectors, labels: Labels) -> Vectors:
    return normalise_vectors(np.array([points[labels == label].mean(0) for label in np.unique(labels)]))
