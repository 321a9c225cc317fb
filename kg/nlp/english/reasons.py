"""Applies the rules of reasons.ttl, which select an opinion's reason by the context of its words."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ..analysis import TokenSpan
from ..types import ReasonMatch, Topic
from . import rules
from .parse import Parse

_CONTEXT_TOKENS = 4
"""The number of tokens on each side of an expression that a match may include."""
_NEGATION_TOKENS = 3
"""The number of tokens before a match in which a negator negates it."""


def find_reason_matches(parse: Parse, expression: TokenSpan, topic: Topic | None) -> Iterator[ReasonMatch]:
    """Yield the rule matches near `expression`, for an opinion on `topic`."""
    topic_words = topic.name.split() if topic and topic.kind in ("thing", "event") else ()
    context_words = {*topic_words, *parse.lemmas[slice(*expression)]}
    regex, reason_rules = _compile_rules(
        frozenset(name for word in context_words for name in rules.get_reason_topics().get(word, ()))
    )
    start = max(0, expression.start - _CONTEXT_TOKENS)
    fixed_lemmas = rules.get_word_mapping("fixedLemmas")
    words = [fixed_lemmas.get(word, word) for word in parse.words[start : expression.end + _CONTEXT_TOKENS]]
    text = " ".join(word.replace(" ", "_") for word in words)
    for match in regex.finditer(text):
        rule = reason_rules[int(str(match.lastgroup).removeprefix("rule"))]
        first = start + text.count(" ", 0, match.start())
        token_span = TokenSpan(first, first + match[0].count(" ") + 1)
        yield ReasonMatch(
            parse.to_character_span(token_span), rule.reason, _is_negated(parse, first), rule.is_fallback
        )


@lru_cache(maxsize=256)
def _compile_rules(topic_lists: frozenset[str]) -> tuple[re.Pattern[str], list[rules.ReasonRule]]:
    """Return the rules that apply to a topic in `topic_lists`, and a regex with one named group for each."""
    reason_rules = sorted(
        (rule for rule in rules.load_reason_rules() if rule.about is None or rule.about in topic_lists),
        key=lambda rule: (rule.about is None, rule.is_fallback, rule.reason is None),
    )
    groups = "|".join(f"(?P<rule{index}>{rule.regex})" for index, rule in enumerate(reason_rules))
    return re.compile(rf"(?<!\S)(?:{groups})(?!\S)"), reason_rules


def _is_negated(parse: Parse, token_index: int) -> bool:
    """Return whether a negator precedes `token_index`, with only adverbs, articles and verbs in between."""
    for index in reversed(range(max(0, token_index - _NEGATION_TOKENS), token_index)):
        if parse.lemmas[index] in rules.get_word_list("negators"):
            return True
        if not parse.tags[index].startswith(("RB", "DT", "VB")):
            break
    return False
