"""Tests that a public server exposes no personal data."""

import pytest

from senticgraph import InputError
from senticgraph.vocab import PRIVATE_GRAPHS, RDFS, G, Iri
from senticgraph.webui.app import create_app
from senticgraph.webui.settings import Settings

SECRETS = ["Quist", "Bartholomew", "buyer@example.org", "Fenella", "Seen in returns"]


def find_leaked_secrets(text):
    return [secret for secret in SECRETS if secret in text]


def fetch_all_pages(graph, settings):
    """Return the concatenated responses of every GET route for an author, a document and a correction."""
    client = create_app(graph, settings).test_client()
    nodes = graph.query(
        """SELECT ?node { { ?node rdfs:label "Annabel Quist" } UNION { ?node a sg:Correction }
           UNION { ?node nif:isString "I hate the battery." } }"""
    )
    parameters = {"by": "holder", "name": "compare", "table": "facts", "personal": "1", "q": "Annabel"}
    paths = [rule.rule for rule in client.application.url_map.iter_rules() if "GET" in rule.methods]
    return "".join(
        client.get(path, query_string=parameters | {"iri": row["node"], "document": row["node"]}).text
        for path in paths
        for row in nodes
    )


def test_public_pages_exclude_personal_data(reviews_copy):
    assert find_leaked_secrets(fetch_all_pages(reviews_copy, Settings())) == SECRETS
    public_pages = fetch_all_pages(reviews_copy, Settings(host="0.0.0.0", public=True))
    assert find_leaked_secrets(public_pages) == []
    assert "I hate the battery." in public_pages


def test_public_view_excludes_unlisted_graphs(reviews_copy):
    with reviews_copy.store.open_writer() as writer:
        writer.add_triples(G.new, [(Iri("urn:example:a"), RDFS.label, "unforeseen")])
        writer.commit()
    with reviews_copy.public() as public:
        graph_iris = {name.value for name in public.store.get_snapshot().oxigraph.named_graphs()}
        assert not graph_iris & {G.new, G.history, *PRIVATE_GRAPHS}
        assert public.report("subject").groups == reviews_copy.report("subject").groups
        with pytest.raises(InputError, match="cannot be changed"):
            public.lexicon_set("good", -1)


def test_public_endpoint_tracks_commits_and_is_read_only(start_server, reviews_copy):
    with start_server(reviews_copy, "--public", "--allow-host=proxy.example", "--token=right") as server:
        assert "token" not in server.startup_message
        for graph in (*PRIVATE_GRAPHS, G.history, G.corrections):
            responses = [
                server.query(f"SELECT * {{ GRAPH <{graph}> {{ ?s ?p ?o }} }}"),
                server.query(f"SELECT * FROM <{graph}> {{ ?s ?p ?o }}"),
                server.query("SELECT * { ?s ?p ?o }", {"default-graph-uri": graph}),
                server.query("SELECT * { GRAPH ?g { ?s ?p ?o } }", {"named-graph-uri": graph}),
            ]
            assert [(response.status, find_leaked_secrets(response.text)) for response in responses] == [
                (200, [])
            ] * 4
        assert "flimsy" in responses[0].text
        assert server.request("POST", "/data/remove", headers={"Authorization": "Bearer right"}).status == 403
        assert "union" in server.query("SELECT * { ?d nif:isString ?text }").text
        reviews_copy.remove("news")
        assert "union" not in server.query("SELECT * { ?d nif:isString ?text }").text


def test_public_copy_is_deleted_with_its_snapshot(reviews_copy, tmp_path):
    with reviews_copy.public() as public:
        copy_path = public.store.get_snapshot().path
        reviews_copy.backup(tmp_path / "backup")
        reviews_copy.lexicon_unset("flimsy")
        assert copy_path.exists()
    assert not copy_path.parent.exists()
