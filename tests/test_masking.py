"""E-mail addresses, phone numbers and card numbers inside texts are exported only on request."""

import io
import random
import re
from urllib.parse import unquote

import pytest

from senticgraph import Document
from senticgraph.masking import mask_text
from senticgraph.opinions.reports import formats
from senticgraph.vocab import compute_digest
from senticgraph.webui.app import create_app
from senticgraph.webui.settings import Settings

PERSONAL_VALUES = [
    "ida.brandt@example.org",
    "josé+shop@firma.local",
    "202-555-0187",
    "(202) 555 0187",
    "+44 20 7946 0321",
    "07700 900456",
    "555-0187",
    "06 12 34 56 78",
    "5555 5555 5555 4444",
    "378282246310005",
]
TEXTS = [
    "The refund is terribly late, so call 202-555-0187 or write to Ida.Brandt@example.org.",
    "I hate (303) 555-0162, and my card 5555 5555 5555 4444 was declined.",
    "The desk helpdesk-zq@example.org is useless.",
]
FRAGMENTS = ["0187", "0162", "4444", "brandt", "helpdesk-zq"]


def find_fragments(output):
    """Return the `FRAGMENTS` that occur in `output`, ignoring digits inside scores and hashes."""
    text = unquote(output).lower()
    return [fragment for fragment in FRAGMENTS if re.search(rf"(?<![\da-f])(?<!\d\.){fragment}\b", text)]


@pytest.fixture
def personal_graph(graph):
    graph.ingest_texts(TEXTS, source="tickets")
    return graph


def export_nquads(graph, **options):
    output = io.BytesIO()
    graph.export(output, format="nq", **options)
    return output.getvalue().decode()


@pytest.mark.parametrize("value", PERSONAL_VALUES)
def test_value_is_masked_in_any_context(value):
    generator = random.Random(value)
    for _ in range(10):
        before = generator.choice(["", "Call ", "On 2025-02-01 I wrote to ", "tel:", "Line one\n"])
        after = generator.choice(["", ".", ", thanks", " today", "!\nBye"])
        masked = mask_text(before + value + after)
        assert masked == before + re.sub(r"\S", "*", value) + after


@pytest.mark.parametrize(
    "text",
    [
        "Paid 1,250,000 on 2025-02-01 10:30",
        "Order 12345678 of 12.03.2024",
        "2015-2016, 3 @ 2.50",
        "@united 4/5 v2.10.3",
    ],
)
def test_dates_and_amounts_are_not_masked(text):
    assert mask_text(text) == text


@pytest.mark.parametrize("options", [{}, {"source": "tickets"}, {"emotions": True}])
def test_export_is_masked_with_valid_offsets(personal_graph, tmp_path, options):
    assert find_fragments(export_nquads(personal_graph, personal=True, **options)) == FRAGMENTS
    masked = export_nquads(personal_graph, **options)
    assert find_fragments(masked) == []
    assert "The refund is terribly late, so call ************ or" in masked
    (tmp_path / "masked.nq").write_text(masked)
    assert personal_graph.check(tmp_path / "masked.nq").problems == []


def test_topic_containing_personal_data_is_renamed(personal_graph):
    [opinion] = (row["iri"] for row in personal_graph.rows(per="opinion") if "useless" in row["sentence"])
    personal_graph.opinion_set(opinion, topic="helpdesk-zq@example.org", holder="helpdesk-zq@example.org")
    assert find_fragments(export_nquads(personal_graph, emotions=True)) == []
    assert find_fragments(formats.render(personal_graph.report(), "html")) == []
    with personal_graph.public() as public:
        assert find_fragments(export_nquads(public, scope="opinions", personal=True)) == []
        assert len(public.reports().topics().rows) == len(personal_graph.reports().topics().rows)


def test_html_report_is_masked(personal_graph, cli):
    assert find_fragments(cli("report", "--format=html", "--by=source").stdout) == []
    assert find_fragments(cli("report", "--format=html", "--personal").stdout)


def test_public_server_is_masked(personal_graph):
    client = create_app(personal_graph, Settings(public=True)).test_client()
    query = "SELECT * { GRAPH ?d { ?d a sg:Document . ?s ?p ?o } }"
    pages = [
        client.get("/sparql", query_string={"query": query}),
        client.get("/quotes"),
        client.get("/export?personal=1"),
    ]
    pages += [client.get("/explain", query_string={"document": row["iri"]}) for row in personal_graph.rows()]
    assert {page.status_code for page in pages} == {200}
    assert find_fragments("".join(page.text for page in pages)) == []
    assert "so call ************" in pages[0].text


def test_document_iri_does_not_confirm_a_guessed_id(graph):
    graph.ingest_texts([Document("The lid is awful.", key="ida@example.org")], source="tickets")
    with graph.public() as public:
        guesses = [
            compute_digest("tickets", "ida@example.org"),
            public.store.minter.mint_document("tickets", "ida@example.org"),
        ]
    assert not any(guess in export_nquads(graph) for guess in guesses)
