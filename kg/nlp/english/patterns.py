"""The sentic patterns: finds a sentence's operators, and the scope of each."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ..analysis import TokenSpan
from ..pattern_set import PatternRule, PatternSet
from ..tokens import Shape
from ..types import Pattern
from . import rules
from .parse import SUBJECT_RELATIONS, Parse
from .tokenizer import join_words

_DEGREE_KINDS = ("Intensifier", "Diminisher", "Excess")
_SCOPE_DELIMITERS = frozenset({",", ";", ":", "--", "...", "(", ")", ".", "!", "?"})
_GRADABLE = ("JJ", "RB", "VB")
_COMPARATIVES = ("JJR", "RBR")
NEGATION_WINDOW = 4
"""The number of tokens on which negation has its full gain."""


class Operator(NamedTuple):
    token_span: TokenSpan
    rule: PatternRule

    @property
    def is_nonpolar(self) -> bool:
        """Whether its words have no polarity of their own. "lack" and "wish" do have one."""
        return self.rule.kind != "Reversal" and self.rule.name not in ("wish", "expect")


def find_operators(parse: Parse, pattern_set: PatternSet) -> list[Operator]:
    operator_index, lemmas = pattern_set.operators, parse.lemmas
    operators: list[Operator] = []
    for token_index, lemma in enumerate(lemmas):
        if lemma in operator_index and not (operators and token_index < operators[-1].token_span.end):
            for phrase, rule in operator_index[lemma]:
                operator = Operator(TokenSpan(token_index, token_index + len(phrase)), rule)
                if lemmas[token_index : operator.token_span.end] == phrase and _acts_as_operator(
                    parse, operator
                ):
                    operators.append(operator)
                    break
    return operators


def _acts_as_operator(parse: Parse, operator: Operator) -> bool:
    """Return whether `operator` is used as one here: "pretty good", but not "a pretty room"."""
    (start, end), rule = operator
    next_tag = parse.tags[end] if end < len(parse.tags) else ""
    if rule.kind in _DEGREE_KINDS:
        if parse.words[start] == "so" and (not start or parse.words[start - 1] == ",") and next_tag == "VB":
            return False
        verb_modifier = parse.words[start].endswith("ly") and rule.kind != "Excess"
        return next_tag.startswith(_GRADABLE) or verb_modifier or parse.words[start] == "such"
    if rule.name == "but" and parse.words[start] == "yet":
        return parse.deps[start] == "cc" or not start or parse.words[start - 1] in (",", "and")
    if rule.name == "farFrom" and parse.words[start] != "short":
        return next_tag.startswith(("JJ", "RB", "VB"))
    if rule.name == "no":
        return next_tag not in ("CD", ",", ".", "")
    if rule.kind == "Reversal":
        return parse.tags[start].startswith(("V", "JJ")) or parse.words[end : end + 1] in (["of"], ["in"])
    return rule.name not in ("wish", "expect") or parse.tags[start].startswith(("V", "IN", "JJ"))


def apply_patterns(
    parse: Parse, operators: list[Operator], anchors: Iterable[int], pattern_set: PatternSet
) -> dict[int, list[Pattern]]:
    """Return the patterns that apply to each of `anchors`, the token indexes of the concepts."""
    patterns_by_anchor: dict[int, list[Pattern]] = {anchor: [] for anchor in anchors}

    def attach_pattern(rule: PatternRule, token_span: TokenSpan, positions: Iterable[int]) -> None:
        pattern = None
        for token_index in positions:
            if token_index in patterns_by_anchor:
                pattern = pattern or Pattern(
                    rule.kind, rule.name, parse.to_character_span(token_span), rule.gain
                )
                patterns_by_anchor[token_index].append(pattern)

    negated: set[int] = set()
    for token_span, rule in operators:
        if rule.kind == "Negation":
            for scoped_rule, scope in _iter_negation_scopes(parse, token_span, rule, pattern_set):
                attach_pattern(scoped_rule, token_span, scope)
                negated.update(scope)
    last_contrast = max(
        (token_span for token_span, rule in operators if rule.kind == "Contrast"), default=None
    )
    for token_span, rule in operators:
        if rule.kind in _DEGREE_KINDS:
            is_negated_degree = token_span.start in negated and rule.kind == "Intensifier"
            attach_pattern(
                pattern_set.get_rule("negatedDegree") if is_negated_degree else rule,
                token_span,
                _get_degree_scope(parse, token_span, patterns_by_anchor),
            )
        elif token_span == last_contrast:
            attach_pattern(pattern_set.get_rule("beforeBut"), token_span, range(token_span.start))
            attach_pattern(rule, token_span, range(token_span.end, len(parse.words)))
        elif rule.kind in _SCOPES:
            attach_pattern(rule, token_span, _SCOPES[rule.kind](parse, token_span))
    for name, token_index, positions in _iter_structural_patterns(parse, list(patterns_by_anchor)):
        attach_pattern(pattern_set.get_rule(name), TokenSpan(token_index, token_index + 1), positions)
    return patterns_by_anchor


def _iter_negation_scopes(
    parse: Parse, token_span: TokenSpan, rule: PatternRule, pattern_set: PatternSet
) -> Iterator[tuple[PatternRule, range]]:
    scope = get_forward_scope(parse, token_span)
    if rule.name in ("without", "against", "insteadOf") and parse.children[token_span.end - 1]:
        scope = range(scope.start, min(scope.stop, parse.get_subtree_span(token_span.end - 1).end))
    elif rule.name == "less":
        scope = scope[:2]
    before, after = (
        parse.lemmas[max(0, token_span.start - 2) : token_span.start],
        parse.words[scope.start : scope.stop],
    )
    is_absolute = (
        rule.name in ("never", "nothing") or "could" in before or "can" in before or after[:1] == ["other"]
    )
    if is_absolute and (
        "enough" in after or any(parse.tags[token_index] in _COMPARATIVES for token_index in scope)
    ):
        yield pattern_set.get_rule("unsurpassed"), scope
        return
    yield rule, scope
    yield pattern_set.get_rule("distantNegation"), scope[NEGATION_WINDOW:]
    head = parse.heads[token_span.start]
    if head == token_span.start - 1 and parse.tags[head].startswith("V") and rule.name in ("no", "nothing"):
        yield rule, range(head, head + 1)  # "it fixed nothing"


def get_forward_scope(parse: Parse, token_span: TokenSpan) -> range:
    """Return the token indexes after `token_span`, up to the end of its clause."""
    clause_openers = rules.get_word_list("clauseOpeners")
    words, deps = parse.words, parse.deps
    for token_index in range(token_span.end, len(words)):
        word = words[token_index]
        if (
            word in _SCOPE_DELIMITERS
            or word in clause_openers
            or parse.tokens[token_index].shape == Shape.PICTURE
        ):
            return range(token_span.end, token_index)
        if word in ("and", "so") and deps[token_index] != "advmod":
            # "not fast and reliable" shares its negation; "no queue and the staff were kind" does not.
            is_shared = (
                token_index + 1 < len(words)
                and parse.tags[token_index + 1] == parse.tags[token_index - 1]
                and deps[token_index + 1] == "conj"
            )
            if not is_shared:
                return range(token_span.end, token_index)
    return range(token_span.end, len(words))


def _get_degree_scope(parse: Parse, token_span: TokenSpan, anchors: Iterable[int]) -> list[int]:
    """Return what a degree word modifies: the next concept, else its own head ("I love it so much")."""
    for token_index in get_forward_scope(parse, token_span)[:3]:
        if token_index in anchors:
            return [token_index]
    return [parse.heads[token_span.start]]


def _get_concession_scope(parse: Parse, token_span: TokenSpan) -> range:
    marker = token_span.end - 1
    clause = parse.get_subtree_span(marker if parse.children[marker] else parse.heads[marker])
    stop = next(
        (
            token_index
            for token_index in range(token_span.end + 1, clause.end)
            if parse.words[token_index] == ","
        ),
        clause.end,
    )
    return range(token_span.end, max(stop, get_forward_scope(parse, token_span).stop))


def _get_reversal_scope(parse: Parse, token_span: TokenSpan) -> list[int]:
    verb, stop = token_span.start, get_forward_scope(parse, token_span).stop
    argument = parse.find_child(verb, "dobj", "xcomp", "ccomp", "nsubjpass")
    if argument is None:
        argument = parse.find_prepositional_object(verb, "of", "in")
        if argument is None or (
            parse.lemmas[verb] not in ("lack", "rid") and parse.tags[verb].startswith("V")
        ):
            argument = parse.find_child(verb, *SUBJECT_RELATIONS)
    if argument is None:
        return []
    return [
        token_index
        for token_index in parse.get_subtree_span(argument).positions
        if token_index < stop and token_index != verb
    ]


_SCOPES: dict[str, Callable[[Parse, TokenSpan], Iterable[int]]] = {
    "Concession": _get_concession_scope,
    "Reversal": _get_reversal_scope,
    "Unreal": get_forward_scope,
}


def _iter_structural_patterns(parse: Parse, anchors: list[int]) -> Iterator[tuple[str, int, Iterable[int]]]:
    """Yield the name, marker token index and scope of each dependency or emphasis pattern."""
    words, tokens, is_headline = parse.words, parse.tokens, parse.is_headline()
    for mark, name in (("?", "question"), ("!", "exclamation")):
        if mark in words[-3:]:
            yield name, words.index(mark), anchors
    if "?" in words[:-1]:
        reply = words.index("?") + 1
        if rules.matches_wording("noReply", join_words(tokens[reply:])):
            yield "answeredNo", reply, range(reply)
    if "than" in words:
        than = words.index("than")
        if words[than - 1] not in ("more", "less", "rather"):
            yield "comparedWith", than, get_forward_scope(parse, TokenSpan(than, than + 1))
    if "relcl" in parse.deps:
        verb = parse.deps.index("relcl")
        yield "relativeClause", verb, parse.get_subtree_span(verb).positions
    for token_index in anchors:
        shape = tokens[token_index].shape
        if shape == Shape.TITLE and not is_headline and _is_name(parse, token_index):
            yield "properName", token_index, [token_index]
        elif shape == Shape.CAPITALS and not is_headline:
            yield "capitals", token_index, [token_index]
        elif shape == Shape.ELONGATED:
            yield "elongation", token_index, [token_index]
        if parse.deps[token_index] == "amod" and parse.tags[token_index] == "JJ":
            determiner = parse.find_child(parse.heads[token_index], "det", "poss")
            if determiner is not None and words[determiner] not in rules.get_word_list("indefinites"):
                yield "modifier", determiner, [token_index]


def _is_name(parse: Parse, token_index: int) -> bool:
    """Return whether the token is part of a name. A sentence's first token needs a second capitalised one."""
    if not token_index:
        return parse.tags[:2] == ["NNP", "NNP"] and parse.tokens[1].shape == Shape.TITLE
    return parse.tags[token_index] in ("NNP", "NNPS")
