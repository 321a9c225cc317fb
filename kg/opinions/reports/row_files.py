"""Export of rows as CSV, JSON Lines or XLSX, preserving text and number types."""

import re
from collections.abc import Iterable, Iterator
from typing import IO

from ...cells import format_csv_lines, format_json, strip_control_characters
from ...errors import InputError, LimitError
from ...vocab import Row
from .rows import Rows

FORMATS = ("csv", "jsonl", "xlsx")
MAX_SHEET_ROWS = 1_048_575

MAX_CELL_CHARACTERS = 32_767
_CHARACTER_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")
"""In a workbook, _x0041_ stands for "A" unless its first underscore is escaped (ECMA-376, ST_Xstring)."""
# Excludes 007 and long ids, which a spreadsheet would alter.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,10})(\.[0-9]{0,3}[1-9])?")


def write_rows(rows: Rows, file: IO[bytes], output_format: str, *, for_excel: bool = False) -> int:
    """Write `rows` to `file` and return their count. `for_excel` adds the BOM without which Excel assumes Latin-1."""
    if output_format not in FORMATS:
        raise InputError(f"rows are written as {', '.join(FORMATS)}, not as {output_format!r}")
    row_count = 0

    def iter_counted_rows() -> Iterator[Row]:
        nonlocal row_count
        for row_count, row in enumerate(rows, 1):  # noqa: B007
            yield row

    if output_format == "xlsx":
        _write_workbook(rows.columns, iter_counted_rows(), file)
    elif output_format == "jsonl":
        file.writelines(f"{format_json(row)}\n".encode() for row in iter_counted_rows())
    else:
        file.write("\ufeff".encode() if for_excel else b"")
        file.writelines(
            line.encode()
            for line in format_csv_lines(rows.columns, (row.values() for row in iter_counted_rows()))
        )
    return row_count


def _write_workbook(columns: list[str], rows: Iterable[Row], file: IO[bytes]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("rows")
    sheet.freeze_panes = "A2"

    def make_cell(value: object, column: str, row_number: int) -> object:
        if isinstance(value, list):
            value = " | ".join(value)
        if not isinstance(value, str):
            return value
        if _PLAIN_NUMBER.fullmatch(value):
            return float(value)
        escaped = _CHARACTER_ESCAPE.sub("_x005F_", strip_control_characters(value))
        if len(escaped.encode("utf-16-le")) // 2 > MAX_CELL_CHARACTERS:
            raise LimitError(
                f"{column!r} in row {row_number:,} has {len(value):,} characters, and an xlsx cell holds at most "
                f"{MAX_CELL_CHARACTERS:,}: write .csv or .jsonl instead"
            )
        cell = WriteOnlyCell(sheet, escaped)
        cell.data_type = "s"  # Otherwise a text that starts with = is a formula.
        return cell

    try:
        sheet.append([make_cell(column, column, 0) for column in columns])
        for row_number, row in enumerate(rows, 1):
            if row_number > MAX_SHEET_ROWS:
                raise LimitError(f"a sheet holds at most {MAX_SHEET_ROWS:,} rows: write .csv instead")
            sheet.append([make_cell(value, column, row_number) for column, value in row.items()])
    except LimitError:
        sheet.close()
        raise
    workbook.save(file)
