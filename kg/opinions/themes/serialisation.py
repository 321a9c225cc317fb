"""Serialisation of vectors as RDF literals."""

import base64

import numpy as np

from .embedding import DIMENSIONS, Vectors
from .scheme import Scheme
from .space import Space


def pack_vectors(vectors: Vectors) -> str:
    return base64.b64encode(vectors.astype("<f2").tobytes()).decode()


def unpack_vectors(packed: str) -> Vectors:
    return np.frombuffer(base64.b64decode(packed), "<f2").astype(np.float32).reshape(-1, DIMENSIONS)


def load_space(scheme: Scheme) -> Space:
    return Space(frozenset(scheme.wholes), unpack_vectors(scheme.centres))


def store_space(space: Space, scheme: Scheme) -> None:
    scheme.wholes, scheme.centres = set(space.wholes), pack_vectors(space.centres)
