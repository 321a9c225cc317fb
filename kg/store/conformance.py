"""Export-time inference of the NIF, Marl and SKOS triples that the stored terms only imply."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import Any

from pyoxigraph import Literal, NamedNode, Quad

from ..vocab import MARL, NIF, PROV, RDF, RDFS, SG, SKOS, G, Iri
from .database import Database

_PropertyIndex = defaultdict[str, dict[Any, Any]]
"""Object values, keyed by property and then by subject."""
_Statement = tuple[Any, NamedNode, Any]

_TYPE, _LABEL, _PREFERRED_LABEL = map(NamedNode, (RDF.type, RDFS.label, SKOS.prefLabel))
_BEGIN, _END, _ANCHOR = map(NamedNode, (NIF.beginIndex, NIF.endIndex, NIF.anchorOf))
_CONTEXT, _GENERATED_BY = map(NamedNode, (NIF.referenceContext, PROV.wasGeneratedBy))
_HAS_OPINION, _OPINION_TEXT = map(NamedNode, (MARL.hasOpinion, MARL.opinionText))
_DESCRIBES, _MIN_POLARITY, _MAX_POLARITY = map(
    NamedNode, (MARL.describesObject, MARL.minPolarityValue, MARL.maxPolarityValue)
)
_OFFSET_BASED, _SENTENCE, _PHRASE = map(NamedNode, (NIF.OffsetBasedString, NIF.Sentence, NIF.Phrase))
_INDEXED_PROPERTIES = {
    *(NIF.isString, NIF.beginIndex, NIF.endIndex, NIF.anchorOf, NIF.referenceContext),
    *(PROV.wasGeneratedBy, SG.inSentence, SG.expression, SG.hasTopic),
}
_IMPLIED_BY_CLASS: dict[NamedNode, list[tuple[NamedNode, Any]]] = {
    NamedNode(SG.Topic): [(_TYPE, NamedNode(SKOS.Concept))],
    NamedNode(SG.Model): [
        (_TYPE, NamedNode(MARL.SentimentAnalysis)),
        (_MIN_POLARITY, Literal(-1.0)),
        (_MAX_POLARITY, Literal(1.0)),
    ],
}


def add_implied_quads(quads: Iterable[Quad]) -> Iterator[Quad]:
    """Yield `quads` and the quads that they imply. The quads of a document graph must be contiguous."""
    for graph, graph_quads in groupby(quads, attrgetter("graph_name")):
        if graph.value.startswith(str(G)):
            yield from _expand_shared_graph(graph_quads, is_topic_graph=graph.value == G.topics)
        else:
            yield from _expand_document_graph(list(graph_quads), graph)


def describe_with_implied_quads(database: Database, iri: Iri) -> Iterator[Quad]:
    """Yield the stored and implied quads of `iri` in `database`, including its parts if it is a document."""
    node, find_quads = NamedNode(iri), database.oxigraph.quads_for_pattern
    for graph in {quad.graph_name for quad in find_quads(node, None, None)}:
        # The implied quads of a part depend on the rest of its document.
        is_document = any(find_quads(graph, _TYPE, NamedNode(SG.Document), graph))  # type: ignore[arg-type]
        quads = add_implied_quads(find_quads(None if is_document else node, None, None, graph))
        yield from (quad for quad in quads if node in (quad.subject, graph))


def _expand_shared_graph(quads: Iterable[Quad], *, is_topic_graph: bool) -> Iterator[Quad]:
    for quad in quads:
        yield quad
        property_ = quad.predicate
        if property_ == _TYPE:
            for implied, value in _IMPLIED_BY_CLASS.get(quad.object, ()):  # type: ignore[arg-type]
                yield Quad(quad.subject, implied, value, quad.graph_name)
        elif is_topic_graph and property_ == _LABEL:
            yield Quad(quad.subject, _PREFERRED_LABEL, quad.object, quad.graph_name)


def _expand_document_graph(quads: list[Quad], graph: NamedNode) -> list[Quad]:
    property_index: _PropertyIndex = defaultdict(dict)
    for quad in quads:
        if (property_ := quad.predicate.value) in _INDEXED_PROPERTIES:
            property_index[property_][quad.subject] = quad.object
    if graph not in property_index[NIF.isString]:
        return quads
    statements = (
        *_infer_nif_statements(graph, property_index),
        *_infer_marl_statements(graph, property_index),
    )
    return quads + [Quad(*statement, graph) for statement in statements]


def _infer_nif_statements(document: NamedNode, property_index: _PropertyIndex) -> Iterator[_Statement]:
    text = property_index[NIF.isString][document].value
    begins, ends = property_index[NIF.beginIndex], property_index[NIF.endIndex]
    yield document, _TYPE, _OFFSET_BASED
    yield document, _BEGIN, Literal(0)
    yield document, _END, Literal(len(text))
    # An opinion without an expression spans its sentence.
    for opinion, sentence in property_index[SG.inSentence].items():
        if opinion not in begins:
            begins[opinion], ends[opinion] = begins[sentence], ends[sentence]
            yield opinion, _BEGIN, begins[opinion]
            yield opinion, _END, ends[opinion]
    for part, begin in begins.items():
        # Only sentences are stored with their context.
        if part in property_index[NIF.referenceContext]:
            yield part, _TYPE, _SENTENCE
        else:
            yield part, _TYPE, _PHRASE
            yield part, _CONTEXT, document
        if part not in property_index[NIF.anchorOf]:
            yield part, _ANCHOR, Literal(text[int(begin.value) : int(ends[part].value)])


def _infer_marl_statements(document: NamedNode, property_index: _PropertyIndex) -> Iterator[_Statement]:
    for opinion, sentence in property_index[SG.inSentence].items():
        yield sentence, _HAS_OPINION, opinion
        yield opinion, _GENERATED_BY, property_index[PROV.wasGeneratedBy][document]
        if opinion in property_index[SG.expression]:
            yield opinion, _OPINION_TEXT, property_index[SG.expression][opinion]
        if opinion in property_index[SG.hasTopic]:
            yield opinion, _DESCRIBES, property_index[SG.hasTopic][opinion]
