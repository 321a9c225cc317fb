"""The NIF web-service interface, compatible with the Senpy and GERBIL clients."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from flask import Response, request
from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, Triple, parse

from ..cells import format_json
from ..errors import InputError, LimitError
from ..vocab import (
    MARL,
    NIF,
    PREFIXES,
    PROV,
    RDF,
    RDFS,
    Iri,
    compute_digest,
    from_term,
    shorten_iri,
    validate_iri,
)
from .negotiation import build_rdf_response, require_syntax

TURTLE_TYPES = ("text/turtle", "application/x-turtle", "application/turtle", "application/n-triples")

_LONG_PARAMETER_NAMES = {"i": "input", "f": "informat", "t": "intype", "o": "outformat", "p": "prefix"}
_OUTFORMATS = {"turtle": "ttl", "ntriples": "nt", "rdfxml": "rdf", "json-ld": "jsonld"}
_URI_SCHEMES = set(map(NamedNode, (NIF.RFC5147String, NIF.ContextHashBasedString, NIF.CStringInst)))
_MAX_EXPANSION_RATIO = 50
"""The maximum ratio of parsed size to request size. With prefixes, a short request can expand to a huge graph."""
_MAX_NESTING_DEPTH = 100
"""The maximum count of "<<". Nested triples are parsed recursively, which could overflow the stack."""
_SENPY_TERMS: dict[str, Any] = {
    **{prefix: PREFIXES[prefix] for prefix in ("marl", "nif", "prov", "rdfs", "sg")},
    "Results": PROV.Activity,
    "Analysis": MARL.SentimentAnalysis,
    "Entry": NIF.Context,
    "Sentiment": MARL.Opinion,
    "activities": {"@id": PROV.wasInformedBy, "@container": "@set"},
    "entries": {"@id": PROV.used, "@container": "@set"},
    **{
        term: {"@type": "@id"} for term in ("marl:hasPolarity", "nif:referenceContext", "prov:wasGeneratedBy")
    },
}
_SENPY_PROPERTIES = (
    *(NIF.isString, NIF.anchorOf, NIF.beginIndex, NIF.endIndex, NIF.referenceContext, RDFS.label),
    *(MARL.hasPolarity, MARL.polarityValue, MARL.opinionText, MARL.minPolarityValue, MARL.maxPolarityValue),
    PROV.wasGeneratedBy,
)


def expand_parameter_names(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return `parameters` with single-letter names replaced by their long names."""
    return {_LONG_PARAMETER_NAMES.get(name, name): value for name, value in parameters.items()}


def build_response(parameters: Mapping[str, Any], analyze: Callable[[list[str]], list[Triple]]) -> Response:
    """Run `analyze` on the contexts in `parameters`, and build a response with the analyses.

    The response keeps the client's context IRIs and all of its input triples.
    """
    if not all(isinstance(parameters.get(name, ""), str) for name in _LONG_PARAMETER_NAMES.values()):
        raise InputError(f"{', '.join(_LONG_PARAMETER_NAMES.values())} must be strings.")
    if parameters.get("intype", "direct") != "direct":
        raise InputError("Only intype=direct is served: send the text itself.")
    informat = parameters.get("informat", "text")
    if informat not in ("text", "turtle", "ntriples"):
        raise InputError("The informat must be text, turtle or ntriples.")
    syntax = _select_syntax(parameters.get("outformat"), informat)
    input_triples = (
        _build_context_triples(parameters["input"], parameters.get("prefix"))
        if informat == "text"
        else _parse_turtle(parameters["input"])
    )
    contexts = {
        triple.subject: triple.object for triple in input_triples if triple.predicate.value == NIF.isString
    }
    if not contexts or not all(isinstance(text, Literal) for text in contexts.values()):
        raise InputError("The request has no nif:Context with its text in nif:isString.")
    texts = {context: text.value for context, text in contexts.items()}  # type: ignore[union-attr]
    triples = list(
        dict.fromkeys(
            [*input_triples, *_map_to_client_contexts(analyze(list(texts.values())), texts, input_triples)]
        )
    )
    if syntax != "jsonld":
        return build_rdf_response(triples, syntax)
    return Response(
        format_json(_build_senpy_tree(triples, texts)),
        headers={"Vary": "Accept"},
        mimetype="application/ld+json",
    )


def _select_syntax(outformat: str | None, informat: str) -> str:
    """Return the syntax for `outformat`, or negotiate one if it is None.

    The default depends on `informat`: Senpy clients send text and expect JSON-LD; other clients send and expect
    Turtle.
    """
    if outformat is None:
        syntaxes = ["jsonld", "ttl"] if informat == "text" else ["ttl", "jsonld"]
        return require_syntax([*syntaxes, "nt", "rdf"])
    if outformat not in _OUTFORMATS:
        raise InputError(f"The outformat must be one of {', '.join(_OUTFORMATS)}.")
    return _OUTFORMATS[outformat]


