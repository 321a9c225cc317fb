import csv
import datetime
import gzip
import io
import json
import sys
import zipfile

import openpyxl
import pandas
import pytest

from senticgraph.errors import InputError, LimitError
from senticgraph.sources import Columns, archives, files, open_source, preview_file

HEADER = ["Restaurant", "Reviewer", "Review", "Rating", "Time"]
ROWS = [
    ["Café Lune", "Zoë", "The crème brûlée was great; we didn’t wait long.", "5", "2024-03-25"],
    ["Café Lune", "Tom", 'They said "ten minutes", then:\nnothing, for an hour.', "1", "2024-04-02"],
    ["Grill Hut", "Ana", "None", "3", "2024-04-03"],
    ["Grill Hut", "Bo", "", "4", "2024-04-04"],
    ["Grill Hut", "Cy", "Love it, and it only costs £5.", "5", "2024-04-05"],
    ["Grill Hut", "Cy", "Love it, and it only costs £5.", "5", "2024-04-05"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def format_table(rows, separator=",", end="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue().replace("\n", end)


@pytest.fixture
def read_source(tmp_path):
    def read_source(content, name="reviews.csv", every_row=False, text_only=False, encoding=None, **columns):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        with open_source(path, Columns(**columns), text_only=text_only, encoding=encoding) as source:
            return source, list(source.iter_documents(every_row=every_row))

    return read_source


@pytest.fixture
def expected_documents(read_source):
    return read_source(format_table([HEADER, *ROWS]), "clean.csv")[1]


def get_texts(result):
    return [document.text for document in result[1]]


def test_plain_export_needs_no_options(read_source):
    source, documents = read_source(format_table([HEADER, *ROWS]))
    assert source.columns == Columns(("Review",), None, "Reviewer", "Time", "Restaurant")
    assert (source.name, source.size, source.empty_rows, source.bad_rows) == ("reviews", 5, 1, [])
    assert [document.text for document in documents] == [row[2] for row in ROWS if row[2]]
    first = documents[0]
    assert (first.author, first.subject, first.date) == ("Zoë", "Café Lune", datetime.date(2024, 3, 25))
    assert (first.columns, first.question, first.key) == ({"Rating": "5"}, "Review", "")
    assert [document.row for document in documents] == [1, 2, 3, 5, 6]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252", "mac_roman"])
@pytest.mark.parametrize(("separator", "end"), [(",", "\r\n"), (";", "\r"), ("\t", "\n"), ("|", "\n")])
def test_documents_are_invariant_to_encoding_separator_and_line_ending(
    read_source, expected_documents, encoding, separator, end
):
    assert (
        read_source(format_table([HEADER, *ROWS], separator, end).encode(encoding))[1] == expected_documents
    )


def test_encoding_is_detected_from_late_non_ascii_byte(read_source):
    content = "text\n" + "Plain words here\n" * 20_000 + "It’s a café\n"
    source, documents = read_source(content.encode("cp1252"))
    assert documents[-1].text == "It’s a café"
    assert "1252" in source.describe_columns()
    assert "encoding" not in read_source("text\nPlain\n")[0].describe_columns()


def test_invalid_bytes_are_replaced(read_source):
    content = format_table([HEADER, *ROWS * 40]).encode() + b"Grill Hut,Di,So \xff good,5,2024-04-06\n"
    result = get_texts(read_source(content))
    assert (result[0], result[-1]) == (ROWS[0][2], "So \ufffd good")


def test_short_file_with_one_invalid_byte_is_read_as_utf8(read_source):
    source, documents = read_source("text\nIt isn’t bad\n".encode() + b"Nice caf\xe9\n")
    assert [document.text for document in documents] == ["It isn’t bad", "Nice caf\ufffd"]
    assert "--encoding" in source.list_warnings()[0]


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman"])
@pytest.mark.parametrize("text", ["Hmm…", "It isn’t good", "Nice café"])
def test_one_character_distinguishes_cp1252_from_mac_roman(read_source, text, encoding):
    assert get_texts(read_source(f"text\n{text}\n".encode(encoding))) == [text]


def test_explicit_encoding_overrides_detection(read_source):
    assert get_texts(read_source("text\nŁódź\n".encode("cp1250"), encoding="cp1250")) == ["Łódź"]
    with pytest.raises(InputError, match="cannot be read as klingon"):
        read_source("text\nFine\n", encoding="klingon")


@pytest.mark.parametrize(
    "title_rows",
    [[["Reviews"], []], [["Reviews", "", "", "", ""]], [["Exported", "2024-05-01"], ["By", "Me"]]],
)
def test_titles_and_empty_rows_are_skipped(read_source, expected_documents, title_rows):
    assert (
        read_source(format_table([*title_rows, HEADER, *ROWS[:2], [], [""] * 5, *ROWS[2:]]))[1]
        == expected_documents
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(RECORDS)),
        ("a.json", json.dumps({"total": 6, "data": {"reviews": RECORDS}}, indent=1)),
        ("a.json", pandas.DataFrame(RECORDS).to_json()),
        ("a.json", "\n".join(map(json.dumps, RECORDS))),
        ("a.jsonl", "\n\n".join(map(json.dumps, RECORDS))),
        ("a.parquet", pandas.DataFrame(RECORDS).to_parquet()),
        ("a.txt", format_table([HEADER, *ROWS], "\t").encode("utf-16")),
    ],
    ids=lambda value: value if len(value) < 10 else "",
)
def test_other_formats_yield_same_documents(read_source, expected_documents, name, content):
    assert read_source(content, name)[1] == expected_documents


def test_workbook_with_notes_typed_cells_and_two_sheets_is_read(read_source, expected_documents, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Exported for the April meeting"])
    for rows in (ROWS[:2], ROWS[2:]):
        sheet = workbook.create_sheet()
        for row in (["Reviews"], [], HEADER):
            sheet.append(row)
        for row in rows:
            sheet.append([*row[:3], float(row[3]), datetime.datetime.fromisoformat(row[4])])
    workbook.save(tmp_path / "book.xlsx")
    assert read_source(None, "book.xlsx")[1] == expected_documents


@pytest.mark.parametrize("content", [format_table([HEADER, *ROWS]), "\n".join(map(json.dumps, RECORDS))])
def test_standard_input_is_read(monkeypatch, expected_documents, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    with open_source("-") as source:
        assert (source.name, list(source.iter_documents())) == ("stdin", expected_documents)


def test_text_file_yields_document_per_line_and_directory_per_file(read_source, tmp_path):
    lines = ["Good, but slow.", "", "Bad, and dear."]
    assert get_texts(read_source("\n".join(lines) + "\n\n", "a.txt", every_row=True)) == lines
    (tmp_path / "mail" / "june").mkdir(parents=True)
    for name in ("june/b.txt", "a.txt", ".hidden.txt", "logo.png"):
        (tmp_path / "mail" / name).write_text("Dear all,\nit broke.\n")
    source, documents = read_source(None, "mail")
    assert [document.columns["file"] for document in documents] == ["a.txt", "june/b.txt"]
    assert (source.name, documents[0].text) == ("mail", "Dear all,\nit broke.")
    assert [item.part for item in source.left_out] == [".hidden.txt", "logo.png"]


def test_table_without_header_or_separator_is_read(read_source):
    assert (
        get_texts(read_source("The soup was cold.\t0\nWe loved the pie.\t1\n", "a.txt"))[0]
        == "The soup was cold."
    )
    assert get_texts(read_source('review\nGood, very good\n"Bad, ""so"" bad"\n')) == [
        "Good, very good",
        'Bad, "so" bad',
    ]
    assert get_texts(read_source("The soup was cold.\nNice pie.\n")) == ["The soup was cold.", "Nice pie."]


def test_code_like_texts_and_numeric_headers_are_not_misclassified(read_source):
    lines = ["<3 this kettle", "import duty was high", "return was easy", "from now on I buy here"]
    assert get_texts(read_source("\n".join(lines), "a.txt")) == lines
    assert (
        get_texts(
            read_source(format_table([["Review", "2023", "2024"], *([text, "1", "2"] for text in PROSE)]))
        )
        == PROSE
    )


def test_unbalanced_quotes_do_not_merge_rows(read_source):
    reviews = ['"Best in town, they claim', "Fine.", '"Fresh" it was not', 'A 12" pizza', '"Unclosed again']
    assert (
        get_texts(read_source("Review\tLiked\n" + "".join(f"{text}\t1\n" for text in reviews), "a.tsv"))
        == reviews
    )


def test_invalid_rows_are_reported_by_number_and_skipped(read_source):
    content = 'stars,text\n5,"Two\nlines"\n1,Slow, cold\n4\n3,Fine\n'
    source, _ = result = read_source(content)
    assert get_texts(result) == ["Two\nlines", "Fine"]
    assert list(map(str, source.bad_rows)) == [
        "row 4: it has 3 cells, and the header has 2",
        "row 5: it has no 'text' cell",
    ]
    assert get_texts(read_source(content, every_row=True)) == ["Two\nlines", "", "", "Fine"]


def test_json_lines_preserve_text_order_and_targets(read_source):
    lines = [
        '{"text": " Nice pie ", "target": [6, 9]}',
        '{"text": null}',
        '{"text": "cut',
        '{"text": "Pie", "target": [2, 9]}',
        '{"text": "Half \\ud83d", "target": 1}',
    ]
    source, documents = read_source("\n".join(lines), "a.jsonl", every_row=True, text_only=True)
    assert [document.text for document in documents] == [" Nice pie ", "", "", "", "Half \ufffd"]
    assert [document.target for document in documents] == [(6, 9), None, None, None, None]
    assert [row.number for row in source.bad_rows] == [3, 4]


PROSE = ["the food was cold and late", "lovely staff and a great view", "we will not be coming back here"]
VALUES_BY_KIND = {
    "p": PROSE,
    "t": ["Not good at all", "Simply the best", "Never ever again"],
    "n": ["5", "1", "3"],
    "d": ["2024-01-05 10:00:00", "2024-02-05 11:00:00", "2024-03-05 12:00:00"],
    "e": ["1704448800", "1707130800", "1709640000"],
    "m": ["Ann Lee"] * 3,
    "b": ["1985-03-25", "1990-04-02", "2001-01-09"],
    "a": ["31000", "45210", "52000"],
    "w": ["ann", "bob", "cy"],
    "s": ["Blue Kettle With Whistle"] * 3,
}


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("rating:n date:d variation:s verified_reviews:p feedback:n", "verified_reviews - date variation"),
        ("reviewId:w userName:w content:p score:n repliedAt:d at:d replyContent:t", "content userName at -"),
        ("review_id:w user_id:w business_id:w stars:n text:p date:d", "text user_id date business_id"),
        (
            "reviewerID:w asin:w reviewerName:w reviewText:p summary:t unixReviewTime:e",
            "reviewText reviewerName unixReviewTime asin",
        ),
        (
            "name:s dateAdded:d reviews.date:d reviews.text:p reviews.title:t reviews.username:w",
            "reviews.text reviews.username reviews.date name",
        ),
        (
            "Timestamp:d Service:n Why_did_you_give_that_score?:p",
            "Why_did_you_give_that_score? - Timestamp -",
        ),
        ("App_Name:s Review_Title:t Review_Body:p Reviewer:w Date:d", "Review_Body Reviewer Date App_Name"),
        ("outlet:s date:d text:p", "text - date -"),
        ("Full_Name:m Comment:p", "Comment Full_Name - -"),
        ("Name:m Comment:p", "Comment Name - -"),
        ("Customer_ID:w Name:m Comment:p", "Comment Customer_ID - -"),
        ("Subject:m Subject_ID:w user.company:s Comment:p", "Comment - - -"),
        ("Date_of_birth:d DOB:d Customer_since:d user.created_at:d Review:p", "Review - - -"),
        ("Geburtstag:b Date_naissance:b Review:p", "Review - - -"),
        ("Time_taken_(ms):a Time:a Review:p", "Review - - -"),
        ("date:b text:p", "text - date -"),
        ("pros:p cons:p advice_to_management:p Title:t", "pros cons advice_to_management - - -"),
        ("Positive_review:p Negative_review:p Reply:p", "Positive_review Negative_review - - -"),
        ("text:p clean_text:p selected_text:p", "text - - -"),
        ("Outlet:s Reviewed_by:w Review:p Response:p", "Review Reviewed_by - Outlet"),
        ("Subject:t Description:p Customer_Name:w Created:d", "Description Customer_Name Created -"),
    ],
)
def test_column_roles_are_detected_in_typical_exports(read_source, layout, expected):
    headers, kinds = zip(*(column.split(":") for column in layout.split()), strict=True)
    rows = [[VALUES_BY_KIND[kind][row % 3] for kind in kinds] for row in range(6)]
    columns = read_source(format_table([headers, *rows]))[0].columns
    assert (
        " ".join(name or "-" for name in (*columns.texts, columns.author, columns.date, columns.subject))
        == expected
    )


def test_ambiguous_text_columns_require_option(read_source, tmp_path):
    content = format_table(
        [["Review", "Translated review", "Date"], *zip(PROSE, PROSE, VALUES_BY_KIND["d"], strict=True)]
    )
    with pytest.raises(InputError, match="--text-column: one of 'Review', 'Translated review', 'Date'"):
        read_source(content)
    preview = preview_file(tmp_path / "reviews.csv")
    assert (preview.columns, preview.rows[0]["Review"]) == (Columns((), date="Date"), PROSE[0])
    assert "--text-column" in preview.problem
    assert read_source(content, text="translated_review", date="")[0].columns == Columns(
        ("Translated review",)
    )
    with pytest.raises(InputError, match="no column 'Cons'; the columns are 'Review'"):
        read_source(content, text="Cons")


def test_each_answer_in_row_becomes_document(read_source):
    rows = [
        ["id", "Pros", "stars", "Cons"],
        ["a", PROSE[0], "5", PROSE[1]],
        ["b", "", "1", ""],
        ["c", "", "2", PROSE[2]],
    ]
    source, documents = read_source(format_table(rows), id="id")
    assert [(document.key, document.row, document.question, document.text) for document in documents] == [
        ("a", 1, "Pros", PROSE[0]),
        ("a", 1, "Cons", PROSE[1]),
        ("c", 3, "Cons", PROSE[2]),
    ]
    assert list(documents[1].columns.items()) == [("id", "a"), ("Pros", PROSE[0]), ("stars", "5")]
    assert (source.size, source.empty_rows) == (3, 1)
    assert read_source(format_table(rows), id="id", text=["cons", "pros"])[1] == documents
    assert read_source(format_table(rows), id="id", text="Cons")[1] == documents[1:]
    with pytest.raises(InputError, match="--text-column"):
        read_source(format_table(rows), text_only=True)


def test_sparse_column_is_not_selected_as_text(read_source):
    rows = [
        [f"{PROSE[index % 3]} {index}", "" if index else "no thank you, that is all"] for index in range(30)
    ]
    source, _ = read_source(format_table([["Q1", "Comments"], *rows]))
    assert (source.columns.texts, source.unread_columns) == (("Q1",), ["Comments"])
    assert read_source(format_table([["Why so?", "Any other comments?"], *rows]))[0].size == 31
    with pytest.raises(InputError, match="--text-column"):
        read_source(
            format_table([["Q1", "Comments"], *([f"word{index}", row[1]] for index, row in enumerate(rows))])
        )


def test_na_is_missing_only_when_used_as_null_marker(read_source):
    source, documents = read_source(
        "company,date,review\nNA,NA,Fine\nAcme,2024-01-05,NA\nAcme,2024-01-06,None\n"
    )
    assert [(document.text, document.subject) for document in documents] == [("Fine", None), ("None", "Acme")]
    assert (source.marked_empty, source.unread_dates) == (1, 0)
    assert get_texts(read_source("review\nFine\nNA\n")) == ["Fine", "NA"]


@pytest.mark.parametrize(
    ("headers", "question"),
    [
        (
            [["Start", "UserName", "Q1"], ["Start", "User Name", "Please tell us why."], ['{"id":1}'] * 3],
            "Q1: Please tell us why.",
        ),
        ([["Start", "Name", "Why so?"], ["", "", "Open-Ended Response"]], "Why so?"),
        ([["Start", "Name", "Why so?"], ["", "Response", "Open-Ended Response"]], "Why so?"),
    ],
)
def test_secondary_survey_headers_are_skipped(read_source, headers, question):
    content = format_table([*headers, *zip(VALUES_BY_KIND["d"], VALUES_BY_KIND["w"], PROSE, strict=True)])
    source, documents = read_source(content)
    assert [(item.question, item.text) for item in documents] == [(question, text) for text in PROSE]
    assert [item.number for item in source.left_out] == list(range(2, len(headers) + 1))
    assert read_source(content, text=headers[0][2])[1] == documents


def test_ambiguous_first_row_requires_header_option(read_source):
    content = format_table([["Zoë", "Great value"], *zip(VALUES_BY_KIND["w"], PROSE, strict=True)])
    with pytest.raises(InputError, match=r"row 1 .* --header or --no-header"):
        read_source(content)
    assert (
        get_texts(read_source(content, header=False))
        == get_texts(read_source(content, text="column 2"))
        == ["Great value", *PROSE]
    )
    assert (
        get_texts(read_source(content, header=True))
        == get_texts(read_source(content, text="Great value"))
        == PROSE
    )


def test_leading_two_digit_year_requires_date_order(read_source):
    content = "date,text\n24-03-25,Fine\n24-04-02,Fine\n"
    with pytest.raises(InputError, match="could be year-first or day-first"):
        read_source(content)
    assert read_source(content, date_order="year-first")[1][1].date == datetime.date(2024, 4, 2)
    assert read_source("date,text\n15/03/24,Fine\n20/03/24,Fine\n")[1][1].date == datetime.date(2024, 3, 20)


def test_every_sheet_is_read_or_reported_as_skipped(read_source, tmp_path):
    workbook = openpyxl.Workbook()
    sheets = {
        "Jan": [
            ["Product", "Why so?"],
            ["Kettle", PROSE[0]],
            [None, PROSE[1]],
            ["Fan", PROSE[2]],
            ["Hob", None],
        ],
        "Feb": [["product", "Comment"], ["Fan", "Too loud."]],
        "Prices": [["Product", "Price"], ["Fan", 20]],
        "Old": [["Product", "Comment"], ["Fan", "Too slow."]],
    }
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook["Jan"].merge_cells("A2:A3")
    workbook["Jan"].merge_cells("B4:B5")
    workbook["Old"].sheet_state = "hidden"
    workbook.save(tmp_path / "book.xlsx")
    source, documents = read_source(None, "book.xlsx")
    assert [(document.subject, document.text) for document in documents] == [
        *zip(["Kettle", "Kettle", "Fan"], PROSE, strict=True),
        ("Fan", "Too loud."),
    ]
    assert list(map(str, source.left_out)) == [
        "sheet Old: it is hidden",
        "sheet Prices: it has no column 'Why so?', 'Comment' (rows: 1)",
    ]


def test_open_document_spreadsheet_is_read(read_source, expected_documents, tmp_path):
    def format_cell(text):
        lines = "".join(f"<text:p>{line}</text:p>" for line in text.split("\n"))
        return f'<table:table-cell office:value-type="string">{lines}</table:table-cell>'

    rows = "".join(
        f"<table:table-row>{''.join(map(format_cell, row))}</table:table-row>" for row in [HEADER, *ROWS]
    )
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as workbook:
        workbook.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        workbook.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        workbook.writestr(
            "content.xml", f'<office:body><table:table table:name="A">{rows}</table:table></office:body>'
        )
    assert read_source(None, "a.ods")[1] == expected_documents


def test_gzip_and_zip_archives_are_read(read_source, expected_documents, tmp_path):
    source, documents = read_source(gzip.compress(format_table([HEADER, *ROWS]).encode()), "reviews.csv.gz")
    assert (source.name, documents) == ("reviews", expected_documents)
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("all/1.csv", format_table([HEADER, *ROWS[:2]]))
        archive.writestr("all/2.json", json.dumps(RECORDS[2:]))
        archive.writestr("__MACOSX/all/._1.csv", "\0\5")
        for name in ("README.txt", "page.html", "page.txt"):
            archive.writestr(name, "<p>Our reviews.</p>")
    source, documents = read_source(None, "all.zip")
    assert documents == expected_documents
    assert [item.part for item in source.left_out] == ["README.txt", "page.html", "page.txt"]


def test_archive_over_size_limit_is_rejected(read_source, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(LimitError, match="unpack it first"):
        read_source(gzip.compress(b"Fine\n" * 1000), "a.txt.gz")


REVIEWS = [{"text": text} for text in PROSE]


@pytest.mark.parametrize(
    ("value", "subjects", "authors"),
    [
        ({"Kettle": REVIEWS[:2], "Fan": REVIEWS[2:]}, ["Kettle", "Kettle", "Fan"], [None] * 3),
        ({"Ann Lee": REVIEWS[:2], "Bo Ray": REVIEWS[2:]}, [None] * 3, [None] * 3),
        ({"Sarah": REVIEWS[:2], "Mark": REVIEWS[2:]}, [None] * 3, [None] * 3),
        ({"Priya": REVIEWS[:2], "Olga": REVIEWS[2:]}, [None] * 3, [None] * 3),
        ({"users": {"ann": REVIEWS[:2], "bo": REVIEWS[2:]}}, [None] * 3, [None] * 3),
        (
            {"products": [{"name": "Fan", "description": "A fine steel fan", "reviews": REVIEWS}]},
            ["Fan"] * 3,
            [None] * 3,
        ),
        (
            [{"user": {"name": "Ann"}, "comments": [{"mine": document} for document in REVIEWS]}],
            [None] * 3,
            ["Ann"] * 3,
        ),
        (
            [REVIEWS[0] | {"user": "Ann", "replies": REVIEWS[1:], "tags": [{"text": "food"}]}],
            [None] * 3,
            ["Ann", None, None],
        ),
        (
            [{"content": {"label": text}, "author": {"name": {"label": "Ann"}}} for text in PROSE],
            [None] * 3,
            ["Ann"] * 3,
        ),
    ],
)
def test_nested_reviews_inherit_subject_and_author(read_source, value, subjects, authors):
    _, documents = read_source(json.dumps(value), "a.json")
    assert [(document.text, document.subject, document.author) for document in documents] == list(
        zip(PROSE, subjects, authors, strict=True)
    )


def test_json_in_script_assignment_is_read(read_source):
    assert get_texts(read_source(f"window.data.part0 = {json.dumps(REVIEWS, indent=1)};", "a.js")) == PROSE


@pytest.mark.parametrize(
    "date_text",
    [
        *("2018-07-31", "2018-07-31T23:30:00-08:00", "2018/7/31", "20180731", "31-Jul-18", "7/31/2018 15:54"),
        *("31.07.18", "July 31st, 2018", "Tue Jul 31 22:19:45 +0000 2018", "Reviewed on 31 July 2018"),
        *("43312", "1533038400", "1533038400000"),
    ],
)
def test_date_formats_are_parsed(read_source, date_text):
    assert read_source(format_table([["date", "text"], [date_text, "Fine"]]))[1][0].date == datetime.date(
        2018, 7, 31
    )


def test_ambiguous_day_month_order_requires_option(read_source):
    content = "date,text\n03/04/2024,Fine\n"
    with pytest.raises(InputError, match=r"'03/04/2024' in row 2 could be .* --date-order"):
        read_source(content)
    assert read_source(content, date_order="month-first")[1][0].date.month == 3
    assert read_source(content + "01/01/2024,Fine\n" * 3000 + "25/04/2024,Fine\n")[1][0].date.month == 4
    with pytest.raises(InputError, match="has the day first but"):
        read_source(content + "25/04/2024,Fine\n04/25/2024,Fine\n")


def test_unparsed_date_is_stored_as_cell_and_counted(read_source):
    source, documents = read_source("date,text\n2024-03-04,Fine\n2024-03-05,Fine\nlast May,Poor\n")
    assert (documents[2].date, documents[2].columns) == (None, {"date": "last May"})
    assert source.list_warnings()[0].startswith("Dates not understood: 1.")


def test_id_column_rejects_empty_and_duplicate_values(read_source):
    source, documents = read_source("id,text\na,Fine\n,Poor\nb,Fine\n", id="id")
    assert ([document.key for document in documents], source.bad_rows[0].number) == (["a", "b"], 3)
    with pytest.raises(InputError, match="rows 2 and 3 both have 'a'"):
        read_source("id,text\na,Fine\na,Poor\n", id="id")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("gone.csv", None, "cannot read .*gone.csv: No such file"),
        ("a.csv", "", "has no rows"),
        ("a.json", '[\n\n{"text": "a"},]', "not valid JSON: .* line 3"),
        ("a.xlsx", b"PK\x03\x04 cut short", "not a readable workbook"),
        ("a.parquet", b"PAR1 cut short", "not a readable Parquet"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "not a readable workbook"),
        ("a.csv.gz", gzip.compress(b"text\nFine\n", mtime=0)[:-9], "cannot be unpacked"),
        ("a.xls", "<html><body><table>\n<tr><td>It is fine.</td></tr>", "is HTML or XML"),
        ("a.txt", '<?xml version="1.0"?>\n<review>It is fine.</review>', "is HTML or XML"),
        ("a.doc", "{\\rtf1\\ansi It is fine.}", "is RTF"),
        ("a.txt", "# Notes\n@prefix ex: <urn:ex:> .\nex:a ex:b ex:c .", "is RDF"),
        ("a", '<urn:a> <urn:b> "It is fine." .', "is RDF"),
        ("a.json", '[{"@id": "urn:a", "urn:b": [{"@value": "It is fine."}]}]', "is RDF"),
        ("a.py", "print('It is fine.')", "is a script"),
        ("a", "function f() {\n  return 1;\n}\n", "is a script"),
        ("a.csv", bytes(range(1, 200)) * 9, "is not text"),
    ],
)
def test_unreadable_file_error_names_cause(read_source, name, content, message):
    with pytest.raises(InputError, match=message):
        read_source(content, name)


def test_file_over_size_limit_is_rejected_before_reading(read_source, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(files.MAX_FILE_BYTES + 1)
    with pytest.raises(LimitError, match="split it"):
        read_source(None, "huge.csv")
