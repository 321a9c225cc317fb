"""Store fixtures. Each store starts from the default knowledge, which is built once and cached."""

import subprocess
import sys

import pytest

from senticgraph import OpinionGraph
from senticgraph.vocab import KNOWLEDGE_GRAPHS, PROV, SG, G


@pytest.fixture(autouse=True)
def _isolate_default_store(tmp_path, monkeypatch):
    monkeypatch.setenv("SENTICGRAPH_STORE", str(tmp_path / "store"))


@pytest.fixture
def graph(tmp_path):
    """An OpinionGraph whose store does not exist yet. `cli` uses the same store."""
    with OpinionGraph(tmp_path / "store") as graph:
        yield graph


@pytest.fixture(scope="session")
def sample_graph(tmp_path_factory):
    """A read-only graph of the packaged sample, ingested once. Tests that write use `sample_copy`."""
    with OpinionGraph(tmp_path_factory.mktemp("sample") / "store") as graph:
        graph.ingest_sample()
        yield graph


@pytest.fixture
def sample_copy(sample_graph, graph):
    """`graph`, populated with a writable copy of the sample."""
    sample_graph.backup(graph.store.path)
    return graph


@pytest.fixture
def cli(tmp_path):
    """A function that runs the CLI as a subprocess in `tmp_path` and, if `check` is true, asserts success."""

    def run_cli(*arguments, stdin=None, check=True):
        command = [sys.executable, "-m", "senticgraph", *map(str, arguments)]
        result = subprocess.run(
            command, input=stdin, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=300
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert not check or result.returncode == 0, result.stderr
        return result

    return run_cli


@pytest.fixture(scope="session")
def contents():
    """A function that returns the quads added to a store, excluding correction timestamps and history.

    Themes are excluded unless `themes` is true, because they depend on the store's content at discovery time.
    """

    def collect_quads(graph, *, themes=False):
        store = graph.store.get_snapshot().oxigraph
        excluded_graphs = (*KNOWLEDGE_GRAPHS, G.history, *(() if themes else (G.themes, G.themeModel)))
        names = [name for name in store.named_graphs() if name.value not in excluded_graphs]
        quads = (quad for name in names for quad in store.quads_for_pattern(None, None, None, name))
        return {
            str(quad)
            for quad in quads
            if themes or quad.predicate.value != SG.hasTheme
            if quad.graph_name.value != G.corrections or str(PROV) not in str(quad)
        }

    return collect_quads


@pytest.fixture
def twin(graph, tmp_path):
    """A second empty store with the base IRI of `graph`, so that their contents are comparable."""
    graph.init()
    graph.backup(tmp_path / "twin")
    with OpinionGraph(tmp_path / "twin") as twin:
        yield twin
