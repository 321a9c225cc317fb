"""The user-editable state and its change history. Each change is stored as an N-Quads diff."""

import datetime
from collections.abc import Callable, Iterable, Set
from functools import lru_cache
from typing import NamedTuple, Self

from pyoxigraph import NamedNode, Quad, RdfFormat, parse

from ..store.database import Database, WritableDatabase
from ..vocab import PROV, RDF, RDFS, SG, G, Iri, Minter, get_graph, get_object, get_subject
from .themes.scheme import Scheme

_THEME_GRAPHS = (G.themes, G.themeModel)
_FIX_PROPERTIES = (SG.fixedLabel, SG.fixedTopic, SG.fixedTheme, SG.fixedHolder, SG.dropped)


class EditState(NamedTuple):
    """The quads that a change can edit."""

    corrections: frozenset[Quad]
    themes: frozenset[Quad]

    @classmethod
    def from_database(cls, database: Database) -> Self:
        return cls(_read_graphs(database, [G.corrections]), _read_graphs(database, _THEME_GRAPHS))

    @classmethod
    def from_nquads(cls, nquads: str) -> Self:
        quads = frozenset(parse(nquads, RdfFormat.N_QUADS))
        themes = frozenset(quad for quad in quads if get_graph(quad) in _THEME_GRAPHS)
        return cls(quads - themes, themes)

    def to_nquads(self) -> str:
        return "".join(sorted(f"{quad} .\n" for quad in self.corrections | self.themes))

    def difference(self, other: "EditState") -> "EditState":
        return EditState(self.corrections - other.corrections, self.themes - other.themes)

    def union(self, other: "EditState") -> "EditState":
        return EditState(self.corrections | other.corrections, self.themes | other.themes)

    def write_to(self, database: WritableDatabase) -> None:
        """Replace the edit state of `database` with this state."""
        current = EditState.from_database(database)
        for quads in current.difference(self):
            for quad in quads:
                database.oxigraph.remove(quad)
        for quads in self.difference(current):
            database.oxigraph.extend(quads)

    def to_database(self) -> Database:
        database = WritableDatabase()
        self.write_to(database)
        return database

    def get_scheme(self, minter: Minter) -> Scheme:
        """Return the theme scheme of this state. The result is cached, so copy it before mutating it."""
        return _parse_scheme(self.themes, minter)

    def replace_scheme(self, scheme: Scheme) -> "EditState":
        """Return this state with `scheme` as its themes, and its fixes of opinions' themes adapted to it."""
        database = WritableDatabase()
        scheme.write_to(database)
        state = self._replace(themes=_read_graphs(database, _THEME_GRAPHS))
        return state.retarget_theme_fixes(self.get_scheme(scheme.minter))

    def retarget_theme_fixes(self, earlier: Scheme) -> "EditState":
        """Point each fix at the successor of its theme in `earlier`. Without one, the fix loses its theme."""
        scheme = self.get_scheme(earlier.minter)
        quads = set(self.corrections)
        for quad in self.select_corrections(SG.fixedTheme):
            if theme := earlier.themes.get(Iri(get_object(quad))):
                quads.remove(quad)
                if successor := scheme.find_successor(theme, earlier):
                    quads.add(Quad(quad.subject, quad.predicate, NamedNode(successor.iri), quad.graph_name))
        return self._replace(corrections=frozenset(quads)).drop_empty_fixes()

    def drop_empty_fixes(self) -> "EditState":
        fixes = {get_subject(quad) for quad in self.select_corrections(SG.anchor)}
        return self.drop_nodes(
            fixes - {get_subject(quad) for quad in self.select_corrections(*_FIX_PROPERTIES)}
        )

    def drop_nodes(self, nodes: Set[str]) -> "EditState":
        """Return this state without the corrections, merges, aliases and fixes `nodes`."""
        if not nodes:
            return self
        return self._replace(
            corrections=frozenset(quad for quad in self.corrections if get_subject(quad) not in nodes)
        )

    def select_corrections(self, *predicates: Iri) -> list[Quad]:
        """Return the quads of the corrections' graph that have one of `predicates`."""
        return [quad for quad in self.corrections if quad.predicate.value in predicates]


EMPTY_STATE = EditState(frozenset(), frozenset())


class HistoryRecord(NamedTuple):
    iri: Iri
    description: str
    added: EditState
    removed: EditState

    def revert_state(self, state: EditState) -> EditState:
        return state.difference(self.added).union(self.removed)


def get_current_time() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC).replace(microsecond=0)


def read_history(database: Database, limit: int | None = None) -> list[HistoryRecord]:
    """Return the changes in `database` that can be undone, most recent first, up to `limit`."""
    return [
        HistoryRecord(
            row["change"],
            row["description"],
            EditState.from_nquads(database.get_value(row["change"], SG.added)),
            EditState.from_nquads(database.get_value(row["change"], SG.removed)),
        )
        for row in database.select_rows("corrections/history", limit=limit)
    ]


def record_change(
    writer: WritableDatabase, minter: Minter, description: str, before: EditState, after: EditState
) -> None:
    number = 1 + sum(row["number"] for row in writer.select_rows("corrections/history", limit=1))
    iri = minter.mint_node("change", str(number))
    writer.add_triples(
        G.history,
        [
            (iri, RDF.type, PROV.Activity),
            (iri, SG.sequence, number),
            (iri, PROV.endedAtTime, get_current_time()),
        ],
    )
    _write_record(writer, HistoryRecord(iri, description, after.difference(before), before.difference(after)))


def rewrite_history(
    writer: WritableDatabase,
    transform: Callable[[EditState], EditState],
    describe: Callable[[HistoryRecord], str] = lambda record: record.description,
) -> None:
    """Apply `transform` to the current state and to each earlier one, so that every change can still be undone.

    A change that becomes a no-op is deleted. `describe` returns the new description of each remaining change.
    """
    state = EditState.from_database(writer)
    after = transform(state)
    after.write_to(writer)
    has_valid_themes = True
    for stored in read_history(writer):
        # In format 2, `remove` could replace the themes without adapting the history.
        has_valid_themes = has_valid_themes and stored.added.themes <= state.themes
        earlier = stored.revert_state(state)
        state = earlier if has_valid_themes else earlier._replace(themes=state.themes)
        before = transform(state)
        record = stored._replace(added=after.difference(before), removed=before.difference(after))
        if before == after:
            writer.remove_triples(G.history, record.iri)
        elif (record := record._replace(description=describe(record))) != stored:
            _write_record(writer, record)
        after = before


def _write_record(writer: WritableDatabase, record: HistoryRecord) -> None:
    # Stored as literals, so that a query over all graphs never matches an inactive correction.
    values = {
        RDFS.label: record.description,
        SG.added: record.added.to_nquads(),
        SG.removed: record.removed.to_nquads(),
    }
    for predicate, value in values.items():
        writer.remove_triples(G.history, record.iri, predicate)
        writer.add_triples(G.history, [(record.iri, predicate, value)])


def _read_graphs(database: Database, graphs: Iterable[Iri]) -> frozenset[Quad]:
    find_quads = database.oxigraph.quads_for_pattern
    return frozenset(quad for graph in graphs for quad in find_quads(None, None, None, NamedNode(graph)))


@lru_cache(maxsize=4)
def _parse_scheme(themes: frozenset[Quad], minter: Minter) -> Scheme:
    return Scheme.from_database(EditState(frozenset(), themes).to_database(), minter)
