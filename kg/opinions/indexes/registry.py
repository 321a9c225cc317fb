"""The indexes, in the order in which they are updated."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from ... import nquads
from ...store.database import Database
from ...vocab import Iri
from .counts import CountIndex
from .index import Index, Summary
from .shared_nodes import OrphanIndex, TopicFactIndex
from .theme_assignments import ThemeAssignmentIndex

# Order matters: counts are grouped by topic facts, and are subtracted before orphaned topics are deleted.
INDEXES: tuple[Index[Any], ...] = (TopicFactIndex(), CountIndex(), OrphanIndex(), ThemeAssignmentIndex())


class Summaries:
    """The per-index summaries of a set of documents. Workers compute them to offload the writer."""

    def __init__(self) -> None:
        self._by_index: dict[type, Summary[Any]] = defaultdict(Summary)

    def get(self, index_type: type[Index[Any]]) -> Summary[Any]:
        return self._by_index[index_type]

    def add_documents(self, database: Database, documents: Collection[Iri], sign: int = 1) -> None:
        """Summarise `documents`, which are inserted (`sign` 1) or deleted (`sign` -1) in full."""
        for index in INDEXES:
            self._add_summary(index, database, documents, sign)

    def add_revision(
        self, earlier: Database, later: Collection[Database], changed_lines: Iterable[bytes]
    ) -> None:
        """Summarise the documents in which the N-Quads `changed_lines` differ between `earlier` and `later`."""
        graphs_by_predicate = defaultdict(set)
        for line in map(nquads.split_line, changed_lines):
            graphs_by_predicate[line.predicate].add(line.graph)
        for index in INDEXES:
            graphs = {
                graph
                for predicate in index.watched_predicates
                for graph in graphs_by_predicate[nquads.format_iri(predicate)]
            }
            if documents := sorted(filter(None, map(nquads.parse_iri, graphs))):
                self._add_summary(index, earlier, documents, -1)
                for database in later:
                    self._add_summary(index, database, documents, 1)

    def extend(self, other: "Summaries") -> None:
        for index_type, summary in other._by_index.items():
            self._by_index[index_type].documents |= summary.documents
            self._by_index[index_type].entries += summary.entries

    def _add_summary(
        self, index: Index[Any], database: Database, documents: Collection[Iri], sign: int
    ) -> None:
        summary = self._by_index[type(index)]
        summary.documents.update(documents)
        summary.entries += index.summarise_documents(database, documents, sign)
