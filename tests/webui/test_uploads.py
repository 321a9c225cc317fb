import io
import re
import signal
import subprocess
import sys
import time

import httpx
import pytest

from senticgraph.webui.app import create_app


@pytest.fixture
def client(graph):
    return create_app(graph).test_client()


def upload_file(client, content, name="reviews.csv"):
    return client.post("/data", data={"file": (io.BytesIO(content), name)}).location


def submit_upload(client, url, **choices):
    redirect_url = client.post(url, data=choices).location
    while client.get(url.replace("/upload", "/progress")).json["state"] == "running":
        time.sleep(0.05)
    return client.get(redirect_url).text


def test_upload_reports_multiple_text_columns_and_unparsed_dates(client, graph):
    rows = "".join(
        f"{date},Part {n} is good.,Lid {n} is bad.\n"
        for n, date in enumerate(["2024-03-01"] * 2 + ["last week"])
    )
    url = upload_file(client, f"date,Pros,Cons\n{rows}".encode())
    preview_page = client.get(url).text
    assert re.findall(r'name="text" value="(\w+)" checked', preview_page) == ["Pros", "Cons"]
    assert "Dates not understood: 1." in preview_page
    result_page = submit_upload(client, url, text=["Pros", "Cons"], date="date")
    assert "6 documents stored" in result_page and "Dates not understood: 1." in result_page


@pytest.mark.parametrize(
    ("content", "field", "choice"),
    [
        (b"Zo,Great value\nAl,The lid is bad.\n", "The first row is", {"first_row": "answer"}),
        (b"date,text\n03/04/2025,Fine.\n", "03/04/05 means", {"date_order": "day-first"}),
        ("text\nIt’s fine.\n".encode() + b"Caf\xe9\n", "Encoding", {"encoding": "cp1252"}),
    ],
)
def test_error_message_names_relevant_form_field(client, content, field, choice):
    url = upload_file(client, content)
    preview_page = client.get(url).text
    assert f"under “{field}”" in preview_page and not re.search(r" --\w", preview_page)
    [(name, value)] = choice.items()
    assert "under “" not in client.get(f"{url}&{name}={value}").text


def test_upload_offers_question_and_speaker_columns(client, graph):
    content = b"Side,Question,Answer\nA,Cons,The lid\nB,Cons,Sorry about that.\nA,Cons,No Negative\n"
    url = upload_file(client, content)
    preview_page = client.get(url).text
    assert 'value="Question" selected' in preview_page and "tick “Keep placeholders”" in preview_page
    choices = {"text": "Answer", "question": "Question", "speaker": "Side"}
    error_page = submit_upload(client, url, **choices)
    assert "under “Staff values”" in error_page and not re.search(r" --\w", error_page)
    result_page = submit_upload(client, url, **choices, staff_values="B, C", keep_placeholders="on")
    assert "2 documents stored, 1 staff rows left out" in result_page and not re.search(r" --\w", result_page)
    assert [row["value"] for row in graph.reports().breakdown("question").rows] == ["Cons"]


def test_id_collision_error_names_form_fields(client):
    submit_upload(client, upload_file(client, b"id,text\n1,Good.\n2,Bad.\n"), text="text", id="id")
    url = upload_file(client, b"id,text\n1,The lid leaks.\n2,What a lovely colour.\n")
    error_page = submit_upload(client, url, text="text", id="id")
    assert "“Name of the source”" in error_page and not re.search(r" --\w", error_page)
    assert "2 replaced" in submit_upload(client, url, text="text", id="id", replace="on")


def test_server_shutdown_commits_analysed_documents(graph):
    content = "text\n" + "".join(f"Part {n} works very well.\n" for n in range(9000))
    command = [sys.executable, "-m", "senticgraph", "serve", "--port=0", f"--store={graph.folder}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            server_url = next(line for line in server.stderr if line.startswith("Serving")).split()[1]
            with httpx.Client(base_url=server_url, trust_env=False, timeout=60) as http_client:
                url = http_client.post("/data", files={"file": ("many.csv", content)}).headers["Location"]
                http_client.post(url, data={"text": "text"})
                progress = {"doing": "", "done": 0, "state": "running"}
                while progress["state"] == "running" and not (
                    progress["doing"] == "Reading" and progress["done"]
                ):
                    time.sleep(0.05)
                    progress = http_client.get(url.replace("/upload", "/progress")).json()
        finally:
            server.send_signal(signal.SIGTERM)
        assert "Traceback" not in server.stderr.read()
    assert 0 < progress["done"] <= graph.reports().summary().rows[0]["count"] < 9000
