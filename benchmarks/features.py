"""Times every feature through Python, the command line and HTTP. Each interface uses its own store."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from timing import SENTENCE, profile_command, start_server, time_call, time_page

from senticgraph import OpinionGraph
from senticgraph.opinions.reports import Filters
from senticgraph.queries.examples import list_examples

HEAVY_QUERY = next(example.sparql for example in list_examples() if example.name == "most_criticised_topics")
SUBJECT, SUBJECTS = "Product 0", 20
SLOW_FEATURES_UP_TO = 10_000
"""Above this document count the last four features are skipped, since they would dominate the run time."""


class Feature(NamedTuple):
    name: str
    python: Callable
    arguments: list
    http: Callable | None = None


def write_rows(path, texts):
    """Write `texts` to `path` as JSON Lines, with cyclic values in the columns of a typical export."""
    rows = (
        {
            "text": text,
            "author": f"Writer {n}",
            "product": f"Product {n % SUBJECTS}",
            "date": f"2025-{n % 12 + 1:02}-15",
            "team": "abc"[n % 3],
            "rating": n * 7 % 5 + 1,
        }
        for n, text in enumerate(texts)
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def upload_rows(client, rows):
    with rows.open("rb") as file:
        url = client.post("/data", files={"file": file}).headers["Location"]
    client.post(url, data={"text": "text", "subject": "product", "date": "date"})
    progress = url.replace("/data/upload", "/data/progress")
    while (state := client.get(progress).json()["state"]) == "running":
        time.sleep(0.05)
    assert state == "done"


def download_url(client, url):
    with client.stream("GET", url) as response:
        for _ in response.iter_raw():
            pass


def consume_records(records):
    for _ in records:
        pass


def get_topic_emotions(graph):
    rows = [row for side in ("positive", "negative") for row in graph.reports().topics(side).rows]
    return graph.emotions_of([row["topic"] for row in rows])


def iter_features(texts, rows, scratch, update_url):
    """Yield the features to time, with the destructive ones last."""
    batches = [texts[start : start + 1000] for start in range(0, len(texts), 1000)]
    labelled = write_rows(scratch / "labelled.jsonl", (texts * 30)[:300])
    yield Feature(
        "`analyze`",
        lambda graph: consume_records(graph.analyze_many(texts)),
        ["analyze", "--input", rows, "--format=jsonl"],
        lambda client: consume_records(
            client.post("/api/analyze", json={"texts": batch}) for batch in batches
        ),
    )
    yield Feature(
        "`ingest`",
        lambda graph: graph.ingest(rows),
        ["ingest", rows],
        lambda client: upload_rows(client, rows),
    )
    yield Feature(
        "`report`, the overview", OpinionGraph.report, ["report"], lambda client: time_page(client, "/")
    )
    yield Feature(
        "`report`, one subject of 20",
        lambda graph: graph.report(filters=Filters(subject=SUBJECT)),
        ["report", "--subject", SUBJECT],
        lambda client: time_page(client, f"/?subject={SUBJECT}"),
    )
    yield Feature("`report --by month`", lambda graph: graph.report("month"), ["report", "--by=month"])
    yield Feature(
        "`report --drivers --changes`, one team",
        lambda graph: graph.report(filters=Filters(cells={"team": "a"}), drivers="rating"),
        ["report", "--where=team=a", "--drivers=rating", "--changes"],
        lambda client: time_page(client, "/?column.team=a&drivers=rating"),
    )
    yield Feature("`rows`", lambda graph: consume_records(graph.rows()), ["rows"])
    yield Feature(
        "`topic quotes`",
        lambda graph: graph.reports(Filters(topic="service")).quotes(),
        ["topic", "quotes", "--topic=service"],
        lambda client: time_page(client, "/quotes?topic=service"),
    )
    yield Feature(
        "`query`, the most criticised topics",
        lambda graph: graph.query(HEAVY_QUERY).rows,
        ["query", HEAVY_QUERY],
        lambda client: client.post("/sparql", data={"query": HEAVY_QUERY}),
    )
    yield Feature(
        "`concept`",
        lambda graph: graph.concept("good"),
        ["concept", "good"],
        lambda client: client.get("/api/en/concept/good"),
    )
    yield Feature("`path`", lambda graph: graph.path("jeep", "sedan"), ["path", "jeep", "sedan"])
    yield Feature("`emotions`", get_topic_emotions, ["emotions"])
    yield Feature("`graphml`", lambda graph: graph.graphml(os.devnull), ["graphml", "-o", os.devnull])
    yield Feature("`substitute`", lambda g: g.substitute(SENTENCE, "kind"), ["substitute", SENTENCE, "kind"])
    yield Feature("`check --sample 100`", lambda graph: graph.check(sample=100), ["check", "--sample=100"])
    yield Feature(
        "`export`",
        lambda graph: graph.export(os.devnull, format="nq"),
        ["export", "--format=nq", "-o", os.devnull],
        lambda client: download_url(client, "/export?format=nq"),
    )
    yield Feature("`backup`", lambda graph: graph.backup(scratch / "python"), ["backup", scratch / "command"])
    yield Feature(
        "`lexicon set rude`",
        lambda graph: graph.lexicon_set("rude", 0.9),
        ["lexicon", "set", "rude", "--polarity=0.9"],
        lambda client: client.post("/corrections", data={"do": "set", "concept": "rude", "polarity": 0.9}),
    )
    yield Feature(
        "`topic merge staff service`",
        lambda graph: graph.topic_merge("staff", "service"),
        ["topic", "merge", "staff", "service"],
        lambda client: client.post("/corrections", data={"do": "merge", "topic": "staff", "into": "service"}),
    )
    if len(texts) > 1:
        yield from iter_theme_features(scratch, len(texts))
    if len(texts) <= SLOW_FEATURES_UP_TO:
        yield Feature("`publish`", lambda graph: graph.publish(update_url), ["publish", update_url])
        yield Feature(
            "`learn`", lambda g: g.learn(labelled, "team"), ["learn", labelled, "--label-column=team"]
        )
        yield Feature(
            "`reanalyze --mode graph`",
            lambda graph: graph.reanalyze(mode="graph"),
            ["reanalyze", "--mode=graph"],
        )
        yield Feature(
            "`remove`",
            lambda graph: graph.remove(rows.stem),
            ["remove", rows.stem],
            lambda client: client.post("/data/remove", data={"source": rows.stem}),
        )


def iter_theme_features(scratch, document_count):
    codebook, catalogue = scratch / "codebook.csv", scratch / "catalogue.nt"
    codebook.write_text("theme\nfood\nservice\nprice\nfilms\npolitics\n")
    catalogue.write_text(
        "".join(f'<urn:product:{n}> <urn:family> "Family {n % 9}" .\n' for n in range(document_count))
    )

    def post_file(url, path, **fields):
        return lambda client: client.post(url, data=fields, files={"file": (path.name, path.read_bytes())})

    yield Feature(
        "`theme discover`",
        lambda graph: graph.theme_discover(),
        ["theme", "discover"],
        lambda client: client.post("/themes", data={"do": "discover"}),
    )
    yield Feature(
        "`theme import`",
        lambda graph: graph.theme_import(codebook),
        ["theme", "import", codebook],
        post_file("/themes", codebook, do="import"),
    )
    yield Feature(
        "`theme merge`",
        lambda graph: graph.theme_merge("price", "food"),
        ["theme", "merge", "price", "food"],
        lambda client: client.post("/themes", data={"do": "merge", "theme": "price", "other": "food"}),
    )
    yield Feature(
        "`load`, a triple for each document",
        lambda graph: graph.load(catalogue),
        ["load", catalogue],
        post_file("/data/load", catalogue),
    )
    opinion = OpinionGraph(scratch / "c").query("SELECT ?o { ?o a sg:Opinion } LIMIT 1")[0]["o"]
    yield Feature(
        "`opinion drop`",
        lambda graph: graph.opinion_drop(opinion),
        ["opinion", "drop", opinion],
        lambda client: client.post("/corrections", data={"do": "fix", "drop": "1", "opinion": opinion}),
    )


@contextlib.contextmanager
def start_oxigraph_server():
    """Start an in-memory `oxigraph` server, and yield its update URL."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
    program = Path(sysconfig.get_path("scripts"), "oxigraph")
    with subprocess.Popen([program, "serve", "--bind", address], stderr=subprocess.PIPE) as server:
        try:
            server.stderr.readline()
            yield f"http://{address}/update"
        finally:
            server.kill()


def measure_features(texts, directory):
    """Return each feature's seconds in Python, on the command line and over HTTP (None if it has no route).

    Also return the peak memory of the command's ingest. A copy of its store stays in `directory / "store"`.
    """
    directory.mkdir()
    rows, times = write_rows(directory / "rows.jsonl", texts), {}
    for store in "pch":  # One base IRI, so that an opinion has one IRI in all three.
        OpinionGraph(directory / store).init(base_iri="urn:benchmark:")
    with (
        OpinionGraph(directory / "p") as graph,
        start_server(directory / "h") as client,
        start_oxigraph_server() as update_url,
    ):
        for name, python, arguments, http in iter_features(texts, rows, directory, update_url):
            in_python = time_call(python, graph)
            by_command, memory = profile_command(*arguments, "--store", directory / "c")
            times[name] = in_python, by_command, http and time_call(http, client)
            print(f"{len(texts):,}", name, times[name], file=sys.stderr, flush=True)
            if arguments[0] == "ingest":
                peak = memory
                OpinionGraph(directory / "c").backup(directory / "store")
    for store in "pch":
        shutil.rmtree(directory / store)
    return times, peak
