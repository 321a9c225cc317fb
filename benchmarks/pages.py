"""Times the web UI's pages: the first request for each URL."""

from urllib.parse import urlencode

from timing import start_server, time_page

from senticgraph.vocab import CONCEPT


def build_page_urls(graph):
    """Return the URLs of the slowest pages. features.py covers the overview and one topic's quotes."""
    reports = graph.reports()
    topic = reports.topics("negative", 1).rows[0]
    document = reports.documents(limit=1).rows[0]["document"]
    pages = {
        "Overview of the most criticised topic": ("/", {"topic": topic["name"]}),
        "Quotes from all documents": ("/quotes", {}),
        "Explain a stored document, loading the model": ("/explain", {"document": document}),
        "First search after a change": ("/search", {"q": "s"}),
        "A later search": ("/search", {"q": topic["name"][:4]}),
        "Graph view of that topic": ("/browse.json", {"open": topic["topic"]}),
        "Graph view of *good*": ("/browse.json", {"open": CONCEPT.good}),
        "Node page of that topic": ("/node", {"iri": topic["topic"]}),
    }
    return {name: f"{path}?{urlencode(state)}" for name, (path, state) in pages.items()}


def measure_pages(graph):
    """Return each page's seconds, including the panels that it loads."""
    with start_server(graph.store.path) as client:
        return {name: time_page(client, url) for name, url in build_page_urls(graph).items()}
