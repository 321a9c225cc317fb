"""Tests of loaded RDF graphs and their links to the opinion graph."""

import gzip
import io

import pytest

from senticgraph import InputError, OpinionGraph
from senticgraph.vocab import PREFIXES, G
from senticgraph.webui.app import create_app

EX = "https://shop.example/"
PREFIX_DECLARATIONS = "".join(
    f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in (PREFIXES | {"ex": EX}).items()
)
CATALOGUE = f"""{PREFIX_DECLARATIONS}
ex:p1 rdfs:label "Pocket Phone" ; ex:family ex:mobile ; ex:size [ ex:grams "n/a"^^xsd:integer ] .
ex:p2 rdfs:label "Shelf Speaker" ; ex:family ex:audio .
"""
FAMILY_QUERY = f"""SELECT ?family (COUNT(*) AS ?n) {{ ?d dct:subject/owl:sameAs/<{EX}family> ?family }}
  GROUP BY ?family ORDER BY ?family"""
SAME_AS_QUERY = "SELECT ?node ?match { ?node owl:sameAs ?match } ORDER BY ?node ?match"


@pytest.fixture
def write_file(tmp_path):
    def write_text(name, text):
        (tmp_path / name).write_text(text, "utf-8-sig")
        return tmp_path / name

    return write_text


def list_same_as_links(graph):
    return [
        (row["node"].removeprefix(graph.base_iri), row["match"].removeprefix(EX))
        for row in graph.query(SAME_AS_QUERY)
    ]


def test_catalogue_is_loaded_joined_replaced_and_unloaded(reviews_copy, write_file, cli, contents):
    graph = reviews_copy
    graph.link_import(write_file("links.csv", f"product,link\nphone,{EX}p1\nSpeaker,{EX}p2\n"))
    before = contents(graph)
    assert "triples: 6" in cli("load", write_file("catalogue.ttl", CATALOGUE)).stderr
    assert graph.query(FAMILY_QUERY).rows == [
        {"family": EX + "audio", "n": 4},
        {"family": EX + "mobile", "n": 4},
    ]
    assert graph.load(write_file("catalogue.ttl", PREFIX_DECLARATIONS + "ex:p1 ex:family ex:old ."))[
        "replaced"
    ]
    assert graph.query(FAMILY_QUERY).rows == [{"family": EX + "old", "n": 4}]
    assert "catalogue.ttl" in cli("load").stdout
    cli("unload", "catalogue.ttl")
    assert contents(graph) == before


def test_named_graphs_in_file_are_merged_into_target_graph(graph, tmp_path):
    trig = f"{PREFIX_DECLARATIONS} g:corrections {{ ex:a ex:b 1 }} ex:other {{ ex:a ex:b 2 }}"
    (tmp_path / "two.trig.gz").write_bytes(gzip.compress(trig.encode()))
    graph.load(tmp_path / "two.trig.gz", EX + "mine")
    assert [row["g"] for row in graph.query(f"SELECT ?g {{ GRAPH ?g {{ <{EX}a> ?p ?o }} }}")] == [
        EX + "mine"
    ] * 2


def test_load_rejects_reserved_graphs_and_terms(reviews_copy, write_file):
    graph = reviews_copy
    document = graph.query("SELECT ?d { ?d a sg:Document }")[0]["d"]
    graph.load(
        write_file("mine.ttl", f"{PREFIX_DECLARATIONS} <{document}> ex:ticket 7 ; rdfs:seeAlso ex:p1 .")
    )
    revision = graph.revision()
    for name in (G.senticnet, G.unused, document, graph.base_iri + "document/later"):
        with pytest.raises(InputError, match="store's own names"):
            graph.load(write_file("catalogue.ttl", CATALOGUE), name)
    for triple in (
        "concept:good sg:calibratedPolarity -1e0",
        "ex:a a sg:Document",
        "ex:a marl:hasPolarity marl:Negative",
        f"<{document}> marl:polarityValue 1e0",
        f'<{graph.base_iri}topic/battery> rdfs:label "cell"',
        f"ex:a nif:referenceContext <{document}>",
    ):
        with pytest.raises(InputError, match="store's own terms"):
            graph.load(write_file("mine.ttl", f"{CATALOGUE} {triple} ."))
    for text, expected_message in [(CATALOGUE[:-9], "cut off"), ("", "no triples")]:
        with pytest.raises(InputError, match=expected_message):
            graph.load(write_file("mine.ttl", text))
    assert graph.revision() == revision


