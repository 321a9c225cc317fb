"""Read-only operations on the stored themes. The models are imported lazily."""

from ... import progress
from ...errors import InputError
from ...store.database import Database
from ...vocab import MARL, NIF, Iri, Minter, Row
from .scheme import MIN_STATEMENTS, Scheme
from .sources import list_discovery_sources


def discover_scheme(database: Database, minter: Minter) -> Scheme:
    """Discover a scheme for the documents in `database`, without saving it. Too little text gives an empty scheme."""
    scheme = Scheme(minter)
    if len(database.select_column("themes/first_sentences", limit=MIN_STATEMENTS)) >= MIN_STATEMENTS:
        from .assignment import sample_statements
        from .discovery import discover_themes

        with progress.step("Finding themes"):
            discover_themes(scheme, sample_statements(database), list_discovery_sources(database))
    return scheme


def compute_unassigned_share(database: Database) -> float:
    """Return the fraction of the English documents in `database` that have no theme."""
    [counts] = database.select_rows("themes/unassigned")
    fraction: float = 1 - counts["themed"] / counts["documents"] if counts["documents"] else 0.0
    return fraction


def explain_assignment(database: Database, minter: Minter, item: Iri) -> Row:
    """Return the themes nearest to the opinion or sentence `item`, and the terms of its similarity."""
    from .assignment import Assigner

    scheme = Scheme.from_database(database, minter)
    if not scheme.themes:
        raise InputError("the store has no themes")
    document = database.get_value(item, MARL.extractedFrom) or database.get_value(item, NIF.referenceContext)
    if document is None:
        raise InputError(f"there is no opinion <{item}>")
    return Assigner(scheme).explain_assignment(database, item, document)
