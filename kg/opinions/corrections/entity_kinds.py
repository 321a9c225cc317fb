"""Re-derivation of entity tags and kinds from the stored documents."""

from collections.abc import Collection, Sequence

from ... import nquads
from ...store.database import WritableDatabase
from ...vocab import SG, G, Iri, Minter
from ..core.lexicon import GraphLexicon
from .revision import Reviser
from .threads import map_chunks_in_threads

_PROPERTIES = (SG.tag, SG.isA)


def rederive_entity_kinds(writer: WritableDatabase, minter: Minter, entities: Collection[Iri]) -> None:
    """Re-derive the kinds of `entities` by re-analysing the documents that mention them: no provenance is stored."""
    reviser = Reviser(GraphLexicon(writer), minter)
    subjects = set(map(nquads.format_iri, entities))
    predicates = set(map(nquads.format_iri, _PROPERTIES))

    def derive_facts(documents: Sequence[Iri]) -> set[bytes]:
        lines = map(
            str.encode, reviser.revise_documents(reviser.fetch_documents(documents), set(documents)).shared
        )
        return {
            line
            for line in lines
            if (quad := nquads.split_line(line)).subject in subjects and quad.predicate in predicates
        }

    with map_chunks_in_threads(
        "Reading names again", derive_facts, writer.select_column("store/entity_documents", entities=entities)
    ) as results:
        facts = set[bytes]().union(*results)
    for entity in entities:
        for predicate in _PROPERTIES:
            writer.remove_triples(G.entities, entity, predicate)
    writer.load_nquads(b"".join(facts))
