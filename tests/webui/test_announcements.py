"""Tests that pages report the effect of a change and have no other side effects."""

import io
import re

import pytest

from senticgraph.webui.app import create_app

TRIPLE = '<urn:example:{}> <urn:example:rate> "0.00004"^^<http://www.w3.org/2001/XMLSchema#double> .'


@pytest.fixture
def client(sample_copy):
    return create_app(sample_copy).test_client()


def load_file(client, name, node):
    upload = {"file": (io.BytesIO(TRIPLE.format(node).encode()), name)}
    return client.post("/data/load", data=upload, follow_redirects=True).text


def test_loaded_file_replaces_only_graph_of_same_file_name(client, sample_copy):
    for name in ("cuisines.ttl", "cuisines.nt"):
        assert "has replaced" not in load_file(client, name, name)
    assert "has replaced" in load_file(client, "cuisines.nt", "newer")
    nodes = sample_copy.query("SELECT ?node { ?node <urn:example:rate> [] } ORDER BY ?node")
    assert [row["node"] for row in nodes] == ["urn:example:cuisines.ttl", "urn:example:newer"]


def test_small_loaded_number_keeps_its_digits(client, cli):
    load_file(client, "rates.nt", "a")
    assert ">0.00004<" in client.get("/node?iri=urn:example:a").text
    assert "4e-05" in cli("query", "SELECT ?rate { [] <urn:example:rate> ?rate }").stdout


def test_edited_correction_replaces_the_old_one(client, sample_copy):
    sample_copy.lexicon_set("loud", -0.8, "battery")
    page = client.get("/corrections?concept=loud&topic=battery").text
    form = page[page.index('id="set"') : page.index('id="merge"')]
    hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form))
    client.post("/corrections", data=hidden | {"concept": "loud", "topic": "sound", "polarity": "-0.8"})
    assert [row["topic"] for row in sample_copy.lexicon_list().rows] == ["sound"]
    sample_copy.lexicon_undo()
    assert [row["topic"] for row in sample_copy.lexicon_list().rows] == ["battery"]


def test_repeated_theme_edit_offers_no_undo(client, sample_copy):
    form = {"do": "hide", "theme": sample_copy.theme_list()[0]["theme"]}
    assert "<button>Undo</button>" in client.post("/themes", data=form, follow_redirects=True).text
    repeated = client.post("/themes", data=form, follow_redirects=True).text
    assert "Nothing changed" in repeated
    assert "<button>Undo</button>" not in repeated
