"""User edits to the themes. `corrections.changes` records each edit and reassigns the affected opinions."""

from collections.abc import Sequence

from ...errors import InputError
from ...store.database import WritableDatabase
from ...vocab import Minter
from ..core.topics import find_topic, is_stored
from .codebook_file import CodebookEntry
from .lookup import discover_scheme
from .scheme import MIN_STATEMENTS, Scheme, Theme

MAX_NAME_CHARACTERS = 100


class ThemeEditor:
    def __init__(self, database: WritableDatabase, minter: Minter) -> None:
        self._database, self._minter = database, minter
        self._scheme = Scheme.from_database(database, minter)

    def rename_theme(self, name: str, new_name: str) -> None:
        theme, new_name = self._scheme.require_theme(name), " ".join(new_name.split())
        if not 0 < len(new_name) <= MAX_NAME_CHARACTERS:
            raise InputError(f"a theme's name has 1 to {MAX_NAME_CHARACTERS} characters")
        theme.name = new_name
        self._check_unique_name(theme)
        self._save_scheme()

    def merge_themes(self, names: Sequence[str], into: str) -> None:
        """Merge the themes `names` into the theme `into`, which becomes the parent of their narrower themes."""
        target = self._scheme.require_theme(into)
        for theme in {theme.iri: theme for theme in map(self._scheme.require_theme, names)}.values():
            if theme is target:
                raise InputError(f"{theme.name!r} cannot be merged into itself")
            if target.parent == theme.iri:
                target.parent = None
            for narrower in self._scheme.list_children(theme):
                narrower.parent = target.parent or target.iri
            target.prototypes |= theme.prototypes
            target.topics |= theme.topics
            del self._scheme.themes[theme.iri]
        self._save_scheme()

    def move_theme_or_topic(self, name: str, into: str | None) -> None:
        """Move the theme `name` under `into`, or to the top level if `into` is None. For a topic, move its opinions."""
        target = self._scheme.require_theme(into) if into else None
        theme = self._scheme.find_theme(name)
        if (
            theme is None
            and target
            and is_stored(self._database, topic := find_topic(self._database, self._minter, name))
        ):
            for other in self._scheme.themes.values():
                other.topics.discard(topic)
            target.topics.add(topic)
        else:
            self._move_theme(theme or self._scheme.require_theme(name), target)
        self._save_scheme()

    def set_hidden(self, name: str, *, hidden: bool) -> None:
        self._scheme.require_theme(name).is_hidden = hidden
        self._save_scheme()

    def discover_themes(self, *, more: bool) -> None:
        from .assignment import Assigner, sample_statements
        from .discovery import discover_more_themes

        if more and self._scheme.themes:
            statements = sample_statements(self._database, unassigned=True)
            assigner = Assigner(self._scheme)
            points = assigner.space.embed_statements(statements)
            unassigned_indexes = [
                index
                for index, theme in enumerate(assigner.assign_themes(statements, points))
                if theme is None
            ]
            discover_more_themes(
                self._scheme, [statements[index] for index in unassigned_indexes], points[unassigned_indexes]
            )
        else:
            self._scheme = discover_scheme(self._database, self._minter)
            if not self._scheme.themes:
                raise InputError(
                    f"finding themes takes at least {MIN_STATEMENTS} different English sentences"
                )
        self._scheme.write_to(self._database)

    def replace_with(self, entries: Sequence[CodebookEntry]) -> None:
        from .assignment import sample_statements
        from .codebook import add_entries, fit_prototypes

        self._scheme = Scheme(self._minter)
        fit_prototypes(self._scheme, add_entries(self._scheme, entries), sample_statements(self._database))
        self._save_scheme()

    def _move_theme(self, theme: Theme, target: Theme | None) -> None:
        if target is theme:
            raise InputError(f"{theme.name!r} cannot be moved below itself")
        if target and target.parent:
            raise InputError(
                f"themes have two levels, and {target.name!r} is a narrower one: merge them instead"
            )
        theme.parent = target.iri if target else None
        for narrower in self._scheme.list_children(theme) if target else ():
            narrower.parent = theme.parent
        self._check_unique_name(theme)

    def _check_unique_name(self, theme: Theme) -> None:
        siblings = (
            other
            for other in self._scheme.themes.values()
            if other.parent == theme.parent and other is not theme
        )
        if any(other.name.casefold() == theme.name.casefold() for other in siblings):
            raise InputError(f"there is already a theme {theme.name!r}: merge them instead")

    def _save_scheme(self) -> None:
        if self._scheme != Scheme.from_database(self._database, self._minter):
            self._scheme.is_edited = True
            self._scheme.write_to(self._database)
