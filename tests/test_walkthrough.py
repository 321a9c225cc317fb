"""Tests of the tutorial pages' commands. A text block must occur in the output of the preceding block."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def run_page(name, tmp_path, monkeypatch):
    """Run the command blocks of the page `name` in `tmp_path`, and return the last block's output."""
    monkeypatch.delenv("SENTICGRAPH_STORE")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    output = ""
    for language, block in re.findall(r"```(\w+)\n(.*?)```", (DOCS / name).read_text("utf-8"), re.DOTALL):
        if language == "text":
            assert block.strip() in output
        else:
            result = subprocess.run(
                ["sh", "-ec", block], cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=600
            )
            output = result.stdout + result.stderr
            assert result.returncode == 0, output
    return output


def test_catalogue_page_commands_succeed(tmp_path, monkeypatch):
    assert "battery" not in run_page("catalogue.md", tmp_path, monkeypatch)


def test_walkthrough_page_commands_succeed(tmp_path, monkeypatch):
    run_page("walkthrough.md", tmp_path, monkeypatch)
    assert "Drift Headphones" in (tmp_path / "report.html").read_text("utf-8")
    rows = csv.DictReader((tmp_path / "report.csv").read_text("utf-8-sig").splitlines())
    complaints = {
        (row["subject"], row["month"], row["topic"]) for row in rows if row["section"] == "criticised"
    }
    assert ("Chime Speaker", "2025-04", "app") in complaints
    assert ("Chime Speaker", "2025-01", "app") not in complaints
