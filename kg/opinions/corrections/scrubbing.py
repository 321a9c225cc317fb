"""Removal of data derived from deleted documents from one current or historical state of the user's edits."""

import copy
import re
from collections.abc import Set
from urllib.parse import unquote

from ...store.database import Database
from ...vocab import RDFS, SG, Iri, Minter, get_local_name, get_object, get_subject
from ..history import EditState, HistoryRecord
from ..themes.scheme import OTHER, OVERALL, Scheme, Theme
from .erased_names import ErasedNames

_QUOTED_NAME = re.compile(r"""(?<!\w)('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
_UNNAMED_THEME = "Unnamed"


class Scrubber:
    def __init__(
        self,
        database: Database,
        minter: Minter,
        documents: Set[Iri],
        names: ErasedNames,
        replacement: Scheme | None,
    ) -> None:
        """Initialise after `documents` are deleted from `database`. `replacement`, if given, replaces its themes."""
        self._minter = minter
        self._documents = documents
        self._names = names
        self._replacement = replacement
        self._current = Scheme.from_database(database, minter)
        self._sources = set(database.select_column("store/sources"))
        self._topics_by_theme: dict[Iri, list[str]] = {}
        """The member topics of each non-empty current theme, most frequent first."""
        for row in database.select_rows("themes/members") if self._current.themes else ():
            theme = self._current.themes[row["theme"]]
            for iri in filter(None, (theme.iri, theme.parent)):
                self._topics_by_theme.setdefault(iri, []).extend(
                    map(get_local_name, filter(None, [row["topic"]]))
                )

    def scrub_state(self, state: EditState) -> EditState:
        fixes = {
            get_subject(quad)
            for quad in state.select_corrections(SG.inDocument)
            if get_object(quad) in self._documents
        }
        examples = {
            get_object(quad) for quad in state.select_corrections(SG.example) if get_subject(quad) in fixes
        }
        state = state.drop_nodes(fixes | self._find_erased_edits(state))
        notes = {
            quad
            for quad in state.select_corrections(RDFS.comment)
            if self._names.has_erased_proper_name(get_object(quad))
        }
        state = state._replace(corrections=state.corrections - notes)
        scheme = state.get_scheme(self._minter)
        if self._replacement is not None and scheme.sources and scheme.centres == self._current.centres:
            return state.replace_scheme(self._replacement)
        scrubbed = self._scrub_scheme(scheme, examples)
        return state if scrubbed == scheme else state.replace_scheme(scrubbed)

    def scrub_description(self, record: HistoryRecord) -> str:
        """Mask the erased names that the description of `record` quotes, unless its quads still contain them."""
        retained_text = unquote(record.added.union(record.removed).to_nquads()).replace("_", " ").casefold()

        def scrub_name(match: re.Match[str]) -> str:
            name = match[0][1:-1]
            return "'…'" if name.casefold() not in retained_text and self._is_erased_label(name) else match[0]

        return _QUOTED_NAME.sub(scrub_name, record.description)

    def _find_erased_edits(self, state: EditState) -> set[str]:
        """Return the merges, aliases and corrections in `state` that refer to an erased name."""
        erased = set()
        for quad in state.select_corrections(SG.mergedInto, SG.standsFor):
            target = get_object(quad)
            target_name = get_local_name(target) if quad.predicate.value == SG.mergedInto else target
            if self._names.is_erased(get_local_name(get_subject(quad))) or self._names.is_erased(target_name):
                erased.add(get_subject(quad))
        aliases = state.select_corrections(SG.standsFor)
        # A merge target has an alias for its own name, which is redundant without another alias.
        targets = {
            get_object(quad)
            for quad in aliases
            if get_subject(quad) not in erased
            and get_local_name(get_subject(quad)) != get_object(quad).lower()
        }
        emptied = {get_object(quad) for quad in aliases if get_subject(quad) in erased} - targets
        erased.update(get_subject(quad) for quad in aliases if get_object(quad) in emptied)
        for predicate, is_erased in (
            (SG.forTopic, self._names.is_erased),
            (SG.concept, self._names.has_erased_proper_name),
        ):
            erased.update(
                get_subject(quad)
                for quad in state.select_corrections(predicate)
                if is_erased(get_local_name(get_object(quad)))
            )
        return erased

    def _scrub_scheme(self, original: Scheme, examples: Set[str]) -> Scheme:
        scheme = copy.deepcopy(original)
        scheme.sources &= self._sources
        scheme.wholes = {word for word in scheme.wholes if not self._names.is_erased(word)}
        is_current = scheme.centres == self._current.centres
        for theme in list(scheme.themes.values()):
            theme.prototypes -= examples
            theme.topics = {
                topic for topic in theme.topics if not self._names.is_erased(get_local_name(topic))
            }
            if theme.is_discovered:
                self._scrub_theme(scheme, theme, self._current.themes.get(theme.iri) if is_current else None)
        if not any(theme.prototypes for theme in scheme.themes.values()):
            scheme.themes.clear()
        return scheme

    def _scrub_theme(self, scheme: Scheme, theme: Theme, current: Theme | None) -> None:
        """Rename or delete the discovered `theme`, which is `current` in the current scheme, if it is there."""
        if current is None:
            is_kept = not self._has_erased_name(theme)
            name = theme.name
        else:
            is_named_by_user = current.is_renamed and not self._has_erased_name(current)
            is_kept = is_named_by_user or theme.iri in self._topics_by_theme
            name = self._choose_name(scheme, current)
        if not is_kept:
            _move_theme(scheme, theme, None)
            return
        if self._has_erased_name(theme):
            theme.name = name
        if self._is_erased_label(get_local_name(theme.iri)):
            _move_theme(scheme, theme, scheme.mint_theme_iri(name))

    def _choose_name(self, scheme: Scheme, theme: Theme) -> str:
        if not self._has_erased_name(theme):
            return theme.name
        used_names = {other.name.casefold() for other in scheme.themes.values()}
        topics = (
            topic for topic in self._topics_by_theme.get(theme.iri, ()) if topic.casefold() not in used_names
        )
        name = next(topics, _UNNAMED_THEME)
        return name[0].upper() + name[1:]

    def _has_erased_name(self, theme: Theme) -> bool:
        if theme.is_renamed:
            return self._names.has_erased_proper_name(theme.name)
        return self._is_erased_label(theme.name)

    def _is_erased_label(self, label: str) -> bool:
        """Return whether any part of `label` is erased. A theme's name may join two topics, or be a path."""
        is_fixed_name = label.casefold() in (OTHER.casefold(), OVERALL.casefold())
        parts = re.split(" and |/", re.sub("(-2)+$", "", label))
        return not is_fixed_name and any(map(self._names.is_erased, [label, *parts]))


def _move_theme(scheme: Scheme, theme: Theme, iri: Iri | None) -> None:
    """Change the IRI of `theme` to `iri`, or delete the theme if `iri` is None."""
    for child in scheme.list_children(theme):
        child.parent = iri
    del scheme.themes[theme.iri]
    if iri:
        theme.iri = iri
        scheme.themes[iri] = theme
