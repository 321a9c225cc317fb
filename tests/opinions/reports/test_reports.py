import csv
import datetime
import gc
import io
import json
import re
from collections import Counter
from html.parser import HTMLParser

import pytest

from senticgraph.document import Document
from senticgraph.errors import InputError
from senticgraph.opinions.reports import Filters, formats, tables
from senticgraph.sample import SAMPLE
from senticgraph.store import query_cache
from senticgraph.vocab import G

ALL_DATES_FILTER = Filters(since=datetime.date(2000, 1, 1))
"""A filter that matches the whole sample, but forces the queries that scan every opinion."""
GRADES = ("strongly_negative", "negative", "neutral", "positive", "strongly_positive")
ROWS = list(csv.DictReader(SAMPLE.read_text("utf-8").splitlines()))


def get_names(table):
    return [row["name"] for row in table.rows]


def assert_count_index_matches_scan(graph):
    indexed, scanned = graph.reports(), graph.reports(ALL_DATES_FILTER)
    for get_table in (
        lambda reports: reports.summary(),
        lambda reports: reports.trend(),
        *(lambda reports, by=by: reports.breakdown(by) for by in ("subject", "source", "day")),
        *(lambda reports, side=side: reports.topics(side, None) for side in ("positive", "negative", None)),
    ):
        assert "g:tallies" in get_table(indexed).sparql
        assert "g:tallies" not in get_table(scanned).sparql
        assert get_table(indexed).rows == [pytest.approx(row, abs=1e-5) for row in get_table(scanned).rows]


def test_overview_reports_expected_sample_topics_and_trends(sample_graph):
    report = sample_graph.report(limit=5)
    praised, criticised = (
        {row["name"]: row for row in side} for side in (report.groups[0].praised, report.groups[0].criticised)
    )
    assert report.summary["count"] == len(ROWS)
    assert {"sound", "coffee"} <= praised.keys()
    assert {"app", "battery"} <= criticised.keys()
    assert criticised["battery"]["negative_mean"] < 0 < praised["sound"]["positive_mean"]
    assert [row["period"] for row in report.trend] == [f"2025-0{month}" for month in range(1, 7)]
    assert all(any(quote in row["text"] for row in ROWS) for quote in criticised["app"]["quotes"])
    trends = {row["name"]: row["trend"] for row in sample_graph.reports().topics(limit=None).rows}
    assert trends["app"] < 0 < trends["lid"]


def test_count_index_matches_scan_after_each_change(sample_copy, tmp_path):
    graph, extra = sample_copy, tmp_path / "extra.csv"
    assert_count_index_matches_scan(graph)
    for text in ("The battery life is wonderful.", "The strap is awful."):
        extra.write_text(f"id,date,product,text\n1,2025-07-01,Watch,{text}\n")
        graph.ingest(extra, id_column="id", mode="graph")
        assert_count_index_matches_scan(graph)
    for change in (
        lambda: graph.lexicon_set("great", -1),
        lambda: graph.topic_merge("strap", "battery life"),
        lambda: graph.topic_rename("battery", "Power"),
        lambda: graph.remove("sample"),
        graph.lexicon_undo,
    ):
        change()
        assert_count_index_matches_scan(graph)
    graph.remove("extra")
    assert not graph.query(f"ASK {{ GRAPH <{G.tallies}> {{ ?s ?p ?o }} }}")


@pytest.mark.parametrize("removed", ["subjects", "nouns"])
def test_removing_source_restores_shared_topics(graph, twin, contents, removed):
    day = datetime.date(2025, 1, 1)
    sources = {
        "subjects": [Document("It is terrible.", date=day, subject="travel mug")],
        "nouns": [Document("The travel mug is awful.", date=day)],
    }
    for name, documents in sources.items():
        for target_graph in [graph] if name == removed else [graph, twin]:
            target_graph.ingest_texts(documents, source=name, mode="graph")
    graph.remove(removed)
    assert contents(graph) == contents(twin)
    assert_count_index_matches_scan(graph)


