"""The query editor page and the CSV downloads."""

from collections.abc import Iterable, Sequence

from flask import Blueprint, Response, current_app, render_template, request

from ...api import OpinionGraph
from ...cells import format_csv_lines
from ...errors import InputError
from ...queries.examples import list_examples
from ...vocab import PREFIXES, Row
from ..security import mark_read_only
from .tables import TableCache

_DEFAULT_EXAMPLE = "most_criticised_topics"


def register_routes(routes: Blueprint, graph: OpinionGraph, tables: TableCache) -> None:
    @routes.get("/query")
    def show_query_editor() -> str:
        examples_by_name = {example.name: example for example in list_examples()}
        example = request.args.get("example", _DEFAULT_EXAMPLE)
        if example not in examples_by_name:
            raise InputError(f"There is no example {example!r}")
        table = request.args.get("table")
        sparql = tables.get_page(table, request.args.to_dict()).sparql if table else request.args.get("query")
        return render_template(
            "query.html",
            sparql=sparql or examples_by_name[example].sparql,
            example=None if sparql else example,
            examples=sorted(examples_by_name.values(), key=lambda item: item.question),
            prefixes=PREFIXES,
            base=graph.base_iri,
        )

    @routes.get("/table.csv")
    def download_table() -> Response:
        name = request.args.get("table", "")
        table = tables.get_all_rows(name, request.args.to_dict())
        return _build_csv_response(name, table.columns, table.rows)

    @routes.post("/query.csv")
    @mark_read_only
    def download_results() -> Response:
        """Return the posted query's result as escaped CSV, or as Turtle for RDF.

        The endpoint's standard CSV is not escaped, so a spreadsheet could evaluate a text as a formula.
        """
        result = graph.query(request.form.get("query", ""), limits=current_app.extensions["settings"].limits)
        if not result.is_rdf:
            return _build_csv_response("results", result.columns, result)
        chunks: list[bytes] = []
        result.write(chunks.append, "ttl")
        return _mark_as_attachment(Response(chunks, mimetype="text/turtle"), "results.ttl")


def _build_csv_response(name: str, columns: Sequence[str], rows: Iterable[Row]) -> Response:
    lines = format_csv_lines(columns, ([row.get(column) for column in columns] for row in rows))
    # Without the byte-order mark, Excel misreads UTF-8.
    return _mark_as_attachment(Response("\ufeff" + "".join(lines), mimetype="text/csv"), f"{name}.csv")


def _mark_as_attachment(response: Response, file_name: str) -> Response:
    response.headers.set("Content-Disposition", "attachment", filename=file_name)
    return response
