"""Masking of personal data in a report's quotes, and in the names extracted from them."""

from dataclasses import replace
from typing import Any

from ...masking import MaskedText, find_personal_spans, mask_text
from ...vocab import Row
from .groups import Group
from .report import Report
from .sections import SECTIONS

_NAME_KEYS = ("name", "theme", "holder", "target")


def mask_report(report: Report) -> Report:
    """Return a copy of `report` in which the sections that come from texts are masked."""
    names = [name for section in SECTIONS for name in section.quoting_fields]
    masked: dict[str, Any] = {name: list(map(_mask_row, getattr(report, name))) for name in names}
    notes = {section: list(map(mask_text, lines)) for section, lines in report.notes.items()}
    return replace(report, **masked, groups=list(map(_mask_group, report.groups)), notes=notes)


def _mask_group(group: Group) -> Group:
    sections = ("themes", "praised", "criticised")
    masked: dict[str, Any] = {name: list(map(_mask_row, getattr(group, name))) for name in sections}
    return replace(group, **masked, values=_mask_row(group.values))


def _mask_row(row: Row) -> Row:
    masked = dict(row)
    quotes = [row["example"]] if "example" in row else row.get("quotes", [])
    texts = [MaskedText(quote, find_personal_spans(quote)) for quote in quotes]
    if "example" in row:
        masked["example"] = texts[0].text
    elif quotes:
        masked["quotes"] = [text.text for text in texts]
    for key in filter(row.get, _NAME_KEYS):
        masked[key] = mask_text(row[key])
        for text in texts:
            masked[key] = text.mask_excerpt(masked[key])
    if "narrower" in row:
        masked["narrower"] = list(map(_mask_row, row["narrower"]))
    return masked
