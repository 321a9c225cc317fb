"""Detection of the column that says whether a customer or the staff wrote a row."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from statistics import fmean
from typing import Literal

from .names import has_word, list_header_suffixes, split_header
from .sample import Sample

Side = Literal["customer", "staff"]

_MIN_LABELLED_SHARE = 0.9
_MIN_REPLY_SHARE = 0.4
_MIN_REPLY_RATIO = 2
"""The factor by which the wording of a reply must be more frequent in the staff's rows than in the customers'."""

_CUSTOMER_WORDS = {
    *split_header(
        "customer client user enduser visitor guest caller requester consumer contact lead member patient "
        "passenger shopper buyer reviewer tenant resident"
    )
}
_CUSTOMER_QUALIFIERS = {"end", "external", "business"}
_AGENT_WORDS = {*split_header("agent support bot chatbot assistant operator helpdesk teammate")}
"""Staff who take part only by replying."""
_STAFF_WORDS = _AGENT_WORDS | {
    *split_header(
        "staff system admin administrator moderator rep representative advisor adviser team company brand "
        "service automation"
    )
}
_POSSIBLE_STAFF_WORDS = {*split_header("business owner developer seller employee supervisor")}
"""Staff in a conversation, but elsewhere a kind of customer or respondent."""
_INBOUND_WORDS = {"inbound", "incoming", "in", "received"}
_OUTBOUND_PREFIXES = {("outbound",), ("outgoing",), ("out",), ("sent",)}
_BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}
_FLAG_WORDS = {
    *split_header("is was from by sent written authored author sender message reply response flag")
}
_WRITER_WORDS = split_header("speaker sender author from by")
_ROLE_WORDS = split_header("role direction type kind side party actor participant user who source origin")
_MESSAGE_WORDS = split_header("message msg body utterance tweet post")
_CONVERSATION_WORDS = split_header("conversation conv thread ticket chat dialog dialogue case session call")
_REPLY_WORDING = re.compile(
    r"\b(sorry|apolog\w+|thanks?( you)? for|your|(for|to) you|our team|let (us|me) know"
    r"|(dm|message|contact|send|email|call) us"
    r"|(happy|glad|here) to|(can|may) (i|we) help|(i|we)(['’]ll| will| have|['’]ve) (\w+ed|look|check|send|pass)"
    r"|(could|can) you|please (try|send|check|confirm|allow|share|provide))\b",
    re.IGNORECASE,
)


@lru_cache(maxsize=10_000)
def get_side(header: str, value: str) -> Side | None:
    """Return the side that `value` stands for in the column `header`, or None if it does not say."""
    if (flag := _BOOLEANS.get(value.casefold())) is not None:
        flagged_side = _get_flagged_side(header)
        if flagged_side is None or flag:
            return flagged_side
        return "staff" if flagged_side == "customer" else "customer"
    words = {word for word in split_header(value) if not word.isdigit()}
    if words & _CUSTOMER_WORDS and words <= _CUSTOMER_WORDS | _CUSTOMER_QUALIFIERS:
        return "customer"
    if words & (_STAFF_WORDS | _POSSIBLE_STAFF_WORDS) or split_header(value)[:1] in _OUTBOUND_PREFIXES:
        return "staff"
    return "customer" if words and words <= _INBOUND_WORDS else None


def _get_flagged_side(header: str) -> Side | None:
    """Return the side for which a boolean column such as `inbound` or `is_staff` is true."""
    words = set(list_header_suffixes(header)[-1]) - _FLAG_WORDS
    if words and words <= {*_CUSTOMER_WORDS, *_CUSTOMER_QUALIFIERS, "inbound", "incoming"}:
        return "customer"
    return (
        "staff"
        if words and words <= {*_STAFF_WORDS, *_POSSIBLE_STAFF_WORDS, "outbound", "outgoing"}
        else None
    )


def are_sides_known(header: str, values: Collection[str]) -> bool:
    """Return whether the distinct `values` of the column `header` say which rows are the staff's."""
    sides = {get_side(header, value) for value in values}
    return None not in sides or sides >= {"customer", "staff"}


def list_speaker_candidates(sample: Sample, excluded: Collection[str]) -> list[str]:
    """Return the columns outside `excluded` whose header and values name both customers and staff."""
    candidates = []
    for name, counts in sample.category_counts.items():
        if name in excluded or not (
            _get_flagged_side(name) or (has_word(name, (*_WRITER_WORDS, *_ROLE_WORDS)) and "?" not in name)
        ):
            continue
        sides = {value: get_side(name, value) for value in counts}
        labelled_count = sum(counts[value] for value, side in sides.items() if side)
        if {"customer", "staff"} <= set(
            sides.values()
        ) and labelled_count >= _MIN_LABELLED_SHARE * counts.total():
            candidates.append(name)
    return sorted(candidates, key=lambda name: not _names_writer(name))


def is_speaker_column(sample: Sample, header: str, texts: Sequence[str]) -> bool:
    """Return whether the candidate column `header` plainly separates customers' messages from the replies.

    Its labels are not enough: staff answer surveys too, and a bus route or a phone call has a direction.
    """
    rows: dict[Side | None, list[dict[str, str]]] = {"customer": [], "staff": [], None: []}
    for row in sample.rows:
        if any(name in row for name in texts):
            rows[get_side(header, row.get(header, ""))].append(row)
    if not rows["customer"] or not rows["staff"]:
        return False
    if _has_plain_labels(header, {row[header] for row in rows["staff"]}, texts):
        return True
    staff_share = _compute_reply_share(rows["staff"], texts)
    if staff_share >= max(_MIN_REPLY_SHARE, _MIN_REPLY_RATIO * _compute_reply_share(rows["customer"], texts)):
        return True
    return any(
        _are_in_same_conversations(name, rows["customer"], rows["staff"])
        for name in sample.headers
        if _is_conversation_key(name)
    )


def _has_plain_labels(header: str, staff_values: Collection[str], texts: Sequence[str]) -> bool:
    """Return whether `header`, `staff_values` and the headers `texts` can only describe messages and replies."""
    words = {word for value in staff_values for word in split_header(value)}
    if _names_writer(header):
        return words.isdisjoint(_POSSIBLE_STAFF_WORDS)
    are_messages = all(has_word(name, _MESSAGE_WORDS) for name in texts)
    if words & _AGENT_WORDS or (_get_flagged_side(header) == "staff" and has_word(header, ["is"])):
        return are_messages or all(split_header(name) == ("text",) for name in texts)
    return are_messages and has_word(header, ["direction"])


def _names_writer(header: str) -> bool:
    """Return whether `header` refers to the writer of a message, as `sender_type` and `inbound` do."""
    return has_word(header, ("speaker", "sender", "author", "inbound", "incoming")) or (
        _get_flagged_side(header) is not None and has_word(header, ("from", "by"))
    )


def _compute_reply_share(rows: Sequence[dict[str, str]], texts: Sequence[str]) -> float:
    return fmean(any(_REPLY_WORDING.search(row.get(name, "")) for name in texts) for row in rows)


def _is_conversation_key(header: str) -> bool:
    words = set(split_header(header)) - {"id", "no", "number", "ref", "key"}
    return bool(words) and words.issubset(_CONVERSATION_WORDS)


def _are_in_same_conversations(
    header: str, customer_rows: Sequence[dict[str, str]], staff_rows: Sequence[dict[str, str]]
) -> bool:
    customer_keys = {row[header] for row in customer_rows if header in row}
    staff_keys = {row[header] for row in staff_rows if header in row}
    return 2 * len(customer_keys & staff_keys) > len(staff_keys)
