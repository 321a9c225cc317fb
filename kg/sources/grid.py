"""Conversion of lines of cells, from a delimited file or a sheet, to rows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from .header import HEAD_LINES, Line, build_column_names, count_filled_cells, find_header_lines
from .row import Hints, Item, Row, SkippedItem
from .totals import SummaryRowDetector


def iter_grid_rows(lines: Iterable[Line], hints: Hints, *, sparse: bool = False) -> Iterator[Item]:
    body = filter(count_filled_cells, lines)
    head = list(islice(body, HEAD_LINES))
    if not head:
        return
    headers = find_header_lines(head, hints)
    width = (
        len(headers[0].cells) if headers else Counter(len(line.cells) for line in head).most_common(1)[0][0]
    )
    names = build_column_names(headers, width)
    summaries = SummaryRowDetector([line for line in head if line not in headers])
    for number, cells, merged in chain(head, body):
        if headers and number < headers[0].number:
            yield SkippedItem(number, "it stands above the header")
        elif any(cells == header.cells for header in headers):
            if number > headers[0].number:
                yield SkippedItem(number, "it is a further header")
        elif hints.has_answers and summaries.is_summary(cells):
            yield SkippedItem(number, "it is a summary of other rows")
        elif any(cell.strip() for cell in cells[len(names) :]):
            yield Row(number, {}, f"it has {len(cells)} cells, and the header has {len(names)}")
        else:
            cells_by_name = {name: cell.strip() for name, cell in zip(names, cells, strict=False)}
            merged_names = frozenset(names[index] for index in merged if index < len(names))
            yield Row(number, cells_by_name, sparse=sparse, merged=merged_names)
