"""User-defined themes: adding codebook entries to a scheme and fitting their prototypes to the statements."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from ...errors import InputError, LimitError
from ...vocab import Iri
from .clustering import build_neighbour_graph, cluster_points, compute_centres
from .codebook_file import CodebookEntry
from .discovery import find_distinct_indexes
from .embedding import Vectors, embed_texts, normalise_vectors
from .scheme import MIN_STATEMENTS, Scheme, Theme
from .serialisation import load_space, pack_vectors, store_space
from .space import Space
from .statements import Statement

MAX_THEMES = 500

SHARPNESS = 20.0
NEIGHBOUR_WEIGHT = 0.8
NAME_WEIGHT = 0.5
STATEMENTS_PER_PROTOTYPE = 40
_MAX_PROTOTYPES = 8
_MIN_SIMILARITY = 0.08
_OVERALL_NAMES = re.compile(
    r"(overall|general)( (experience|impression|satisfaction|opinion))?", re.IGNORECASE
)


def add_entries(scheme: Scheme, entries: Sequence[CodebookEntry]) -> dict[Iri, CodebookEntry]:
    """Add `entries` to the empty `scheme` as themes without prototypes. Return the entry of each theme, by IRI."""
    if len(entries) > MAX_THEMES:
        raise LimitError(f"a codebook may have at most {MAX_THEMES} themes")
    narrower_names = {entry.name.casefold() for entry in entries if entry.parent}
    top_entries = {entry.name.casefold(): entry for entry in entries if not entry.parent}
    for entry in entries:
        if entry.parent and entry.parent.casefold() not in top_entries:
            if entry.parent.casefold() in narrower_names:
                raise InputError(
                    f"themes have two levels, but {entry.name!r} is below the narrower {entry.parent!r}"
                )
            top_entries[entry.parent.casefold()] = CodebookEntry(entry.parent)
    themes = {(name, ""): (scheme.add_theme(entry.name), entry) for name, entry in top_entries.items()}
    for entry in entries:
        key = entry.name.casefold(), entry.parent.casefold()
        if key not in themes:
            themes[key] = scheme.add_theme(entry.name, themes[key[1], ""][0]), entry
    for theme, entry in themes.values():
        theme.match = entry.match
        theme.notation = entry.notation or None
        theme.is_overall = bool(_OVERALL_NAMES.fullmatch(entry.name) and not entry.parent)
    return {theme.iri: entry for theme, entry in themes.values()}


def fit_prototypes(
    scheme: Scheme, entries: dict[Iri, CodebookEntry], statements: Sequence[Statement]
) -> None:
    """Fit the prototypes of `scheme`: seed each theme from its entry, then add the centres of its `statements`."""
    themes = list(scheme.themes.values())
    distinct_indexes = find_distinct_indexes(statements)
    if len(distinct_indexes) < MIN_STATEMENTS:
        # Too few statements to estimate the centres, so use the theme names instead.
        names = [Statement(iri, iri, entry.name, entry.name, "", "") for iri, entry in entries.items()]
        name_space = Space.from_statements(names)
        store_space(Space(name_space.wholes, name_space.centres * np.float32(0.5)), scheme)
    else:
        store_space(Space.from_statements(statements), scheme)
    space = load_space(scheme)
    seeds = np.array([_embed_entry(theme, entries[theme.iri], space) for theme in themes])
    seeds = normalise_vectors(seeds - seeds.mean(0) / 2)
    scheme.least_similarity = _MIN_SIMILARITY
    for theme, seed in zip(themes, seeds, strict=True):
        theme.prototypes.add(pack_vectors(seed))
        examples = embed_texts(entries[theme.iri].examples) - space.centres[0]
        theme.prototypes.update(map(pack_vectors, normalise_vectors(examples)))
    if len(distinct_indexes) >= MIN_STATEMENTS:
        points = space.embed_statements(statements)[distinct_indexes]
        labels = _assign_labels(points, seeds)
        for theme_index, theme in enumerate(themes):
            theme.prototypes.update(
                map(pack_vectors, _compute_prototypes(points[labels == theme_index], seeds[theme_index]))
            )


def _embed_entry(theme: Theme, entry: CodebookEntry, space: Space) -> Vectors:
    if theme.is_overall:
        return normalise_vectors(embed_texts(space.list_verdicts()).mean(0))
    in_context = embed_texts([f"the {entry.name} was good", f"the {entry.name} was bad"]).mean(0)
    description_vector = embed_texts([entry.name, entry.description]).sum(0) + embed_texts(
        list(entry.examples) or [""]
    ).mean(0)
    return normalise_vectors(description_vector + in_context + embed_texts([entry.parent])[0] / 4)


def _assign_labels(points: Vectors, seeds: Vectors) -> np.ndarray:
    """Label `points` after one soft k-means step from `seeds`, smoothing similarities over the neighbour graph."""
    memberships = np.exp(SHARPNESS * points @ seeds.T)
    memberships /= memberships.sum(1, keepdims=True)
    similarities = points @ normalise_vectors(normalise_vectors(memberships.T @ points) + seeds).T
    graph = build_neighbour_graph(points)
    neighbour_similarities = graph @ similarities / graph.sum(1)[:, None]
    labels: np.ndarray = (
        (1 - NEIGHBOUR_WEIGHT) * similarities + NEIGHBOUR_WEIGHT * neighbour_similarities
    ).argmax(1)
    return labels


def _compute_prototypes(members: Vectors, seed: Vectors) -> Iterator[Vectors]:
    cluster_count = min(_MAX_PROTOTYPES, len(members) // STATEMENTS_PER_PROTOTYPE)
    labels = (
        cluster_points(members, build_neighbour_graph(members), cluster_count)
        if cluster_count > 1
        else np.zeros(len(members), np.intp)
    )
    if len(members):
        yield from normalise_vectors(compute_centres(members, labels) + NAME_WEIGHT * seed)
