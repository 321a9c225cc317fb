"""The sentic patterns of one language, indexed for matching."""

from collections.abc import Iterable
from typing import NamedTuple


class PatternRule(NamedTuple):
    name: str
    kind: str
    gain: float


class PatternSet:
    """Pattern rules, keyed by name and by the first lemma of each operator phrase."""

    def __init__(self, entries: Iterable[tuple[PatternRule, Iterable[str]]]) -> None:
        """Index `entries`: pairs of a rule and its operator phrases, whose lemmas are separated by spaces."""
        self.rules: dict[str, PatternRule] = {}
        self.operators: dict[str, list[tuple[list[str], PatternRule]]] = {}
        """Each list has the longest phrase first. Rule names break ties, so the input order has no effect."""
        for rule, phrases in entries:
            self.rules[rule.name] = rule
            for lemmas in filter(None, map(str.split, phrases)):
                self.operators.setdefault(lemmas[0], []).append((lemmas, rule))
        for operators in self.operators.values():
            operators.sort(key=lambda operator: (-len(operator[0]), operator))

    def get_rule(self, name: str) -> PatternRule:
        """Return the rule `name`, or an inert rule with gain 1 if the set does not define it."""
        return self.rules.get(name) or PatternRule(name, "Inert", 1.0)
