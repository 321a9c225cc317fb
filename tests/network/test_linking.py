"""The `link` command, tested against a local endpoint with Wikidata-shaped data."""

import http.server
import re
import threading
from pathlib import Path
from urllib.parse import parse_qs

import pyoxigraph as ox
import pytest

from senticgraph.api import WIKIDATA
from senticgraph.errors import InputError
from senticgraph.linking import proposals
from senticgraph.store.remote import Endpoint, RemoteError

WD = "http://www.wikidata.org/entity/"
DATA = f"""
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix wd: <{WD}> .
@prefix schema: <http://schema.org/> . @prefix wikibase: <http://wikiba.se/ontology#> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
wd:Q1 rdfs:label "Boston"@en ; schema:description "band"@en, "Gruppe"@de ; wikibase:sitelinks 40 .
wd:Q2 rdfs:label "Boston"@en ; schema:description "city"@en ; wikibase:sitelinks 200 ; wdt:P17 wd:Q30 .
wd:Q3 rdfs:label "London" .
wd:Q4 rdfs:label "Boston"@en ; wdt:P31 wd:Q4167410 ; wikibase:sitelinks 300 .
wd:Q5 rdfs:label "Oslo"@mul ; skos:altLabel "Oslo"@en .
wd:Q6 rdfs:label "New York City"@en ; skos:altLabel "New York"@en .
"""
SAME_AS_QUERY = "SELECT ?match WHERE { ?name owl:sameAs ?match }"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        is_form = "form" in self.headers["Content-Type"]
        query = self.server.query = parse_qs(body)["query"][0] if is_form else body
        self.server.agents.append(self.headers["User-Agent"])
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        self.send_response(status)
        self.send_header("Content-Type", "application/sparql-results+json")
        self.send_header("Retry-After", "0")
        store = ox.Store() if status == 206 else self.server.store
        result = store.query(query).serialize(format=ox.QueryResultsFormat.JSON)
        self.send_header("Content-Length", len(result))
        self.end_headers()
        self.wfile.write(result)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def remote():
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.store, server.agents, server.statuses = ox.Store(), [], []
        server.store.load(DATA, ox.RdfFormat.TURTLE)
        server.url = f"http://127.0.0.1:{server.server_port}/sparql"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def trips_graph(graph):
    texts = ["I love Boston.", "We flew from Boston to London.", "The hotel in Paris was awful."]
    graph.ingest_texts(texts, source="trips")
    return graph


def test_matches_are_proposed_and_become_links_only_when_accepted(trips_graph, remote, cli):
    remote.statuses = [429]
    cli("link", "--endpoint", remote.url)
    assert [agent.split("/")[0] for agent in remote.agents] == ["senticgraph"] * 2
    links = [(row["name"], row["match"], row["description"]) for row in trips_graph.link_list()]
    assert links == [
        ("Boston", WD + "Q2", "city"),
        ("Boston", WD + "Q1", "band"),
        ("London", WD + "Q3", None),
    ]
    assert not trips_graph.query(SAME_AS_QUERY)

    cli("link", "accept", "Boston")
    assert trips_graph.query(SAME_AS_QUERY).rows == [{"match": WD + "Q2"}]
    assert "accepted" in cli("link", "list", "Boston").stdout
    trips_graph.link_reject("Boston")
    assert not trips_graph.query(SAME_AS_QUERY)
    with pytest.raises(InputError, match="no match"):
        trips_graph.link_accept("Paris")


def test_failed_run_persists_completed_batches_and_resumes(trips_graph, remote, monkeypatch):
    monkeypatch.setattr(proposals, "NAMES_PER_REQUEST", 1)
    remote.statuses = [200, 500]
    with pytest.raises(RemoteError):
        trips_graph.link(Endpoint(remote.url, retries=0))
    assert {row["name"] for row in trips_graph.link_list()} == {"Boston"}
    assert [row["name"] for row in trips_graph.link(remote.url)] == ["London", "Paris"]
    assert trips_graph.link(remote.url) == []
    assert len(remote.agents) == 4


def test_multilingual_labels_and_aliases_are_matched(graph, remote):
    graph.ingest_texts(["I love Oslo.", "We flew to New York."], source="trips")
    graph.link(remote.url)
    assert [(row["name"], row["match"]) for row in graph.link_list()] == [
        ("New York", WD + "Q6"),
        ("Oslo", WD + "Q5"),
    ]


def test_partial_result_is_retried_in_halves_and_not_stored(trips_graph, remote):
    remote.statuses = [206, 200, 206, 206]
    with pytest.raises(RemoteError, match="incomplete"):
        trips_graph.link(remote.url)
    assert {row["name"] for row in trips_graph.link_list()} == {"Boston"}
    assert [(row["name"], row["matches"]) for row in trips_graph.link(remote.url)] == [
        ("London", 1),
        ("Paris", 0),
    ]


def test_requery_preserves_reviewed_links(trips_graph, remote):
    trips_graph.link(remote.url)
    trips_graph.link_accept("Boston", WD + "Q1")
    trips_graph.link_reject("London")
    before = trips_graph.link_list()
    assert len(trips_graph.link(remote.url, again=True)) == 3
    assert trips_graph.link_list() == before


def test_wikidata_requires_contact(monkeypatch):
    monkeypatch.delenv("SENTICGRAPH_CONTACT", raising=False)
    with pytest.raises(InputError, match="--contact"):
        proposals.require_contact(Endpoint(WIKIDATA))
    proposals.require_contact(Endpoint(WIKIDATA, contact="me@example.org"))


def test_documented_federated_join_queries_only_linked_nodes(trips_graph, remote):
    trips_graph.link_accept("Boston", WD + "Q2")
    page = (Path(__file__).parents[2] / "docs/linking.md").read_text("utf-8")
    example = {"graph": trips_graph, "endpoint": remote.url}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], example)
    assert [(row["country"], row["mean"] > 0) for row in example["countries"]] == [(WD + "Q30", True)]
    assert f"<{WD}Q2>" in remote.query


def test_source_removal_deletes_links(trips_graph, remote):
    trips_graph.link(remote.url, names=["London"])
    trips_graph.link_accept("London")
    assert trips_graph.link_list()
    trips_graph.remove("trips")
    assert not trips_graph.query("ASK { GRAPH g:links { ?s ?p ?o } }")
