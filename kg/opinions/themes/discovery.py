"""Discovery of themes in a sample of statements."""

from collections.abc import Iterable, Sequence

import numpy as np

from ...nlp.english.rules import get_word_list
from ...vocab import Iri
from .clustering import Labels, build_neighbour_graph, cluster_points, compute_centres
from .embedding import Vectors, embed_texts, limit_to_one_thread, normalise_vectors
from .grouping import Groups, merge_into_groups
from .naming import Namer
from .scheme import MIN_STATEMENTS, OTHER, OVERALL, Scheme, Theme
from .serialisation import load_space, pack_vectors, store_space
from .space import Space
from .statements import Statement

MAX_CLUSTERS = 40
MIN_THEMES, MAX_THEMES = 7, 13
"""These limits exclude Other and the overall theme."""
OVERALL_THRESHOLD, VAGUE_WEIGHT = 0.65, 0.5
MIN_SERVICE_FRACTION = 0.3
"""Clusters above this fraction of service statements are merged: long waits and rudeness share no words."""
_STATEMENTS_PER_CLUSTER = 8
_MIN_STANDALONE_FRACTION = 0.02
_UNASSIGNED_QUANTILE = 0.02
_MAX_SIMILARITY_THRESHOLD = 0.25


def discover_themes(scheme: Scheme, statements: Sequence[Statement], sources: Iterable[Iri]) -> None:
    """Add the themes discovered in `statements` to the empty `scheme`. Below MIN_STATEMENTS, it stays empty."""
    if len(find_distinct_indexes(statements)) < MIN_STATEMENTS:
        return
    with limit_to_one_thread():
        store_space(Space.from_statements(statements), scheme)
        points = load_space(scheme).embed_statements(statements)
        similarities = _add_themes(scheme, statements, points, MIN_THEMES)
    scheme.sources = set(sources)
    threshold = float(np.quantile(similarities, _UNASSIGNED_QUANTILE))
    scheme.least_similarity = round(min(threshold, _MAX_SIMILARITY_THRESHOLD), 3)


def discover_more_themes(scheme: Scheme, statements: Sequence[Statement], points: Vectors) -> None:
    """Add themes for the unassigned `statements` to `scheme`, without changing its existing themes."""
    if len(find_distinct_indexes(statements)) >= MIN_STATEMENTS:
        _add_themes(scheme, statements, points, 2)


def find_distinct_indexes(statements: Sequence[Statement]) -> list[int]:
    """Return the indexes of `statements` without duplicates, which would be each other's only neighbours."""
    first_indexes: dict[tuple[str, ...], int] = {}
    for index, statement in enumerate(statements):
        if statement.sentence:
            first_indexes.setdefault(
                (statement.sentence.lower(), statement.topic, statement.expression), index
            )
    return list(first_indexes.values())


def _add_themes(
    scheme: Scheme, all_statements: Sequence[Statement], all_points: Vectors, min_groups: int
) -> Vectors:
    """Add themes to `scheme`, and return each distinct statement's similarity to its nearest new prototype."""
    distinct_indexes = find_distinct_indexes(all_statements)
    statements, points = [all_statements[index] for index in distinct_indexes], all_points[distinct_indexes]
    space, graph = load_space(scheme), build_neighbour_graph(points)
    cluster_count = min(MAX_CLUSTERS, len(points) // _STATEMENTS_PER_CLUSTER)
    prototypes = compute_centres(points, cluster_points(points, graph, cluster_count))
    similarities = points @ prototypes.T
    labels = similarities.argmax(1)

    overall = _find_overall_clusters(statements, labels, prototypes, space)
    if overall:
        theme = next(
            (other for other in scheme.themes.values() if other.is_overall), None
        ) or scheme.add_theme(OVERALL, is_discovered=True)
        theme.is_overall = True
        theme.prototypes.update(pack_vectors(prototypes[cluster]) for cluster in overall)

    others = [cluster for cluster in np.unique(labels).tolist() if cluster not in overall]
    cluster_groups = Groups(points, graph, [statement.aspect for statement in statements], labels, others)
    is_service = np.array(list(map(_is_about_service, statements)))
    cluster_groups.merge_all(
        [
            index
            for index, cluster in enumerate(others)
            if is_service[labels == cluster].mean() > MIN_SERVICE_FRACTION
        ]
    )
    groups, unmerged = merge_into_groups(cluster_groups, min_groups)
    groups.sort(key=lambda group: -np.isin(labels, group).sum())

    namer = Namer(statements, points, space)
    top_themes = [
        (_get_or_add_top_theme(scheme, name), group)
        for name, group in _name_groups(namer, labels, groups, unmerged)
    ]
    for top, group in top_themes:
        is_divided = len(group) > 1 or top.name == OTHER
        for cluster in group:
            theme = _get_or_add_narrower_theme(scheme, top, namer, labels == cluster) if is_divided else top
            theme.prototypes.add(pack_vectors(prototypes[cluster]))
    nearest: Vectors = similarities.max(1)
    return nearest


def _name_groups(
    namer: Namer, labels: Labels, groups: Sequence[list[int]], unmerged: Sequence[int]
) -> list[tuple[str, list[int]]]:
    """Name `groups`. An unnamed group is split: its large clusters may become themes, and the rest go to Other."""
    named, ungrouped, others = [], list(unmerged), []
    for group in groups:
        if name := namer.choose_top_name(np.isin(labels, group)):
            named.append((name, group))
        else:
            ungrouped += group
    for cluster in sorted(ungrouped, key=lambda cluster: -np.sum(labels == cluster)):
        members = labels == cluster
        can_be_theme = len(named) < MAX_THEMES and members.mean() >= _MIN_STANDALONE_FRACTION
        if can_be_theme and (name := namer.choose_top_name(members)):
            named.append((name, [cluster]))
        else:
            others.append(cluster)
    return [*named, (OTHER, others)] if others else named


def _is_about_service(statement: Statement) -> bool:
    return not get_word_list("service").isdisjoint((statement.head, statement.aspect))


def _find_overall_clusters(
    statements: Sequence[Statement], labels: Labels, prototypes: Vectors, space: Space
) -> list[int]:
    """Return the clusters that are similar to an overall verdict and mostly have no specific topic or aspect."""
    verdict_similarities = (
        prototypes @ normalise_vectors(embed_texts(space.list_verdicts()) - space.centres[0]).T
    ).max(1)
    is_vague = np.array([not space.is_specific(statement) for statement in statements])
    return [
        cluster
        for cluster in np.unique(labels).tolist()
        if verdict_similarities[cluster] + VAGUE_WEIGHT * is_vague[labels == cluster].mean()
        > OVERALL_THRESHOLD
    ]


def _get_or_add_top_theme(scheme: Scheme, name: str) -> Theme:
    """Return the top-level theme `name` of `scheme`, adding it if absent. Groups with equal names share a theme."""
    matches = (theme for theme in scheme.themes.values() if theme.name == name and not theme.parent)
    return next(matches, None) or scheme.add_theme(name, is_discovered=True)


def _get_or_add_narrower_theme(scheme: Scheme, top: Theme, namer: Namer, members: np.ndarray) -> Theme:
    used_names = {
        theme.name.lower() for theme in scheme.themes.values() if top.iri not in (theme.iri, theme.parent)
    }
    name = namer.choose_narrower_name(members, used_names) or top.name
    return scheme.find_theme(name) or scheme.add_theme(name, top, is_discovered=True)
