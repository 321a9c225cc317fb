"""Values that a system wrote in a text column."""

import pytest


def build_rows(comments, value, count):
    return list(enumerate([*comments, *[value] * count]))


@pytest.mark.parametrize(
    ("value", "count"),
    [
        ("No Negative", 1),
        ("[deleted]", 1),
        ("<no comment entered>", 2),
        ("This comment has been removed by a moderator.", 2),
        ("The guest did not leave a comment.", 3),
        ("There are no comments available for this review", 3),
        ("Did not answer", 40),
        ("Survey ended before this question was shown", 15),
        ("Auto-generated: the order was rated by text message", 900),
    ],
)
def test_placeholder_is_left_out_and_reported(read_table, comments, value, count):
    rows = build_rows(comments, value, count)
    source, documents = read_table(["id", "What went wrong?"], rows)
    assert [document.text for document in documents] == comments and source.empty_rows == 0
    [warning] = source.list_warnings()
    assert repr(value) in warning and f"(cells: {count})" in warning
    assert len(read_table(["id", "What went wrong?"], rows, keep_placeholders=True)[1]) == len(rows)
    assert len(read_table(["id", "What went wrong?"], rows, text_only=True)[1]) == len(rows)


@pytest.mark.parametrize(
    ("value", "count"),
    [
        ("Good", 90),
        ("Nothing", 90),
        ("Too expensive", 90),
        ("Very good customer service", 30),
        ("No response", 2),
        ("The delivery took far too long.", 4),
        ("I object to the closure of the village library.", 90),
    ],
)
def test_frequent_answer_is_read(read_table, comments, value, count):
    assert len(read_table(["id", "Comment"], build_rows(comments, value, count))[1]) == 60 + count


def test_column_of_repeated_sentences_has_no_placeholder(read_table, comments):
    assert len(read_table(["id", "Comment"], list(enumerate(comments[:1] * 40 + comments[1:9] * 3)))[1]) == 64


def test_placeholders_do_not_hide_an_open_question(read_table, comments):
    pros = [*comments[:8], *["No Positive"] * 52]
    source, documents = read_table(["Positive_Review", "Negative_Review"], zip(pros, comments, strict=True))
    assert (len(source.columns.texts), len(documents)) == (2, 68)


@pytest.mark.parametrize(
    "value", ["This comment was withheld for privacy.", "Imported from the old system by script"]
)
def test_placeholders_do_not_make_a_text_column(read_table, comments, value):
    source, _ = read_table(["Comment", "Details"], [[value, text] for text in comments])
    assert source.columns.texts == ("Details",)


def test_frequent_value_of_another_column_is_kept(read_table, comments):
    product = "Deluxe double room with sea view"
    rows = [[product if index % 2 else f"Room {index}", text] for index, text in enumerate(comments)]
    assert read_table(["Product", "Review"], rows)[1][1].subject == product