def _build_context_triples(text: str, prefix: str | None) -> list[Triple]:
    try:
        string = Literal(text)
    except ValueError as error:
        raise InputError("The input is not valid Unicode.") from error
    iri_prefix = prefix or f"{request.base_url}?text-hash={compute_digest(text)}#"
    context = NamedNode(validate_iri(f"{iri_prefix}char=0,{len(text)}"))
    return [
        Triple(context, NamedNode(RDF.type), NamedNode(NIF.RFC5147String)),
        Triple(context, NamedNode(NIF.isString), string),
    ]


def _parse_turtle(turtle: str) -> list[Triple]:
    if turtle.count("<<") > _MAX_NESTING_DEPTH:
        raise LimitError(
            f'The request has "<<" more than {_MAX_NESTING_DEPTH} times: escape those in its texts.'
        )
    triples, remaining_size = [], _MAX_EXPANSION_RATIO * len(turtle)
    try:
        for quad in parse(turtle.encode(), RdfFormat.TURTLE, base_iri=request.base_url):
            triples.append(quad.triple)
            remaining_size -= len(str(quad))
            if remaining_size < 0:
                raise LimitError(
                    f"The request stands for more than {_MAX_EXPANSION_RATIO} times its size in triples."
                )
    except (SyntaxError, UnicodeError) as error:
        raise InputError(f"The request is not valid Turtle: {error}") from error
    return triples


def _map_to_client_contexts(
    analysis_triples: list[Triple], texts: Mapping[Any, str], input_triples: list[Triple]
) -> Iterator[Triple]:
    """Yield `analysis_triples` with each document IRI replaced by the context in `texts` that has its text.

    Equal texts have equal analyses, so duplicates may be paired in any order.
    """
    documents = defaultdict(list)
    for triple in analysis_triples:
        if triple.predicate.value == NIF.isString:
            documents[from_term(triple.object)].append(triple.subject)
    context_by_document = {documents[text].pop(): context for context, text in texts.items()}
    # A context has one text, one extent and one URI scheme; the client's values take precedence.
    input_properties = {(triple.subject, triple.predicate.value) for triple in input_triples}
    subjects_with_scheme = {triple.subject for triple in input_triples if triple.object in _URI_SCHEMES}
    for subject, predicate, value in analysis_triples:
        subject = context_by_document.get(subject, subject)
        is_single_valued = predicate.value in (NIF.isString, NIF.beginIndex, NIF.endIndex)
        is_duplicate = is_single_valued and (subject, predicate.value) in input_properties
        if not is_duplicate and not (
            subject in subjects_with_scheme and value == NamedNode(NIF.OffsetBasedString)
        ):
            yield Triple(subject, predicate, context_by_document.get(value, value))


def _build_senpy_tree(triples: list[Triple], contexts: Iterable[Any]) -> dict[str, Any]:
    """Convert `triples` to the JSON-LD tree that Senpy's client reads.

    `entries` has one item for each of `contexts`, with its `marl:hasOpinion`.
    """
    nodes: dict[Any, dict[Iri, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for subject, predicate, value in triples:
        nodes[subject][predicate.value].append(value)

    def describe_node(node: Any, node_type: str) -> dict[str, Any]:
        properties = nodes[node]
        tree = {"@id": _convert_term_to_json(node), "@type": node_type}
        return tree | {
            shorten_iri(key): _convert_term_to_json(properties[key][0])
            for key in _SENPY_PROPERTIES
            if properties[key]
        }

    def describe_opinion(node: Any) -> dict[str, Any]:
        topics = nodes[node][MARL.describesObject]
        topic_fields = {"marl:describesObject": describe_node(topics[0], "sg:Topic")} if topics else {}
        return describe_node(node, "Sentiment") | topic_fields

    def describe_entry(node: Any) -> dict[str, Any]:
        opinions = sorted(map(describe_opinion, nodes[node][MARL.hasOpinion]), key=_get_opinion_sort_key)
        return describe_node(node, "Entry") | {"marl:hasOpinion": opinions}

    analysis_class = NamedNode(MARL.SentimentAnalysis)
    models = [node for node, properties in list(nodes.items()) if analysis_class in properties[RDF.type]]
    return {
        "@context": _SENPY_TERMS,
        "@id": "_:results",
        "@type": "Results",
        "activities": [describe_node(model, "Analysis") for model in models],
        "entries": list(map(describe_entry, contexts)),
    }


def _get_opinion_sort_key(opinion: Mapping[str, Any]) -> tuple[int, str]:
    begin = opinion.get("nif:beginIndex")
    return begin if isinstance(begin, int) else 0, opinion["@id"]


def _convert_term_to_json(term: Any) -> Any:
    if isinstance(term, BlankNode | Triple):
        return str(term)
    value = from_term(term)
    return shorten_iri(value) if isinstance(value, Iri) and value.startswith(str(MARL)) else value
