"""Tests of page content, without a browser."""

import csv
import html
import io
import re
import time
from urllib.parse import parse_qsl, urlsplit

import pytest

from senticgraph.opinions.reports import Filters
from senticgraph.queries.examples import list_examples
from senticgraph.vocab import CONCEPT, SG
from senticgraph.webui.app import create_app
from senticgraph.webui.pages.circuit import Circuit
from senticgraph.webui.pages.trend import build_trend_chart

BROWSER_HEADERS = {"Accept": "text/html"}


@pytest.fixture(scope="module")
def client(sample_graph):
    return create_app(sample_graph).test_client()


def find_links(page, pattern):
    """Return the URL and text of each link in `page` whose URL matches `pattern`."""
    matches = re.findall(r'<a [^>]*?href="([^"]*)"[^>]*>(.*?)</a>', page, re.DOTALL)
    links = ((html.unescape(href), re.sub("<.*?>", " ", text).strip()) for href, text in matches)
    return [(href, text) for href, text in links if re.search(pattern, href)]


def fetch_page_with_panels(client, path):
    page = client.get(path).text
    return page + "".join(
        client.get(html.unescape(url)).text for url in re.findall('data-load="(.*?)"', page)
    )


def count_quotes(page):
    return page.count('class="quote"') + sum(int(times) - 1 for times in re.findall(r"<b>(\d+) times", page))


def parse_csv_rows(response):
    return list(csv.DictReader(io.StringIO(response.data.decode("utf-8-sig"))))


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/?since=2025-01-15&column.channel=web+shop&by=rating",
        "/?topic=Batteries&by=holder",
        "/?kind=battery",
    ],
)
def test_every_count_links_to_matching_number_of_quotes(client, path):
    quote_links = find_links(fetch_page_with_panels(client, path), "^/quotes")
    counts = {href: int(text.split()[0]) for href, text in quote_links if re.match(r"\d+(\s|$)", text)}
    assert len(counts) > 10
    for href, count in counts.items():
        assert count_quotes(client.get(href).text) == min(count, 25), href
        assert len(parse_csv_rows(client.get(f"/table.csv?table=quotes&{urlsplit(href).query}"))) == count, (
            href
        )


def test_quote_pages_list_each_document_once(client, sample_graph):
    explain_urls, count, url = [], 0, "/quotes"
    while url:
        page = client.get(url).text
        count += count_quotes(page)
        explain_urls += [href for href, _ in find_links(page, r"^/explain\?")]
        url = next((href for href, text in find_links(page, "^/quotes") if text == "Next"), None)
    assert len(explain_urls) == len(set(explain_urls))
    assert count == sample_graph.reports().summary().rows[0]["count"]


def test_table_sparql_matches_csv_download(client, sample_graph):
    paths = ["/", "/?topic=sound", f"/node?iri={CONCEPT.pain}", "/explain?mode=graph&text=Not+very+good"]
    query_urls = {
        href for path in paths for href, _ in find_links(fetch_page_with_panels(client, path), r"^/query\?")
    }
    assert len({dict(parse_qsl(urlsplit(href).query))["table"] for href in query_urls}) >= 9
    for href in query_urls:
        settings = re.search("data-settings='(.*?)'", client.get(href).text)[1]
        result = sample_graph.query(client.application.json.loads(settings)["sparql"])
        downloaded = parse_csv_rows(client.get(href.replace("/query", "/table.csv")))
        assert len(result) >= min(len(downloaded), 10), href
        first_column = [str(row[result.columns[0]]) for row in result]
        assert first_column == [next(iter(row.values())) for row in downloaded[: len(result)]], href


