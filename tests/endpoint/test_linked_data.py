"""HTTP tests of IRI dereferencing, the ontology, the SenticNet API and the JSON API."""

import gzip
import json
from urllib.parse import quote, urlencode
from urllib.request import urlopen

import pytest
import rdflib

from senticgraph import Document, InputError
from senticgraph.knowledge import senticnet
from senticgraph.vocab import CONCEPT, ONYX, PREFIXES, SG
from senticgraph.webui.app import create_app

BROWSER_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
MINTED_IRIS_QUERY = """SELECT DISTINCT ?node {
  { ?d a sg:Document LATERAL { GRAPH ?d { ?node ?p ?o } } }
  UNION { VALUES ?g { g:catalog g:topics g:entities g:priors g:corrections g:columns }
          LATERAL { GRAPH ?g { ?node ?p ?o } } }
}"""


def parse_rdf_response(response):
    assert response.status == 200, response.text
    return rdflib.Graph().parse(data=response.text, format=response.type)


def post_analysis(server, payload, accept="*/*"):
    body = payload if isinstance(payload, str) else json.dumps(payload)
    return server.request(
        "POST", "/api/analyze?mode=graph", body, {"Content-Type": "application/json", "Accept": accept}
    )


def test_every_minted_iri_is_dereferenceable(server, reviews):
    for row in [*reviews.query(MINTED_IRIS_QUERY), {"node": PREFIXES["g"] + "topics"}, {"node": SG.Opinion}]:
        assert (rdflib.URIRef(row["node"]), None, None) in parse_rdf_response(
            server.get("/resource", iri=row["node"])
        )


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    "accept", ["text/turtle", "application/rdf+xml", "application/ld+json", "application/n-triples"]
)
def test_document_graph_is_returned_in_requested_syntax(server, reviews, accept):
    document = reviews.query('SELECT ?d { ?d nif:isString "I hate the battery." }')[0]["d"]
    response = server.get("/resource", accept, iri=document)
    assert (response.type, response.headers["Vary"]) == (accept, "Accept")
    assert (None, rdflib.RDF.type, rdflib.URIRef(SG.Opinion)) in parse_rdf_response(response)


def test_exported_emotions_are_dereferenceable(server):
    exported = parse_rdf_response(server.get("/export", source="reviews", emotions=1))
    subject, emotions = next(exported.subject_objects(rdflib.URIRef(ONYX.hasEmotionSet)))
    emotion = exported.value(emotions, rdflib.URIRef(ONYX.hasEmotion))
    assert (subject, rdflib.RDF.type, None) in exported
    for node in (subject, emotions, emotion):
        assert (emotions, None, emotion) in parse_rdf_response(server.get("/resource", iri=node))


def test_browser_is_redirected_and_unknown_iri_is_rejected(server):
    response = server.get("/resource", BROWSER_ACCEPT, iri=CONCEPT.good)
    assert (response.status, response.headers["Location"]) == (
        303,
        "/node?" + urlencode({"iri": CONCEPT.good}),
    )
    assert server.get(response.headers["Location"], BROWSER_ACCEPT).type == "text/html"
    assert server.get("/resource", iri="urn:nothing").status == 404
    assert server.get("/resource", iri="> } <script>").status == 400


@pytest.mark.parametrize("base", ["http://reviews.example/", "https://reviews.example/id/"])
def test_iris_resolve_under_http_base(start_server, graph, base):
    graph.init(base_iri=base)
    graph.ingest_texts(
        [Document("The battery life is poor.", "1", "Ann")], source="a/b é?", mode="graph", workers=1
    )
    nodes = [row["node"] for row in graph.query(MINTED_IRIS_QUERY) if row["node"].startswith(base)]
    assert {base + "source/a%2Fb%20%C3%A9%3F", base + "topic/battery%20life"} <= set(nodes)
    with start_server(graph, "--public") as server:
        for node in nodes:
            response = server.request(
                "GET", node.partition(".example")[2], headers={"Host": "reviews.example"}
            )
            assert (rdflib.URIRef(node), None, None) in parse_rdf_response(response)


def test_ontology_is_served_and_documented(server):
    ontology, page = parse_rdf_response(server.get("/ontology")), server.get("/ontology", BROWSER_ACCEPT)
    terms = {term for term in ontology.subjects(rdflib.RDFS.comment) if term.startswith(str(SG))}
    assert len(terms) > 50
    assert [term for term in terms if f'id="{term.fragment}"' not in page.text] == []
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]


def test_export_route_applies_format_and_source(server):
    with urlopen(server.url + "/export?format=nt.gz&source=news") as response:
        assert "opinions.nt.gz" in response.headers["Content-Disposition"]
        text = gzip.decompress(response.read()).decode()
    assert "union" in text
    assert "battery" not in text
    assert server.get("/export", scope="all").status == 400


