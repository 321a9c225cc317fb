"""Removal of the themes of the synthetic sample before the user's documents are ingested."""

from collections.abc import Iterable

from ... import progress
from ...store.directory import Store
from ...store.writer import Writer
from ..history import EditState, rewrite_history
from ..indexes.delta import DocumentDelta, apply_delta
from ..themes.scheme import Scheme
from ..themes.sources import find_sample_sources


def discard_sample_themes(writer: Writer, store: Store, incoming_sources: Iterable[str]) -> None:
    """Delete the themes and commit, if they were discovered in the sample and `incoming_sources` has other sources."""
    minter = store.minter
    snapshot = store.get_snapshot()
    scheme = Scheme.from_database(snapshot, minter)
    samples = find_sample_sources(snapshot)
    is_sample_again = samples.issuperset(minter.mint_node("source", name) for name in incoming_sources)
    if not scheme.sources or not scheme.sources <= samples or is_sample_again:
        return
    progress.note("The themes came from the made-up sample, so they are found afresh in your own texts")
    earlier = EditState.from_database(writer)
    rewrite_history(
        writer,
        lambda state: (
            state.replace_scheme(Scheme(minter))
            if state.get_scheme(minter).sources == scheme.sources
            else state
        ),
    )
    apply_delta(writer, minter, DocumentDelta(earlier_edits=earlier))
    writer.commit()
