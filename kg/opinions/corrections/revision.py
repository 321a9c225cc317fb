"""In-memory rescoring of stored documents, and computation of the quads that change."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from ... import nquads as syntax
from ...store.database import Database, WritableDatabase
from ...vocab import PROV, SG, SKOS, G, Iri, Minter, Row, get_local_name
from ..core.annotator import Model, annotate_entries, read_entries
from ..core.lexicon import GraphLexicon
from ..core.quads import DocumentRecord, serialise_parses
from ..core.scoring import DERIVED_PROPERTIES, derive_scores
from ..core.stored import attach_parses, read_stored_entries
from ..indexes.registry import Summaries
from .flips import Flip, find_flips, read_scores

_DERIVED = set(map(syntax.format_iri, DERIVED_PROPERTIES))


class StoredDocuments(NamedTuple):
    """A set of documents, as N-Quads lines and as a scratch database."""

    lines: list[bytes]
    scratch: Database


@dataclass
class Revision:
    reread: int
    summaries: Summaries = field(default_factory=Summaries)
    removed: Set[bytes] = frozenset()
    added: Set[bytes] = frozenset()
    shared: set[str] = field(default_factory=set)
    """N-Quads lines that describe the shared nodes of the new versions."""
    flips: list[Flip] = field(default_factory=list)
    parses: dict[Iri, str] = field(default_factory=dict)
    """The new parses of the documents that required the encoder."""


class Reviser:
    """A rescorer of stored documents. It only reads the store, so it is thread-safe."""

    def __init__(self, lexicon: GraphLexicon, minter: Minter) -> None:
        self._lexicon, self._store, self._minter = lexicon, lexicon.database, minter

    def fetch_documents(self, documents: Sequence[Iri]) -> StoredDocuments:
        nquads = syntax.add_document_graphs(self._store.construct_triples("store/graphs", graphs=documents))
        scratch = WritableDatabase()
        scratch.load_nquads(nquads)
        return StoredDocuments(nquads.splitlines(keepends=True), scratch)

    def revise_documents(self, stored: StoredDocuments, to_reread: Set[Iri]) -> Revision:
        """Rescore `stored`. Documents in `to_reread` are re-analysed; the others keep their cues and opinions."""
        revision = Revision(len(to_reread))
        old, new = set(stored.lines), set[bytes]()
        after: dict[Iri, Row] = {}
        scratch_databases = []
        for scratch, nquads in (
            *self._rescore_stored_terms(stored, to_reread),
            *self._reread_documents(stored, to_reread, revision),
        ):
            new.update(nquads.splitlines(keepends=True))
            scratch_databases.append(scratch)
            after |= read_scores(scratch)
        revision.flips = list(find_flips(read_scores(stored.scratch), after, stored.scratch))
        revision.removed, revision.added = old - new, new - old
        revision.summaries.add_revision(stored.scratch, scratch_databases, old ^ new)
        return revision

    def _rescore_stored_terms(
        self, stored: StoredDocuments, to_reread: Set[Iri]
    ) -> Iterator[tuple[Database, bytes]]:
        skipped = set(map(syntax.format_iri, to_reread))
        parts = zip(stored.lines, map(syntax.split_line, stored.lines), strict=True)
        terms = b"".join(
            line for line, quad in parts if quad.graph not in skipped and quad.predicate not in _DERIVED
        )
        if not terms:
            return
        scratch = WritableDatabase()
        scratch.load_nquads(terms)
        nodes_by_property = defaultdict(list)
        for row in scratch.select_rows("polarity/referenced_nodes"):
            nodes_by_property[row["property"]].append(row["node"])
        for link, graph, term in ((SG.hasPrior, G.priors, SG.value), (SG.namedTopic, G.topics, SKOS.broader)):
            rows = self._store.select_rows(
                "polarity/shared_terms", nodes=nodes_by_property[link], graph=graph, property=term
            )
            scratch.add_triples(graph, [(row["node"], term, row["value"]) for row in rows])
        yield (
            scratch,
            terms
            + derive_scores(scratch, self._lexicon, set(map(get_local_name, nodes_by_property[SG.concept]))),
        )

    def _reread_documents(
        self, stored: StoredDocuments, to_reread: Set[Iri], revision: Revision
    ) -> Iterator[tuple[Database, bytes]]:
        by_model: dict[Iri, list[DocumentRecord]] = defaultdict(list)
        for entry in read_stored_entries(stored.scratch, to_reread):
            by_model[stored.scratch.get_value(entry.iri, PROV.wasGeneratedBy)].append(entry)
        for stored_model, entries in by_model.items():
            model = Model.from_knowledge(
                self._minter, self._store.get_value(stored_model, SG.mode), self._store
            )
            entries = attach_parses(self._store, entries, stored_model, model)
            readings = read_entries(entries, self._lexicon, model.mode)
            annotation = annotate_entries(entries, readings, self._lexicon, self._minter, model)
            revision.shared |= annotation.shared
            encoded_indexes = [index for index, entry in enumerate(entries) if entry.parse is None]
            revision.parses |= serialise_parses(
                [entries[index] for index in encoded_indexes], [readings[index] for index in encoded_indexes]
            )
            yield annotation.scratch, annotation.documents
