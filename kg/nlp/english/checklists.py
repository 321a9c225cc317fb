"""Removes the unticked options of a checklist from plain text."""

import re
from collections.abc import Iterator, Sequence

from ...document import Span
from .markup import MASK, mask_spans

_UNTICKED = r"[☐□▢◻◽⬜🔲🔳○◯⚪❏❑]|\[[ _]{0,2}\]|\( {1,2}\)"
_TICKED = r"[☑☒✅✔✓✗✘🗹■▣◼◾⬛●◉⚫🔘]|\[ ?[xX✓✔☑*] ?\]|\( ?[xX✓✔*•] ?\)"
_UNTICKED_BOX = re.compile(_UNTICKED)
_BOX = re.compile(rf"(?P<unticked>{_UNTICKED})|{_TICKED}")
_LINE = re.compile(r"\S[^\n\x1e]*")
_HEADING = re.compile(r"[\W_]{0,20}+([^\W_][\w /&'-]{0,40}?)(?:[^\w.!?]|_){0,20}")
_MAX_HEADING_WORDS = 3


def mask_unticked_options(text: str) -> str:
    """Return `text` without its boxes and unticked options. A heading joins its first ticked option."""
    if not _UNTICKED_BOX.search(text) or (
        # Without a tick, squares and circles are bullets.
        all(box["unticked"] for box in _BOX.finditer(text)) and "☐" not in text and "[ ]" not in text
    ):
        return text
    masked: list[Span] = []
    joints: list[Span] = []
    heading_end = None
    for line in _LINE.finditer(text):
        boxes = list(_BOX.finditer(text, *line.span()))
        options = list(_find_options(text, line.span(), boxes))
        prefix_end = min(boxes[0].start(), options[0][0]) if boxes else line.end()
        if text[line.start() : prefix_end].strip("-* "):
            heading = _HEADING.fullmatch(text, line.start(), prefix_end)
            heading_end = heading.end(1) if heading and heading[1].count(" ") < _MAX_HEADING_WORDS else None
            if heading and heading_end:
                masked.append((max(0, line.start() - 1), heading.start(1)))
        for box, (start, end) in zip(boxes, options, strict=True):
            masked += [box.span(), (start, end)] if box["unticked"] else [box.span()]
            if not box["unticked"] and heading_end:
                joints.append((heading_end, start))
                heading_end = None
        if boxes and text[line.end() : line.end() + 1] == "\n":
            masked.append((line.end(), line.end() + 1))
    joined = mask_spans(mask_spans(text, masked, MASK), joints, " ")
    return mask_spans(joined, [(start, start + 1) for start, end in joints if start < end], ":")


def _find_options(text: str, line: Span, boxes: Sequence[re.Match[str]]) -> Iterator[Span]:
    """Yield the span of each box's option: after the box or, if `line` ends with a box, before it."""
    if boxes and not text[boxes[-1].end() : line[1]].strip():
        label_end = max(text.rfind(mark, line[0], boxes[0].start()) for mark in ":?") + 1
        starts = [max(line[0], label_end), *(box.end() for box in boxes[:-1])]
        yield from zip(starts, (box.start() for box in boxes), strict=True)
    elif boxes:
        ends = [*(box.start() for box in boxes[1:]), line[1]]
        yield from zip((box.end() for box in boxes), ends, strict=True)
