"""Tests of the SPARQL 1.1 Protocol against the running server, with real clients."""

import csv
import io
import json
from urllib.parse import urlencode

import pytest
import rdflib
import SPARQLWrapper as wrapper
from rdflib.plugins.stores.sparqlstore import SPARQLStore

from senticgraph.vocab import MARL, NIF, PREFIXES, SG

FORM, DIRECT = "application/x-www-form-urlencoded", "application/sparql-query"
TEXTS_QUERY = "SELECT ?text WHERE { ?document nif:isString ?text }"
TEXT_TRIPLES_QUERY = "CONSTRUCT WHERE { ?document nif:isString ?text }"
SD = rdflib.Namespace("http://www.w3.org/ns/sparql-service-description#")


@pytest.fixture(scope="module")
def texts(reviews):
    return {row["text"] for row in reviews.query(TEXTS_QUERY)}


@pytest.fixture(scope="module")
def graphs(reviews):
    return [row["d"] for row in reviews.query("SELECT ?d WHERE { ?d a sg:Document } LIMIT 3")]


def replace_invalid_xml_characters(texts):
    return {text.replace("\x01", "\ufffd").replace("\x1b", "\ufffd") for text in texts}


def parse_ask_result(response):
    assert (response.status, response.type) == (200, "application/sparql-results+json"), response.text
    return json.loads(response.text)["boolean"]


def query_with_wrapper(server, sparql, return_format, method):
    client = wrapper.SPARQLWrapper(server.url + "/sparql", returnFormat=return_format)
    client.setMethod(wrapper.GET if method == "get" else wrapper.POST)
    client.setRequestMethod(wrapper.POSTDIRECTLY if method == "direct" else wrapper.URLENCODED)
    client.setQuery(sparql)
    return client.queryAndConvert()


@pytest.mark.parametrize("method", ["get", "form", "direct"])
class TestSparqlWrapper:
    def test_select_returns_json(self, server, texts, method):
        bindings = query_with_wrapper(server, TEXTS_QUERY, wrapper.JSON, method)["results"]["bindings"]
        assert {row["text"]["value"] for row in bindings} == texts

    def test_select_returns_xml(self, server, texts, method):
        literals = query_with_wrapper(server, TEXTS_QUERY, wrapper.XML, method).getElementsByTagName(
            "literal"
        )
        assert {literal.firstChild.data for literal in literals} == replace_invalid_xml_characters(texts)

    def test_select_returns_csv(self, server, texts, method):
        lines = io.StringIO(query_with_wrapper(server, TEXTS_QUERY, wrapper.CSV, method).decode(), newline="")
        assert {row["text"] for row in csv.DictReader(lines)} == texts

    def test_select_returns_tsv(self, server, texts, method):
        header, *cells, _ = query_with_wrapper(server, TEXTS_QUERY, wrapper.TSV, method).decode().split("\n")
        assert header == "?text"
        assert {json.loads(cell) for cell in cells} == texts

    @pytest.mark.filterwarnings("ignore::DeprecationWarning")
    @pytest.mark.parametrize(
        "syntax", [wrapper.XML, wrapper.RDFXML, wrapper.TURTLE, wrapper.N3, wrapper.JSONLD]
    )
    def test_construct_returns_rdf(self, server, texts, method, syntax):
        graph = query_with_wrapper(server, TEXT_TRIPLES_QUERY, syntax, method)
        if isinstance(graph, bytes):
            graph = rdflib.Graph().parse(data=graph, format="turtle")
        assert set(map(str, graph.objects())) == (
            replace_invalid_xml_characters(texts) if "xml" in syntax else texts
        )


@pytest.mark.parametrize("method", ["GET", "POST", "POST_FORM"])
@pytest.mark.parametrize("syntax", ["xml", "json"])
def test_rdflib_store_reads_endpoint(server, texts, graphs, method, syntax):
    store = SPARQLStore(server.url + "/sparql", method=method, returnFormat=syntax)
    document = rdflib.URIRef(graphs[0])
    document_graph = rdflib.Graph(store, identifier=document)
    assert list(document_graph.subjects(rdflib.RDF.type, rdflib.URIRef(SG.Document))) == [document]
    assert -1 <= document_graph.value(document, rdflib.URIRef(MARL.polarityValue)).toPython() <= 1
    assert len(list(store.triples((None, rdflib.URIRef(NIF.isString), None)))) == len(texts)


