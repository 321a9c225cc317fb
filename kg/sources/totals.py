"""Detection of the summary rows that spreadsheets have below their data."""

import re
from collections.abc import Sequence

from .header import Line

_COUNTED = r"(responses?|respondents?|reviews?|comments?|answers?|rows?|records?|count)"
_TOTAL_LABEL = re.compile(
    rf"(grand |sub[- ]?)?totals?( (number )?(of )?{_COUNTED})?:?( ?\(?(n ?= ?)?[\d,.]+( {_COUNTED})?\)?)?",
    re.IGNORECASE,
)
_STATISTIC_LABEL = re.compile(r"(average|avg\.?|mean|median|sum|count)( \w+)?:?", re.IGNORECASE)
_AGGREGATE = re.compile(r"[-–—]|=\w+\(.*\)|[-+$€£]{0,2} ?\d[\d.,\s]*[%€]?")
_MAX_LABEL_CHARACTERS = 60


class SummaryRowDetector:
    def __init__(self, head: Sequence[Line]) -> None:
        """Create a detector from `head`, the first lines below the header."""
        self._fractional_columns = {
            index
            for line in head
            if not _STATISTIC_LABEL.fullmatch(_get_label(line.cells))
            and not _TOTAL_LABEL.fullmatch(_get_label(line.cells))
            for index in _find_fractions(line.cells)
        }
        self._follows_summary = False

    def is_summary(self, cells: Sequence[str]) -> bool:
        """Return whether `cells`, the next row, contains only a label such as "Total", and numbers."""
        label = _get_label(cells)
        if _STATISTIC_LABEL.fullmatch(label):
            # "Average" is also an answer, so it needs further evidence.
            has_unusual_fraction = bool(_find_fractions(cells) - self._fractional_columns)
            self._follows_summary = self._follows_summary or has_unusual_fraction
        else:
            self._follows_summary = bool(_TOTAL_LABEL.fullmatch(label))
        return self._follows_summary


def _get_label(cells: Sequence[str]) -> str:
    """Return the only non-numeric value in `cells`, or "" if there are several."""
    label = ""
    for cell in filter(None, map(str.strip, cells)):
        if len(cell) > _MAX_LABEL_CHARACTERS:
            return ""
        if not _AGGREGATE.fullmatch(cell):
            if label:
                return ""
            label = cell
    return label


def _find_fractions(cells: Sequence[str]) -> set[int]:
    return {index for index, cell in enumerate(cells) if re.fullmatch(r"\d+[.,]\d*[1-9]\d*", cell.strip())}