def test_loaded_graph_persists_after_rebuild(reviews_copy, write_file, tmp_path):
    graph = reviews_copy
    name = graph.load(write_file("catalogue.ttl", CATALOGUE))["graph"]
    graph_query = f"SELECT * {{ GRAPH <{name}> {{ ?s ?p ?o }} }} ORDER BY ?s ?p"
    expected = graph.query(graph_query).rows, graph.loaded()
    assert graph.check().problems == []
    with graph.store.open_writer() as writer:
        writer.remove_triples(G.patterns)
        writer.commit()
    graph.reanalyze()
    graph.remove("reviews")
    graph.backup(tmp_path / "backup")
    with OpinionGraph(tmp_path / "backup") as backup:
        assert (backup.query(graph_query).rows, backup.loaded()) == expected


def test_loaded_graph_is_private_by_default(reviews_copy, write_file, mock):
    graph = reviews_copy
    graph.load(write_file("catalogue.ttl", CATALOGUE), public=True)
    graph.load(write_file("buyers.ttl", PREFIX_DECLARATIONS + 'ex:b1 rdfs:label "Gwendolyn" .'))
    label_query = f"SELECT ?name {{ ?node rdfs:label ?name VALUES ?node {{ <{EX}p1> <{EX}b1> }} }}"
    with graph.public() as public:
        assert public.query(label_query).rows == [{"name": "Pocket Phone"}]
        assert [row["file"] for row in public.loaded()] == ["catalogue.ttl"]
    graph.publish(mock.url)
    assert not any(word in body for _, body in mock.requests for word in (b"Gwendolyn", b"buyers"))


def test_every_loaded_node_has_a_page(reviews_copy, write_file):
    name = reviews_copy.load(write_file("catalogue.ttl", CATALOGUE))["graph"]
    client = create_app(reviews_copy).test_client()
    nodes = reviews_copy.query(f"SELECT DISTINCT ?node {{ GRAPH <{name}> {{ ?node ?p ?o }} }}")
    pages = [client.get("/node", query_string={"iri": row["node"]}) for row in nodes]
    assert [page.status_code for page in pages] == [200] * 3
    assert all(any(word in page.text for page in pages) for word in ("Pocket Phone", "n/a"))


def test_subject_or_topic_can_link_to_any_iri(reviews_copy, cli):
    graph = reviews_copy
    cli("link", "accept", "phone", EX + "p1")
    graph.link_accept("battery", EX + "cell")
    assert list_same_as_links(graph) == [("subject/Phone", "p1"), ("topic/battery", "cell")]
    assert [(row["name"], row["kind"]) for row in graph.link_list()] == [
        ("Phone", "subject"),
        ("battery", "topic"),
    ]
    for name, iri, expected_message in [("Toaster", EX + "p3", "no subject"), ("Phone", "p 1", "not an IRI")]:
        with pytest.raises(InputError, match=expected_message):
            graph.link_accept(name, iri)
    graph.link_reject("battery")
    graph.reanalyze(mode="full", workers=1)
    assert list_same_as_links(graph) == [("subject/Phone", "p1")]
    graph.remove("reviews")
    assert not graph.query("ASK { { GRAPH g:links { ?s ?p ?o } } UNION { ?s a sg:Subject } }")


def test_link_import_replaces_imported_links_atomically(reviews_copy, write_file, cli):
    graph = reviews_copy
    graph.link_accept("Phone", EX + "by-hand")
    table = write_file("links.csv", f"IRI,Note,Name\n{EX}wrong,,Phone\n{EX}p3,new,Toaster\n")
    assert "'Toaster'" in cli("link", "import", table).stderr
    assert graph.link_import(write_file("links.csv", f"Phone,{EX}p1\nSpeaker,{EX}p2\n")) == (2, [])
    expected = [("subject/Phone", "by-hand"), ("subject/Phone", "p1"), ("subject/Speaker", "p2")]
    assert list_same_as_links(graph) == expected
    with pytest.raises(InputError, match="row 3"):
        graph.link_import(write_file("links.csv", f"name,iri\nPhone,{EX}p9\nSpeaker,p 2\n"))
    assert list_same_as_links(graph) == expected


def test_data_page_loads_and_unloads_browsable_graph(reviews_copy):
    graph, client = reviews_copy, create_app(reviews_copy).test_client()
    graph.link_accept("Phone", EX + "p1")
    rejected = client.post("/data/load", data={"file": (io.BytesIO(b"text"), "notes.txt")})
    assert (rejected.status_code, ".ttl" in rejected.text) == (400, True)
    form_data = {"file": (io.BytesIO(CATALOGUE.encode()), "каталог.ttl")}
    assert "каталог.ttl" in client.post("/data/load", data=form_data, follow_redirects=True).text
    assert client.get("/search?q=pocket+ph").json[0]["iri"] == EX + "p1"
    edges = client.get("/browse.json", query_string={"open": EX + "p1"}).json["edges"]
    assert {edge["relation"] for edge in edges} == {"sameAs", "family", "size"}
    name = graph.loaded()[0]["graph"]
    assert [client.post("/data/unload", data={"graph": name}).status_code for _ in range(2)] == [303, 303]
    assert graph.loaded() == []
