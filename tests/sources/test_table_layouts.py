"""Tables whose layout could be misread without an error."""

import csv

import pytest

from senticgraph.sources import open_source


def read_file(path):
    with open_source(path) as source:
        return list(source.iter_documents()), source.list_warnings()


@pytest.mark.parametrize("line_count", [150, 450, 3000])
@pytest.mark.parametrize("separator", ",;\t")
def test_long_multiline_cell_is_one_document(tmp_path, line_count, separator):
    log = "The sync fails.\n" + "\n".join(f"step {number} retry" for number in range(line_count))
    texts = ["Hello,\n\nMy invoice is wrong.", log, "The export button does nothing."]
    with (tmp_path / "cases.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(
            [["Support Case Whole Transcript", "Queue"], *([text, "Bugs"] for text in texts)]
        )
    assert [document.text for document in read_file(tmp_path / "cases.csv")[0]] == texts


@pytest.mark.parametrize(("header_separator", "row_separator"), [",;", ";,", ",\t"])
def test_header_and_rows_may_use_different_separators(tmp_path, header_separator, row_separator):
    rows = [
        row_separator.join([f'"{stars}"', f'"2025-03-1{stars}"', '"Cold, and dirty."'])
        for stars in range(1, 6)
    ]
    (tmp_path / "gym.csv").write_text("\n".join([header_separator.join(["Stars", "Date", "Review"]), *rows]))
    first = read_file(tmp_path / "gym.csv")[0][0]
    assert (first.text, first.date.day, first.columns) == ("Cold, and dirty.", 11, {"Stars": "1"})


@pytest.mark.parametrize(
    "footer", [",Total,9", "Grand Total,3,9", ",TOTAL: 3 responses,", ",Total,9\n,Average,3", ",Average,3.33"]
)
def test_summary_rows_are_skipped(tmp_path, footer):
    body = "Brand,Review,Stars\nTotal,The pump was slow.,1\nShell,Total disaster,5\nShell,Average,3\n"
    (tmp_path / "fuel.csv").write_text(body + footer)
    documents, warnings = read_file(tmp_path / "fuel.csv")
    assert [document.text for document in documents] == ["The pump was slow.", "Total disaster", "Average"]
    assert "row 5: it is a summary" in warnings[0]
