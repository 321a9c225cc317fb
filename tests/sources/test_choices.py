"""Tick-box and rating columns, which are not open questions."""

import random

import pytest

FACILITIES = ["Indoor swimming pool", "Sauna and steam room", "Free guest parking", "Late check-out", "Gym"]
OPTIONS_WITH_COMMAS = [
    "Meals (breakfast, lunch or dinner)",
    "Friends, family or colleagues",
    "Radio, TV or podcasts",
    "A search engine",
]
STATEMENTS = ["It was too expensive.", "I moved away.", "I no longer need it.", "I found a better one."]
AGREEMENT = ["Strongly agree", "Tend to agree", "Neither agree nor disagree", "Strongly disagree"]
OPEN_QUESTION = "What should we improve?"


def generate_cells(options, separator, count, *, write_in=None, is_ordered=True):
    rng = random.Random(count)
    cells = []
    for index in range(count):
        ticked = rng.sample(options, rng.randint(1, 3) if separator else 1)
        ticked = sorted(ticked, key=options.index) if is_ordered else ticked
        if write_in and index % 4 == 0:
            ticked = [*ticked[1:], write_in.format(f"the thing in room {index}, mostly")]
        cells.append(separator.join(ticked))
    return cells


@pytest.mark.parametrize("row_count", [12, 60])
@pytest.mark.parametrize(
    ("header", "options", "separator", "settings"),
    [
        ("What did you use?", FACILITIES, "; ", {}),
        ("What did you use?", FACILITIES, ";", {"is_ordered": False}),
        ("facilities_used", FACILITIES, "|", {}),
        ("What did you use?", FACILITIES, "\n", {}),
        ("Where did you see us?", OPTIONS_WITH_COMMAS, ", ", {}),
        ("Reasons", OPTIONS_WITH_COMMAS, ",", {"write_in": "Other: {}"}),
        ("What did you like?", FACILITIES, ";", {"write_in": "Other (please specify): {}"}),
        ("What did you like?", FACILITIES, ", ", {"write_in": "{}"}),
        ("Why did you leave?", STATEMENTS, "; ", {}),
        ("Why did you leave? (Select all that apply)", STATEMENTS, ",", {}),
        ("What did you use most?", FACILITIES[:3], "", {"write_in": "Other - {}"}),
        ("Were the staff helpful?", AGREEMENT, "", {}),
        ("How was it?", ["Staff: Very good", "Food: Poor", "Room: Fair", "Bar: Very poor"], "; ", {}),
    ],
)
def test_closed_question_is_kept_as_a_cell(
    read_table, comments, header, options, separator, settings, row_count
):
    cells = generate_cells(options, separator, row_count, **settings)
    rows = list(zip(range(row_count), cells, comments, strict=False))
    source, documents = read_table(["Respondent", header, OPEN_QUESTION], rows)
    assert source.columns.texts == (OPEN_QUESTION,)
    assert [document.columns[header] for document in documents] == cells


def test_closed_question_does_not_compete_with_unnamed_prose(read_table, comments):
    rows = list(zip(generate_cells(FACILITIES, "; ", 60, is_ordered=False), comments, strict=True))
    assert read_table(["q_used", "q_story"], rows)[0].columns.texts == ("q_story",)
    assert len(read_table(["q_used", "q_story"], rows, text="q_used")[1]) == 60


@pytest.mark.parametrize(
    "answers",
    [
        [
            "Price, staff",
            "The staff",
            "Location, price, view",
            "Staff, price",
            "Big rooms",
            "Pool, quiet garden",
        ],
        [f"{good}, but {bad}" for good in ("Nice bed", "Kind staff") for bad in ("noisy", "dear", "cold")],
        ["Very good", "Good", "Friendly porter", "Quick check-in", "Very good", "View from the roof"],
        ["Other guests were loud", "Others may like it", "Nothing", "Nothing", "The bed", "The bar"],
    ],
)
def test_short_written_answers_remain_open(read_table, comments, answers):
    rows = list(zip(range(6), answers, comments, strict=False))
    source, _ = read_table(["Respondent", "What stood out?", OPEN_QUESTION], rows)
    assert source.columns.texts == ("What stood out?", OPEN_QUESTION)
