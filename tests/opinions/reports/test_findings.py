"""Shares, drivers, changes and rows, on reviews with known ground truth."""

import csv
import datetime
import io
import json

import openpyxl
import pytest
from python_calamine import CalamineWorkbook

from senticgraph import Document, InputError
from senticgraph.opinions.reports import Comparison, Filters, formats
from senticgraph.opinions.reports.themes import select_theme_quotes


def test_theme_counts_respondents_and_quotes_are_unique(coded_hotels):
    report = coded_hotels.report()
    staff = next(theme for theme in report.themes if theme["theme"] == "staff")
    complaint_rows = [
        row for row in coded_hotels.rows() if "rude" in row["text"] or "unfriendly" in row["text"]
    ]
    assert staff["complaints"] == len(complaint_rows)
    assert staff["share"] == pytest.approx(len(complaint_rows) / report.complaints)
    assert len(
        select_theme_quotes(coded_hotels.reports(Filters(theme="Staff")), "negative", 1000).rows
    ) == len(complaint_rows)
    quotes = [quote for theme in report.themes for quote in theme["quotes"]]
    assert len(quotes) == len(set(quotes)) >= 12


def test_groups_have_separate_themes_and_quotes(coded_hotels):
    totals = {theme["theme"]: theme["complaints"] for theme in coded_hotels.report().themes}
    groups = coded_hotels.report("subject").groups
    for name in ("staff", "wifi"):
        group_themes = [theme for group in groups for theme in group.themes if theme["theme"] == name]
        assert sum(theme["complaints"] for theme in group_themes) == totals[name]
        assert [len(theme["quotes"]) for theme in group_themes] == [3, 3]
    by_theme = {group.values["theme"]: group.complaints for group in coded_hotels.report("theme").groups}
    assert by_theme["wifi"] == totals["wifi"]


def test_known_effects_are_estimated_with_intervals(coded_hotels):
    report = coded_hotels.report()
    assert report.driver_column == "Rating"
    assert [row["theme"] for row in report.drivers] == ["staff", "bathroom", "breakfast", "wifi"]
    for row, expected_effect in zip(report.drivers, (-2, -1, -0.5, 0), strict=True):
        assert row["effect"] == pytest.approx(expected_effect, abs=0.1)
        assert row["low"] < row["effect"] < row["high"] < row["low"] + 0.3
    with pytest.raises(InputError, match="holds no numbers"):
        coded_hotels.report(drivers="Booking")


def test_only_known_change_is_detected(coded_hotels):
    [change] = coded_hotels.report().changes
    assert (change["theme"], change["after_name"]) == ("wifi", "from 2025-04")
    assert (change["before"], change["after"]) == pytest.approx((0.2, 0.6), abs=0.08)
    for comparison in (
        Comparison(split=datetime.date(2025, 4, 1)),
        Comparison("quarter", "2025-Q1", "2025-q2"),
    ):
        assert [row["after"] for row in coded_hotels.report(changes=comparison).changes] == [change["after"]]
    assert coded_hotels.report(changes=Comparison("subject", "North", "South")).changes == []


@pytest.mark.parametrize("seed", [1, 2])
def test_shuffled_dates_produce_no_change(graph, write_reviews_file, tmp_path, seed):
    graph.ingest(write_reviews_file(tmp_path / "shuffled.csv", 400, seed, shuffled=True))
    report = graph.report()
    assert report.themes and report.changes == []


def test_themes_precede_topics_in_every_format(coded_hotels, cli):
    store = f"--store={coded_hotels.folder}"
    report_json = json.loads(cli("report", "--drivers=rating", "--changes", "--format=json", store).stdout)
    assert report_json["drivers"][0].keys() == {"theme", "effect", "low", "high", "documents"}
    assert report_json["changes"][0].keys() >= {"theme", "before", "after", "p"}
    text = cli("report", "--changes", store).stdout
    assert text.index("▲") < text.index("Criticised")
    page = formats.render(coded_hotels.report(), "html")
    assert (
        page.index("What people complain about") < page.index("takes off Rating") < page.index("Most praised")
    )


def test_rows_reproduce_input_table_in_order(coded_hotels, hotels, cli, tmp_path):
    with (hotels.folder.parent / "hotels.csv").open(newline="") as file:
        original = list(csv.DictReader(file))
    store = f"--store={coded_hotels.folder}"
    rows = list(csv.DictReader(io.StringIO(cli("rows", store).stdout)))
    assert [{name: row[name] for name in original[0]} for row in rows] == original
    assert [row["row"] for row in rows] == [str(number) for number in range(1, 401)]

    lines = cli("rows", "--format=jsonl", "--where=Rating<=2", "--theme=staff", store).stdout.splitlines()
    assert lines and all(
        "staff" in row["themes"] and float(row["Rating"]) <= 2 for row in map(json.loads, lines)
    )
    cli("rows", "--per=opinion", "-o", "opinions.xlsx", store)
    header, *cells = openpyxl.load_workbook(tmp_path / "opinions.xlsx").active.values
    assert len(cells) == coded_hotels.query("SELECT (COUNT(*) AS ?n) { ?o a sg:Opinion }")[0]["n"]
    assert isinstance(cells[0][header.index("Rating")], float | int)


def test_rows_combine_topic_and_theme_filters(coded_hotels):
    texts = [row["text"] for row in coded_hotels.rows(Filters(topic="shower", theme="bathroom"))]
    assert texts == [row["text"] for row in coded_hotels.rows() if "shower" in row["text"]] != []


def test_row_export_preserves_cell_types(graph, cli, tmp_path):
    (tmp_path / "a.csv").write_text("text,label,zip,balance\n=1+1 is an awful sum,mine,007,-5\n")
    graph.ingest(tmp_path / "a.csv")
    [row] = csv.DictReader(io.StringIO(cli("rows").stdout))
    assert (row["text"][:2], row["label (file)"], row["balance"]) == ("'=", "mine", "-5")
    cli("rows", "-o", "a.xlsx")
    header, cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active.rows
    written = {name.value: (cell.value, cell.data_type) for name, cell in zip(header, cells, strict=True)}
    assert (written["text"][1], written["zip"], written["balance"]) == ("s", ("007", "s"), (-5, "n"))


def test_workbook_cells_round_trip_or_are_rejected(graph, cli, tmp_path):
    graph.ingest_texts([Document("It is awful.", columns={"sku_x0042_": "SKU_x0041_1"})], source="short")
    cli("rows", "-o", "rows.xlsx")
    header, cells = (
        CalamineWorkbook.from_path(tmp_path / "rows.xlsx")
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    assert (header[-1], cells[-1]) == ("sku_x0042_", "SKU_x0041_1")
    graph.ingest_texts([Document("It is long.", columns={"log": "x" * 40_000})], source="long")
    assert "'log' in row 1 has 40,000 characters" in cli("rows", "-o", "long.xlsx", check=False).stderr
    assert not (tmp_path / "long.xlsx").exists()


def test_rows_preserve_raw_date_cell(graph, tmp_path):
    (tmp_path / "a.csv").write_text("comment,time\nThe lid leaks.,5/26/2019 08:01\n")
    graph.ingest(tmp_path / "a.csv")
    assert [row["time"] for row in graph.rows(Filters(since=datetime.date(2019, 5, 26)))] == [
        "5/26/2019 08:01"
    ]
