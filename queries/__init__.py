"""The project's SPARQL, one commented query per file, and the loader that renders it with Jinja."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from pyoxigraph import Literal

from senticgraph.vocab import PREFIXES, Value, to_term

if TYPE_CHECKING:
    import jinja2

Parameter = Value | Iterable[Value | Literal | tuple[Value | None, ...]] | None

_DIRECTORY = Path(__file__).parent
_PREFIXED_NAME = re.compile(rf"\b({'|'.join(PREFIXES)}):")


def load(name: str, /, **parameters: Parameter) -> str:
    """Return the query `name` ("polarity/priors"), with the prefixes that it uses.

    Every `{{ parameter }}` is rendered as an RDF term, so a user's text stays text. A collection becomes the rows
    of a VALUES block (tuples for several variables).
    """
    sparql = _get_environment().get_template(f"{name}.rq").render(parameters)
    used_prefixes = set(_PREFIXED_NAME.findall(sparql))
    return (
        "".join(f"PREFIX {prefix}: <{iri}>\n" for prefix, iri in PREFIXES.items() if prefix in used_prefixes)
        + sparql
    )


def build_prefix_declarations(sparql: str) -> str:
    """Return declarations of the shared prefixes that `sparql` uses and does not declare."""
    return "".join(
        f"PREFIX {prefix}: <{iri}>\n"
        for prefix, iri in PREFIXES.items()
        if re.search(rf"\b{prefix}:", sparql) and not re.search(rf"(?i:PREFIX)\s+{prefix}:", sparql)
    )


def escape_regex(word: str) -> str:
    """Escape `word` for SPARQL's REGEX, which rejects some of the escapes that `re.escape` produces."""
    return re.sub(r"[\\|.?*+(){}\[\]^$-]", r"\\\g<0>", word)


@cache
def _get_environment() -> "jinja2.Environment":
    import jinja2

    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(_DIRECTORY),
        finalize=_render_output,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )


def _render_output(parameter: Parameter) -> str:
    if parameter is None:
        raise ValueError("a query renders a parameter that is None")
    return _render_parameter(parameter)


def _render_parameter(parameter: Parameter | Literal) -> str:
    if parameter is None:
        return "UNDEF"
    if isinstance(parameter, Literal):
        return str(parameter)
    if isinstance(parameter, int):
        # LIMIT and OFFSET take only the bare form.
        return str(parameter).lower()
    if isinstance(parameter, str) or not isinstance(parameter, Iterable):
        return str(to_term(parameter))
    return " ".join(
        f"({' '.join(map(_render_parameter, row))})" if isinstance(row, tuple) else _render_parameter(row)
        for row in parameter
    )
