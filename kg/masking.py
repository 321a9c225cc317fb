"""Detection and length-preserving masking of e-mail addresses, phone numbers and card numbers."""

import re
from collections.abc import Iterable, Iterator

from .document import Span

MASK_CHARACTER = "*"

# The patterns only propose candidates. The libraries, which are far slower, validate them.
_EMAIL_CANDIDATE = re.compile(r"(?<![\w+-])[\w+-][\w%+'-]{0,63}(?:\.[\w%+'-]{1,63}){0,9}@[\w-]+(?:\.[\w-]+)+")
_NUMBER_CANDIDATE = re.compile(r"[+(]{0,2}\d(?:[\s()./\u2010-\u2015-]{0,3}\d){6,}")
_DIGIT_GROUP = re.compile(r"\d+")
_DATE_OR_RANGE = re.compile(
    r"(?<![\d.-])(?:(?:19|20)\d\d(?:[-/.]\d\d?){2}|(?:\d\d?[-/.]){2}(?:19|20)?\d\d"
    r"|(?:19|20)\d\d ?[-/–] ?(?:19|20)\d\d|\d{1,2}00-\d{1,2}00)(?![.-]?\d)"
)
_CARD_LENGTHS = range(13, 20)
_PHONE_REGIONS = ("US", "GB", "DE", "FR", "ES", "IT", "AU", "IN", "BR", "RU", "CN")
"""A text does not state its country, so a number without a calling code is tried in each of these regions."""
_MIN_NATIONAL_DIGITS = 9
_LOCAL_PHONE_NUMBER = re.compile(r"(?<![\w$£€.,-])[2-9]\d\d-\d{4}(?![\w-])")
"""A North American number without its area code, which is valid in no region."""
_CONTEXT_CHARACTERS = 3
_MAX_CANDIDATE_CHARACTERS = 80
"""A longer run of digits is masked entirely, since it can be split into numbers in too many ways."""
_WORD = re.compile(r"\w+")


def find_personal_spans(text: str) -> list[Span]:
    """Return the spans of the e-mail addresses, phone numbers and card numbers in `text`. They may overlap."""
    spans = set(_find_email_addresses(text)) if "@" in text else set()
    for candidate in _NUMBER_CANDIDATE.finditer(text):
        if len(candidate[0]) > _MAX_CANDIDATE_CHARACTERS:
            spans.add(candidate.span())
            continue
        start = max(0, candidate.start() - _CONTEXT_CHARACTERS)
        window = text[start : candidate.end() + _CONTEXT_CHARACTERS]
        window = _DATE_OR_RANGE.sub(lambda date: MASK_CHARACTER * len(date[0]), window)
        for begin, end in (*_find_card_numbers(window), *_find_phone_numbers(window)):
            spans.add((start + begin, start + end))
    return sorted(spans)


def mask_spans(text: str, spans: Iterable[Span]) -> str:
    characters = list(text)
    for start, end in spans:
        characters[start:end] = re.sub(r"\S", MASK_CHARACTER, text[start:end])
    return "".join(characters)


def mask_text(text: str) -> str:
    """Return `text` with its personal data masked, at the same length.

    >>> mask_text("Call 202-555-0143 or write to ann@example.org.")
    'Call ************ or write to ***************.'
    """
    spans = find_personal_spans(text)
    return mask_spans(text, spans) if spans else text


class MaskedText:
    """A text with personal data, and the masking of the excerpts and names that were derived from it."""

    def __init__(self, text: str, spans: Iterable[Span]) -> None:
        spans = list(spans)
        self.text = mask_spans(text, spans)
        self._values = {text[start:end].casefold() for start, end in spans}
        self._masked_words = set(_WORD.findall(text.casefold())) - set(_WORD.findall(self.text.casefold()))

    def mask_excerpt(self, excerpt: str) -> str:
        """Mask in `excerpt` each personal value of the text, and each fragment of one, such as "0143"."""
        spans = [word.span() for word in _WORD.finditer(excerpt) if word[0].casefold() in self._masked_words]
        for start, end in find_personal_spans(excerpt):
            if excerpt[start:end].casefold() in self._values:
                spans.append((start, end))
        return mask_spans(excerpt, spans)


def _find_email_addresses(text: str) -> Iterator[Span]:
    for candidate in _EMAIL_CANDIDATE.finditer(text):
        from email_validator import EmailNotValidError, validate_email

        # The validator rejects private top-level domains such as .local, which identify a person too.
        address, _, top_level_domain = candidate[0].rpartition(".")
        try:
            validate_email(f"{address}.com", check_deliverability=False)
        except EmailNotValidError:
            continue
        if top_level_domain[0].isalpha():
            yield candidate.span()


def _find_card_numbers(text: str) -> Iterator[Span]:
    """Yield each run of digit groups in `text` that passes the Luhn check. An expiry date may directly follow it."""
    from stdnum import luhn

    groups = list(_DIGIT_GROUP.finditer(text))
    for first_index, first in enumerate(groups):
        digits = ""
        for group in groups[first_index : first_index + 5]:
            digits += group[0]
            if len(group[0]) < 3:
                break
            if len(digits) in _CARD_LENGTHS and luhn.is_valid(digits):
                yield first.start(), group.end()


def _find_phone_numbers(text: str) -> Iterator[Span]:
    from phonenumbers import Leniency, PhoneNumberMatcher

    yield from (match.span() for match in _LOCAL_PHONE_NUMBER.finditer(text))
    for region in _PHONE_REGIONS:
        for match in PhoneNumberMatcher(text, region, Leniency.POSSIBLE):
            if _is_phone_number(match.raw_string, region):
                yield match.start, match.end


def _is_phone_number(candidate: str, region: str) -> bool:
    """Return whether `candidate` is distinguishable from an amount or an order number."""
    import phonenumbers

    digits = phonenumbers.normalize_digits_only(candidate)
    if "+" in candidate:
        return True
    if len(digits) < _MIN_NATIONAL_DIGITS or re.fullmatch(
        r"[1-9]\d*\.\d+|[1-9]\d{0,2}([ .]\d{3})*[ .]000", candidate
    ):
        return False
    # Metadata lags behind new ranges, so a trunk prefix or North American grouping suffices.
    if digits.startswith("0") or (region == "US" and not candidate.isdecimal()):
        return True
    return region != "DE" and phonenumbers.is_valid_number(phonenumbers.parse(candidate, region))
