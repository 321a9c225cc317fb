import openpyxl
import pytest

from senticgraph import InputError
from senticgraph.knowledge import senticnet
from senticgraph.opinions.core.lexicon import resolve_priors
from senticgraph.vocab import CONCEPT, MOOD, SG

HEADER = "#senticnet['concept_name'] = ['{}_value', 'b', 'c', 'd', 'mood', 'mood', 'label', 'value']\n"
ROW = "senticnet['<3'] = ['0.5', '0', '0.1', '0', '#joy', '#fear', {}, 'heart', 'so_fond']\n"
RDF_XML = """<?xml version="1.0"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="http://sentic.net/api/en/concept/a_treat">
    <semantics xmlns="http://sentic.net/api" rdf:resource="http://sentic.net/api/en/concept/gift"/>
    <sensitivity xmlns="http://sentic.net/api">-0.2</sensitivity>
    <polarity xmlns="http://sentic.net/api">0.25</polarity>
  </rdf:Description>
</rdf:RDF>"""


def read_single_record(tmp_path, text):
    (tmp_path / "release").write_text(text, encoding="utf-8")
    [record] = senticnet.read_concepts(tmp_path / "release")
    return record


@pytest.mark.parametrize("score", ["'positive', '0.3'", "'0.3', 'positive'", "0.3"])
@pytest.mark.parametrize(
    ("first_dimension", "sensitivity"),
    [("pleasantness", SG.classicSensitivity), ("introspection", SG.sensitivity)],
)
def test_python_release_formats_are_parsed(tmp_path, score, first_dimension, sensitivity):
    record = read_single_record(
        tmp_path, HEADER.format(first_dimension) + "senticnet = {}\n" + ROW.format(score)
    )
    assert (record.name, record.polarity, record.moods) == ("<3", 0.3, ["joy", "fear"])
    assert record.neighbours == ["heart", "so_fond"]
    assert dict(record.sentics)[SG[first_dimension]] == 0.5
    assert sensitivity in dict(record.sentics)


def test_padded_text_release_prefers_number_to_label(tmp_path):
    record = read_single_record(
        tmp_path, "\ufeffCONCEPT\t\t\tPOLARITY\tINTENSITY\r\nconcept\t\tnegative\t\t0.06\r\n"
    )
    assert record[:2] == ("concept", 0.06)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_text_release_encoding_is_detected(tmp_path, encoding):
    (tmp_path / "release").write_text(
        "CONCEPT\tPOLARITY\tINTENSITY\ncafé\tpositive\t0.5\n", encoding=encoding
    )
    assert [record[:2] for record in senticnet.read_concepts(tmp_path / "release")] == [("café", 0.5)]


def test_rdf_xml_release_is_parsed(tmp_path):
    assert read_single_record(tmp_path, RDF_XML) == (
        "a_treat",
        0.25,
        [(SG.classicSensitivity, -0.2)],
        (),
        ["gift"],
    )


def test_spreadsheet_release_is_parsed(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(
        ["CONCEPT", "INTROSPECTION", "TEMPER", "ATTITUDE", "SENSITIVITY", "A", "B", "VALUE", "INTENSITY"]
    )
    workbook.active.append(["città", 0, 0.4, 0, 0, "#calmness", None, "positive", 0.4, "paese"])
    workbook.save(tmp_path / "release.xlsx")
    [record] = senticnet.read_concepts(tmp_path / "release.xlsx")
    assert (record.name, record.polarity, record.neighbours) == ("città", 0.4, ["paese"])
    assert dict(record.sentics)[SG.temper] == 0.4


@pytest.mark.parametrize(
    "content", [b"", b"name,age\nAnn,3\n", b"a\tb\tc\n", b"a\tpositive\tnan\n", b"PK\x03\x04", b"<rdf:RDF"]
)
def test_invalid_release_is_rejected_without_creating_store(tmp_path, graph, content):
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(InputError, match="not a SenticNet release"):
        graph.init(senticnet=tmp_path / "other")
    assert not graph.store.path.exists()


def test_default_release_is_senticnet_6(graph):
    knowledge = graph.knowledge()
    assert knowledge.get_value(CONCEPT["abandon"], SG.polarity) == -0.83
    assert knowledge.get_value(CONCEPT["abandon"], SG.primaryMood) == MOOD.sadness
    assert CONCEPT["uncalled-for"] in knowledge.get_values(CONCEPT["abandon"], SG.relatedTo)


def test_prior_comes_from_first_tier_with_value(tmp_path, graph):
    row = "senticnet['{}'] = ['0', '0', '0', '0', '#joy', '#joy', 'positive', '{}', 'zorblax']\n"
    (tmp_path / "tiny.py").write_text(row.format("awful", 0.9) + row.format("glimfy", 0.9))
    graph.init(senticnet=tmp_path / "tiny.py")
    graph.lexicon_set("glimfy", -0.5)
    senses = [(name, "adjective") for name in ("awful", "glimfy", "zorblax", "unheardof")]

    priors = resolve_priors(graph.store.get_snapshot(), senses)
    assert [priors[sense].via for sense in senses[:3]] == ["primitive", "senticnet", "neighbours"]
    assert priors[senses[0]].value < 0 <= priors[senses[1]].value <= 0.9
    assert CONCEPT["glimfy"] in priors[senses[2]].path.split()
    assert senses[3] not in priors
    assert resolve_priors(graph.store.get_snapshot(), senses, corrections=True)[senses[1]][:2] == (
        -0.5,
        "correction",
    )
