"""Tests of reports grouped and filtered by the subjects' properties in loaded graphs."""

from dataclasses import asdict, replace

import pytest

from senticgraph import InputError
from senticgraph.opinions.reports import Filters
from senticgraph.vocab import PREFIXES
from senticgraph.webui.app import create_app

EX = "https://shop.example/"
PREFIX_DECLARATIONS = "".join(
    f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in (PREFIXES | {"ex": EX}).items()
)
CATALOGUE = """
ex:p1 ex:family ex:f1 ; ex:price 300 ; ex:rating "top" ; ex:tag "new", "sale" ; ex:code 1 .
ex:p2 ex:family ex:f2 ; ex:price 80 ; ex:tag "sale", "Angebot"@de ; <https://other.example/code> 2 .
ex:f1 skos:prefLabel "Handy"@de, "Mobile"@en .
ex:family rdfs:label "Product line" .
"""
# Third-party data that uses the same vocabularies as the store.
THIRD_PARTY_DATA = """
<> dct:date "last spring" ; dct:language "en" ; rdfs:label "Annabel Quist" .
ex:text a nif:Context ; nif:isString "The battery is terrible." ; dct:date "2020"^^xsd:gYear ; dct:language "fr" ;
    marl:hasOpinion ex:view ; prov:wasAttributedTo ex:ann .
ex:view a marl:Opinion ; marl:extractedFrom ex:text .
ex:ann rdfs:label "Annabel Quist" .
ex:battery a skos:Concept ; skos:prefLabel "battery" ; skos:topConceptOf ex:scheme ; skos:broader ex:power .
"""


@pytest.fixture
def load_turtle(reviews_copy, tmp_path):
    def load_turtle(turtle):
        (tmp_path / "own.ttl").write_text(PREFIX_DECLARATIONS + turtle)
        reviews_copy.load(tmp_path / "own.ttl")

    return load_turtle


@pytest.fixture
def linked_graph(reviews_copy, load_turtle):
    load_turtle(CATALOGUE)
    reviews_copy.link_accept("Phone", EX + "p1")
    reviews_copy.link_accept("Speaker", EX + "p2")
    return reviews_copy


def get_group_sizes(report):
    return {group.title: group.totals["count"] for group in report.groups}


def test_linked_property_groups_match_subject_groups(linked_graph):
    by_family, by_subject = linked_graph.report("family"), linked_graph.report("subject")
    assert get_group_sizes(by_family) == {"family Mobile": 4, "family f2": 4, "no family": 2}
    for family_group, subject_group in zip(by_family.groups, by_subject.groups, strict=True):
        assert replace(family_group, values={}) == replace(subject_group, values={})
    assert get_group_sizes(linked_graph.report("tag")) == {"tag new": 4, "tag sale": 8, "no tag": 2}
    assert "rating 5" in get_group_sizes(linked_graph.report("rating"))
    assert "subject.rating top" in get_group_sizes(linked_graph.report("subject.rating"))
    for name, expected_message in [("code", "several properties"), ("colour", "links give .*family")]:
        with pytest.raises(InputError, match=expected_message):
            linked_graph.report(name)


@pytest.mark.parametrize(
    ("filters", "subjects"),
    [
        (Filters(where=["family=mobile"]), ["Phone"]),
        (Filters(where=[f"{EX}family={EX}f1", "Product line=f2"]), ["Phone", "Speaker"]),
        (Filters(where=["family!=f1"]), ["Speaker"]),
        (Filters(where=["price<100"], cells={"rating": "5"}), ["Speaker"]),
        (Filters(cells={"tag": "sale"}, subject="phone"), ["Phone"]),
        (Filters(where=["family=garden"]), []),
    ],
)
def test_linked_property_filters_subjects(linked_graph, filters, subjects):
    rows = linked_graph.reports(filters).breakdown("subject").rows
    assert [(row["value"], row["count"]) for row in rows] == [(subject, 4) for subject in subjects]


def test_overview_compares_by_linked_property(linked_graph):
    panel = create_app(linked_graph).test_client().get("/panel?name=compare&by=family").text
    assert all(word in panel for word in ("Mobile", "subject.rating"))


def test_third_party_data_in_shared_vocabularies_does_not_affect_reports(reviews_copy, load_turtle):
    def build_reports():
        filters = [Filters(), Filters(holder="Annabel Quist"), Filters(words=["battery"])]
        return [
            asdict(reviews_copy.report(by, report_filters))
            for by in (None, "week", "holder")
            for report_filters in filters
        ]

    before = build_reports()
    load_turtle(THIRD_PARTY_DATA)
    for actual, expected in zip(build_reports(), before, strict=True):
        assert actual == expected