@pytest.mark.parametrize(
    ("path", "status", "expected_text"),
    [
        ("/?since=yesterday", 400, "2025-01-31"),
        ("/?column.nothing=1", 400, "no column"),
        ("/quotes?page=0", 400, "A page is"),
        ("/quotes?label=good", 400, "A label is"),
        ("/explain?text=Good&mode=fast", 400, "mode"),
        ("/explain?document=urn:nothing", 400, "no document"),
        ("/node?iri=a+b", 400, "not an IRI"),
        ("/node?iri=urn:nothing", 404, "says nothing"),
        ("/browse.json?" + "open=urn:a&" * 61, 400, "at most 60"),
        ("/table.csv?table=nothing", 404, "no table"),
        ("/panel?name=../base", 404, "no panel"),
        ("/query?example=nothing", 400, "no example"),
        ("/data/upload?upload=nothing", 404, "choose the file again"),
    ],
)
def test_invalid_url_returns_error_message(client, path, status, expected_text):
    html_response, text_response = client.get(path, headers=BROWSER_HEADERS), client.get(path)
    assert html_response.status_code == text_response.status_code == status
    assert expected_text in html_response.text and html_response.mimetype == "text/html"
    assert expected_text in text_response.text and text_response.mimetype == "text/plain"


def test_circuit_preserves_text_and_sums_to_total(sample_graph):
    text = "The union welcomed the plan. The car 😀 is  very old but it is not expensive."
    record = sample_graph.analyze(text, mode="graph")
    circuits = [Circuit(record, index) for index in range(len(record["sentences"]))]
    assert " ".join("".join(mark.text for mark in circuit.iter_marks()) for circuit in circuits) == text
    assert {"holder", "trigger", "topic"} <= {mark.role for mark in circuits[0].iter_marks()}
    lines = {line.words: line for line in circuits[1].lines}
    assert [gate.symbol for gate in lines["old"].gates] == ["amplifier", "switch"]
    assert [gate.symbol for gate in lines["expensive"].gates] == ["inverter", "switch"]
    assert lines["expensive"].gates[-1].output == pytest.approx(
        lines["expensive"].cue["contribution"], abs=1e-5
    )
    assert circuits[1].context_contribution == pytest.approx(0, abs=1e-6)


def test_context_model_contribution_is_shown_separately(client, sample_graph):
    text = "The battery lasted all of ten minutes before it was useless."
    [sentence] = (record := sample_graph.analyze(text))["sentences"]
    context_terms = sentence["remainder"] + sum(cue["context"] for cue in sentence["cues"])
    assert context_terms and Circuit(record, 0).context_contribution == pytest.approx(context_terms, abs=1e-5)
    assert "From the context model" in client.get("/explain", query_string={"text": text}).text
    assert (
        "From the context model"
        not in client.get("/explain", query_string={"text": text, "mode": "graph"}).text
    )


def test_quote_in_long_document_links_to_its_sentence(graph):
    graph.ingest_texts(["It came on Monday. " * 24 + "The hinge is terrible."], source="long", mode="graph")
    client = create_app(graph).test_client()
    [(href, _)] = find_links(client.get("/quotes?topic=hinge").text, r"^/explain\?")
    url, _, anchor = href.partition("#")
    assert "hinge" in client.get(url).text.partition(f'id="{anchor}"')[2]


def test_text_exceeding_url_limit_is_explained(client):
    text = "The lid is awful. " + "It came in a café’s box on Monday, which we opened at noon. " * 3500
    url = client.post("/explain", data={"text": text, "mode": "graph"}).location
    assert len(url) < 100 and "awful" in client.get(url).text


@pytest.mark.parametrize(
    ("text", "expected_concepts"),
    [("The pricing is a bore.", {"pricing", "bore"}), ("The soup had no taste.", {"no_taste"})],
)
def test_correction_applies_to_displayed_word(graph, text, expected_concepts):
    client = create_app(graph).test_client()
    page = client.get("/explain", query_string={"text": text, "mode": "graph"}).text
    for concept, exact in re.findall(r'name="concept" value="(.*?)"><input [^>]*value="(.*?)"', page):
        client.post("/corrections", data={"do": "set", "concept": concept, "exact": exact, "polarity": "-1"})
    assert expected_concepts & {row["concept"] for row in graph.lexicon_list().rows}
    assert not {"price", "bear", "absence_of"} & {row["concept"] for row in graph.lexicon_list().rows}


def test_trend_chart_leaves_gaps_for_empty_months():
    months = ("2023-11", "2023-12", "2024-02")
    periods = build_trend_chart(
        [{"period": month, "positive": 1, "negative": 0} for month in months], Filters()
    ).periods
    assert [period.centre for period in periods] == [12.5, 37.5, 87.5]
    assert periods[-1].dates == {"since": "2024-02-01", "until": "2024-02-29"}


