"""Browser tests of the drill-down from the overview to a quote, and of the theme editor."""

import re

import pytest

expect = pytest.importorskip("playwright.sync_api").expect


def test_theme_row_links_to_quotes_and_explanation(sample_site, sample_graph, open_site):
    page, theme = open_site(sample_site), sample_graph.report().themes[0]
    row = page.locator("#themes tbody tr").first
    expect(row).to_contain_text(theme["theme"])
    expect(page.locator(".priorities circle").first).to_be_visible()

    row.get_by_role("link", name=str(theme["complaints"]), exact=True).first.click()
    expect(page.locator("h1")).to_contain_text(
        f"{theme['complaints']} negative documents on {theme['theme']}"
    )
    page.go_back()
    reason = row.locator(".reasons a").first
    count = reason.inner_text().split()[-1]
    reason.click()
    expect(page.locator("h1")).to_contain_text(f"{count} negative document")
    page.locator("a.quote").first.click()
    expect(page).to_have_url(re.compile("/explain"))


def test_filter_form_accepts_any_column(sample_site, sample_graph, open_site):
    page = open_site(sample_site)
    page.get_by_label("Column").select_option("rating")
    page.get_by_label("Value").fill("<=2")
    page.get_by_role("button", name="Filter").click()
    low_rating_count = sum(row["rating"] in ("1", "2") for row in sample_graph.rows())
    expect(page.locator("#summary .tiles a").first).to_contain_text(str(low_rating_count))
    expect(page.locator(".chips")).to_contain_text("rating <=2")


def test_theme_rename_can_be_undone(sample_copy, empty_site, open_site):
    page, name = open_site(empty_site), sample_copy.theme_list()[0]["theme"]
    page.goto("/themes")
    page.get_by_role("button", name=f"Edit {name}", exact=True).click()
    page.get_by_role("dialog").get_by_label("Name").fill("<b>Mine</b>")
    page.get_by_role("button", name="Rename").click()
    expect(page.locator(".editor tbody tr").first).to_contain_text("<b>Mine</b>")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".editor tbody tr").first).to_contain_text(name)


def test_column_named_source_can_be_compared(graph, tmp_path, empty_site, open_site):
    (tmp_path / "a.csv").write_text("text,source\nThe lid is bad.,email\nThe jug is good.,phone\n")
    graph.ingest(tmp_path / "a.csv")
    page = open_site(empty_site)
    page.get_by_role("link", name="column source").click()
    page.locator("#compare").get_by_role("link", name="email").click()
    expect(page.locator("#summary .tiles a").first).to_contain_text("1")
