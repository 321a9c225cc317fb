"""Discourse rules: the effects of sentences on each other."""

from collections.abc import Sequence
from itertools import pairwise

from ...document import Document
from ...scale import HALF_POLARITY_TOTAL
from ..pattern_set import PatternSet
from . import rules
from .answers import apply_answer_rules, is_non_answer
from .draft import SentenceDraft, get_label_sign
from .items import find_rated_item
from .ratings import RATING_SIGNS

_OUTCOME_WINDOW = 4
"""The number of preceding sentences that an outcome can outweigh."""


def apply_discourse_rules(
    drafts: Sequence[SentenceDraft], document: Document, pattern_set: PatternSet
) -> None:
    """Update the cues, remainders, classes and items of `drafts`, the sentences of `document`, in place."""
    if all(map(is_non_answer, drafts)):
        for draft in drafts:
            draft.apply_rule("reply", pattern_set)
            draft.classes.clear()
        return
    if rules.matches_wording("nonAnswer", drafts[0].plain_text):
        drafts[0].apply_rule("reply", pattern_set)
    unrated = [draft for draft in drafts if not _apply_rating(draft, pattern_set)]
    for draft in unrated:
        _apply_leaving_wordings(draft)
        if "backstory" in draft.classes:
            draft.apply_rule("backstory", pattern_set)
        elif _is_overstated(draft):
            draft.apply_rule("mild", pattern_set)
    if len(drafts) > 1:
        _apply_denials(drafts, pattern_set)
        _apply_outcomes(drafts, pattern_set)
        _apply_irony(drafts, pattern_set)
    apply_answer_rules(unrated, document, pattern_set)


def _apply_leaving_wordings(draft: SentenceDraft) -> None:
    if "leaving" in draft.classes or rules.matches_wording("leaving", draft.plain_text):
        draft.classes.setdefault("leaving", ())
        if rules.matches_wording("notLeaving", draft.plain_text):
            del draft.classes["leaving"]


def _is_overstated(draft: SentenceDraft) -> bool:
    """Return whether a mild sentence has a strong total. The context model's terms show confidence, not intensity."""
    is_full_mode = draft.analysis.context_weights is not None
    return is_full_mode and "mild" in draft.classes and abs(draft.total) > HALF_POLARITY_TOTAL


def _apply_rating(draft: SentenceDraft, pattern_set: PatternSet) -> bool:
    """Give `draft` its rating's sign, and return True, if it is only a rating or an aspect with a rating."""
    item = find_rated_item(draft)
    if sign := item.sign if item else RATING_SIGNS.get(draft.plain_text):
        draft.enforce_sign(sign)
        draft.items = [item] if item else []
    elif item:
        draft.apply_rule("reply", pattern_set)
    return bool(item or sign)


def _apply_denials(drafts: Sequence[SentenceDraft], pattern_set: PatternSet) -> None:
    """Invert each claim that the next sentence denies: "They said it was the best.

    It is not." After a direct complaint, the same words express agreement.
    """
    for claim, reply in pairwise(drafts):
        if rules.matches_wording("denial", reply.plain_text):
            graph_total = sum(cue.pattern_gain * cue.prior for cue in claim.cues.values())
            sign = get_label_sign(graph_total) or get_label_sign(claim.total)
            if sign > 0 or (sign and rules.matches_wording("expectation", claim.plain_text)):
                if sign * claim.total >= 0:
                    claim.apply_rule("denied", pattern_set, reply)
                claim.enforce_sign(-sign)
                reply.apply_rule("reply", pattern_set)


def _apply_outcomes(drafts: Sequence[SentenceDraft], pattern_set: PatternSet) -> None:
    """Down-weight the sentences that a later outcome contradicts: "I loved it at first. Then it died." """
    signs = [get_label_sign(draft.total) for draft in drafts]
    for outcome_index, outcome in enumerate(drafts):
        earlier = [
            index
            for index in range(max(0, outcome_index - _OUTCOME_WINDOW), outcome_index)
            if signs[index] == -signs[outcome_index]
        ]
        if (
            not signs[outcome_index]
            or not earlier
            or -signs[outcome_index] in signs[outcome_index : outcome_index + _OUTCOME_WINDOW]
        ):
            continue
        expected = [
            index for index in earlier if rules.matches_wording("expectation", drafts[index].plain_text)
        ]
        if expected or rules.matches_wording("turn", outcome.plain_text):
            for index in earlier[earlier.index(expected[0]) if expected else 0 :]:
                drafts[index].apply_rule("outweighed", pattern_set, outcome)
                signs[index] = 0


def _apply_irony(drafts: Sequence[SentenceDraft], pattern_set: PatternSet) -> None:
    """Neutralize bare praise in a negative text: "Great. Just great. The third cancelled flight this month." """
    praise = [draft for draft in drafts if get_label_sign(draft.total) > 0]
    worst = min(drafts, key=lambda draft: draft.total)
    if not praise or get_label_sign(worst.total) >= 0:
        return
    is_bare = all(rules.matches_wording("cheer", draft.plain_text) for draft in praise)
    if is_bare and not any(rules.matches_wording("reservation", draft.plain_text) for draft in drafts):
        for draft in praise:
            draft.apply_rule("irony", pattern_set, worst)
