"""A store's theme scheme and its RDF form: SKOS in g:themes, and the vectors in g:themeModel."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

from ...errors import InputError
from ...store.database import Database, WritableDatabase
from ...vocab import RDF, RDFS, SG, SKOS, G, Iri, Minter, Triple, get_local_name

OVERALL, OTHER = "Overall", "Other"
MIN_STATEMENTS, SAMPLE_STATEMENTS = 20, 4000
"""The minimum number of statements for theme discovery, and the size of its sample."""


@dataclass
class Theme:
    iri: Iri
    name: str
    parent: Iri | None = None
    prototypes: set[str] = field(default_factory=set)
    """Packed vectors. A statement is assigned to the theme of its nearest prototype."""
    topics: set[Iri] = field(default_factory=set)
    """The topics that the user has moved to this theme. They override the nearest prototype."""
    is_overall: bool = False
    is_hidden: bool = False
    match: Iri | None = None
    """The matching concept of a loaded SKOS scheme."""
    notation: str | None = None
    """The theme's code in a codebook."""
    is_discovered: bool = False

    @property
    def is_renamed(self) -> bool:
        return re.sub("(-2)+$", "", get_local_name(self.iri)) != self.name.lower()


@dataclass
class Scheme:
    minter: Minter
    themes: dict[Iri, Theme] = field(default_factory=dict)
    wholes: set[str] = field(default_factory=set)
    centres: str = ""
    """With `wholes`, the parameters of the prototypes' vector space."""
    least_similarity: float = 0.0
    """The similarity to the nearest prototype below which a statement has no theme."""
    is_edited: bool = False
    sources: set[Iri] = field(default_factory=set)
    """The sources that the scheme was discovered in; empty for a codebook."""

    @classmethod
    def from_database(cls, database: Database, minter: Minter) -> Self:
        facts: dict[Iri, dict[Iri, list[Any]]] = defaultdict(lambda: defaultdict(list))
        for row in database.select_rows("themes/scheme"):
            facts[row["node"]][row["property"]].append(row["value"])
        scheme_facts = facts.pop(_mint_scheme_iri(minter), defaultdict(list))
        themes = {iri: _build_theme(iri, values) for iri, values in facts.items() if values[SKOS.prefLabel]}
        centres, min_similarity = (
            "".join(scheme_facts[SG.centres]),
            sum(scheme_facts[SG.leastSimilarity], 0.0),
        )
        wholes, sources = set(scheme_facts[SG.wholeThing]), set(scheme_facts[SG.discoveredIn])
        return cls(minter, themes, wholes, centres, min_similarity, bool(scheme_facts[SG.edited]), sources)

    def write_to(self, database: WritableDatabase) -> None:
        for graph, triples in (
            (G.themes, self._iter_skos_triples()),
            (G.themeModel, self._iter_model_triples()),
        ):
            database.remove_triples(graph)
            if self.themes:
                database.add_triples(graph, triples)

    def add_theme(self, name: str, parent: Theme | None = None, *, is_discovered: bool = False) -> Theme:
        """Add a theme under `parent`. Its IRI is derived from `name`, and is stable across renames."""
        iri = self.mint_theme_iri(name)
        self.themes[iri] = Theme(iri, name, parent.iri if parent else None, is_discovered=is_discovered)
        return self.themes[iri]

    def mint_theme_iri(self, name: str) -> Iri:
        iri = self.minter.mint_node("theme", name.lower())
        while iri in self.themes:
            iri = Iri(f"{iri}-2")
        return iri

    def find_successor(self, theme: Theme, earlier: "Scheme") -> Theme | None:
        """Return the theme that replaces `theme` of the scheme `earlier`, or None."""
        same_iri_theme = self.themes.get(theme.iri)
        if same_iri_theme and (
            same_iri_theme.name == theme.name or same_iri_theme.prototypes == theme.prototypes
        ):
            return same_iri_theme
        candidates = [other for other in self.themes.values() if other.prototypes & theme.prototypes]
        same_name_themes = [
            other for other in self.themes.values() if other.name.casefold() == theme.name.casefold()
        ]
        candidates += sorted(
            same_name_themes, key=lambda other: self.get_path(other) != earlier.get_path(theme)
        )
        # A theme that only groups others has no prototypes, so use the new parent of its narrower themes.
        for child in earlier.list_children(theme):
            moved = self.themes.get(child.iri)
            if moved and moved.parent and moved.prototypes == child.prototypes:
                candidates.append(self.themes[moved.parent])
        return next(iter(candidates), None)

    def find_theme(self, name: str) -> Theme | None:
        """Return the theme whose IRI, case-insensitive name or "Parent/Name" path is `name`, or None."""
        folded_name = name.strip().casefold()
        matches = [
            theme
            for theme in self.themes.values()
            if name == theme.iri or folded_name == theme.name.casefold()
        ]
        matches = matches or [
            theme for theme in self.themes.values() if folded_name == self.get_path(theme).casefold()
        ]
        if len(matches) > 1 and all(theme.parent for theme in matches):
            raise InputError(
                f"{name!r} could be {' or '.join(repr(self.get_path(theme)) for theme in matches)}"
            )
        return min(matches, key=lambda theme: theme.parent is not None, default=None)

    def require_theme(self, name: str) -> Theme:
        if theme := self.find_theme(name):
            return theme
        raise InputError(f"there is no theme {name!r}: see `senticgraph theme list`")

    def get_path(self, theme: Theme) -> str:
        return f"{self.themes[theme.parent].name}/{theme.name}" if theme.parent else theme.name

    def list_children(self, theme: Theme) -> list[Theme]:
        return [other for other in self.themes.values() if other.parent == theme.iri]

    def _iter_skos_triples(self) -> Iterator[Triple]:
        scheme = _mint_scheme_iri(self.minter)
        yield scheme, RDF.type, SKOS.ConceptScheme
        yield scheme, RDFS.label, "themes"
        for iri, theme in self.themes.items():
            yield from ((iri, RDF.type, kind) for kind in (SG.Theme, SKOS.Concept))
            yield from ((iri, label, theme.name) for label in (SKOS.prefLabel, RDFS.label))
            yield iri, SKOS.inScheme, scheme
            yield (iri, SKOS.broader, theme.parent) if theme.parent else (iri, SKOS.topConceptOf, scheme)
            if theme.is_overall:
                yield iri, SG.overall, True
            if theme.is_hidden:
                yield iri, SG.hidden, True
            if theme.match:
                yield iri, SKOS.exactMatch, theme.match
            if theme.notation:
                yield iri, SKOS.notation, theme.notation

    def _iter_model_triples(self) -> Iterator[Triple]:
        scheme = _mint_scheme_iri(self.minter)
        if self.centres:
            yield scheme, SG.centres, self.centres
        yield scheme, SG.leastSimilarity, self.least_similarity
        yield from ((scheme, SG.wholeThing, word) for word in self.wholes)
        if self.is_edited:
            yield scheme, SG.edited, True
        yield from ((scheme, SG.discoveredIn, source) for source in self.sources)
        for iri, theme in self.themes.items():
            if theme.is_discovered:
                yield iri, SG.discovered, True
            yield from ((iri, SG.prototype, packed) for packed in theme.prototypes)
            yield from ((iri, SG.gathers, topic) for topic in theme.topics)


def _mint_scheme_iri(minter: Minter) -> Iri:
    return minter.mint_node("scheme", "themes")


def _build_theme(iri: Iri, values: dict[Iri, list[Any]]) -> Theme:
    return Theme(
        iri,
        values[SKOS.prefLabel][0],
        next(iter(values[SKOS.broader]), None),
        set(values[SG.prototype]),
        set(values[SG.gathers]),
        is_overall=bool(values[SG.overall]),
        is_hidden=bool(values[SG.hidden]),
        match=next(iter(values[SKOS.exactMatch]), None),
        notation=next(iter(values[SKOS.notation]), None),
        is_discovered=bool(values[SG.discovered]),
    )
