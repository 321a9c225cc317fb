import shutil

import pytest

from senticgraph.vocab import MARL, SG, Iri

needs_java = pytest.mark.skipif(not shutil.which("java"), reason="HermiT needs Java")


@pytest.fixture
def inject_triple(graph):
    """Ingest two texts, and return a function that adds a triple to one opinion and returns its IRI."""
    graph.ingest_texts(["The battery is terrible.", "I love Boston."], source="notes")
    row = graph.query("SELECT * WHERE { GRAPH ?document { ?opinion a sg:Opinion } }")[0]

    def inject(predicate, value):
        with graph.store.open_writer() as writer:
            writer.add_triples(row["document"], [(row["opinion"], predicate, value)])
            writer.commit()
        return row["opinion"]

    return inject


def test_sample_store_passes_check(sample_graph, cli):
    assert cli("check", "--store", sample_graph.store.path).stdout.startswith("Valid")


def test_shacl_reports_out_of_range_polarity(inject_triple, cli):
    opinion = inject_triple(MARL.polarityValue, 7.0)
    result = cli("check", check=False)
    assert result.returncode == 1
    assert f"SHACL    {opinion}" in result.stdout
    assert "marl:polarityValue" in result.stdout


@needs_java
def test_hermit_reports_inconsistency_that_passes_shacl(graph, inject_triple):
    # Only concepts have neighbours, and no opinion is a concept.
    inject_triple(SG.relatedTo, Iri("urn:example:other"))
    findings = graph.check()
    assert not findings
    assert [problem.checker for problem in findings.problems] == ["HermiT"]


def test_file_check_skips_hermit_without_java(graph, tmp_path, monkeypatch, cli):
    monkeypatch.setenv("PATH", "")
    (tmp_path / "bad.ttl").write_text(f"<urn:example:topic> a <{SG.Topic}> .")
    findings = graph.check(tmp_path / "bad.ttl")
    assert not findings.reasoned
    assert [problem.node for problem in findings.problems] == ["urn:example:topic"]
    (tmp_path / "broken.ttl").write_text("not Turtle")
    assert "cannot be read as RDF" in cli("check", "broken.ttl", check=False).stderr
