"""The numeric cell parser that filters and drivers share."""

import random
from decimal import Decimal

import pytest

from senticgraph import Document, InputError
from senticgraph.opinions.reports import Filters
from senticgraph.opinions.reports.conditions import Condition, select_cells
from senticgraph.opinions.reports.numbers import parse_column


@pytest.mark.parametrize(
    "expected",
    [
        {"900": 900, "1,200": 1200, "1,250,000": 1250000, "$2000": 2000, "n/a": None},
        {"900": 900, "1.200": 1200, "12.000": 12000},
        {"1.234,50 €": "1234.5", "4,5": "4.5", "1,200": "1.2"},
        {"1 200": 1200, "1’200.50": "1200.5", "(30)": -30, "−4": -4, "1.5k": 1500, "4e-5": "0.00004"},
        {"0 - Not at all likely": 0, "7": 7, "10 - Extremely likely": 10},
        {"Poor (1)": 1, "5 = Excellent": 5, "3. Fair": 3, "Don't know": None},
        {"4/5": 4, "4.0 out of 5 stars": 4, "1 star": 1, "★★★☆☆": 3},
        {"Not Recommended": 0, "Recommended": 1},
        {"YES": 1, "no": 0, "Maybe": None},
        {"Strongly disagree": 1, "Neither agree nor disagree": 3, "Agree": 4},
        {"1 day": 1, "12 days": 12, "18-24": None},
    ],
)
def test_number_format_is_inferred_per_column(expected):
    column = parse_column("amount", expected)
    assert (column.problem, column.assumption) == (None, None)
    assert column.numbers == {
        cell: Decimal(number) for cell, number in expected.items() if number is not None
    }


@pytest.mark.parametrize(
    ("header", "cells", "cause"),
    [
        ("app", ["2.1", "2.10"], "versions"),
        ("app_version", ["2.9", "2.11"], "versions"),
        ("app", ["2.9", "3.0.1"], "versions"),
        ("order", ["9007199254740993", "7"], "ids"),
        ("zip", ["02134", "10001"], "ids"),
        ("price", ["$5", "€5"], "mixes units"),
        ("tenure", ["3 months", "2 years"], "mixes units"),
        ("price", ["1.5", "2,5", "1,200"], "ambiguous"),
        ("country", ["UK", "US"], "holds no numbers"),
    ],
)
def test_comparison_on_non_numeric_column_reports_cause(header, cells, cause):
    with pytest.raises(InputError, match=cause):
        select_cells(cells, [Condition(header, ">", "1")], [])
    assert select_cells(cells, [Condition(header, "=", cells[1])], []) == {cells[1]}


def test_ambiguous_separator_is_reported():
    notes = []
    assert select_cells(["1,250", "2,375"], [Condition("spend", ">", "2000")], notes) == {"2,375"}
    assert "'1,250'" in notes[0]


def test_mixed_scales_are_compared_as_fractions():
    cells = ["2/5", "4/5", "4/10", "8/10"]
    assert select_cells(cells, [Condition("rating", ">=", "4/5")], []) == {"4/5", "8/10"}
    with pytest.raises(InputError, match="mixes scales"):
        select_cells(cells, [Condition("rating", ">=", "4")], [])


@pytest.mark.parametrize("seed", range(30))
def test_formatted_numbers_round_trip(seed):
    generator = random.Random(seed)
    separators = str.maketrans(",.", generator.choice([",.", ".,", " ,", "'."]))
    template = generator.choice(["{}", "${}", "{} €", "EUR {}"])
    numbers = [Decimal(generator.randrange(10 ** generator.randint(1, 9))) / 100 for _ in range(20)]
    expected = {template.format(f"{number:,.2f}".translate(separators)): number for number in numbers}
    assert parse_column("amount", expected).numbers == expected


def test_where_filters_stored_cells(graph):
    cells = [{"Spend": "900", "Wait > 5": "no"}, {"Spend": "12,000", "Wait > 5": "yes"}]
    graph.ingest_texts(
        [Document(f"Text {number}.", columns=row) for number, row in enumerate(cells)], source="a"
    )
    graph.ingest_texts([Document("Text 2.", columns={"spend": "$2000"})], source="b")
    for condition, expected in {"spend>1,000": ["Text 1.", "Text 2."], "wait > 5!=yes": ["Text 0."]}.items():
        assert sorted(row["text"] for row in graph.rows(Filters(where=[condition]))) == expected
