"""Detection of closed questions, whose answers are ticked options or points of a scale."""

import re
from collections import Counter
from collections.abc import Sequence

from .values import count_words

_MAX_OPTIONS = 60
_MIN_SCALE_SHARE = 0.9
_MIN_OPTION_SHARE = 0.75
"""The share of cells that start with an option. The others are write-in answers."""
_MIN_OPTION_ONLY_SHARE = 0.55
_SEPARATORS = (";", "|", ",", "\n")
_WRITE_IN = re.compile(
    r"(^|(?<=[;|,\n]) ?)others?\b ?(\([^)]*\))? ?(:|- |– |\().*", re.IGNORECASE | re.DOTALL
)
_MULTIPLE_CHOICE_HEADER = re.compile(
    r"all that apply|\b(select|tick|check|choose|pick|mark) (all|any|up to|one)\b", re.IGNORECASE
)
_SINGLE_CHOICE_HEADER = re.compile(
    r"(^|[:.] )(which|how (often|long|many|much|likely|satisfied|did you (first )?hear))\b", re.IGNORECASE
)
_OPEN_HEADER = re.compile(
    r"(^|[:.] )(what|why|any|anything|tell|describe)\b|comment|improv|better|\b(pros|cons|(dis)?liked?)\b",
    re.IGNORECASE,
)
_SCALE_ONLY_WORD = re.compile(r"agree|satisfied|likely|neither|neutral", re.IGNORECASE)
_DEGREE = (
    r"(strongly|somewhat|slightly|very|extremely|fairly|quite|mostly|moderately|completely|highly|definitely"
    r"|probably|tend to|not( at all| very| so| too)?)"
)
_GRADE = (
    r"((dis)?agree|(dis|un)?satisfied|(un)?likely|(un)?important|(un)?happy|(un)?helpful|(in)?effective|useful"
    r"|easy|difficult|good|poor|bad|fair|excellent|average|neutral|often|rarely|always|never|sometimes|usually"
    r"|yes|no|not|maybe|unsure|sure|applicable|do(n['’]| no)t know|true|false)"
)
_SCALE_POINT = re.compile(
    rf"(\d+ ?[-–=:.)]? ?)?(({_DEGREE} )?{_GRADE}( at all)?|neither \w+ n?or \w+)( ?\(\d+\))?", re.IGNORECASE
)


def is_closed_question(header: str, values: Sequence[str]) -> bool:
    """Return whether `values`, the answers under `header`, were chosen from a list rather than written."""
    if not values:
        return False
    is_open = bool(_OPEN_HEADER.search(header))
    if _are_scale_answers(values, is_open=is_open):
        return True
    cells = [_WRITE_IN.sub("Other", value) for value in values]
    is_announced = bool(_MULTIPLE_CHOICE_HEADER.search(header))
    has_write_ins = sum(cell != value for cell, value in zip(cells, values, strict=True)) > 1
    asks_for_one = not is_open and _SINGLE_CHOICE_HEADER.search(header)
    if (is_announced or has_write_ins or asks_for_one) and _are_single_choices(cells):
        return True
    return any(
        _are_multiple_choices(cells, separator, is_announced=is_announced) for separator in _SEPARATORS
    )


def _are_scale_answers(values: Sequence[str], *, is_open: bool) -> bool:
    """Return whether `values` are points of a scale. If `is_open`, people may have written "Good" or "No"."""
    if is_open and not any(not count_words(value) or _SCALE_ONLY_WORD.search(value) for value in values):
        return False
    return sum(map(_is_scale_answer, values)) >= _MIN_SCALE_SHARE * len(values)


def _is_scale_answer(value: str) -> bool:
    """Return whether `value` is a number, a Likert label, or a grid such as "Staff: Good; Price: Poor"."""
    if not count_words(value):
        return any(map(str.isdigit, value))
    return all(
        _SCALE_POINT.fullmatch(part.rpartition(": ")[2].strip()) for part in re.split(r"[;|]", value) if part
    )


def _are_single_choices(cells: Sequence[str]) -> bool:
    option_counts = [count for cell, count in Counter(cells).items() if count > 1 and not _is_sentence(cell)]
    return 1 < len(option_counts) <= _MAX_OPTIONS and sum(option_counts) >= _MIN_OPTION_SHARE * len(cells)


def _are_multiple_choices(cells: Sequence[str], separator: str, *, is_announced: bool) -> bool:
    """Return whether `cells` are varying combinations of a few options, joined by `separator`.

    An option that contains `separator` splits into parts that recur just as options do.
    """
    if separator in ",\n" and not is_announced and 2 * sum(map(_is_sentence, cells)) > len(cells):
        return False
    selections = [
        parts for cell in cells if (parts := list(filter(None, map(str.strip, cell.split(separator)))))
    ]
    part_counts = Counter(part for parts in selections for part in set(parts))
    min_count = max(2, len(selections) / 200)
    options = {part for part, count in part_counts.items() if count >= min_count}
    # The clauses of a sentence keep their positions, while an option is first in some cells and later in others.
    leading = {parts[0] for parts in selections}
    moving = {part for parts in selections for part in parts[1:] if part in leading}
    if len(moving) < (1 if is_announced else 2) or len(options) > _MAX_OPTIONS:
        return False
    if is_announced:
        return 2 * sum(not options.isdisjoint(parts) for parts in selections) > len(cells)
    option_led_count = sum(parts[0] in options for parts in selections)
    option_only_count = sum(map(options.issuperset, selections))
    return option_led_count >= _MIN_OPTION_SHARE * len(
        cells
    ) and option_only_count >= _MIN_OPTION_ONLY_SHARE * len(cells)


def _is_sentence(cell: str) -> bool:
    return cell.endswith((".", "!", "?"))
