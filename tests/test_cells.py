import csv
import json

from senticgraph.cells import format_csv_lines, format_json, to_single_line

CONTROL_TEXT = "\x1b[2Jred\x9b\u202e\u2028é\nnext"


def test_csv_escapes_formulas_but_not_numbers():
    rows = list(csv.reader(format_csv_lines(["=a", "b"], [["@SUM(1)", -0.5], [" +1", "a\nb"]])))
    assert rows == [["'=a", "b"], ["'@SUM(1)", "-0.5"], ["' +1", "a\nb"]]


def test_control_characters_are_stripped_or_escaped():
    assert to_single_line(CONTROL_TEXT) == "[2Jred é next"
    assert format_json(CONTROL_TEXT).isprintable()
    assert json.loads(format_json(CONTROL_TEXT)) == CONTROL_TEXT
