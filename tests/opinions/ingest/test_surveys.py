"""Long-format surveys and support exports, from the file to the reports."""

import csv
import json

import pytest

HEADER = ["Respondent", "Section", "Comment"]
ROWS = [
    ["r1", "Pros", "The staff were friendly."],
    ["r1", "Cons", "The parking"],
    ["r2", "Pros", "The parking"],
    ["r2", "Cons", "The room was dirty."],
    ["r3", "Pros", "Lovely garden."],
]


@pytest.fixture
def write_table(tmp_path):
    def write_table(rows, header=HEADER):
        path = tmp_path / "survey.csv"
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return path

    return write_table


def list_answers(graph):
    return sorted([row["Respondent"], row["question"], row["Comment"]] for row in graph.rows())


@pytest.mark.parametrize("id_column", [None, "Respondent"])
def test_later_export_adds_only_new_answers(graph, write_table, id_column):
    graph.ingest(write_table(ROWS), id_column=id_column)
    rows = [["r3", "Cons", "Lovely garden."], *ROWS, ["r1", "Advice", "The parking"]]
    [outcome] = graph.ingest(write_table(rows), id_column=id_column)
    assert (outcome.added, outcome.unchanged, outcome.replaced) == (2, 5, 0)
    assert list_answers(graph) == sorted(rows)
    assert len({(row["Respondent"], row["row"]) for row in graph.rows()}) == 3


def test_answer_to_another_question_does_not_replace_by_id(graph, write_table):
    options = {"id_column": "Respondent", "question_column": "Section", "source": "survey"}
    graph.ingest(write_table(ROWS[::2]), **options)
    assert graph.ingest(write_table(ROWS[1::2]), **options)[0].added == 2
    assert list_answers(graph) == sorted(ROWS)
    assert len({row["row"] for row in graph.rows()}) == 3


def test_reports_use_the_question_and_count_people_once(graph, write_table):
    graph.ingest(write_table(ROWS))
    reports = graph.reports()
    assert {row["value"]: row["count"] for row in reports.breakdown("question").rows} == {
        "Pros": 3,
        "Cons": 2,
    }
    assert [row["respondents"] for row in reports.count_respondents(["source"]).rows] == [3]
    labels = {row["question"]: row["label"] for row in graph.rows() if row["text"] == "The parking"}
    assert labels["Cons"] == "negative" != labels["Pros"]


def test_changed_question_column_reanalyses_the_same_documents(graph, write_table):
    rows = [[*row, {"Pros": "Q1", "Cons": "Q2"}[row[1]]] for row in ROWS]
    path = write_table(rows, [*HEADER, "Code"])
    graph.ingest(path, question_column="")
    for question_column, expected in [("Code", "Q1"), ("Section", "Pros"), ("", "Comment")]:
        [outcome] = graph.ingest(path, question_column=question_column)
        assert (outcome.added, outcome.replaced) == (0, 5)
        assert expected in {row["value"] for row in graph.reports().breakdown("question").rows}


def test_command_line_options(cli, write_table):
    rows = [["A", "Cons", "The parking"], ["B", "Cons", "Sorry about that."], ["A", "Cons", "No Negative"]]
    path = write_table(rows, ["Side", "Box", "Comment"])
    options = ["--question-column", "Box", "--speaker-column", "Side"]
    assert "('A', 'B') do not say who is staff" in cli("ingest", path, *options, check=False).stderr
    result = cli("ingest", path, *options, "--staff-value", "B")
    assert "question 'Box', speaker 'Side'" in result.stderr
    assert "1 documents stored, 1 placeholders left out, 1 staff rows left out" in result.stdout
    lines = cli("analyze", "--input", path, *options[:2], "--format", "jsonl").stdout.splitlines()
    assert len(lines) == 3 and json.loads(lines[0])["label"] == "negative"
