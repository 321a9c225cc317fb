"""Theme discovery for a store without themes, during or after an ingest."""

from collections.abc import Iterable

from ... import progress
from ...store.database import Database
from ...store.directory import Store
from ...store.writer import Writer
from ...vocab import Iri, Minter, Row
from ..history import EditState
from ..indexes.delta import DocumentDelta, apply_delta
from ..indexes.registry import Summaries
from ..indexes.theme_assignments import ThemeAssignmentIndex
from ..themes.lookup import compute_unassigned_share, discover_scheme
from ..themes.scheme import MIN_STATEMENTS, SAMPLE_STATEMENTS, Scheme

MAX_UNASSIGNED_FRACTION = 0.08
_MIN_DOCUMENTS_FOR_NOTE = 20


class EarlyDiscovery:
    """Theme discovery on a new store's first documents, concurrent with the analysis of the rest."""

    def __init__(self, stored: Database, minter: Minter, sources: Iterable[Iri]) -> None:
        self._stored = stored
        self._sources = list(sources)
        self._scheme = Scheme(minter)
        # Documents arrive in sample order, but the sample would also have to include those already stored.
        self._is_collecting = not Scheme.from_database(stored, minter).themes and not stored.select_column(
            "store/sources"
        )
        self._rows: dict[Iri, list[Row]] = {}
        self._statement_count = 0

    def collect_batch(self, summaries: Summaries, *, is_last: bool) -> bool:
        """Add `summaries` to the sample. Return True once, when the sample is ready for `discover_themes`."""
        if not self._is_collecting:
            return False
        for document, rows in summaries.get(ThemeAssignmentIndex).entries:
            self._rows[document] = rows
            self._statement_count += len(rows)
        self._is_collecting = self._statement_count < SAMPLE_STATEMENTS and not is_last
        return not self._is_collecting and self._statement_count >= MIN_STATEMENTS

    def discover_themes(self) -> None:
        from ..themes.assignment import take_sample_statements
        from ..themes.discovery import discover_themes

        rows, self._rows = self._rows, {}
        discover_themes(self._scheme, take_sample_statements(self._stored, list(rows), rows), self._sources)

    def save_scheme(self, writer: Writer) -> EditState | None:
        """Write newly discovered themes to `writer` and return the previous edit state, or None if there are none."""
        if not self._scheme.themes:
            return None
        earlier = EditState.from_database(writer)
        self._scheme.write_to(writer)
        self._scheme = Scheme(self._scheme.minter)
        return earlier


def ensure_themes(writer: Writer, store: Store, added_count: int) -> None:
    """Discover and commit themes if `store` has none. Otherwise warn if too many documents are unassigned."""
    snapshot = store.get_snapshot()
    if not Scheme.from_database(snapshot, store.minter).themes:
        if (scheme := discover_scheme(snapshot, store.minter)).themes:
            earlier = EditState.from_database(writer)
            scheme.write_to(writer)
            apply_delta(writer, store.minter, DocumentDelta(earlier_edits=earlier))
            writer.commit()
    elif (
        added_count >= _MIN_DOCUMENTS_FOR_NOTE
        and (fraction := compute_unassigned_share(snapshot)) > MAX_UNASSIGNED_FRACTION
    ):
        progress.note(
            f"{fraction:.0%} of the documents have no theme: `senticgraph theme discover --more` adds some"
        )
