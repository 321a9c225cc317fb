"""Tests of query limits, SERVICE restrictions and access control."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from pathlib import Path

import pytest

from senticgraph import InputError, LimitError
from senticgraph.query_limits import Limits
from senticgraph.webui.app import create_app
from senticgraph.webui.settings import Settings

CROSS_JOIN_QUERY = "SELECT (COUNT(*) AS ?n) WHERE { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }"
SLOW_QUERY = "SELECT (COUNT(*) AS ?n) WHERE { ?a ?b ?c LATERAL { ?d ?e ?f } }"
HIGH_MEMORY_QUERY = (
    'SELECT (STRLEN(?s12) AS ?n) WHERE { BIND("0123456789" AS ?s0) '
    + " ".join(f"BIND(CONCAT({', '.join([f'?s{n}'] * 10)}) AS ?s{n + 1})" for n in range(12))
    + "}"
)
COUNT_QUERY = "SELECT (COUNT(*) AS ?n) WHERE { ?d a sg:Document }"


def count_documents(server):
    response = server.query(COUNT_QUERY)
    assert response.status == 200, response.text
    return int(json.loads(response.text)["results"]["bindings"][0]["n"]["value"])


@pytest.fixture(scope="module")
def limited_server(start_server, reviews, running_mock):
    limits = "--timeout=3", "--max-memory-mb=400", "--max-result-mb=1"
    with start_server(reviews, *limits, f"--allow-service={running_mock.url}/listed") as server:
        yield server


@pytest.mark.parametrize(
    ("sparql", "status", "expected_message"),
    [
        pytest.param(CROSS_JOIN_QUERY, 500, "limit of", id="cross join"),
        pytest.param(SLOW_QUERY, 500, "timeout", id="slow"),
        pytest.param("ASK " + "{" * 6000 + "}" * 6000, 400, "nested too deeply", id="nested braces"),
        pytest.param(HIGH_MEMORY_QUERY, 500, "max_memory_mb", id="high memory"),
        pytest.param("SELECT * WHERE { ?s ?p ?o }", 500, "max_result_mb", id="large result"),
        pytest.param("ASK {} #" + "x" * 300_000, 413, "max_query_kb", id="long query"),
        pytest.param("ASK {} #" + "x" * 2_000_000, 413, "max_query_kb", id="long body"),
    ],
)
def test_query_over_limit_fails_without_blocking_other_queries(
    limited_server, sparql, status, expected_message
):
    document_count = count_documents(limited_server)
    with ThreadPoolExecutor() as executor:
        future = executor.submit(limited_server.query, sparql)
        while not future.done():
            assert count_documents(limited_server) == document_count
            time.sleep(0.05)
    assert (future.result().status, future.result().type) == (status, "text/plain")
    assert expected_message in future.result().text
    assert count_documents(limited_server) == document_count


def test_full_queue_returns_503(start_server, reviews):
    with (
        start_server(reviews, "--workers=1", "--max-queue=0", "--timeout=2") as server,
        ThreadPoolExecutor() as executor,
    ):
        responses = sorted(
            executor.map(server.query, [SLOW_QUERY, SLOW_QUERY]), key=lambda response: response.status
        )
        assert [response.status for response in responses] == [500, 503]
        assert "max_queue" in responses[1].text
        assert responses[1].headers["Retry-After"]
        assert count_documents(server)


@pytest.mark.parametrize(
    "sparql",
    [
        "SELECT * { SERVICE <URL> { ?s ?p ?o } }",
        "ASK { sErViCe#comment\nsilent<URL>{} }",
        "SELECT * { ?s ?p trueSERVICESILENT<URL>{} }",
        "PREFIX : <URL> SELECT * { service:{} }",
        "PREFIX service: <urn:x> PREFIX : <URL> SELECT * { service:{} }",
        "SELECT * { BIND(<URL> AS ?x) LATERAL { SERVICE ?x {} } }",
        "ASK { FILTER EXISTS { { SELECT * { SERVICE <URL> {} } } } }",
        "BASE <URL> CONSTRUCT { ?s ?p ?o } { SERVICE <> { ?s ?p ?o } }",
        "SELECT * { FILTER(1<2)SERVICE<URL>{} }",
        "SELECT * { # SERVICE\n<URL/listed> ?p ?o . SERVICE <URL> {} }",
        "SELECT * { SERVICE # SERVICE <URL/listed>\n <URL> {} }",
        "SELECT * { SERVICE <URL/listed> {} SERVICE <URL/listed/../other> {} }",
        "SELECT * { \\u0053ERVICE <URL> {} }",
        "LOAD <URL>",
    ],
)
def test_obfuscated_service_call_is_rejected_without_connecting(server, limited_server, mock, sparql):
    for target_server in (server, limited_server):
        # Escapes are valid only inside a string or an IRI, so that query is a syntax error.
        assert target_server.query(sparql.replace("URL", mock.url)).status == (
            400 if "\\u" in sparql else 403
        )
    assert mock.connection_count == 0


def test_allowed_service_is_called(limited_server, mock):
    response = limited_server.query(
        f"SELECT ?x {{ SERVICE SILENT <{mock.url}/listed> {{ ?x ?p ?o }} }}", accept="text/csv"
    )
    assert response.text.split() == ["x", "remote"]


def test_service_keyword_in_names_literals_and_comments_is_allowed(server):
    sparql = (
        'PREFIX service: <urn:service:> SELECT ?service { BIND("customer service" AS ?service) } # SERVICE'
    )
    assert server.query(sparql, accept="text/csv").text == "service\r\ncustomer service\r\n"


def test_updates_are_rejected(server):
    document_count = count_documents(server)
    assert server.query("PREFIX x: <urn:x> # all\nDELETE WHERE { GRAPH ?g { ?s ?p ?o } }").status == 403
    for content_type, body in [("sparql-update", "DROP ALL"), ("x-www-form-urlencoded", "update=DROP+ALL")]:
        assert (
            server.request("POST", "/sparql", body, {"Content-Type": f"application/{content_type}"}).status
            == 403
        )
    assert count_documents(server) == document_count


def test_python_queries_enforce_limits(reviews, mock):
    with pytest.raises(LimitError, match="timeout"):
        reviews.query(SLOW_QUERY, limits=Limits(timeout=0.5))
    with pytest.raises(InputError, match="SERVICE"):
        reviews.query(f"ASK {{ SERVICE <{mock.url}> {{}} }}")
    assert mock.connection_count == 0


def test_concurrent_queries_see_commits_in_order_and_old_snapshots_are_deleted(
    start_server, reviews_copy, tmp_path
):
    ingest_finished = threading.Event()

    def poll_counts(server):
        counts = [count_documents(server)]
        while not ingest_finished.wait(0.05):
            counts.append(count_documents(server))
        return [*counts, count_documents(server)]

    with start_server(reviews_copy) as server, ThreadPoolExecutor(16) as executor:
        initial_count = count_documents(server)
        assert server.get("/api/en/concept/good").status == 200
        futures = [executor.submit(poll_counts, server) for _ in range(16)]
        try:
            for batch in range(4):
                file = tmp_path / f"batch{batch}.csv"
                file.write_text("text\n" + "".join(f"Part {batch}.{n} is good.\n" for n in range(25)))
                reviews_copy.ingest(file, mode="graph", workers=1)
        finally:
            ingest_finished.set()
        for counts in (future.result() for future in futures):
            assert counts == sorted(counts)
            assert counts[-1] == initial_count + 100
        snapshots = reviews_copy.store.acquire_lease().path.parent
        for _ in range(200):
            if len(list(snapshots.iterdir())) == 1:
                break
            time.sleep(0.1)
        assert len(list(snapshots.iterdir())) == 1


def test_unknown_host_names_are_rejected(server):
    for host, status in [
        ("localhost:1", 200),
        ("[::1]:1", 200),
        ("evil.example", 400),
        ("localhost.example", 400),
    ]:
        assert server.request("GET", "/sparql", headers={"Host": host}).status == status


def create_writable_client(graph, **settings):
    app = create_app(graph, Settings(**settings))
    app.add_url_rule("/change", "change", lambda: "changed", methods=["POST"])
    return app.test_client()


def test_cors_allows_only_listed_origins(reviews):
    headers = {"Origin": "http://friend.example", "Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "cors"}
    denied = create_writable_client(reviews).get("/sparql", headers=headers)
    assert denied.status_code == 403
    assert "Access-Control-Allow-Origin" not in denied.headers
    client = create_writable_client(reviews, cors_origins=("http://friend.example",))
    for response in (client.get("/sparql", headers=headers), client.options("/sparql", headers=headers)):
        assert response.headers["Access-Control-Allow-Origin"] == "http://friend.example"
    other = client.get("/sparql", headers={"Origin": "http://other.example"})
    assert "Access-Control-Allow-Origin" not in other.headers
    assert client.post("/change", headers=headers).status_code == 403


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "http://localhost"}, 200),
        ({}, 200),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://localhost:9"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_write_requires_same_origin(reviews, headers, status):
    assert create_writable_client(reviews).post("/change", headers=headers).status_code == status


@pytest.mark.parametrize(
    ("network_settings", "headers"),
    [
        ({"host": "0.0.0.0"}, {}),
        ({"allowed_hosts": ("proxy.example",)}, {}),
        ({}, {"X-Forwarded-For": "192.0.2.1"}),
    ],
)
def test_every_route_requires_token_when_remotely_reachable(reviews, network_settings, headers):
    client = create_writable_client(reviews, token="right", **network_settings)
    for rule in client.application.url_map.iter_rules():
        for method in rule.methods - {"OPTIONS"}:
            assert client.open(rule.rule, method=method, headers=headers).status_code in (401, 403), rule
    for method, path, denied_status in [("GET", "/sparql", 401), ("POST", "/change", 403)]:
        for token, status in [("wrong", denied_status), ("right", 200)]:
            bearer = headers | {"Authorization": f"Bearer {token}"}
            assert client.open(path, method=method, headers=bearer).status_code == status
            assert client.open(path, method=method, headers=headers, auth=("me", token)).status_code == status
    assert client.get("/?token=wrong", headers=headers).status_code == 401
    assert client.get("/?token=right", headers=headers).location == "/"
    assert client.post("/change", headers=headers).status_code == 200
    assert client.get("/export?personal=1", headers=headers).status_code == 200


def test_token_is_required_for_base_iri_host_but_not_loopback(graph):
    graph.init(base_iri="https://reviews.example/")
    client = create_writable_client(graph)
    assert client.get("/sparql").status_code == 200
    assert client.get("/sparql", headers={"Host": "reviews.example"}).status_code == 401


def test_port_in_use_error_names_port(server, reviews, cli):
    result = cli("serve", "--port", server.port, "--store", reviews.store.path, check=False)
    assert result.returncode == 1
    assert f"port {server.port}" in result.stderr


def test_every_limit_is_documented():
    page = (Path(__file__).parents[2] / "docs/endpoint.md").read_text()
    names = [field.name for field in fields(Limits) + fields(Settings)]
    assert [name for name in names if f"`{name}`" not in page] == []
