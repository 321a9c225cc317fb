"""The intermediate state of a sentence: its cues are selected, and its opinions are not yet extracted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from ...document import Span
from ...scale import NEUTRAL_TOTAL
from ..analysis import Analysis, TokenSpan
from ..pattern_set import PatternSet
from ..types import Cue, Pattern
from .parse import Parse
from .tokenizer import join_words

DEFAULT_POLAR_TOTAL = 2 * NEUTRAL_TOTAL
"""The total of a sentence whose sign a rule determines, but whose strength it does not."""
_FINITE_VERBS = frozenset({"VBD", "VBP", "VBZ", "MD"})


def get_label_sign(total: float) -> int:
    """Return the sign of `total`, or 0 if its label is neutral."""
    return (total >= NEUTRAL_TOTAL) - (total <= -NEUTRAL_TOTAL)


class ListItem(NamedTuple):
    """A part of a sentence whose sign a heading, a question or a rating determines."""

    span: TokenSpan
    target: TokenSpan | None
    sign: int


@dataclass(eq=False)
class SentenceDraft:
    parse: Parse
    analysis: Analysis
    cues: dict[int, Cue]
    """Keyed by anchor."""
    remainder: float
    patterns: tuple[Pattern, ...] = ()
    """The discourse patterns that apply to the whole sentence."""
    classes: dict[str, Sequence[TokenSpan]] = field(default_factory=dict)
    """A copy of `Analysis.classes`, which the discourse rules may change."""
    items: Sequence[ListItem] = ()
    """Each of these gets its own opinion."""

    @property
    def gain(self) -> float:
        return math.prod(pattern.gain for pattern in self.patterns)

    @cached_property
    def plain_text(self) -> str:
        return join_words(self.parse.tokens)

    @cached_property
    def has_finite_verb(self) -> bool:
        return not _FINITE_VERBS.isdisjoint(self.parse.tags)

    @property
    def total(self) -> float:
        """The total that the scoring queries compute if no correction applies. It determines the opinions."""
        return sum(cue.contribution for cue in self.cues.values()) + self.remainder

    def get_class_spans(self, name: str) -> tuple[Span, ...]:
        return tuple(map(self.parse.to_character_span, self.classes.get(name, ())))

    def apply_rule(self, name: str, pattern_set: PatternSet, source: "SentenceDraft | None" = None) -> None:
        """Apply the discourse pattern `name`, whose evidence is the sentence `source`, by default this one."""
        parse, rule = (source or self).parse, pattern_set.get_rule(name)
        span = parse.to_character_span(TokenSpan(0, len(parse.words)))
        self.apply_pattern(Pattern(rule.kind, name, span, rule.gain))

    def apply_pattern(self, pattern: Pattern) -> None:
        """Multiply every cue and the remainder by the gain of `pattern`."""
        self.patterns += (pattern,)
        self.remainder *= pattern.gain
        for anchor, cue in self.cues.items():
            self.cues[anchor] = replace(
                cue,
                patterns=(*cue.patterns, pattern),
                pattern_gain=cue.pattern_gain * pattern.gain,
                context=cue.context * pattern.gain,
            )

    def enforce_sign(self, sign: int) -> None:
        """Adjust the remainder so that the total has `sign` and at least the magnitude `DEFAULT_POLAR_TOTAL`."""
        self.remainder += sign * max(0.0, DEFAULT_POLAR_TOTAL - sign * self.total)
