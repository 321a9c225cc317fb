"""Tests with consumers that support only NIF, Marl and SKOS, without inference."""

import io
import json
import re
import shutil
from pathlib import Path
from urllib.parse import urlencode

import owlready2
import pytest
import rdflib
from pynif import NIFCollection
from rdflib import RDF, SKOS, Literal, URIRef

from senticgraph import ontology
from senticgraph.vocab import MARL, MOOD, NIF, PREFIXES, SG

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

SENPY_QUERY = "SELECT ?e ?o WHERE { ?e nif:isString ?t ; marl:hasOpinion ?o }"
# In the first text, the document, sentence, cue and opinion have the same offsets.
TEXTS = ["Excellent", "The soup and the bread were awful.", "Das Essen war leider kalt und sehr teuer."]
POSTED_TURTLE = f"""@prefix nif: <{NIF}> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
<http://example.org/1#char=0,19> a nif:RFC5147String, nif:Context ; nif:isString "The room was awful."@en ;
    nif:beginIndex "0"^^xsd:nonNegativeInteger ; nif:endIndex "19"^^xsd:nonNegativeInteger .
<http://example.org/1#char=4,8> a nif:RFC5147String ; nif:referenceContext <http://example.org/1#char=0,19> ;
    nif:beginIndex 4 ; nif:endIndex 8 ; nif:anchorOf "room" .
<http://example.org/2> a nif:Context ; nif:isString "The room was awful." ."""


@pytest.fixture(scope="module")
def exported_turtle(reviews):
    file = io.BytesIO()
    reviews.export(file, format="ttl", personal=True, emotions=True)
    return file.getvalue().decode()


def post_body(server, body, content_type, path="/api/analyze?mode=graph", accept="*/*"):
    return server.request("POST", path, body.encode(), {"Content-Type": content_type, "Accept": accept})


def is_consistent(turtle):
    """Run HermiT on all of `turtle`, unlike `check`, which samples one node of each type."""
    directory = Path(ontology.__file__).parent
    # HermiT cannot parse control characters.
    turtle = re.sub(r"\\u00[01].|\\u007F|\x85", " ", turtle)
    graph = rdflib.Graph().parse(data=turtle).parse(directory / "senticgraph.ttl")
    graph.parse(directory / "borrowed" / "axioms.ttl")
    world = owlready2.World()
    world.get_ontology(str(SG)).load(fileobj=io.BytesIO(graph.serialize(format="nt", encoding="utf-8")))
    try:
        owlready2.sync_reasoner_hermit(world, debug=0)
    except owlready2.OwlReadyInconsistentOntologyError:
        return False
    return True


def test_pynif_loads_every_document_and_opinion(reviews, exported_turtle):
    contexts = {context.original_uri: context for context in NIFCollection.loads(exported_turtle).contexts}
    documents = reviews.query("SELECT * { ?d a sg:Document ; nif:isString ?text }")
    assert {iri: context.mention for iri, context in contexts.items()} == {
        row["d"]: row["text"] for row in documents
    }
    phrases = {
        str(phrase.uri): (phrase, context.mention)
        for context in contexts.values()
        for phrase in context.phrases
    }
    assert {row["o"] for row in reviews.query("SELECT * { ?o a sg:Opinion }")} < set(phrases)
    assert all(
        phrase.mention == text[phrase.beginIndex : phrase.endIndex] for phrase, text in phrases.values()
    )


def test_senpy_query_finds_every_opinion_in_store_and_export(reviews, exported_turtle):
    stored = {(row["e"], row["o"]) for row in reviews.query("SELECT * { GRAPH ?e { ?o a sg:Opinion } }")}
    assert {(row["e"], row["o"]) for row in reviews.query(SENPY_QUERY)} == stored != set()
    graph = rdflib.Graph().parse(data=exported_turtle)
    assert {(str(row.e), str(row.o)) for row in graph.query(SENPY_QUERY, initNs=PREFIXES)} == stored
    assert len(reviews.query("SELECT * { [ a nif:Context ] marl:hasOpinion ?o . ?o a marl:Opinion }")) == len(
        stored
    )


def test_topics_and_moods_have_labels(server, reviews, exported_turtle):
    topic = reviews.base_iri + "topic/battery"
    for turtle in (exported_turtle, server.get("/resource", iri=topic).text):
        assert rdflib.Graph().parse(data=turtle).value(URIRef(topic), SKOS.prefLabel) == Literal("battery")
    graph = rdflib.Graph().parse(data=exported_turtle)
    moods = {node for node in graph.objects() if node.startswith(str(MOOD))}
    assert moods
    assert [mood for mood in moods if not graph.value(mood, rdflib.RDFS.label)] == []