def test_existing_opinions_are_regrouped_under_new_broader_topic(graph, tmp_path):
    file = tmp_path / "a.csv"
    file.write_text("date,product,text\n2025-01-01,travel mug,It is terrible.\n")
    graph.ingest(file, mode="graph")
    assert get_names(graph.reports().topics()) == ["travel mug"]
    file.write_text("date,text\n2025-01-02,The travel mug is awful.\n")
    graph.ingest(file, mode="graph")
    assert get_names(graph.reports().topics()) == ["mug"]
    assert_count_index_matches_scan(graph)


@pytest.mark.parametrize(
    ("filters", "predicate"),
    [
        (Filters(subject="Chime Speaker"), lambda row: row["product"] == "Chime Speaker"),
        (Filters(source="sample", until=datetime.date(2025, 2, 28)), lambda row: row["date"] < "2025-03"),
        (
            Filters(cells={"Rating": "1", "channel": "web shop"}),
            lambda row: (row["rating"], row["channel"]) == ("1", "web shop"),
        ),
        (
            Filters(subject=["chime speaker", "DRIFT HEADPHONES"]),
            lambda row: row["product"][:1] in ("C", "D"),
        ),
        (Filters(where=["Rating=1", "rating=2"]), lambda row: row["rating"] in ("1", "2")),
        (
            Filters(where=["Rating<=2", "rating != 1", "Channel=WEB SHOP"]),
            lambda row: (row["rating"], row["channel"]) == ("2", "web shop"),
        ),
        (Filters(words=["BATTER", "new app"]), lambda row: re.search("batter|new app", row["text"].lower())),
        (Filters(words=["(.*"]), lambda row: False),
        (Filters(source="other"), lambda row: False),
        (Filters(subject='x" } } DROP ALL #'), lambda row: False),
    ],
)
def test_filters_select_exactly_matching_rows(sample_graph, filters, predicate):
    reports = sample_graph.reports(filters)
    expected = sorted(row["text"] for row in ROWS if predicate(row))
    assert reports.summary().rows[0]["count"] == len(expected)
    assert sorted(row["quote"] for row in reports.documents(limit=500).rows) == expected


def test_topic_counts_match_quotes(sample_graph):
    for row in sample_graph.reports().topics().rows:
        reports = sample_graph.reports(Filters(topic=row["name"]))
        assert Counter(quote["label"] for quote in reports.quotes(limit=500).rows) == +Counter(
            {label: row[label] for label in ("positive", "negative", "neutral")}
        )
    assert (
        reports.quotes(limit=2).rows + reports.quotes(limit=2, offset=2).rows == reports.quotes(limit=4).rows
    )


def test_query_cache_is_invalidated_by_write(sample_copy, monkeypatch):
    monkeypatch.setattr(query_cache, "SLOW_SECONDS", 0)
    first = sample_copy.report("subject")
    cache_directory = sample_copy.store.acquire_lease().path / "answers"
    assert any(cache_directory.iterdir())
    assert sample_copy.report("subject") == first
    sample_copy.ingest_texts(["The lid is awful."], source="more")
    assert sample_copy.report("subject").summary["count"] == first.summary["count"] + 1
    gc.collect()
    assert not cache_directory.exists()


@pytest.mark.parametrize("limit", [2, 30])
def test_skipping_rare_topics_preserves_ranking(sample_graph, monkeypatch, limit):
    expected = sample_graph.reports().topics("negative", limit).rows
    monkeypatch.setattr(tables, "_DOCUMENTS_PER_COMMON_OPINION", 40)
    assert sample_graph.reports().topics("negative", limit).rows == expected


def test_narrower_topics_are_counted_under_broader_topic(sample_graph):
    narrower = sample_graph.reports(Filters(topic="the batteries")).narrower()
    assert {"battery", "battery life"} <= set(get_names(narrower))
    index = {row["name"]: row["count"] for row in sample_graph.reports().topics(limit=None).rows}
    assert "battery life" not in index
    assert index["battery"] == sum(row["count"] for row in narrower.rows)


