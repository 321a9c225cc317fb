"""The interface of an index: data that is derived from the documents and from the user's edits."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Set
from dataclasses import dataclass, field
from typing import ClassVar, Generic, NamedTuple, TypeVar

from pyoxigraph import Quad

from ...store.database import Database, WritableDatabase
from ...vocab import Iri, Minter
from ..history import EditState

T = TypeVar("T")


@dataclass
class Summary(Generic[T]):
    """The contribution of the earlier and later versions of `documents` to one index."""

    documents: set[Iri] = field(default_factory=set)
    entries: list[T] = field(default_factory=list)


class IndexUpdate(NamedTuple):
    """A write that has been applied to the documents but not yet to the indexes."""

    inserted_documents: Set[Iri]
    """Documents that were written in full, so that their graphs contain no index quads."""
    released_nodes: Set[Iri]
    """Shared nodes that may have lost their last reference."""
    earlier_edits: EditState
    edits: EditState
    """Both states are empty if the write did not change the user's edits."""

    def find_changed_edits(self, *predicates: Iri) -> set[Quad]:
        """Return the quads with one of `predicates` that were added to the corrections, or removed."""
        return set(self.earlier_edits.select_corrections(*predicates)).symmetric_difference(
            self.edits.select_corrections(*predicates)
        )


class Index(ABC, Generic[T]):
    watched_predicates: ClassVar[Collection[Iri]] = ()
    """A revised document is summarised only if one of its quads with these predicates has changed."""
    is_in_document_graphs: ClassVar[bool] = False
    """Whether the index is stored in the document graphs, so that deleting a document deletes its entries."""

    def summarise_documents(self, database: Database, documents: Collection[Iri], sign: int) -> list[T]:
        """Return the entries that `documents` add to the index (`sign` 1) or subtract from it (`sign` -1).

        Disk lookups slow down as a store grows, so `database` is a scratch database if one is available.
        """
        return []

    @abstractmethod
    def update(
        self, writer: WritableDatabase, minter: Minter, update: IndexUpdate, summary: Summary[T]
    ) -> None:
        """Apply `update` and `summary` to the index, in time that is independent of the size of the store."""

    @abstractmethod
    def rebuild(self, writer: WritableDatabase, minter: Minter) -> None:
        """Recompute the whole index in `writer`. After any sequence of updates, this must be a no-op."""