def test_senticnet_api_returns_published_values(server):
    entry = json.loads(server.get("/api/en/concept/Bad%20Quality", "application/json").text)
    assert (entry["concept"], entry["polarity"] < 0, len(entry["semantics"])) == ("bad_quality", True, 5)
    assert set(entry["sentics"]) == {"introspection", "temper", "attitude", "sensitivity"}
    for facet, triple_count in {"polarity": 1, "sentics": 4, "moodtags": 2, "semantics": 5}.items():
        path = f"/api/en/concept/bad_quality/{facet}"
        assert json.loads(server.get(path, format="json").text)[facet] == entry[facet]
        assert server.get(path).type == "application/rdf+xml"
        assert (
            len(parse_rdf_response(server.get(path)))
            == len(parse_rdf_response(server.get(path, "text/turtle")))
            == triple_count
        )
    assert server.get("/api/en/concept/" + quote("<3")).status == 200
    assert server.get("/api/en/concept/no_such_concept/polarity").status == 404


def test_babelsenticnet_language_is_added_and_removed(reviews_copy, cli, tmp_path):
    (tmp_path / "it.py").write_bytes(
        b"".join(senticnet.get_packaged_path("it").read_bytes().splitlines(True)[:50])
    )
    client, path = create_app(reviews_copy).test_client(), "/api/it/concept/a_caro_prezzo?format=json"
    english = client.get("/api/en/concept/pizza?format=json").json
    assert "language add" in client.get(path).text
    cli("language", "add", "it", "--senticnet", "it.py")
    entry = client.get(path).json
    assert (entry["polarity"], entry["moodtags"]) == (-0.577, ["#tristezza", "#paura"])
    assert entry["sentics"] == {"pleasantness": -0.785, "attention": 0, "sensitivity": -0.945, "aptitude": 0}
    assert client.get("/api/en/concept/pizza?format=json").json == english
    assert [row["language"] for row in reviews_copy.language_list()] == ["it"]
    with pytest.raises(InputError, match="has no language"):
        reviews_copy.language_add("xx")
    reviews_copy.language_remove("it")
    assert client.get(path).status_code == 404


def test_json_api_matches_python_api(server, reviews, special_text):
    texts = ["The food was great.", special_text, "", {"text": "The room was awful.", "target": [4, 8]}]
    results = json.loads(post_analysis(server, {"texts": texts}).text)["results"]
    assert results[:3] == list(reviews.analyze_many(texts[:3], mode="graph"))
    assert (results[0]["label"], results[3]["target_label"]) == ("positive", "negative")
    assert json.loads(post_analysis(server, {"text": texts[0]}).text) == results[0]
    assert json.loads(server.get("/api/analyze", text=texts[0], mode="graph").text) == results[0]


def test_json_api_returns_nif_with_marl(server):
    graph = parse_rdf_response(post_analysis(server, {"text": "Fine 😀. The room was awful."}, "text/turtle"))
    sparql = """SELECT ?sentence { ?text a nif:Context ; nif:isString ?string .
      ?s nif:referenceContext ?text ; nif:beginIndex ?begin ; nif:endIndex ?end ; marl:hasOpinion ?opinion .
      ?opinion a marl:Opinion ; marl:hasPolarity marl:Negative ; marl:describesObject/rdfs:label "room" .
      BIND(SUBSTR(?string, ?begin + 1, ?end - ?begin) AS ?sentence) }"""
    assert [str(row.sentence) for row in graph.query(sparql, initNs=PREFIXES)] == ["The room was awful."]


@pytest.mark.parametrize(
    ("payload", "status"),
    [
        ("{", 400),
        pytest.param("[" * 100_000, 400, id="deep"),
        ([], 400),
        ({}, 400),
        ({"text": 1}, 400),
        ({"texts": "x"}, 400),
        ({"text": "x", "mode": ["other"]}, 400),
        ({"text": "x", "target": [0, 9]}, 400),
        ({"texts": ["x"] * 1001}, 413),
        ({"text": "x" * 3_000_000}, 413),
    ],
)
def test_invalid_request_returns_json_error(server, payload, status):
    response = post_analysis(server, payload)
    assert (response.status, list(json.loads(response.text))) == (status, ["error"])


def test_openapi_description_matches_responses(server):
    description = json.loads(server.get("/api/openapi.json").text)
    schemas = description["components"]["schemas"]
    example = description["paths"]["/api/analyze"]["post"]["requestBody"]["content"]["application/json"][
        "example"
    ]
    analysis = json.loads(post_analysis(server, example).text)["results"][0]
    instances = {
        "Analysis": analysis,
        "Sentence": analysis["sentences"][0],
        "Cue": analysis["sentences"][0]["cues"][0],
        "Opinion": analysis["opinions"][0],
        "Concept": json.loads(server.get("/api/en/concept/good", format="json").text),
    }
    for name, instance in instances.items():
        assert set(schemas[name]["required"]) <= set(instance)
    for path in description["paths"]:
        path = path.format(language="en", name="good", facet="sentics")
        assert server.get(path, text="Good.", mode="graph").status == 200