class TestW3cQueryCases:
    """Tests named after cases of the W3C protocol suite, with documents replacing its data files."""

    def test_query_get(self, server):
        assert parse_ask_result(server.get("/sparql", query="ASK {}"))

    def test_query_post_form(self, server):
        assert parse_ask_result(
            server.request("POST", "/sparql/", "query=ASK%20%7B%7D", {"Content-Type": FORM})
        )

    def test_query_post_direct(self, server):
        assert parse_ask_result(server.request("POST", "/sparql/", "ASK {}", {"Content-Type": DIRECT}))

    @pytest.mark.parametrize("method", ["get", "post"])
    @pytest.mark.parametrize("kind", ["default", "named"])
    def test_query_dataset_default_and_named_graphs(self, server, graphs, method, kind):
        dataset = [(f"{kind}-graph-uri", graph) for graph in graphs[:2]]

        def run_ask_query(pattern):
            sparql = f"ASK {{ {pattern} }}"
            if method == "post":
                return parse_ask_result(server.query(sparql, dataset))
            return parse_ask_result(server.get("/sparql?" + urlencode([*dataset, ("query", sparql)])))

        for graph in graphs:
            is_listed = graph in graphs[:2]
            assert run_ask_query(f"<{graph}> a ?type") == (is_listed and kind == "default")
            assert run_ask_query(f"GRAPH ?g {{ <{graph}> a ?type }}") == (is_listed and kind == "named")

    def test_query_dataset_full(self, server, graphs):
        dataset = [("default-graph-uri", graphs[2]), *(("named-graph-uri", graph) for graph in graphs[:2])]
        sparql = "SELECT ?x ?g { ?x a sg:Document GRAPH ?g { ?g a sg:Document } }"
        rows = server.query(sparql, dataset, "text/csv").text.split()[1:]
        assert sorted(rows) == sorted(f"{graphs[2]},{graph}" for graph in graphs[:2])

    def test_query_multiple_dataset(self, server, graphs):
        sparql = f"ASK FROM <{graphs[0]}> {{ <{graphs[0]}> ?p ?o }}"
        assert parse_ask_result(server.query(sparql))
        assert not parse_ask_result(server.query(sparql, {"default-graph-uri": graphs[1]}))

    @pytest.mark.parametrize(
        ("sparql", "media_type"),
        [
            ("SELECT (1 AS ?value) {}", "application/sparql-results+json"),
            ("ASK {}", "application/sparql-results+json"),
            ("DESCRIBE <http://example.org/>", "text/turtle"),
            ("CONSTRUCT { <s> <p> 1 } WHERE {}", "text/turtle"),
        ],
    )
    def test_query_content_type(self, server, sparql, media_type):
        response = server.request("POST", "/sparql/", sparql, {"Content-Type": DIRECT})
        assert (response.status, response.type) == (200, media_type)

    @pytest.mark.parametrize(
        ("method", "path", "content_type", "body", "status"),
        [
            pytest.param("PUT", "?query=ASK%20%7B%7D", None, None, 405, id="bad_query_method"),
            pytest.param(
                "GET", "?query=ASK%7B%7D&query=ASK%7B%7D", None, None, 400, id="bad_multiple_queries"
            ),
            pytest.param("POST", "", "text/plain", "ASK {}", 415, id="bad_query_wrong_media_type"),
            pytest.param("POST", "", None, "query=ASK%20%7B%7D", 415, id="bad_query_missing_form_type"),
            pytest.param("POST", "", None, "ASK {}", 415, id="bad_query_missing_direct_type"),
            pytest.param(
                "POST",
                "",
                f"{DIRECT}; charset=UTF-16",
                "ASK {}".encode("utf-16"),
                415,
                id="bad_query_non_utf8",
            ),
            pytest.param("GET", "?query=ASK%20%7B", None, None, 400, id="bad_query_syntax"),
            pytest.param("GET", "?update=CLEAR%20ALL", None, None, 403, id="bad_update_get"),
        ],
    )
    def test_bad_requests_return_error_status(self, server, method, path, content_type, body, status):
        headers = {"Content-Type": content_type} if content_type else None
        assert server.request(method, "/sparql" + path, body, headers).status == status


