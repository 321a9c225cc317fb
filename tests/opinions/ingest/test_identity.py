"""Document identity across ingests: no duplicates and no false matches."""

import csv
import json

import pytest

from senticgraph import Document, InputError

REVIEWS = [
    ["Ann", "The lid came off in my hand on the very first morning.", "0"],
    ["", "Love it", "0"],
    ["Cy", "Delivery was slow.", "1"],
    ["", "It boils a full jug in under two minutes, which is great.", "2"],
]


@pytest.fixture
def ingest_rows(graph, tmp_path):
    def ingest_rows(rows, name="reviews.csv", header=("Author", "Review", "Helpful"), **options):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return graph.ingest(path, **options)[0]

    return ingest_rows


def get_stored_texts(graph):
    return sorted(
        row["text"] for row in graph.query("SELECT ?text { ?d a sg:Document ; nif:isString ?text }")
    )


def test_later_export_updates_changed_cells(graph, ingest_rows):
    ingest_rows(REVIEWS)
    before = graph.query("SELECT ?d { ?d a sg:Document } ORDER BY ?d").rows
    outcome = ingest_rows(
        [[author, text, str(int(votes) + (author != "Cy"))] for author, text, votes in REVIEWS]
    )
    assert (outcome.added, outcome.updated, outcome.unchanged) == (0, 3, 1)
    assert graph.query("SELECT ?d { ?d a sg:Document } ORDER BY ?d").rows == before
    assert {row["value"]: row["count"] for row in graph.reports().breakdown("Helpful").rows} == {
        "1": 3,
        "3": 1,
    }


def test_duplicates_from_other_source_are_skipped(graph, ingest_rows):
    ingest_rows(REVIEWS)
    new = [["Di", f"Part {number} broke.", "0"] for number in range(9)]
    outcome = ingest_rows([*REVIEWS[:2], *new], "june.csv")
    assert (outcome.added, outcome.repeats) == (9, {"reviews": 2})
    assert "2 skipped as already in 'reviews'" in str(outcome)
    assert ingest_rows(REVIEWS, "copy.csv", allow_repeats=True).added == 4


@pytest.mark.parametrize("source", ["reviews", "june"])
def test_short_texts_by_other_authors_are_not_duplicates(graph, ingest_rows, source):
    ingest_rows(REVIEWS)
    rows = [["Bo", "Delivery was slow.", "1"], ["", "Love it", "7"], ["", "Too loud.", "0"]]
    assert ingest_rows(rows, "june.csv", source=source).added == 3


def test_files_in_one_ingest_are_deduplicated(graph, ingest_rows, tmp_path):
    ingest_rows(REVIEWS, "a.csv")
    ingest_rows([[*row[:2], "9"] for row in REVIEWS], "b.csv")
    graph.remove("a")
    graph.ingest(tmp_path / "a.csv", tmp_path / "b.csv", source="both")
    assert [(row["value"], row["count"]) for row in graph.reports().breakdown("Helpful").rows] == [("9", 4)]


def test_adding_id_column_creates_no_duplicates(graph, ingest_rows):
    header, rows = ("id", "Review"), [["1", "Good"], ["2", "Bad"]]
    ingest_rows(rows, header=header)
    assert ingest_rows(rows, header=header, id_column="id").added == 0
    assert ingest_rows(rows, header=header).added == 0
    assert graph.remove("reviews", ids=["2"]) == 1
    assert get_stored_texts(graph) == ["Good"]


def test_id_collision_in_same_name_file_is_rejected(graph, ingest_rows):
    options = {"header": ("id", "Review"), "id_column": "id"}
    other = [["1", "Delivery was slow."], ["2", "Lovely colour."]]
    ingest_rows([["1", "The lid is awful."], ["2", "Great kettle."]], "a/reviews.csv", **options)
    with pytest.raises(InputError, match="belong to other texts"):
        ingest_rows(other, "b/reviews.csv", **options)
    assert ingest_rows(other, "b/reviews.csv", source="b", **options).added == 2
    assert ingest_rows(other, "b/reviews.csv", replace=True, **options).replaced == 2


def test_same_text_with_different_key_is_new_document(graph):
    for key in "ab":
        assert graph.ingest_texts([Document(REVIEWS[0][1], key)], source="s").added == 1


