"""Tests of `publish` and `query --endpoint` against Virtuoso and Oxigraph servers, and a mock for failures."""

import base64
import contextlib
import email.utils
import io
import os
import shutil
import socket
import subprocess
import sysconfig
import time

import pyoxigraph as ox
import pytest

from senticgraph import InputError, OpinionGraph
from senticgraph.queries.examples import list_examples
from senticgraph.store.remote import Endpoint, PartialAnswerError, RemoteError
from senticgraph.vocab import from_term

VIRTUOSO_INI = """
[Database]
DatabaseFile = store.db
[Parameters]
ServerPort = 127.0.0.1:{sql}
DisableUnixSocket = 1
[HTTPServer]
ServerPort = 127.0.0.1:{http}
ServerThreads = 4
"""
PUBLISHED_QUADS_QUERY = """SELECT ?g ?s ?p ?o {{ GRAPH ?g {{ ?s ?p ?o }}
  FILTER(STRSTARTS(STR(?s), "{0}") && !STRSTARTS(STR(?s), "{0}neighbour")) }}"""


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def run_engine(program, arguments, directory, port, package):
    path = shutil.which(program, path=os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]))
    if path is None:
        pytest.skip(f"{program} is not installed: it comes with {package}")
    output_options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([path, *arguments], cwd=directory, **output_options) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


@pytest.fixture(scope="module", params=["oxigraph", "virtuoso"])
def engine(request, tmp_path_factory):
    """The engine's query and update endpoints."""
    directory, port = tmp_path_factory.mktemp(request.param), find_free_port()
    if request.param == "oxigraph":
        arguments = ["serve", f"--bind=127.0.0.1:{port}", "--union-default-graph"]
        with run_engine("oxigraph", arguments, directory, port, "PyPI's oxigraph") as url:
            yield Endpoint(url + "/query"), Endpoint(url + "/update")
    else:
        (directory / "virtuoso.ini").write_text(VIRTUOSO_INI.format(sql=find_free_port(), http=port))
        with run_engine("virtuoso-t", ["-f"], directory, port, "Debian's virtuoso-opensource-7-bin") as url:
            # The default account of a new Virtuoso database.
            yield Endpoint(url + "/sparql"), Endpoint(url + "/sparql-auth", user="dba", password="dba")


def assert_same_rows(remote, local):
    assert len(remote) == len(local)
    for remote_row, local_row in zip(remote, local, strict=True):
        # Virtuoso serialises doubles with six digits.
        assert remote_row == pytest.approx(local_row, abs=1e-5)


def sort_rows(rows):
    def get_sort_key(row):
        return [str(value) if isinstance(value, str) else "" for value in row.values()]

    return sorted(rows, key=get_sort_key)


def fetch_published_rows(graph, endpoint):
    return sort_rows(endpoint.query(PUBLISHED_QUADS_QUERY.format(graph.store.minter.base)))


def export_rows(graph, **options):
    file = io.BytesIO()
    graph.export(file, format="nq", **options)
    quads = ox.parse(file.getvalue(), ox.RdfFormat.N_QUADS)
    rows = (dict(zip("gspo", map(from_term, (quad.graph_name, *quad.triple)), strict=True)) for quad in quads)
    return sort_rows(row for row in rows if row["s"].startswith(graph.store.minter.base))


@pytest.fixture(scope="module")
def published_endpoint(engine, reviews):
    reviews.publish(engine[1], personal=True)
    return engine[0]


@pytest.mark.parametrize("example", list_examples(), ids=lambda example: example.name)
def test_examples_return_same_rows_on_remote_engine(published_endpoint, reviews, example):
    local, remote = reviews.query(example.sparql), reviews.query(example.sparql, endpoint=published_endpoint)
    assert local.rows
    assert_same_rows(*(sort_rows(result) if local.is_rdf else result.rows for result in (remote, local)))


def test_republishing_synchronises_remote_store(engine, published_endpoint, reviews_copy, tmp_path):
    query_endpoint, update_endpoint = engine
    assert_same_rows(
        fetch_published_rows(reviews_copy, query_endpoint), export_rows(reviews_copy, personal=True)
    )
    with OpinionGraph(tmp_path / "neighbour") as neighbour:
        neighbour.init(base_iri=reviews_copy.store.minter.base + "neighbour/")
        neighbour.ingest_texts(["The soup was cold and awful."], source="news", mode="graph", workers=1)
        neighbour.publish(update_endpoint)
        reviews_copy.publish(update_endpoint, source="news")
        assert_same_rows(
            fetch_published_rows(reviews_copy, query_endpoint), export_rows(reviews_copy, personal=True)
        )

        reviews_copy.lexicon_unset("flimsy")
        reviews_copy.lexicon_set("terrible", 0.9)
        reviews_copy.remove("news")
        for _ in range(2):
            reviews_copy.publish(update_endpoint)
            assert_same_rows(fetch_published_rows(reviews_copy, query_endpoint), export_rows(reviews_copy))
        assert_same_rows(fetch_published_rows(neighbour, query_endpoint), export_rows(neighbour))


