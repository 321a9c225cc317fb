"""Template helpers: number formatting, and URLs that preserve the page state."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, request, url_for

from ...errors import InputError
from ...scale import NEUTRAL_POLARITY
from ...vocab import MARL, SG, Iri, get_local_name, shorten_iri

_MAX_PAGE_NUMBER = 1_000_000


def register_template_helpers(routes: Blueprint) -> None:
    for function in (
        format_signed,
        classify_polarity,
        classify_sign,
        format_thousands,
        format_count,
        format_float,
        get_local_name,
        shorten_iri,
    ):
        routes.add_app_template_filter(function)
    routes.add_app_template_global(build_url)
    routes.add_app_template_test(lambda value: isinstance(value, Iri), "iri")


def format_signed(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:+.2f}".replace("-", "−") if round(value, 2) else "0.00"


def format_float(value: float, predicate: Iri) -> str:
    """Format `value`, rounding it only if `predicate` is a score of the store. Loaded values keep every digit."""
    if predicate.startswith((str(SG), str(MARL))):
        value = float(f"{value:.4g}")
    return format(Decimal(repr(value)), "f") if 1e-15 < abs(value) < 1e21 else repr(value)


def classify_polarity(polarity: float | None) -> str:
    return "neutral" if polarity is None or abs(polarity) < NEUTRAL_POLARITY else classify_sign(polarity)


def classify_sign(term: float) -> str:
    """Return the label for the sign of `term`. Unlike a polarity, even a small term of a sum has a sign."""
    return "neutral" if not round(term, 2) else "positive" if term > 0 else "negative"


def format_thousands(count: int | None) -> str:
    return f"{count or 0:,}"


def format_count(count: int, plural: str) -> str:
    singular = "person" if plural == "people" else plural.removesuffix("s")
    return f"{count:,} {singular if count == 1 else plural}"


def build_url(view: str, state: Mapping[str, Any] | None = None, /, **changes: Any) -> str:
    """Return the URL of `view` with `state`, updated by `changes`, as its query string. Omit empty values."""
    parameters = {name: value for name, value in {**(state or {}), **changes}.items() if value}
    return url_for(f"pages.{view}") + (f"?{urlencode(parameters, doseq=True)}" if parameters else "")


def parse_page_number(text: str | None = None) -> int:
    """Parse `text`, by default the request's `page` parameter, as a 1-based page number."""
    text = text or request.args.get("page") or "1"
    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= _MAX_PAGE_NUMBER):
        raise InputError(f"A page is a number from 1 to {_MAX_PAGE_NUMBER:,}, not {text!r}")
    return int(text)
