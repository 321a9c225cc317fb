"""Derivation, at load time, of the part of the network that depends on the store's SenticNet release."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from .. import progress
from ..nquads import format_double, format_string
from ..store.database import WritableDatabase
from ..vocab import CONCEPT, ENTITY, MOOD, RDF, RDFS, SG, G, get_local_name
from .space import AffectiveSpace, select_related_pairs

_MAX_INHERITANCE_DEPTH = 2
"""Beyond this depth, a word has little in common with its ancestor's primitive."""
_QUADS_PER_LOAD = 200_000

Fact = tuple[str, str, str]
"""A subject IRI, a predicate IRI, and an object in N-Quads syntax."""


def derive_network(database: WritableDatabase) -> None:
    """Link the concepts in `database` to their primitives, and give both a polarity from AffectiveSpace."""
    with progress.step("Linking concepts to primitives"):
        published = set(select_related_pairs(database, G.senticnet, SG.polarity)[0])
        groups = set(select_related_pairs(database, G.network, SG.namesGroup)[0])
        _load_facts(database, _derive_links(database, published, groups))
    with progress.step("Projecting AffectiveSpace"):
        _load_facts(
            database, _derive_space_polarities(AffectiveSpace.project_vectors(database), published, groups)
        )


def _derive_links(database: WritableDatabase, published: set[str], groups: set[str]) -> Iterator[Fact]:
    actions: dict[str, str] = {}
    objects: dict[str, str] = {}
    with_quality, with_effect = set(), set()
    for row in database.select_rows("network/members"):
        if row["kind"] == SG.Quality:
            with_quality.add(row["concept"])
        else:
            (actions if row["kind"] == SG.Action else objects)[row["concept"]] = row["primitive"]
        if row["effect"]:
            with_effect.add(row["concept"])
    parents = dict(zip(*select_related_pairs(database, G.network, SG.isA), strict=True))
    nodes = {*parents, *parents.values(), *actions, *objects, *with_quality, *groups}
    concepts = {node for node in nodes if node.startswith(str(CONCEPT))}
    for concept in sorted(concepts - published):
        yield concept, RDF.type, f"<{SG.Concept}>"
        yield concept, RDFS.label, format_string(get_local_name(concept).replace("_", " "))

    # A quality is more specific than an ancestor's primitive, and a group inherits no primitive.
    non_inheriting = with_quality | groups
    for primitives in (objects, actions):
        inheriting = {
            concept: parents[concept] for concept in concepts - non_inheriting if concept in parents
        }
        _inherit_primitives(
            primitives,
            {
                child: parent
                for child, parent in inheriting.items()
                if child not in objects and child not in actions
            },
        )
    for concept, primitive in (*actions.items(), *objects.items()):
        yield concept, SG.hasPrimitive, f"<{primitive}>"

    for phrase in sorted(published - non_inheriting - parents.keys()):
        first, separator, rest = phrase.partition("_")
        if separator and (object_primitive := objects.get(f"{CONCEPT}{rest.rpartition('_')[2]}")):
            yield phrase, SG.hasPrimitive, f"<{object_primitive}>"
            # "water bottle" is not an action, although "water" can be a verb.
            if first in actions and (first not in objects or first in with_effect):
                yield phrase, SG.hasPrimitive, f"<{actions[first]}>"


def _inherit_primitives(primitives: dict[str, str], parents: Mapping[str, str]) -> None:
    """Propagate `primitives` to the descendants in `parents`.

    Only the concept with the primitive's own name propagates it: a descendant of a looser member may be unrelated.
    """
    inheritable = {
        concept: primitive for concept, primitive in primitives.items() if _has_same_name(concept, primitive)
    }
    for _ in range(_MAX_INHERITANCE_DEPTH):
        inheritable |= {
            concept: inheritable[parent] for concept, parent in parents.items() if parent in inheritable
        }
    primitives |= inheritable


def _has_same_name(concept: str, primitive: str) -> bool:
    return get_local_name(primitive).partition("_")[0].lower() == get_local_name(concept)


def _derive_space_polarities(space: AffectiveSpace, published: set[str], groups: set[str]) -> Iterator[Fact]:
    """Yield the polarity of each node in `space`, except `groups` and `published` phrases.

    Published words need one for the unknown phrases that contain them.
    """
    for node, polarity in zip(space.nodes, space.polarities.tolist(), strict=True):
        is_skipped = node in groups or (node in published and "_" in node)
        if not is_skipped and not node.startswith((str(ENTITY), str(MOOD))):
            yield node, SG.spacePolarity, format_double(round(polarity, 2))


def _load_facts(database: WritableDatabase, facts: Iterable[Fact]) -> None:
    lines = (f"<{subject}> <{predicate}> {value} <{G.network}> .\n" for subject, predicate, value in facts)
    while chunk := "".join(islice(lines, _QUADS_PER_LOAD)):
        database.bulk_load_nquads(chunk.encode())