def test_publish_and_query_commands_use_remote_engine(engine, reviews_copy, cli, monkeypatch):
    query_endpoint, update_endpoint = engine
    monkeypatch.setenv("SENTICGRAPH_PASSWORD", "dba")
    assert "Published" in cli("publish", update_endpoint.url, "--user=dba").stderr
    for pattern, expected in [("?d a sg:Document", "True"), ("?d a sg:Nothing", "False")]:
        assert expected in cli("query", f"ASK {{ {pattern} }}", "--endpoint", query_endpoint.url).stdout
    assert "HTTP 400" in cli("query", "SELECT {", "--endpoint", query_endpoint.url, check=False).stderr


def test_busy_endpoint_is_retried_with_same_update(reviews, mock):
    mock.replies = [
        (204, {}, b""),
        (503, {"Retry-After": "0"}, b""),
        (429, {"Retry-After": "0"}, b""),
        (204, {}, b""),
    ]
    assert reviews.publish(Endpoint(mock.url, token="secret")) > 100
    (headers, first), (_, second), (_, third) = mock.requests[1:4]
    assert b"INSERT" in first
    assert first == second == third
    assert headers["Authorization"] == "Bearer secret"
    assert headers["User-Agent"].startswith("senticgraph/")
    assert not any(name in body for _, body in mock.requests for name in (b"Annabel", b"Fenella"))


def test_password_is_sent_only_after_challenge_and_rejection_is_reported(mock):
    mock.replies = [(401, {"WWW-Authenticate": 'Basic realm="x"'}, b"")]
    with pytest.raises(RemoteError, match="credentials"):
        Endpoint(mock.url, user="ann", password="wrong").query("ASK {}")
    authorizations = [headers["Authorization"] for headers, _ in mock.requests]
    assert authorizations == [None, "Basic " + base64.b64encode(b"ann:wrong").decode()]


@pytest.mark.parametrize(
    ("reply", "expected_message"),
    [
        (
            (200, {"Content-Type": "application/sparql-results+json"}, b'{"head":{"vars":["x"]},"results":{'),
            "cut off",
        ),
        ((200, {"Content-Type": "text/html"}, b"<p>Welcome</p>"), "text/html"),
        ((500, {"Retry-After": "0"}, b"out of disk"), "out of disk"),
        ((302, {"Location": "/login"}, b""), "redirect"),
    ],
)
def test_invalid_response_raises_remote_error(mock, reply, expected_message):
    mock.replies = [reply]
    with pytest.raises(RemoteError, match=expected_message):
        Endpoint(mock.url).query("SELECT * {}")


def test_token_is_not_forwarded_on_redirect(mock):
    mock.replies.insert(0, (302, {"Location": "/elsewhere"}, b""))
    with pytest.raises(RemoteError, match=r"redirects to .*/elsewhere"):
        Endpoint(mock.url, token="secret").update("DROP ALL")
    assert [headers["Authorization"] for headers, _ in mock.requests] == ["Bearer secret", None]


def test_throttled_client_honours_retry_after(mock, monkeypatch):
    delays = []
    monkeypatch.setattr(time, "sleep", delays.append)
    retry_date = email.utils.formatdate(time.time() + 500, usegmt=True)
    mock.replies[:0] = [
        (429, {}, b""),
        (429, {"Retry-After": 300}, b""),
        (503, {"Retry-After": retry_date}, b""),
    ]
    assert Endpoint(mock.url).query("SELECT * {}").rows == [{"x": "remote"}]
    assert delays == [60, 300, pytest.approx(500, abs=60)]
    mock.replies = [(429, {"Retry-After": 86400}, b"")]
    with pytest.raises(RemoteError, match="86,400 s"):
        Endpoint(mock.url).query("SELECT * {}")
    assert len(mock.requests) == 5


@pytest.mark.parametrize(
    ("status", "warning"), [(206, {}), (200, {"X-SQL-State": "S1TAT"}), (200, {"X-SPARQL-MaxRows": 1})]
)
def test_truncated_result_raises_partial_answer_error(mock, cli, status, warning):
    _, headers, body = mock.replies[0]
    mock.replies = [(status, headers | warning, body)]
    with pytest.raises(PartialAnswerError) as raised:
        Endpoint(mock.url).query("SELECT * {}")
    assert raised.value.result.rows == [{"x": "remote"}]
    result = cli("query", "SELECT * {}", "--endpoint", mock.url, "--contact=me@example.org", check=False)
    assert (result.returncode, "remote" in result.stdout, "incomplete" in result.stderr) == (1, True, True)
    assert "me@example.org" in mock.requests[-1][0]["User-Agent"]


def test_query_rejects_updates_and_file_urls(mock):
    with pytest.raises(InputError, match="Updates"):
        Endpoint(mock.url).query("DROP ALL")
    with pytest.raises(InputError, match="http"):
        Endpoint("file:///tmp/x")
    assert mock.connection_count == 0