@pytest.mark.skipif(not shutil.which("java"), reason="HermiT needs Java")
def test_export_and_api_responses_are_consistent_with_external_axioms(server, exported_turtle):
    response_text = post_body(
        server, json.dumps({"texts": TEXTS}), "application/json", accept="text/turtle"
    ).text
    assert is_consistent(
        exported_turtle + response_text + post_body(server, POSTED_TURTLE, "text/turtle").text
    )
    opinion = next(rdflib.Graph().parse(data=response_text).subjects(RDF.type, URIRef(MARL.Opinion)))
    assert not is_consistent(f"{response_text} <{opinion}> <{MARL.maxPolarityValue}> 1.0e0 .")


def test_check_validates_file_against_external_constraints(graph, exported_turtle, tmp_path):
    (file := tmp_path / "opinions.ttl").write_bytes(exported_turtle.encode())
    assert graph.check(file).problems == []
    invalid_turtle = f"""<urn:x:adrift> <{NIF.beginIndex}> 0 ; <{NIF.endIndex}> 2 .
      <urn:x:scaled> <{MARL.maxPolarityValue}> 1 .
      <urn:x:text> a <{NIF.Context}>, <{NIF.RFC5147String}> ; <{NIF.isString}> "So so" ;
        <{NIF.beginIndex}> 0 ; <{NIF.endIndex}> 5 .
      <urn:x:shifted> <{NIF.referenceContext}> <urn:x:text> ; <{NIF.anchorOf}> "So" ;
        <{NIF.beginIndex}> 1 ; <{NIF.endIndex}> 3 ."""
    file.write_text(invalid_turtle)
    invalid_nodes = {problem.node for problem in graph.check(file).problems if problem.node}
    assert invalid_nodes == {"urn:x:adrift", "urn:x:scaled", "urn:x:shifted"}


def test_posted_turtle_is_returned_with_opinions_on_its_contexts(server):
    response = post_body(
        server, POSTED_TURTLE, "application/x-turtle;charset=UTF-8", accept="application/x-turtle"
    )
    response_graph = rdflib.Graph().parse(data=response.text, format=response.type)
    assert not rdflib.Graph().parse(data=POSTED_TURTLE) - response_graph
    contexts = sorted(str(row.e) for row in response_graph.query(SENPY_QUERY, initNs=PREFIXES))
    assert contexts == ["http://example.org/1#char=0,19", "http://example.org/2"]
    assert len(NIFCollection.loads(response.text).contexts) == 2


def test_input_parameter_returns_senpy_format(server):
    parameters = {
        "input": "The room was awful. I love the pool.",
        "mode": "graph",
        "prefix": "http://example.org/t#",
    }
    form_response = post_body(
        server, urlencode(parameters), "application/x-www-form-urlencoded", "/api/analyze/"
    )
    assert form_response.text == server.get("/api/", **parameters).text
    (entry,) = json.loads(form_response.text)["entries"]
    assert (entry["@id"], entry["nif:isString"]) == ("http://example.org/t#char=0,36", parameters["input"])
    opinions = [
        (opinion["marl:describesObject"]["rdfs:label"], opinion["marl:hasPolarity"])
        for opinion in entry["marl:hasOpinion"]
    ]
    assert opinions == [("room", "marl:Negative"), ("pool", "marl:Positive")]
    for response in (form_response, server.get("/api/analyze", o="turtle", **parameters)):
        graph = rdflib.Graph().parse(data=response.text, format=response.type)
        assert len(graph.query(SENPY_QUERY, initNs=PREFIXES)) == 2


@pytest.mark.parametrize(
    ("body", "parameters", "status"),
    [
        ("not Turtle", "", 400),
        ("<urn:a> <urn:b> <urn:c> .", "", 400),
        ("", "input=notes.txt&intype=file", 400),
        ("", "input=Fine&outformat=docx", 400),
        ("", "input=Fine&prefix=no+iri", 400),
        pytest.param("<a> <b> " + "<<( <a> <b> " * 5000, "", 413, id="deep"),
        pytest.param(
            f"@prefix : <urn:{'x' * 10_000}> . :a :b " + ":c, " * 5000 + ":d .",
            "",
            413,
            id="prefix expansion",
        ),
    ],
)
def test_invalid_nif_request_returns_json_error(server, body, parameters, status):
    response = post_body(server, body, "text/turtle", f"/api/analyze?{parameters}")
    assert (response.status, list(json.loads(response.text))) == (status, ["error"])
