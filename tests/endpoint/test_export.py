"""Tests of export and import, and of query results in Python and on the command line."""

import gzip
import io
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pyoxigraph as ox
import pytest
import rdflib
from hypothesis import given, settings
from hypothesis import strategies as st

from senticgraph import InputError, OpinionGraph, StoreError
from senticgraph.syntaxes import RDF_SYNTAXES, write_rdf
from senticgraph.vocab import CONCEPT, NIF, RDFS, SG, G

RDFLIB_NAMES = {
    "ttl": "turtle",
    "nt": "nt",
    "rdf": "xml",
    "jsonld": "json-ld",
    "nq": "nquads",
    "trig": "trig",
}
XML_REPLACEMENTS = dict.fromkeys([*range(9), 11, 12, *range(14, 32), 0xFFFE, 0xFFFF], "\ufffd")
PERSONAL_STRINGS = [
    "Annabel",
    "Bartholomew",
    "example.org",
    "rating",
    "fingerprint",
    "Fenella",
    "Seen in returns",
]

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def export_nquads(graph, **options):
    file = io.BytesIO()
    graph.export(file, format="nq", **options)
    return file.getvalue().decode()


def parse_quads(nquads):
    return list(ox.parse(nquads, ox.RdfFormat.N_QUADS))


@pytest.mark.parametrize("extension", [*RDF_SYNTAXES, "ttl.gz"])
def test_rdflib_parses_same_triples_from_every_syntax(reviews, tmp_path, special_text, extension):
    path = tmp_path / f"out.{extension}"
    reviews.export(path, personal=True)
    data = gzip.decompress(path.read_bytes()) if extension.endswith(".gz") else path.read_bytes()
    parsed = rdflib.Dataset(default_union=True)
    parsed.parse(data=data, format=RDFLIB_NAMES[extension.partition(".")[0]])
    texts = set(map(str, parsed.objects(None, rdflib.URIRef(NIF.isString))))
    assert (special_text.translate(XML_REPLACEMENTS) if extension == "rdf" else special_text) in texts
    expected = {quad.triple for quad in parse_quads(export_nquads(reviews, personal=True))}
    assert len(set(parsed.triples((None, None, None)))) == len(expected)
    assert [file.name for file in tmp_path.iterdir()] == [path.name]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.text(st.characters(codec="utf-8") | st.sampled_from("\"'\\\r\n\t\x00\x0b\ufffe<&]> 😀")), st.booleans()
)
def test_any_text_round_trips_in_every_syntax(text, is_long):
    # Long enough to span several of Oxigraph's output chunks.
    text *= 1000 if is_long else 1
    triple = ox.Triple(ox.NamedNode("urn:s"), ox.NamedNode(RDFS.label), ox.Literal(text))
    for name, syntax in RDF_SYNTAXES.items():
        chunks = []
        write_rdf([triple], chunks.append, name)
        if name == "rdf":
            (value,) = rdflib.Graph().parse(data=b"".join(chunks), format="xml").objects()
            assert str(value) == text.translate(XML_REPLACEMENTS)
        else:
            assert [quad.triple for quad in ox.parse(b"".join(chunks), syntax)] == [triple]


@pytest.mark.parametrize("source", [None, "reviews"])
def test_personal_data_is_exported_only_with_personal_flag(reviews, source):
    plain, personal = (
        export_nquads(reviews, source=source),
        export_nquads(reviews, source=source, personal=True),
    )
    assert [secret for secret in PERSONAL_STRINGS if secret in plain] == []
    assert [secret for secret in PERSONAL_STRINGS if secret not in personal] == []


@pytest.mark.parametrize("source", [None, "reviews"])
def test_export_describes_exactly_the_referenced_nodes_once(reviews, source):
    quads = parse_quads(export_nquads(reviews, source=source))
    assert len(set(quads)) == len(quads)
    described = {quad.subject.value for quad in quads}
    base = reviews.store.minter.base
    linked = {quad.object.value for quad in quads if isinstance(quad.object, ox.NamedNode)}
    assert {iri for iri in linked if iri.startswith(base)} <= described
    assert {CONCEPT.terrible, SG["not"]} <= described
    assert CONCEPT.volcano not in described


def test_source_export_excludes_other_sources(reviews):
    news = export_nquads(reviews, source="news", personal=True)
    assert "union" in news
    assert [word for word in ["battery", "Annabel", "rating", "flimsy"] if word in news] == []


def test_failed_export_preserves_existing_file(reviews, tmp_path):
    path = tmp_path / "out.ttl"
    path.write_text("old")
    with pytest.raises(InputError, match="news, reviews"):
        reviews.export(path, source="nothing")
    with pytest.raises(InputError, match="jsonld"):
        reviews.export(path, format="docx")
    assert path.read_text() == "old"


