"""Times queries and export against bare pyoxigraph, and cold commands against a bare import."""

import os
import subprocess
import sys
from functools import partial

import pyoxigraph as ox
from features import HEAVY_QUERY
from timing import SENTENCE, run_command, start_server, time_call

POINT_QUERY = "SELECT * { <http://sentic.net/api/en/concept/good> ?p ?o }"
LARGE_QUERY = "SELECT * { ?s ?p ?o } LIMIT 150000"


def time_best_runs(job, baseline, run_count):
    """Return the minimum seconds of `job` and of `baseline`, over `run_count` interleaved runs."""
    return map(min, zip(*((time_call(job), time_call(baseline)) for _ in range(run_count)), strict=True))


def measure_endpoint(graph):
    """Yield rows of a job, its baseline, and their seconds. `graph` is only read."""
    imports = partial(subprocess.run, [sys.executable, "-c", "import pyoxigraph, flask"], check=True)
    for arguments in (["concept", "good"], ["query", POINT_QUERY], ["analyze", SENTENCE]):
        cold = partial(run_command, *arguments, "--store", graph.store.path)
        yield (
            f"`{arguments[0]}`, cold",
            '`python -c "import pyoxigraph, flask"`',
            *time_best_runs(cold, imports, 7),
        )

    snapshot = graph.store.get_snapshot()
    store = snapshot.oxigraph

    def run_bare_query(sparql):
        store.query(sparql, use_default_graph_as_union=True).serialize(format=ox.QueryResultsFormat.JSON)

    with start_server(graph.store.path) as client:
        queries = (
            ("a point query", POINT_QUERY, 100),
            ("the most criticised topics", HEAVY_QUERY, 5),
            ("150,000 rows", LARGE_QUERY, 5),
        )
        for name, sparql, run_count in queries:
            request = partial(client.post, "/sparql", data={"query": sparql})
            yield (
                f"`/sparql`, {name}",
                "Bare pyoxigraph",
                *time_best_runs(request, partial(run_bare_query, sparql), run_count),
            )

    with open(os.devnull, "wb") as null_file:  # noqa: PTH123
        export = partial(graph.export, null_file, format="nq", scope="everything")
        yield (
            "`export --scope everything`",
            "A bare dump",
            *time_best_runs(export, partial(store.dump, null_file, ox.RdfFormat.N_QUADS), 2),
        )
