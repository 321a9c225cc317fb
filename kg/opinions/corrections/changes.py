"""A change to the corrections: its history record and its effect on the stored scores."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...errors import InputError
from ...store.directory import Store
from ...store.writer import Writer
from ...vocab import SG, G, Minter
from ..history import EditState, read_history, record_change
from .edits import Editor
from .flips import Flip

if TYPE_CHECKING:
    from .rescore import RescoreResult


@dataclass(frozen=True, slots=True)
class Change:
    description: str
    dry_run: bool
    documents: int
    """The number of rescored documents."""
    reread: int
    """The number of rescored documents that were also re-analysed."""
    flips: list[Flip]
    """Sorted by descending size."""
    can_undo: bool = False
    """Whether this is the latest change in the history. False for a dry run, an undo or a no-op."""
    lapsed_fixes: int = 0
    """The number of theme fixes that were dropped because their themes no longer exist."""

    def format_summary(self) -> str:
        flip_counts = Counter(flip.kind for flip in self.flips if flip.before_label and flip.after_label)
        added_count = sum(flip.before_label is None for flip in self.flips)
        removed_count = sum(flip.after_label is None for flip in self.flips)
        parts = [
            f"Documents scored again: {self.documents:,} ({self.reread:,} read again).",
            f"Labels flipped: {flip_counts['document']:,} of documents, {flip_counts['opinion']:,} of opinions.",
            f"Opinions added: {added_count:,}." if added_count else "",
            f"Opinions removed: {removed_count:,}." if removed_count else "",
        ]
        summary = " ".join(filter(None, parts)) if self.documents else "No stored document is affected."
        return f"{summary} {self.describe_lapsed_fixes()}".strip()

    def describe_lapsed_fixes(self) -> str:
        if not self.lapsed_fixes:
            return ""
        return (
            f"Fixes of opinions' themes dropped, since those themes no longer exist: {self.lapsed_fixes:,}."
        )


def apply_change(
    store: Store, description: str, edit: Callable[[Editor], None], *, dry_run: bool, may_create: bool = False
) -> Change:
    if dry_run or not may_create:
        store.acquire_lease()  # Raises for a missing store, which `open_writer` would create.
    with store.open_writer() as writer:
        minter = store.minter
        before = EditState.from_database(writer)
        edit(editor := Editor(writer, minter))
        edited = EditState.from_database(writer)
        if edited == before:
            return Change(f"{description}, which was so already", dry_run, 0, 0, [])
        after = edited
        if edited.themes != before.themes:
            after = edited.retarget_theme_fixes(before.get_scheme(minter))
            after.write_to(writer)
        record_change(writer, minter, description, before, after)
        result = _rescore_documents(writer, minter, before)
        editor.check_topics()
        if not dry_run:
            writer.commit()
    lapsed_fixes = len(edited.select_corrections(SG.fixedTheme)) - len(
        after.select_corrections(SG.fixedTheme)
    )
    return Change(description, dry_run, *result, can_undo=not dry_run, lapsed_fixes=lapsed_fixes)


def undo_change(writer: Writer, minter: Minter, *, dry_run: bool) -> Change:
    history = read_history(writer, limit=1)
    if not history:
        raise InputError("there is no change to undo")
    [record] = history
    before = EditState.from_database(writer)
    record.revert_state(before).write_to(writer)
    writer.remove_triples(G.history, record.iri)
    result = _rescore_documents(writer, minter, before)
    if not dry_run:
        writer.commit()
    return Change(f"undo {record.description}", dry_run, *result)


def _rescore_documents(writer: Writer, minter: Minter, before: EditState) -> "RescoreResult":
    # Lazy import: every command imports this module, and few need the language models.
    from .rescore import rescore_documents

    return rescore_documents(writer, minter, before)
