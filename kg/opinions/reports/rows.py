"""The user's table joined with the analysis results: one flat row per document or opinion."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Literal

from ...document import Layout
from ...errors import InputError
from ...vocab import MARL, SG, Iri, Row, get_local_name
from ..ingest.catalog import read_layouts
from ..themes.scheme import Scheme, Theme
from .columns import Columns
from .filter_resolvers import INTENTS
from .tables import Reports

RowUnit = Literal["document", "opinion"]

RESULT_COLUMNS = {
    "document": (
        "iri",
        "source",
        "row",
        "text",
        "language",
        "polarity",
        "label",
        "themes",
        "praised",
        "criticised",
        "intents",
    ),
    "opinion": (
        *("iri", "document", "source", "row", "sentence", "holder", "topic", "expression"),
        *("polarity", "label", "reason", "theme", "narrower_theme", "intents", "reasons"),
    ),
}

_ROLES = ("author", "date", "subject")
_QUERIES = ("documents", "cells", "statements")
_DOCUMENTS_PER_QUERY = 500
_MIN_WEIGHT, _OVERALL_WEIGHT = 0.3, 0.6
"""Weights for ranking a document's themes by statement strength. The overall theme is down-weighted."""


class Rows:
    """An iterable of output rows, fetched in chunks of _DOCUMENTS_PER_QUERY documents."""

    def __init__(self, reports: Reports, per: RowUnit) -> None:
        if per not in RESULT_COLUMNS:
            raise InputError(f"a row is for each document or opinion, not {per!r}")
        self._reports, self._per, self._database = reports, per, reports.database
        self._themes = Scheme.from_database(reports.database, reports.minter).themes
        self._order = reports.run_query("rows/order", unit=SG.Document).rows
        self._headers = {iri: header for header, iri in Columns(reports.database).by_header.items()}
        self._layouts = self._read_layouts()
        self._names = self._name_file_columns()
        self._has_questions = len({row["question"] for row in self._order}) > 1
        self.columns = [
            *RESULT_COLUMNS[per],
            *(["question"] if self._has_questions else []),
            *self._names.values(),
        ]

    def __iter__(self) -> Iterator[Row]:
        selected_opinions = set()
        if self._per == "opinion":
            selected_opinions = {
                row["item"] for row in self._reports.run_query("rows/opinions", valued=False).rows
            }
        for start in range(0, len(self._order), _DOCUMENTS_PER_QUERY):
            order_rows = self._order[start : start + _DOCUMENTS_PER_QUERY]
            with ThreadPoolExecutor() as pool:
                documents, cells, statements = pool.map(
                    partial(self._fetch_rows, order_rows=order_rows), _QUERIES
                )
            for order_row in order_rows:
                iri = order_row["document"]
                document = order_row | documents[iri][0]
                if self._per == "document":
                    result_rows = [self._build_document_row(document, statements[iri])]
                else:
                    result_rows = list(self._iter_opinion_rows(document, statements[iri], selected_opinions))
                file_cells = self._build_file_cells(document, cells[iri])
                yield from (
                    {name: (row | file_cells).get(name) for name in self.columns} for row in result_rows
                )

    def _fetch_rows(self, name: str, order_rows: Sequence[Row]) -> dict[Iri, list[Row]]:
        documents = [order_row["document"] for order_row in order_rows]
        rows_by_document = defaultdict(list)
        for row in self._database.select_rows(
            f"reports/rows/{name}", documents=documents, detailed=self._per == "opinion"
        ):
            rows_by_document[row["document"]].append(row)
        return rows_by_document

    def _build_document_row(self, document: Row, statements: Sequence[Row]) -> Row:
        weights: dict[str, float] = defaultdict(float)
        for statement in {row["item"]: row for row in statements}.values():
            if theme := self._get_top_theme(statement["theme"]):
                strength = _MIN_WEIGHT + abs(statement["polarity"])
                weights[theme.name] += strength * (_OVERALL_WEIGHT if theme.is_overall else 1)
        return document | {
            "iri": document["document"],
            "label": _get_label(document),
            "themes": sorted(weights, key=lambda name: -weights[name]),
            "praised": _list_topics(statements, MARL.Positive),
            "criticised": _list_topics(statements, MARL.Negative),
            "intents": _list_intents(statements),
        }

    def _iter_opinion_rows(
        self, document: Row, statements: Sequence[Row], selected_opinions: set[Iri]
    ) -> Iterator[Row]:
        for iri, opinion in {
            row["item"]: row for row in statements if row["item"] in selected_opinions
        }.items():
            top, theme = self._get_top_theme(opinion["theme"]), self._themes.get(opinion["theme"])
            yield (
                document
                | opinion
                | {
                    "iri": iri,
                    "sentence": opinion["quote"],
                    "topic": opinion["topic"] and get_local_name(opinion["topic"]),
                    "label": _get_label(opinion),
                    "reason": opinion["reason"] and get_local_name(opinion["reason"]),
                    "reasons": _list_reasons([row for row in statements if row["item"] == iri]),
                    "theme": top and top.name,
                    "narrower_theme": theme.name if top and theme and theme.parent else None,
                    "intents": _list_intents(row for row in statements if row["item"] == iri),
                }
            )

    def _get_top_theme(self, iri: Iri | None) -> Theme | None:
        if iri is None:
            return None
        theme = self._themes[iri]
        top = self._themes[theme.parent or iri]
        return None if theme.is_hidden or top.is_hidden else top

    def _build_file_cells(self, document: Row, cells: Sequence[Row]) -> Row:
        roles = self._layouts[document["source"]].roles
        cells_by_header = {header: document[role] for role, header in roles.items() if role in _ROLES}
        cells_by_header |= {
            self._headers[row["column"]]: row["cell"] for row in cells if row["column"] in self._headers
        }
        text_header = document["question"]
        if "text" in roles and text_header == " ".join(cells_by_header.get(roles["question"], "").split()):
            text_header = roles["text"]  # The question is a cell of a long-format survey, not a header.
        cells_by_header[text_header] = document["text"]
        return {
            self._names[header]: cell for header, cell in cells_by_header.items() if header in self._names
        }

    def _read_layouts(self) -> dict[str, Layout]:
        """Return the layout of each source, with a default for texts from Python and files in an old store."""
        default_layout = Layout([*_ROLES, *self._headers.values()], {role: role for role in _ROLES})
        layouts = read_layouts(self._database)
        return {
            row["name"]: layouts.get(row["name"], default_layout)
            for row in self._database.select_rows("store/sources")
        }

    def _name_file_columns(self) -> dict[str, str]:
        """Return the output name of each file column: its header, suffixed with " (file)" if the name is reserved."""
        sources = Counter(row["source"] for row in self._order)
        headers = [header for source in sources for header in self._layouts[source].headers]
        layout_headers = {header for layout in self._layouts.values() for header in layout.headers}
        headers += (header for header in self._headers.values() if header not in layout_headers)
        reserved_names = {*RESULT_COLUMNS[self._per], "question"}
        if "text" in reserved_names and {row["question"] for row in self._order} == {"text"}:
            headers = [header for header in headers if header != "text"]
        return {header: f"{header} (file)" if header in reserved_names else header for header in headers}


def _get_label(row: Row) -> str:
    return get_local_name(row["class"]).lower()


def _list_topics(statements: Iterable[Row], label: Iri) -> list[str]:
    return list(
        dict.fromkeys(
            get_local_name(row["topic"]) for row in statements if row["topic"] and row["class"] == label
        )
    )


def _list_reasons(opinion_rows: Sequence[Row]) -> list[str]:
    """Return the first reason of the opinion in `opinion_rows`, then the others in alphabetical order."""
    further_reasons = sorted({row["furtherReason"] for row in opinion_rows} - {None})
    return [get_local_name(reason) for reason in (opinion_rows[0]["reason"], *further_reasons) if reason]


def _list_intents(statements: Iterable[Row]) -> list[str]:
    intents = {statement["intent"] for statement in statements}
    return [name for name, iri in INTENTS.items() if iri in intents]