def test_kind_filter_includes_subtypes(graph):
    texts = ["The Jeep is excellent.", "The sedan is terrible.", "The soup is excellent."]
    graph.ingest_texts(texts, source="texts", mode="graph")
    assert sorted(get_names(graph.reports(Filters(kind="cars")).topics())) == ["jeep", "sedan"]


def test_topics_are_case_insensitive(graph):
    texts = [f"I really love my {name}." for name in ("Echo", "echo", "ECHO")]
    graph.ingest_texts(texts, source="texts")
    assert [(row["name"], row["count"]) for row in graph.reports().topics().rows] == [("echo", 3)]
    assert len(graph.reports(Filters(topic="ECHO")).quotes().rows) == 3


def test_holder_filter_selects_only_that_holder(sample_graph):
    counts = {row["value"]: row["count"] for row in sample_graph.reports().breakdown("holder").rows}
    executive = next(name for name in counts if "executive" in name)
    for holder, texts in (
        (executive, [row["text"] for row in ROWS if "chief executive" in row["text"]]),
        ("shopper52", [row["text"] for row in ROWS if row["author"] == "shopper52"]),
    ):
        quotes = sample_graph.reports(Filters(holder=holder)).quotes().rows
        assert [row["holder"] for row in quotes] == [holder] * counts[holder]
        assert all(row["quote"] in " ".join(texts) for row in quotes)


def test_attitude_grades_sum_to_one_and_match_sample(sample_graph):
    grades = {row["name"]: row for row in sample_graph.reports().attitudes().rows}
    assert all(sum(row[grade] for grade in GRADES) == pytest.approx(1) for row in grades.values())
    assert grades["sound"]["positive"] + grades["sound"]["strongly_positive"] > 0.7
    assert grades["battery"]["negative"] + grades["battery"]["strongly_negative"] > 0.6
    assert 1 >= grades["lid"]["divisive"] > 0.5 > grades["sound"]["divisive"]
    by_holder = sample_graph.reports(Filters(topic="lid")).attitudes(by_holder=True, limit=None).rows
    assert sum(row["count"] for row in by_holder) == grades["lid"]["count"] > by_holder[0]["count"]


def test_approved_harmful_event_is_negative_for_participant(graph):
    graph.ingest_texts(["I am glad the minister was dismissed."], source="news", mode="graph")
    assert get_names(graph.reports().topics("positive")) == ["dismiss minister"]
    assert [(row["name"], row["negative"]) for row in graph.reports().subtopics().rows] == [("minister", 1)]


@pytest.mark.parametrize(("key", "column"), [("subject", "product"), ("rating", "rating")])
def test_group_totals_match_filtered_report(sample_graph, key, column):
    groups = sample_graph.report(key).groups
    assert {group.values[key] or "": group.totals["count"] for group in groups} == Counter(
        row[column] for row in ROWS
    )
    value = groups[0].values[key]
    filters = Filters(subject=value) if key == "subject" else Filters(cells={key: value})
    assert [(row["name"], row["negative"]) for row in groups[0].criticised] == [
        (row["name"], row["negative"]) for row in sample_graph.reports(filters).topics("negative").rows
    ]


def test_grouping_by_two_keys_keeps_largest_groups(sample_graph):
    cells = Counter((row["product"] or None, row["date"][:7]) for row in ROWS)
    report = sample_graph.report(["subject", "month"], groups=5)
    assert (len(report.groups), report.groups_left_out) == (5, len(cells) - 5)
    assert all(cells[tuple(group.values.values())] == group.totals["count"] for group in report.groups)
    with pytest.raises(InputError, match=r"no column 'colour': the columns are .* rating"):
        sample_graph.report("colour")


def test_table_sparql_reproduces_rows(sample_graph):
    for reports in (sample_graph.reports(), sample_graph.reports(Filters(subject="Chime Speaker"))):
        table = reports.topics("negative")
        assert list(sample_graph.query(table.sparql)) == table.rows != []


