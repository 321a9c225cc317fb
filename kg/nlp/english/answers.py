"""The effect of a survey question, or of a heading such as "Cons:", on the sentences that answer it."""

from collections.abc import Sequence

from ...document import Document
from ..analysis import TokenSpan
from ..pattern_set import PatternSet
from .draft import DEFAULT_POLAR_TOTAL, SentenceDraft, get_label_sign
from .items import split_items
from .questions import QuestionKind, classify_question
from .rules import matches_wording, search_wording
from .structure import find_list_entries

_COMPARATIVE_TAGS = frozenset({"JJR", "RBR"})


def apply_answer_rules(drafts: Sequence[SentenceDraft], document: Document, pattern_set: PatternSet) -> None:
    """Update `drafts` in place. A heading in the text takes precedence over `document.question`."""
    entries = find_list_entries(document.text)
    by_entry: dict[int, list[SentenceDraft]] = {}
    unlisted, entry_index = [], 0
    for draft in drafts:
        if not any(map(str.isalpha, draft.plain_text)):
            continue
        start = draft.parse.tokens[0].start
        while entry_index < len(entries) and entries[entry_index].span[1] <= start:
            entry_index += 1
        if entry_index < len(entries) and entries[entry_index].span[0] <= start:
            by_entry.setdefault(entry_index, []).append(draft)
        else:
            unlisted.append(draft)
    for entry_index, (first, *others) in by_entry.items():
        # Prose after an entry's first sentence is no longer part of the list.
        fragments = [draft for draft in others if not draft.has_finite_verb and _is_list_fragment(draft)]
        if not matches_wording("conclusion", first.plain_text):
            _apply_prompt([first, *fragments], entries[entry_index].prompt, pattern_set, is_heading=True)
    if unlisted and document.question and (kind := classify_question(document.question)):
        _apply_prompt(unlisted, kind, pattern_set, is_heading=False)


def is_non_answer(draft: SentenceDraft) -> bool:
    return "nonanswer" in draft.classes or matches_wording("nonAnswer", draft.plain_text)


def _is_list_fragment(draft: SentenceDraft) -> bool:
    return not matches_wording("conclusion", draft.plain_text) and not matches_wording(
        "cheer", draft.plain_text
    )


def _apply_prompt(
    drafts: Sequence[SentenceDraft], kind: QuestionKind, pattern_set: PatternSet, *, is_heading: bool
) -> None:
    first, *others = drafts
    declines = is_non_answer(first) or (
        matches_wording("noFaults", first.plain_text) and not matches_wording("exception", first.plain_text)
    )
    if declines:
        first.classes.pop("request", None)
        if is_non_answer(first) or (kind != "merits" and get_label_sign(first.total) < 0):
            first.apply_rule("reply", pattern_set)
        exceptions = [draft for draft in others if matches_wording("exception", draft.plain_text)]
        if kind in ("improvements", "mixed"):
            _apply_improvement_prompt(
                [draft for draft in others if draft not in exceptions], pattern_set, False
            )
        drafts = exceptions
    drafts = [draft for draft in drafts if not is_non_answer(draft)]
    if kind in ("improvements", "mixed"):
        _apply_improvement_prompt(drafts, pattern_set, kind == "improvements")
        return
    sign = 1 if kind == "merits" else -1
    for draft in drafts:
        is_clause = len(drafts) > 1 or draft.has_finite_verb
        is_opposed = is_clause and -sign * draft.total > DEFAULT_POLAR_TOTAL
        is_backstory = len(drafts) > 1 and "backstory" in draft.classes
        if is_heading or not (is_opposed or is_backstory):
            _enforce_item_signs(draft, sign)


def _enforce_item_signs(draft: SentenceDraft, sign: int) -> None:
    draft.enforce_sign(sign)
    draft.items = split_items(draft, sign)


def _apply_improvement_prompt(
    drafts: Sequence[SentenceDraft], pattern_set: PatternSet, is_only_prompt: bool
) -> None:
    """Mark the requests among `drafts`. If `is_only_prompt`, an answer needs no request form to be one."""
    remaining = []
    for draft in drafts:
        if _has_request_form(draft):
            _mark_request(draft, pattern_set)
        elif not matches_wording("sincerePraise", draft.plain_text):
            remaining.append(draft)
    if not is_only_prompt:
        return
    is_answered = any("request" in draft.classes or get_label_sign(draft.total) < 0 for draft in drafts)
    for draft in remaining:
        sign = get_label_sign(draft.total)
        if draft.has_finite_verb:
            if not is_answered and draft.total < DEFAULT_POLAR_TOTAL:
                draft.enforce_sign(-1)
        elif sign < 0 and not matches_wording("exception", draft.plain_text):
            _enforce_item_signs(draft, -1)
        elif sign <= 0 or not is_answered:
            _mark_request(draft, pattern_set)
            # A bare topic such as "Parking" names what is at fault.
            if sign <= 0 and not any(tag[0] in "JV" for tag in draft.parse.tags):
                _enforce_item_signs(draft, -1)


def _has_request_form(draft: SentenceDraft) -> bool:
    """Return whether `draft` is an imperative, a comparative fragment, or has a wording such as "should"."""
    if matches_wording("nothingToChange", draft.plain_text):
        return False
    if "request" in draft.classes or matches_wording("asksForChange", draft.plain_text):
        return True
    tags = draft.parse.tags
    first_tag = next(
        (tag for tag in tags if tag[0].isalpha() and tag not in ("RB", "UH", "HYPH", "NFP", "LS")), ""
    )
    is_comparative = not _COMPARATIVE_TAGS.isdisjoint(tags) and "than" not in draft.parse.words
    is_imperative = first_tag == "VB" and not matches_wording("sincerePraise", draft.plain_text)
    return is_imperative or (is_comparative and not draft.has_finite_verb)


def _mark_request(draft: SentenceDraft, pattern_set: PatternSet) -> None:
    if not draft.classes.get("request"):
        draft.classes["request"] = _find_requested_spans(draft)
    has_contrast = draft.has_finite_verb and "but" in draft.parse.words[1:]
    # In "The nurses were kind but more beds are needed", the praise is sincere.
    if not has_contrast and get_label_sign(draft.total) >= 0:
        draft.apply_rule("requested", pattern_set)


def _find_requested_spans(draft: SentenceDraft) -> list[TokenSpan]:
    """Return the words of `draft` after an opening such as "I would like" or "Nothing, except"."""
    words = draft.parse.words
    word_indexes = [index for index, word in enumerate(words) if word[-1].isalnum()]
    if not word_indexes:
        return []
    start, end = word_indexes[0], word_indexes[-1] + 1
    if "but" in words[start + 1 : end - 1] and not matches_wording(
        "asksForChange", " ".join(words[start : words.index("but", start + 1)])
    ):
        start = words.index("but", start + 1) + 1
    while opening := search_wording("requestOpening", " ".join(words[start : end - 1])):
        start += opening[0].count(" ") + 1
    while end - start > 1 and words[end - 1] in ("please", ","):
        end -= 1
    return [TokenSpan(min(start, end - 1), end)]
