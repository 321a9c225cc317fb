"""Effects, shares and changes on confounded data."""

import csv
import random

import pytest

from senticgraph.opinions.reports import Comparison, Filters, formats
from senticgraph.opinions.reports.themes import select_theme_quotes

COMPLAINTS = {
    "staff": "The staff were rude.",
    "wifi": "The wifi was slow.",
    "bathroom": "The bathroom was filthy.",
}
PRAISE = "The breakfast was delicious."


@pytest.fixture
def ingest_with_codebook(graph, tmp_path, codebook):
    def ingest_files(**files):
        for name, rows in files.items():
            with (tmp_path / f"{name}.csv").open("w", newline="") as file:
                writer = csv.DictWriter(file, list(rows[0]))
                writer.writeheader()
                writer.writerows(rows)
            texts = [header for header in rows[0] if header in ("comment", "cons", "advice")]
            graph.ingest(tmp_path / f"{name}.csv", text_column=texts, allow_repeats=True)
        graph.theme_import(codebook)

    return ingest_files


def generate_reviews(seed, format_rating=str, wifi_rate=0.3):
    """Return reviews in which staff complaints cost two points, and correlated wifi complaints cost none."""
    generator = random.Random(seed)
    rows = []
    for _ in range(120):
        has_staff = generator.random() < 0.4
        has_wifi = generator.random() < wifi_rate + 0.3 * has_staff
        sentences = [PRAISE, COMPLAINTS["staff"] * has_staff, COMPLAINTS["wifi"] * has_wifi]
        rating = generator.choice([4, 5]) - 2 * has_staff
        rows.append({"comment": " ".join(filter(None, sentences)), "rating": format_rating(rating)})
    return rows


def get_effects(report):
    return {row["theme"]: row["effect"] for row in report.drivers}


def test_effect_is_independent_of_filters_and_hidden_themes(graph, ingest_with_codebook):
    ingest_with_codebook(reviews=generate_reviews(0))
    effects = get_effects(graph.report())
    assert effects == pytest.approx({"staff": -2, "wifi": 0}, abs=0.25)
    assert get_effects(graph.report(filters=Filters(theme="wifi"))) == pytest.approx(
        {"wifi": effects["wifi"]}
    )
    assert get_effects(graph.report(filters=Filters(topic="wifi"))) == pytest.approx(effects)
    graph.theme_hide("staff")
    assert get_effects(graph.report()) == pytest.approx({"wifi": effects["wifi"]})


@pytest.mark.parametrize("template", ["{}/{}", "{}"])
def test_ratings_of_two_scales_are_converted(graph, ingest_with_codebook, template):
    ingest_with_codebook(
        shop=generate_reviews(1, lambda rating: template.format(rating, 5), wifi_rate=0.6),
        site=generate_reviews(2, lambda rating: template.format(2 * rating, 10), wifi_rate=0),
    )
    report = graph.report()
    assert get_effects(report) == pytest.approx({"staff": -2, "wifi": 0}, abs=0.25)
    assert "out of 5" in report.notes["drivers"][0]


def test_binary_column_has_effects(graph, ingest_with_codebook):
    rows = generate_reviews(3, lambda rating: "Yes" if rating > 3 else "No")
    ingest_with_codebook(reviews=[{"comment": row["comment"], "recommended": row["rating"]} for row in rows])
    assert get_effects(graph.report()) == pytest.approx({"staff": -1, "wifi": 0}, abs=0.01)


def test_missing_estimates_are_explained(graph, ingest_with_codebook, cli):
    both = f"{COMPLAINTS['staff']} {COMPLAINTS['wifi']}"
    ingest_with_codebook(reviews=[{"comment": both, "rating": 1}, {"comment": PRAISE, "rating": 5}] * 15)
    report = graph.report()
    assert report.drivers == []
    for output in (cli("report", "--changes").stdout, formats.render(report, "html")):
        assert "cannot be told apart" in output
        assert "No test of change could run: the documents have no dates" in output
        assert "No theme changed" not in output


def test_respondent_with_two_answers_counts_once(graph, ingest_with_codebook):
    ingest_with_codebook(survey=[{"cons": COMPLAINTS["wifi"], "advice": "The wifi is terrible."}] * 20)
    with graph.public() as public:
        for view in (graph, public):
            report = view.report()
            assert (report.complaints, report.themes[0]["complaints"], report.theme_unit) == (
                20,
                20,
                "people",
            )
            assert len(select_theme_quotes(view.reports(Filters(theme="wifi")), "negative", 100).rows) == 20


@pytest.mark.parametrize("added_answer", [PRAISE, COMPLAINTS["bathroom"]])
def test_added_question_is_not_reported_as_change(graph, ingest_with_codebook, added_answer):
    rows = [
        {"cons": COMPLAINTS[theme], "advice": added_answer * (month > 3), "date": f"2025-0{month}-15"}
        for month in range(1, 7)
        for theme in ["staff", "wifi"] * 15
    ]
    ingest_with_codebook(survey=rows)
    for comparison in (Comparison(), Comparison("quarter", "2025-Q1", "2025-Q2")):
        report = graph.report(changes=comparison)
        assert (report.changes, report.change_tests > 0) == ([], True)


def test_file_column_overrides_key_without_values(graph, ingest_with_codebook):
    ingest_with_codebook(
        survey=[
            {"comment": text, "week": f"w{index % 2}", "theme": "Dark"}
            for index, text in enumerate(COMPLAINTS.values())
        ]
    )
    assert [(group.values, group.totals["count"]) for group in graph.report("week").groups] == [
        ({"week": "w0"}, 2),
        ({"week": "w1"}, 1),
    ]
    assert "column:theme" in graph.report("theme").notes["groups"][0]
