"""Surveys that have a row for each answer and a column for its question."""

import pytest

from senticgraph.errors import InputError

QUESTIONS = ["What did we do well?", "What could we do better?"]


def build_rows(questions, answers):
    return [
        [f"R{index // len(questions)}", questions[index % len(questions)], answer]
        for index, answer in enumerate(answers)
    ]


@pytest.mark.parametrize("row_count", [6, 60])
@pytest.mark.parametrize(
    ("header", "questions"),
    [
        (["Respondent", "Question", "Answer"], QUESTIONS),
        (["response_id", "question_text", "answer_text"], QUESTIONS),
        (["ID", "Prompt", "Response"], ["Tell us about your stay.", "One thing to change"]),
        (["Record", "Comment type", "Comment"], ["What was good", "Could be improved", "Anything else"]),
        (["Case no", "Feedback Type", "Details"], ["Complaint", "Compliment", "Suggestion"]),
        (["review_id", "section", "text"], ["Pros", "Cons", "Advice to Management"]),
        (["employee_id", "variable", "value"], ["what_went_well", "what_to_improve"]),
        (["Participant", "Item", "Verbatim"], ["Q1. Why did you join?", "Q2. Why did you leave?"]),
        (["submissionId", "questionId", "reply"], ["Q7", "Q8"]),
        (["Student", "Heading", "What they wrote"], ["Best things", "Areas for improvement"]),
    ],
)
def test_question_column_is_detected(read_table, comments, header, questions, row_count):
    rows = build_rows(questions, comments[:row_count])
    source, documents = read_table(header, rows)
    assert f"question {header[1]!r}" in source.describe_columns() and not source.list_warnings()
    assert [[document.question, document.text] for document in documents] == [row[1:] for row in rows]
    assert len({document.row for document in documents}) == row_count // len(questions)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("sentiment", ["positive", "negative"]),
        ("label", ["Complaint", "Praise", "Suggestion"]),
        ("Feedback type", ["Positive", "Neutral", "Negative"]),
        ("Comment type", ["Email", "Phone", "Web"]),
        ("Contact reason", ["Where is my order?", "How do I return it?"]),
        ("thread_title", ["Is the pool open?", "Why so expensive?"]),
        ("Product", ["Pro", "Basic", "Plus"]),
        ("Plan", ["Pro"]),
        ("Reaction", ["like", "dislike"]),
        ("Compared with last year", ["Better", "Could be better", "Worse"]),
    ],
)
def test_labels_are_not_questions(read_table, comments, name, values):
    source, documents = read_table(["id", name, "Comment"], build_rows(values, comments))
    assert source.columns.question is None
    assert {document.question for document in documents} == {"Comment"}


def test_customers_own_questions_remain_text(read_table, comments):
    source, _ = read_table(["Date", "Question"], [["2024-03-25", f"{text} Why?"] for text in comments])
    assert (source.columns.texts, source.columns.question) == (("Question",), None)


def test_each_text_may_have_its_own_question(read_table, comments):
    rows = [[f"How was day {index}?", text] for index, text in enumerate(comments)]
    _, documents = read_table(["question", "text"], rows, text_only=True)
    assert [[document.question, document.text] for document in documents] == rows


def test_questions_without_answers_are_not_text(read_table, comments):
    with pytest.raises(InputError, match="name the text column"):
        read_table(["id", "Question"], [row[:2] for row in build_rows(QUESTIONS, comments)])


def test_repeated_short_answers_to_open_questions_are_read(read_table):
    questions = ["Any comments?", "Which part could be better?", "Why?"]
    answers = ["Good", "The price", "It was late.", "Very good", "The wait", "It broke."] * 4
    assert len(read_table(["id", "Question", "Answer"], build_rows(questions, answers))[1]) == 24


def test_wording_is_preferred_to_code_and_short_answers_are_read(read_table):
    answers = ["Staff", "Price", "Speed", "Parking"]
    rows = [[index // 2, f"Q{index % 2}", QUESTIONS[index % 2], text] for index, text in enumerate(answers)]
    source, _ = read_table(["respondent", "question_id", "question", "answer_value"], rows)
    assert (source.columns.texts, source.columns.question) == (("answer_value",), "question")


def test_question_column_can_be_named_or_disabled(read_table, comments):
    rows = build_rows(["Stay", "Food"], comments)
    assert read_table(["id", "Area", "Comment"], rows, question="area")[1][1].question == "Food"
    assert read_table(["id", "Question", "Comment"], rows, question="")[1][1].question == "Comment"
    with pytest.raises(InputError, match="both the question column and a text column"):
        read_table(["id", "Area", "Comment"], rows, question="Area", text="Area")


def test_id_may_repeat_only_with_another_question(read_table, comments):
    header, rows = ["id", "Question", "Answer"], build_rows(QUESTIONS, comments[:6])
    assert len(read_table(header, rows, id="id")[1]) == 6
    with pytest.raises(InputError, match="rows 2 and 8 both have 'R0' and the question 'What did"):
        read_table(header, [*rows, rows[0]], id="id")


def test_shared_author_name_is_not_one_respondent(read_table, comments):
    rows = [["Anonymous", *row[1:]] for row in build_rows(QUESTIONS, comments)]
    _, documents = read_table(["Name", "Question", "Answer"], rows)
    assert len({document.row for document in documents}) == len(rows)


def test_large_file_sorted_by_question(read_table):
    rows = [[n, side, f"Part {n} is {side}."] for side in ("Pros", "Cons") for n in range(2100)]
    _, documents = read_table(["id", "Side", "Comment"], rows)
    assert (documents[-1].question, documents[-1].row) == ("Cons", 2100)


def test_closed_questions_are_left_out_and_reported(read_table, comments):
    rows = []
    for index, text in enumerate(comments[:12]):
        rows += [
            [index, "How likely are you to return?", index % 11],
            [index, "How satisfied are you?", ["Very satisfied", "Dissatisfied"][index % 2]],
            [index, "Why?", text],
        ]
    source, documents = read_table(["id", "Question", "Answer"], rows)
    assert [document.text for document in documents] == comments[:12] and source.empty_rows == 0
    assert "closed question 'How satisfied are you?' (rows: 12)" in source.list_warnings()[1]
    assert len(read_table(["id", "Question", "Answer"], rows, text_only=True)[1]) == 36