def test_user_text_is_escaped_in_every_format(graph, tmp_path, cli):
    with (tmp_path / "a.csv").open("w", newline="") as file:
        hostile = "=1+1 <script>alert(1)</script>\x1b[31m"
        csv.writer(file).writerows(
            [["product", "text"], [hostile, "@SUM(1) the <img src=x> lid is terrible"]]
        )
    graph.ingest(tmp_path / "a.csv", mode="graph")
    report = graph.report("subject")
    rows = list(csv.reader(io.StringIO(formats.render(report, "csv"))))
    assert [row[0][:5] for row in rows[1:]] == ["'=1+1"] * 2
    assert rows[-1][rows[0].index("quotes")].startswith("'@SUM")
    assert json.loads(formats.render(report, "json"))["groups"][0]["values"] == {"subject": hostile}
    tags, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.add(tag)
    parser.feed(formats.render(report, "html"))
    assert "table" in tags
    assert not tags & {"script", "img", "link"}
    assert "\x1b" not in cli("report", "--by", "subject").stdout


def test_empty_store_produces_empty_report(graph):
    graph.init()
    for report in (graph.report(), graph.report("month")):
        assert "0 documents" in formats.render(report, "html")
        assert report.trend == []


def test_non_english_text_is_counted_as_unscored(graph, cli):
    day, german_text = (
        datetime.date(2025, 1, 1),
        "Das Essen war leider kalt und die Bedienung sehr unfreundlich.",
    )
    graph.ingest_texts([Document(text, date=day) for text in ("The soup is awful.", german_text)], source="s")
    assert graph.analyze(german_text)["label"] == "unscored"
    for summary in (graph.report().summary, graph.report("month").groups[0].totals):
        assert (summary["count"], summary["neutral"], summary["unscored"]) == (2, 0, 1)
        assert summary["mean"] == pytest.approx(graph.analyze("The soup is awful.")["polarity"], abs=1e-5)
    assert [row["quote"] for row in graph.reports().documents("unscored").rows] == [german_text]
    assert "1 unscored" in cli("report").stdout
    assert_count_index_matches_scan(graph)


def test_subject_is_excluded_from_criticised_topics(graph):
    texts = [
        ("KFC", "KFC is terrible."),
        ("KFC", "Awful."),
        ("KFC", "The soup is bad."),
        ("Hut", "KFC is awful."),
    ]
    graph.ingest_texts([Document(text, subject=subject) for subject, text in texts], source="s")
    assert get_names(graph.reports().topics("negative")) == ["soup"]
    assert graph.reports(Filters(topic="kfc")).summary().rows[0]["count"] == 3


def test_repeated_filter_values_are_combined_with_or(sample_graph, cli):
    output = cli(
        "report", "--where=rating=1", "--where=Rating=2", "--format=json", f"--store={sample_graph.folder}"
    )
    assert json.loads(output.stdout)["summary"]["count"] == sum(row["rating"] in ("1", "2") for row in ROWS)


@pytest.mark.parametrize(("key", "first", "groups"), [("quarter", "2025-Q1", 2), ("week", "2025-W01", 26)])
def test_breakdown_by_week_and_quarter(sample_graph, key, first, groups):
    rows = sample_graph.reports().breakdown(key).rows
    assert (rows[0]["value"], sum(row["count"] for row in rows)) == (first, len(ROWS))
    assert groups - 2 <= len(rows) <= groups


def test_criticism_preserves_holder_and_target_spelling(graph):
    texts = [
        "Ada Marsh criticised John Hale.",
        "John Hale spoke on Monday. Ada Marsh condemned Hale.",
        "John Hale praised Ada Marsh.",
        "I hate John Hale.",
    ]
    graph.ingest_texts(texts, source="news")
    [row] = graph.reports().criticism().rows
    assert (row["holder"], row["target"], row["documents"]) == ("Ada Marsh", "John Hale", 2)
    quotes = graph.reports(Filters(holder=row["holder"], topic=row["target"])).quotes().rows
    assert len(quotes) == 2
