"""Fixtures: a small store of unambiguous opinions, and a real server and a mock endpoint on loopback."""

import contextlib
import http.client
import http.server
import json
import re
import subprocess
import sys
import threading
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest

from senticgraph import OpinionGraph

SPECIAL_CHARACTER_TEXT = (
    'I love "it" \\u0041 <b>&amp;</b> ]]>\r\nline\ttab\x01\x1b\x7f\x85\u2028 😀 é .\n# } end'
)
HEADERS = ("date", "product", "author", "rating", "text", "1 e-mail/é")
REVIEWS = [
    ("2025-01-05", "Phone", "Annabel Quist", "1", "The battery is terrible."),
    ("2025-01-09", "Phone", "Annabel Quist", "1", "The battery is not good."),
    ("2025-01-20", "Phone", "Bartholomew", "1", "The battery life is poor. The screen is awful."),
    ("2025-01-21", "Phone", "Cressida", "1", "I hate the battery."),
    ("2025-02-02", "Speaker", "Bartholomew", "5", "The sound is excellent."),
    ("2025-02-03", "Speaker", "Cressida", "5", "The sound is wonderful. The screen is great."),
    (
        "2025-02-04",
        "Speaker",
        "Dagobert",
        "5",
        "I love the sound. The design is perfect. The bass is superb. The cable is flimsy.",
    ),
    ("2025-02-05", "Speaker", "Eulalia", "5", SPECIAL_CHARACTER_TEXT),
]
NEWS = ["The union said that the plan is terrible.", "We drove to London and the hotel was lovely."]


@pytest.fixture(scope="session")
def special_text():
    return SPECIAL_CHARACTER_TEXT


@pytest.fixture(scope="session")
def reviews(tmp_path_factory):
    """A read-only graph. Tests that write use `reviews_copy`."""
    directory = tmp_path_factory.mktemp("reviews")
    tables = {
        "reviews": [dict(zip(HEADERS, (*row, "buyer@example.org"), strict=True)) for row in REVIEWS],
        "news": [{"text": text} for text in NEWS],
    }
    with OpinionGraph(directory / "store") as graph:
        for name, rows in tables.items():
            (directory / f"{name}.json").write_text(json.dumps(rows))
            graph.ingest(directory / f"{name}.json", mode="graph", workers=1)
        graph.lexicon_set("flimsy", -0.8, note="Seen in returns", author="Fenella")
        yield graph


@pytest.fixture
def reviews_copy(reviews, graph):
    reviews.backup(graph.store.path)
    return graph


class Server:
    def __init__(self, startup_message, pid):
        self.startup_message, self.pid = startup_message, pid
        self.url, self.port = re.search(r"(http://[^/]+:(\d+))/", startup_message).groups()

    def request(self, method, path, body=None, headers=None):
        """Send a request with only the given `headers`, like a minimal HTTP client."""
        with contextlib.closing(
            http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        ) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            text = response.read().decode(errors="replace")
        media_type = response.headers.get_content_type()
        return SimpleNamespace(status=response.status, headers=response.headers, text=text, type=media_type)

    def get(self, path, accept=None, **parameters):
        path += f"?{urlencode(parameters)}" if parameters else ""
        return self.request("GET", path, headers={"Accept": accept} if accept else None)

    def query(self, sparql, parameters=(), accept="*/*"):
        headers = {"Content-Type": "application/sparql-query", "Accept": accept}
        return self.request("POST", f"/sparql?{urlencode(parameters)}", sparql.encode(), headers)


@pytest.fixture(scope="session")
def start_server():
    @contextlib.contextmanager
    def run_server(graph, *options):
        command = [sys.executable, "-m", "senticgraph", "serve", "--port=0", f"--store={graph.store.path}"]
        with subprocess.Popen([*command, *map(str, options)], stderr=subprocess.PIPE, text=True) as process:
            try:
                yield Server(process.stderr.readline(), process.pid)
            finally:
                process.terminate()
                log = process.stderr.read()
        assert "Traceback" not in log, log

    return run_server


@pytest.fixture(scope="session")
def server(start_server, reviews):
    with start_server(reviews) as server:
        yield server


class MockEndpoint(http.server.ThreadingHTTPServer):
    """An endpoint that returns its `replies` in order, repeating the last, and counts connections."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), MockHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/sparql"

    def verify_request(self, request, address):
        self.connection_count += 1
        return True


class MockHandler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        mock = self.server
        mock.requests.append((self.headers, self.rfile.read(int(self.headers.get("Content-Length", 0)))))
        status, headers, body = mock.replies.pop(0) if len(mock.replies) > 1 else mock.replies[0]
        self.send_response(status)
        for header in (headers | {"Content-Length": len(body)}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def running_mock():
    with MockEndpoint() as mock:
        threading.Thread(target=mock.serve_forever, args=[0.05], daemon=True).start()
        yield mock
        mock.shutdown()


@pytest.fixture
def mock(running_mock):
    body = b'{"head":{"vars":["x"]},"results":{"bindings":[{"x":{"type":"literal","value":"remote"}}]}}'
    running_mock.replies = [(200, {"Content-Type": "application/sparql-results+json"}, body)]
    running_mock.connection_count, running_mock.requests = 0, []
    return running_mock