def test_export_preserves_symlinks_permissions_and_pipes(reviews, tmp_path):
    private, link, pipe = tmp_path / "private.nq", tmp_path / "link.nq", tmp_path / "pipe.nq"
    private.touch(0o600)
    link.symlink_to(private)
    reviews.export(link)
    assert (private.read_bytes().decode(), private.stat().st_mode & 0o777) == (export_nquads(reviews), 0o600)
    os.mkfifo(pipe)
    with ThreadPoolExecutor() as executor:
        received = executor.submit(pipe.read_bytes)
        reviews.export(pipe)
    assert received.result() == private.read_bytes()


@pytest.fixture(scope="module")
def small_graph(reviews, tmp_path_factory):
    """The same documents with a SenticNet reduced to the mentioned concepts, for fast exports."""
    directory = tmp_path_factory.mktemp("small")
    snapshot = reviews.store.get_snapshot().oxigraph
    with (directory / "small.nq").open("w") as file:
        file.write(export_nquads(reviews, personal=True))
        for name in (G.ontology, G.senticnet):
            file.writelines(
                f"{quad} .\n" for quad in snapshot.quads_for_pattern(ox.NamedNode(name), None, None)
            )
        file.writelines(
            f"{quad} .\n" for quad in snapshot.quads_for_pattern(None, None, None, ox.NamedNode(G.tallies))
        )
    with OpinionGraph(directory / "store") as graph:
        graph.import_(directory / "small.nq")
        yield graph


@pytest.mark.parametrize("extension", ["nq", "trig.gz", "jsonld"])
def test_export_and_import_round_trip_quads(small_graph, reviews, graph, cli, extension):
    cli("export", "--scope=everything", "-o", f"all.{extension}", "--store", small_graph.store.path)
    cli("import", f"all.{extension}")
    assert set(graph.store.get_snapshot().oxigraph) == set(small_graph.store.get_snapshot().oxigraph)
    assert graph.store.minter == reviews.store.minter
    assert graph.reports().topics("negative").rows == reviews.reports().topics("negative").rows


def test_network_export_excludes_documents(small_graph):
    graphs = {quad.graph_name.value for quad in parse_quads(export_nquads(small_graph, scope="network"))}
    assert G.senticnet in graphs
    assert graphs <= {G.ontology, G.senticnet, G.network, G.calibration, G.patterns, G.triggers}


def test_invalid_import_fails_without_creating_store(small_graph, graph, tmp_path):
    small_graph.export(tmp_path / "opinions.nq")
    small_graph.export(tmp_path / "all.ttl", scope="everything")
    small_graph.export(full_export := tmp_path / "all.nq.gz", scope="everything")
    (tmp_path / "cut.nq.gz").write_bytes(full_export.read_bytes()[:-200])
    expected_messages = {
        "opinions.nq": "not a full export",
        "all.ttl": "named graphs",
        "cut.nq.gz": "cut off",
    }
    for name, expected_message in expected_messages.items():
        with pytest.raises(InputError, match=expected_message):
            graph.import_(tmp_path / name)
        assert not graph.store.exists()
    graph.import_(full_export)
    with pytest.raises(StoreError, match="already a store"):
        graph.import_(full_export)


def test_results_convert_to_rdflib_and_data_frames(reviews, special_text):
    view = reviews.to_rdflib()
    assert (None, rdflib.URIRef(NIF.isString), rdflib.Literal(special_text)) in view
    assert len(view.query("SELECT * { ?d a sg:Document }")) == 10
    frame = reviews.query("SELECT ?subject ?p { ?d sg:subject ?subject ; marl:polarityValue ?p }").to_frame()
    assert list(frame.groupby("subject")["p"].mean() > 0) == [False, True]
    assert len(reviews.query("CONSTRUCT WHERE { ?d a sg:Source }").to_rdflib()) == 2
    assert reviews.query("ASK { ?d a sg:Document }")
    assert not reviews.query("ASK { ?d a sg:Nothing }")


def test_query_command_inputs_formats_and_errors(reviews_copy, cli, tmp_path):
    assert "The screen is awful." in cli("query", "most_criticised_topics").stdout
    (tmp_path / "q.rq").write_text(
        'SELECT ?x ?y { BIND("=1+1" AS ?x) BIND("x"^^xsd:integer AS ?y) }', "utf-8-sig"
    )
    assert cli("query", "q.rq", "--format=csv").stdout.split() == ["x,y", "'=1+1,x"]
    assert json.loads(cli("query", "-", "--format=json", stdin="ASK {}").stdout)["boolean"] is True
    assert len(rdflib.Graph().parse(data=cli("query", "CONSTRUCT WHERE { ?s a sg:Source }").stdout)) == 2
    assert "\x1b" not in cli("query", "SELECT ?text { ?d nif:isString ?text }").stdout
    for invalid_query, expected_message in [
        ("SELECT {", "line 1"),
        ("missing.rq", "a file"),
        ("ASK " + "{" * 6000, "nested"),
    ]:
        result = cli("query", invalid_query, check=False)
        assert (result.returncode, result.stderr.count("\n")) == (1, 1)
        assert expected_message in result.stderr