def test_search_matches_any_word_and_tracks_commits(sample_copy):
    matches = sample_copy.search("BATTERY")
    assert [(node.label, node.kind) for node in matches[:2]] == [("battery", "topic"), ("battery", "concept")]
    assert "battery life" in [node.label for node in sample_copy.search("lif", kind="topic")]
    assert sample_copy.search("zorbl") == []
    sample_copy.topic_rename("battery", "zorblet")
    assert [node.label for node in sample_copy.search("zorbl")] == ["zorblet"]


def test_link_pagination_returns_every_opinion_once(client, sample_graph):
    topic = sample_graph.search("battery", kind="topic")[0].iri
    opinion_iris = []
    for page in range(1, 20):
        view = client.get("/browse.json", query_string={"open": topic, "page": page}).json
        opinion_iris += [edge["source"] for edge in view["edges"] if edge["relation"] == "hasTopic"]
        if not view["nodes"][0]["more"]:
            break
    assert page > 1
    expected = [row["node"] for row in sample_graph.referrers(topic).rows if row["property"] == SG.hasTopic]
    assert sorted(opinion_iris) == sorted(expected)


def test_holder_links_to_opinions_from_all_documents(graph):
    graph.ingest_texts(
        ["Residents said the bridge is ugly.", "Residents said the park is lovely."], source="s"
    )
    [holder] = graph.search("residents", kind="holder")
    opinions = graph.nodes(row["node"] for row in graph.referrers(holder.iri).rows).values()
    assert sorted(opinion.label.partition(":")[0] for opinion in opinions) == ["bridge", "park"]
    assert {row["source"] for row in graph.links(holder.iri).rows} == {opinion.iri for opinion in opinions}


def test_suggested_concept_is_valid_path_endpoint(client):
    concept = client.get("/search?q=overcrowded").json[0]["iri"]
    assert "There is no" not in client.get("/browse.json", query_string={"from": concept, "to": "rude"}).text


@pytest.mark.parametrize(
    ("example", "label", "count_column"),
    [("criticised", "negative", "complaints"), ("praised", "positive", "praises")],
)
def test_example_query_counts_match_reports(sample_graph, example, label, count_column):
    reported = {row["name"]: row[label] for row in sample_graph.reports().topics(label, None).rows}
    rows = sample_graph.query(
        next(item.sparql for item in list_examples() if item.name == f"most_{example}_topics")
    )
    assert (
        [row[count_column] for row in rows]
        == [reported[row["name"]] for row in rows]
        == list(reported.values())[:10]
    )


def test_undo_reverts_only_displayed_change(sample_copy):
    client = create_app(sample_copy).test_client()
    form = {
        "do": "set",
        "concept": "slow",
        "polarity": "0.9",
        "back": "https://example.org//example.org/x?a=1",
    }
    assert client.post("/corrections/preview", data=form).status_code == 200
    assert sample_copy.lexicon_list().rows == []
    redirect_url = client.post("/corrections", data=form).location
    assert redirect_url.startswith("/example.org/x?a=1&")
    sample_copy.lexicon_set("loud", -0.5)
    undo = {"do": "undo", "change": dict(parse_qsl(urlsplit(redirect_url).query))["changed"]}
    assert "no longer the latest" in client.post("/corrections", data=undo).text
    sample_copy.lexicon_undo()
    assert client.post("/corrections", data=undo).status_code == 303
    assert sample_copy.lexicon_list().rows == []


def test_rejected_upload_shows_error_and_can_be_retried(graph):
    client = create_app(graph).test_client()
    file = io.BytesIO(b"date;review\n03/04/2025;The lid is great.\n")
    url = client.post("/data", data={"file": (file, "../отзывы.csv")}).location

    def submit_upload(**choices):
        redirect_url = client.post(url, data={"text": "review", "date": "date", **choices}).location
        while client.get(url.replace("/upload", "/progress")).json["state"] == "running":
            time.sleep(0.05)
        return client.get(redirect_url).text

    error_page = submit_upload()
    assert "Confirm the columns" in error_page and re.search('role="alert">[^<]*03/04/2025', error_page)
    assert "Open the overview" in submit_upload(date_order="day-first")
    assert graph.sources() == ["отзывы"]
    assert graph.reports().summary().rows[0]["first"] == "2025-04-03"
