"""Masking of the personal data inside texts, in exported quads."""

from collections.abc import Iterable, Iterator
from urllib.parse import quote

from pyoxigraph import Literal, NamedNode, Quad

from ..masking import MaskedText, find_personal_spans
from ..vocab import (
    KNOWLEDGE_GRAPHS,
    NIF,
    RDFS,
    SG,
    SKOS,
    G,
    Iri,
    Minter,
    compute_digest,
    get_graph,
    get_local_name,
    get_subject,
)
from .database import Database

_EXCERPT_PROPERTIES = (NIF.anchorOf, SG.expression, SG.target, SG.requested, SG.destination, RDFS.label)
_LABEL_PROPERTIES = (RDFS.label, SKOS.prefLabel, SG.standsFor, SG.fixedHolder)


class Redactor:
    """The replacement for each quad of `database` that holds personal data from a text."""

    def __init__(self, database: Database, minter: Minter) -> None:
        self._database = database
        self._minter = minter
        self._texts: dict[Iri, MaskedText] = {}
        self._masked_names: dict[str, str] = {}
        self._aliases: dict[str, NamedNode] = {}
        """The IRI that replaces each IRI that reveals personal data."""
        for document, text in database.run_query("store/texts"):
            if spans := find_personal_spans(text.value):
                self._texts[Iri(document.value)] = MaskedText(text.value, spans)
        if self._texts:
            self._alias_named_nodes()
            self._alias_dependent_nodes()

    def redact_quads(self, quads: Iterable[Quad]) -> Iterator[Quad]:
        if not self._texts:
            return iter(quads)
        return filter(None, map(self.redact_quad, quads))

    def get_alias(self, node: Iri) -> Iri:
        return Iri(self._aliases[node].value) if node in self._aliases else node

    def redact_quad(self, quad: Quad) -> Quad | None:
        """Return `quad` masked, or None if it is a hash from which a masked value could be recovered."""
        graph = get_graph(quad)
        text = self._texts.get(Iri(graph))
        if text is None and (not self._aliases or graph in KNOWLEDGE_GRAPHS):
            return quad
        subject, value = quad.subject, quad.object
        if isinstance(value, Literal):
            if quad.predicate.value == SG.anchor and get_subject(quad) in self._aliases:
                return None
            value = self._mask_literal(quad, value, text)
        elif isinstance(value, NamedNode):
            value = self._aliases.get(value.value, value)
        return Quad(self._aliases.get(get_subject(quad), subject), quad.predicate, value, quad.graph_name)

    def find_affected_quads(self) -> set[Quad]:
        """Return a superset of the quads that `redact_quad` changes."""
        find_quads = self._database.oxigraph.quads_for_pattern
        quads: set[Quad] = set()
        for graph in (*self._texts, G.themes, G.corrections):
            quads.update(find_quads(None, None, None, NamedNode(graph)))
        for node in map(NamedNode, self._aliases):
            quads.update(find_quads(node, None, None))
            quads.update(find_quads(None, None, node))
        return quads

    def _mask_literal(self, quad: Quad, value: Literal, text: MaskedText | None) -> Literal:
        predicate = quad.predicate.value
        if text and predicate == NIF.isString:
            return Literal(text.text)
        if text and predicate == NIF.anchorOf:
            [start] = self._database.get_values(Iri(get_subject(quad)), NIF.beginIndex)
            return Literal(text.text[start : start + len(value.value)])
        if text and predicate in _EXCERPT_PROPERTIES:
            return Literal(text.mask_excerpt(value.value))
        if predicate in _LABEL_PROPERTIES and (masked := self._mask_name(value.value)) != value.value:
            return Literal(masked)
        return value

    def _alias_named_nodes(self) -> None:
        """Alias the topics, entities, holders and concepts whose names were taken from personal data."""
        for row in self._database.select_rows("store/named_nodes", documents=self._texts.keys()):
            name = get_local_name(row["node"])
            masked = self._texts[row["document"]].mask_excerpt(name.replace("_", " "))
            if masked != name.replace("_", " "):
                # The suffix distinguishes two names with the same mask.
                suffix = compute_digest(self._minter.secret, name.casefold(), size=3)
                self._masked_names.setdefault(name.casefold(), f"{masked} {suffix}")
                self._add_alias(row["node"], self._masked_names[name.casefold()])

    def _alias_dependent_nodes(self) -> None:
        """Alias the nodes whose IRIs contain a masked name, or a hash of a masked name or sentence."""
        for row in self._database.select_rows("store/dependent_nodes"):
            node, target = row["node"], row["target"]
            name = get_local_name(node)
            if target in self._texts or target in self._aliases or self._mask_name(name) != name:
                self._add_alias(node, compute_digest(self._minter.secret, node))

    def _add_alias(self, node: Iri, name: str) -> None:
        self._aliases[node] = NamedNode(f"{node.rpartition('/')[0]}/{quote(name, safe='')}")

    def _mask_name(self, name: str) -> str:
        """Return `name` masked. A theme's name may join two topic names with "and"."""
        parts = [name] if name.casefold() in self._masked_names else name.split(" and ")
        return " and ".join(self._masked_names.get(part.casefold(), part) for part in parts)