def test_from_clause_restricts_dataset_except_in_literals_and_comments(server, graphs):
    other_pattern = f"<{graphs[1]}> a sg:Document"
    assert not parse_ask_result(server.query(f"ASK from<{graphs[0]}>{{ {other_pattern} }}"))
    assert not parse_ask_result(
        server.query(f"ASK FROM NAMED <{graphs[0]}> {{ GRAPH ?g {{ {other_pattern} }} }}")
    )
    assert parse_ask_result(
        server.query(f'ASK {{ {other_pattern} BIND("far from <x>" AS ?from) }} # FROM <y>')
    )


@pytest.mark.parametrize(
    ("sparql", "accept", "media_type"),
    [
        (TEXTS_QUERY, "text/csv;q=0.5, text/tab-separated-values", "text/tab-separated-values"),
        (TEXTS_QUERY, "application/sparql-results+xml; charset=utf-8", "application/sparql-results+xml"),
        (TEXTS_QUERY, "text/turtle, */*;q=0.1", "application/sparql-results+json"),
        (
            TEXT_TRIPLES_QUERY,
            "application/sparql-results+json, application/n-triples;q=0.9",
            "application/n-triples",
        ),
        (TEXT_TRIPLES_QUERY, 'application/ld+json;profile="urn:x"', "application/ld+json"),
    ],
)
def test_accept_header_selects_media_type(server, sparql, accept, media_type):
    assert server.query(sparql, accept=accept).type == media_type


def test_incompatible_result_syntax_returns_406(server):
    response = server.query(TEXTS_QUERY, accept="text/turtle")
    assert response.status == 406
    assert "text/csv" in response.text


def test_extra_and_empty_parameters_are_tolerated(server):
    assert parse_ask_result(
        server.query("ASK { ?d a sg:Document }", {"default-graph-uri": "", "timeout": 0, "format": "x"})
    )


def test_errors_name_their_cause(server):
    assert "line 2" in server.query("SELECT *\nWHERE { ?s ?p }").text
    assert "unbound" in server.query("SELECT ?o { ?s ?p ?o } GROUP BY ?s").text
    assert server.query("ASK {}", {"default-graph-uri": "not an IRI"}).status == 400
    assert server.query("ASK { FILTER(<urn:no-such-function>(1)) }").status == 400
    assert server.request("GET", "/sparql?query=ASK%7B%7D%23%FF").status == 400


def test_urls_use_forwarded_host_behind_tls_proxy(start_server, reviews):
    forwarded = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "proxy.example"}
    with start_server(reviews, "--public", "--allow-host=proxy.example") as server:
        for path in ("/sparql", "/.well-known/void", "/api/openapi.json"):
            text = server.request("GET", path, headers=forwarded).text
            assert "https://proxy.example" in text
            assert "http://proxy.example" not in text


def test_service_description_and_void_describe_dataset(server, texts):
    endpoint = rdflib.URIRef(server.url + "/sparql")
    service = rdflib.Graph().parse(endpoint)
    assert service.value(endpoint, SD.endpoint) == endpoint
    assert (endpoint, SD.feature, SD.UnionDefaultGraph) in service
    dataset = service.value(endpoint, SD.defaultDataset)
    void = rdflib.Graph().parse(service.value(dataset, rdflib.RDFS.seeAlso))
    assert service.value(
        dataset, rdflib.URIRef("http://www.w3.org/ns/sparql-service-description#defaultGraph")
    )
    dump = rdflib.Graph().parse(void.value(dataset, rdflib.VOID.dataDump))
    assert len(dump.query("SELECT * { ?d a sg:Document }", initNs=PREFIXES)) == len(texts)
    rows = void.query(
        "SELECT ?n { ?d void:classPartition [ void:class sg:Document ; void:entities ?n ] }", initNs=PREFIXES
    )
    assert [row.n.toPython() for row in rows] == [len(texts)]