@pytest.mark.parametrize("options", [{}, {"id_column": "id"}])
def test_second_text_column_does_not_replace_first(graph, ingest_rows, options):
    rows = [["1", "Kind staff.", "Long hours."], ["2", "Nothing to add here", "Nothing to add here"]]
    for column in ("Pros", "Cons", "Pros"):
        ingest_rows(rows, header=("id", "Pros", "Cons"), text_column=column, **options)
    assert {row["value"]: row["count"] for row in graph.reports().breakdown("question").rows} == {
        "Pros": 2,
        "Cons": 2,
    }


WAVE_HEADER = ("response_id", "comment", "nps")
FIRST_WAVE = [["R1", "Good", "9"], ["R2", "Fine", "7"], ["R3", "Nothing", "8"], ["R4", "Too expensive", "4"]]
SECOND_WAVE = [
    ["R11", "Good", "9"],
    ["R12", "Fine", "5"],
    ["R13", "Nothing", "8"],
    ["R14", "Too expensive", "1"],
]


@pytest.mark.parametrize("options", [{}, {"id_column": "response_id"}, {"source": "survey"}])
def test_second_survey_wave_preserves_first(graph, ingest_rows, options):
    ingest_rows(FIRST_WAVE, "first/survey.csv", WAVE_HEADER, **options)
    ingest_rows(SECOND_WAVE, "second/survey.csv", WAVE_HEADER, **options)
    assert sorted([row[name] for name in WAVE_HEADER] for row in graph.rows()) == sorted(
        FIRST_WAVE + SECOND_WAVE
    )


def test_unrelated_file_with_same_name_creates_new_source(graph, ingest_rows):
    ingest_rows(REVIEWS, "kettle/reviews.csv")
    router = [["Di", "The signal drops.", "0"]]
    outcome = ingest_rows(router, "router/reviews.csv")
    assert (outcome.source, "another file" in outcome.source_note) == ("reviews (2)", True)
    next_month = ingest_rows([["Ed", "It overheats.", "0"]], "router/reviews.csv")
    assert (next_month.source, "join" in next_month.source_note) == ("reviews (2)", True)
    assert ingest_rows(router, "copy/reviews.csv").unchanged == 1
    graph.remove("reviews")
    assert get_stored_texts(graph) == ["It overheats.", "The signal drops."]


@pytest.mark.parametrize(
    ("first", "corrected"),
    [
        ({"date_column": "Shipped"}, {"date_column": "Written"}),
        ({"date_column": ""}, {"date_column": "Written"}),
        ({"author_column": "Agent"}, {"author_column": "Buyer"}),
        ({"author_column": "Agent"}, {"author_column": ""}),
        ({"subject_column": "Agent"}, {"subject_column": "Buyer"}),
        ({"date_order": "month-first"}, {"date_order": "day-first"}),
    ],
)
def test_corrected_column_choice_replaces_documents(graph, ingest_rows, first, corrected):
    header = ("Review", "Written", "Shipped", "Buyer", "Agent")
    rows = [
        ["Good", "03/04/2024", "01/02/2024", "Ann", "Max"],
        ["Bad", "05/04/2024", "02/03/2024", "Bo", "Max"],
    ]
    defaults = {"date_column": "Written", "date_order": "day-first"}
    ingest_rows(rows, header=header, **defaults | first)
    outcome = ingest_rows(rows, header=header, **defaults | corrected)
    assert (outcome.added, outcome.replaced) == (0, 2)
    assert [[row[name] for name in header] for row in graph.rows()] == rows


def test_new_answer_in_a_stored_row_keeps_its_row_number(graph, ingest_rows):
    header, options = ("id", "Pros", "Cons"), {"text_column": ["Pros", "Cons"], "id_column": "id"}
    ingest_rows([["1", "Kind staff.", ""], ["2", "Good pay.", ""]], header=header, **options)
    ingest_rows([["2", "Good pay.", "Long hours."]], header=header, **options)
    assert [(row["row"], row["text"]) for row in graph.rows() if row["id"] == "2"] == [
        (2, "Long hours."),
        (2, "Good pay."),
    ]


def test_author_iri_is_stable_after_secret_change(graph):
    graph.ingest_texts([Document("The lid is awful.", author="Ann")], source="first")
    settings = graph.folder / "store.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"secret": "as after an import"}))
    graph.ingest_texts([Document("The cord is short.", author="Ann")], source="second")
    assert len(graph.query("SELECT DISTINCT ?author { [] prov:wasAttributedTo ?author }")) == 1
