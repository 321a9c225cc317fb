"""Reader for Excel and OpenDocument spreadsheets."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from ..errors import InputError
from .header import Line
from .values import to_cell

if TYPE_CHECKING:
    from python_calamine import CalamineSheet


def iter_sheets(path: Path) -> Iterator[tuple[str, Iterator[Line] | None, bool]]:
    """Yield the name of each sheet in `path`, its lines (None if hidden), and whether it is the only sheet."""
    import python_calamine as calamine

    try:
        # Given a path, calamine would detect the format from its extension.
        with path.open("rb") as file, calamine.load_workbook(file) as workbook:
            has_merges = not _is_open_document(file)
            for metadata in workbook.sheets_metadata:
                if metadata.visible != calamine.SheetVisibleEnum.Visible:
                    yield metadata.name, None, False
                elif metadata.typ == calamine.SheetTypeEnum.WorkSheet:
                    sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=has_merges)
                    yield (
                        metadata.name,
                        _iter_sheet_lines(sheet, has_merges=has_merges),
                        len(workbook.sheet_names) == 1,
                    )
    except calamine.CalamineError as error:
        raise InputError(f"{path.name} is not a readable workbook ({error}): save it as CSV") from error


def _is_open_document(file: BinaryIO) -> bool:
    file.seek(0)
    return b"opendocument" in file.read(100)


def _iter_sheet_lines(sheet: "CalamineSheet", *, has_merges: bool) -> Iterator[Line]:
    """Yield the lines of `sheet`, repeating a vertically merged cell in each of its rows."""
    if sheet.start is None:
        return
    first_column = sheet.start[1]
    last_rows = {start: end[0] for start, end in (sheet.merged_cell_ranges if has_merges else ())}
    merged: dict[int, tuple[int, str]] = {}
    for index, values in enumerate(sheet.iter_rows()):
        cells = [""] * first_column + [to_cell(value) for value in values]
        merged = {column: span for column, span in merged.items() if span[0] >= index}
        for column, value in enumerate(cells if last_rows else ()):
            if (index, column) in last_rows:
                merged[column] = last_rows[index, column], value
        repeated = frozenset(column for column in merged if (index, column) not in last_rows)
        if any(cells):
            for column in repeated:
                cells[column] = merged[column][1]
        yield Line(index + 1, cells, repeated)
