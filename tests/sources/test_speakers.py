"""Exports in which the staff's replies stand between the customers' messages."""

import pytest

from senticgraph.errors import InputError, StaffValuesError

REPLIES = ["Sorry to hear that.", "Could you send us your booking number?", "Noted.", "We will look into it."]


def build_rows(customer_value, staff_value, comments):
    return [
        row
        for index, text in enumerate(comments[:12])
        for row in ([customer_value, text], [staff_value, REPLIES[index % len(REPLIES)]])
    ]


@pytest.mark.parametrize(
    ("name", "customer_value", "staff_value"),
    [
        ("inbound", "True", "False"),
        ("direction", "incoming", "outgoing"),
        ("Direction", "IN", "OUT"),
        ("role", "user", "assistant"),
        ("author_type", "end-user", "admin"),
        ("Sender Type", "Visitor", "Bot"),
        ("is_staff", "0", "1"),
        ("fromCustomer", "yes", "no"),
        ("Speaker", "Customer", "Support Agent (Sam)"),
        ("from", "client", "support"),
        ("author.type", "contact", "teammate"),
    ],
)
def test_staff_rows_are_left_out_and_reported(read_table, comments, name, customer_value, staff_value):
    source, documents = read_table([name, "comment"], build_rows(customer_value, staff_value, comments))
    assert [document.text for document in documents] == comments[:12]
    assert (source.columns.speaker, source.columns.author, source.empty_rows) == (name, None, 0)
    [warning] = source.list_warnings()
    assert f"{name!r} is {staff_value!r} (rows: 12)" in warning


def test_shared_conversations_are_evidence_of_replies(read_table, comments):
    rows = [[index // 2, ["customer", "agent"][index % 2], text] for index, text in enumerate(comments)]
    assert len(read_table(["ticket_id", "role", "comment"], rows)[1]) == 30


@pytest.mark.parametrize(
    ("name", "values", "text_header"),
    [
        ("role", ["Support Agent", "Customer Success Manager", "Engineer"], "Comments"),
        ("Role", ["Agent", "Supervisor", "Admin"], "Comments"),
        ("role", ["user", "admin"], "Feedback"),
        ("Respondent type", ["Patient", "Staff"], "Comment"),
        ("author_type", ["Customer", "Employee"], "What could we improve?"),
        ("direction", ["Inbound", "Outbound"], "Comment"),
        ("is_staff", ["True", "False"], "Comment"),
        ("is_customer", ["True", "False"], "Comment"),
        ("inbound", ["False"], "text"),
        ("Inbound flight", ["Yes", "No"], "Review"),
        ("Inbound call", ["Yes", "No"], "Comment"),
        ("Agent", ["Yes", "No"], "Comment"),
        ("Closed by", ["Agent", "Customer"], "Comment"),
        ("author_type", ["Owner", "Tenant"], "Comment"),
        ("Reply sent", ["Yes", "No"], "Review"),
        ("Owner response", ["Yes", "No"], "Review"),
        ("agent_reply", ["True", "False"], "Review"),
    ],
)
def test_respondents_are_not_mistaken_for_staff(read_table, comments, name, values, text_header):
    rows = [[index, values[index % len(values)], text] for index, text in enumerate(comments)]
    source, documents = read_table(["ticket_id", name, text_header], rows)
    assert source.columns.speaker is None and len(documents) == len(comments)


def test_uncertain_speaker_column_is_reported_and_can_be_named(read_table, comments):
    rows = [[["customer", "agent"][index % 2], text] for index, text in enumerate(comments)]
    assert len(read_table(["role", "message"], rows)[1]) == 30
    [warning] = read_table(["role", "comment"], rows)[0].list_warnings()
    assert "'role'" in warning and "--speaker-column" in warning
    assert len(read_table(["role", "comment"], rows, speaker="role")[1]) == 30


def test_detection_can_be_disabled(read_table, comments):
    source, documents = read_table(["inbound", "text"], build_rows("True", "False", comments), speaker="")
    assert len(documents) == 24 and not source.list_warnings()


def test_unknown_values_require_staff_values(read_table, comments):
    header, rows = ["author", "text"], build_rows("kim77", "HotelDesk", comments)
    with pytest.raises(StaffValuesError, match=r"'kim77', 'HotelDesk'.*--staff-value"):
        read_table(header, rows, speaker="author")
    with pytest.raises(StaffValuesError, match=r"no text has 'desk'.*'kim77', 'HotelDesk'"):
        read_table(header, rows, speaker="author", staff_values=["desk"])
    with pytest.raises(InputError, match="need a speaker column"):
        read_table(header, rows, staff_values=["HotelDesk"])
    _, documents = read_table(header, rows, speaker="author", staff_values=["hoteldesk"])
    assert [document.author for document in documents] == ["kim77"] * 12


def test_staff_rows_after_the_sampled_head_are_detected(read_table):
    rows = [[n < 2100, f"Message {n} is here."] for n in range(2200)]
    assert len(read_table(["inbound", "text"], rows)[1]) == 2100
