"""Rule-based opinion roles: which words are the expression, the target, the holder and the trigger."""

import math
from collections.abc import Iterator, Mapping, Sequence

from ..analysis import Roles, TokenSpan
from ..types import Cue, Pattern
from . import rules
from .concepts import EXCESS_CONCEPT
from .parse import Parse

_MIN_STRENGTH = 0.25
"""In graph mode, a weaker cue does not form an opinion."""
_NON_EXPRESSION_TAGS = frozenset({"IN", "DT", "TO", "CC", "PRP"})
_NOMINAL = ("NN", "PRP", "DT", "CD")


def is_strong_cue(parse: Parse, cue: Cue) -> bool:
    return abs(cue.prior * cue.pattern_gain * compute_orientation(parse, cue.patterns)) >= _MIN_STRENGTH


def find_roles(parse: Parse, anchor: int, cue: Cue) -> list[Roles]:
    """Return the roles of one opinion for each target of `cue`."""
    start, end = parse.to_token_span(cue.span) or (anchor, anchor + 1)
    if cue.concept == EXCESS_CONCEPT and parse.heads[anchor] == end:
        end += 1  # "too sweet"
    expression = TokenSpan(
        start - (start > 0 and parse.lemmas[start - 1] in rules.get_word_list("negators")), end
    )
    holder, target = find_participants(parse, anchor)
    holder_span = None if holder is None else parse.get_noun_phrase(holder)
    targets = (
        []
        if target is None
        else [target, *_iter_conjuncts(parse, target), *_iter_compared_nouns(parse, anchor)]
    )
    token_spans = [
        parse.get_subtree_span(token_index)
        if parse.tags[token_index][0] == "V"
        else parse.get_noun_phrase(token_index)
        for token_index in targets
    ]
    return [Roles(expression, token_span, holder_span) for token_span in token_spans] or [
        Roles(expression, None, holder_span)
    ]


def is_in_expression(anchor: int, opinions: Sequence[Roles]) -> bool:
    return any(anchor in roles.expression.positions for roles in opinions)


def extract_rule_roles(parse: Parse, strong_cues: Mapping[int, Cue]) -> list[Roles]:
    """Return graph mode's opinions. A polar word that is another's target forms none itself: "a fine work"."""
    opinions: list[Roles] = []
    for anchor, cue in strong_cues.items():
        if not is_in_expression(anchor, opinions):
            opinions += find_roles(parse, anchor, cue)
    nouns = {
        roles.target for roles in opinions if roles.target and parse.tags[roles.target.end - 1][0] == "N"
    }
    return [
        roles
        for roles in opinions
        if not any(noun.start < roles.expression.end <= noun.end for noun in nouns if noun != roles.target)
    ]


def repair_predicted_roles(
    parse: Parse, predicted_roles: Sequence[Roles], strong_cues: Mapping[int, Cue]
) -> list[Roles]:
    """Return `predicted_roles`, corrected to be consistent with the dependency tree."""
    bare_negations = {
        roles.expression for roles in predicted_roles if _is_bare_negation(parse, roles.expression)
    }
    repaired = []
    for roles in predicted_roles:
        start, end = roles.expression
        if roles.expression in bare_negations and any(
            0 <= other.expression.start - end <= 2 for other in predicted_roles
        ):
            continue  # "not ... interesting" is one opinion, and its cue is already negated
        while end - start > 1 and parse.words[end - 1] in ("!", ".", ",", "..."):
            end -= 1
        if (
            end - start == 1
            and parse.tags[start] in _NON_EXPRESSION_TAGS
            and parse.lemmas[start] not in ("no", "like", "against")
        ):
            continue
        negation = next(
            (token_span for token_span in bare_negations if 0 <= start - token_span.end <= 2), None
        )
        repaired.append(roles._replace(expression=TokenSpan(negation.start if negation else start, end)))
    for anchor, cue in strong_cues.items():
        # The tagger often misses an opinion in a clause that "but" or "although" outweighs.
        is_outweighed = compute_orientation(parse, cue.patterns) > 1 and parse.tags[anchor] == "JJ"
        is_predicative = parse.deps[anchor] == "acomp" or parse.deps[parse.heads[anchor]] == "attr"
        if is_outweighed and is_predicative and not is_in_expression(anchor, repaired):
            repaired += (roles for roles in find_roles(parse, anchor, cue) if roles.target)
    return sorted(repaired, key=lambda roles: roles.expression)


def _is_bare_negation(parse: Parse, token_span: TokenSpan) -> bool:
    return token_span.end - token_span.start == 1 and parse.lemmas[token_span.start] in rules.get_word_list(
        "negators"
    )


def find_implied_target(parse: Parse, expression: TokenSpan) -> TokenSpan | None:
    """Return the syntactic target of an `expression` that has no tagged one: "it" in "it is not expensive"."""
    _, target = find_participants(parse, parse.find_head(expression))
    if target is None or target in expression.positions or not parse.tags[target].startswith(_NOMINAL):
        return None
    phrase = parse.get_noun_phrase(target)
    return (
        TokenSpan(max(phrase.start, expression.end), phrase.end)
        if phrase.start < expression.end <= target
        else phrase
    )


def find_patient(parse: Parse, expression: TokenSpan) -> TokenSpan | None:
    """Return the object of an unnamed agent's action: "bag" in "you lost my bag", "phone" in "nobody answered
    the phone".
    """
    verb = parse.find_clause_head(parse.find_head(expression))
    agent = parse.find_subject(verb)
    if agent is None or parse.words[agent] not in rules.get_word_list("unnamedDoers"):
        return None
    objects = (parse.find_child(verb, "dobj"), parse.find_prepositional_object(verb, "for", "with"))
    for patient in objects:
        # A noun inside the expression is not the patient: "they gave me blisters".
        if (
            patient is not None
            and parse.tags[patient].startswith("NN")
            and patient not in expression.positions
        ):
            return parse.get_noun_phrase(patient)
    return None


def is_less_preferred(parse: Parse, roles: Roles) -> bool:
    """Return whether the target of `roles` is only liked or disliked less: "I prefer the pie to the soup"."""
    if roles.target is None:
        return False
    before = parse.lemmas[: roles.target.start]
    connectives = ("than", "to", "over") if "prefer" in before else ("than",)
    connective_index = max(
        (token_index for token_index, lemma in enumerate(before) if lemma in connectives), default=None
    )
    if connective_index is None or roles.expression.start > connective_index:
        return False
    triggers = (
        rules.get_trigger(before[token_index], parse.tags[token_index])
        for token_index in range(connective_index)
    )
    has_preference_verb = any(
        trigger and trigger.name in ("approving", "disapproving") for trigger in triggers
    )
    return has_preference_verb or "even" in before[max(0, connective_index - 3) : connective_index]


def find_participants(parse: Parse, token_index: int) -> tuple[int | None, int | None]:
    """Return the token indexes of the holder and the target of the polar word at `token_index`."""
    trigger = rules.get_trigger(parse.lemmas[token_index], parse.tags[token_index])
    if trigger is None or trigger.name in ("asserting", "opposing", "viewpoint"):
        return find_source(parse, token_index), _find_described_noun(parse, token_index)
    about = parse.find_prepositional_object(token_index, *rules.get_word_list("aboutPrepositions"))
    subject = parse.find_subject(token_index)
    holder: int | None
    if trigger.holder_role == "possessor":
        holder = _get_first_index(
            parse.find_child(token_index, "poss"),
            parse.find_prepositional_object(token_index, "from", "among"),
        )
        if holder is None and parse.deps[token_index] == "dobj":
            holder = parse.find_subject(parse.heads[token_index])
        return holder, about
    agent, patient = (
        subject,
        _get_first_index(
            parse.find_child(token_index, "dobj", "ccomp", "xcomp"),
            about,
            find_event_verb(parse, token_index),
        ),
    )
    if subject is not None and parse.deps[subject] == "nsubjpass":
        agent = (
            about if trigger.holder_role == "object" else parse.find_prepositional_object(token_index, "by")
        )
        patient = subject
    # In "parents worry that", the subject has the feeling.
    has_clause = (
        patient is not None and parse.deps[patient] == "ccomp" and parse.lemmas[token_index] == "worry"
    )
    holder, target = (
        (patient, agent) if trigger.holder_role == "object" and not has_clause else (agent, patient)
    )
    if parse.deps[token_index] == "amod":
        holder, target = None, parse.heads[token_index]
    if holder is None or parse.lemmas[holder] in rules.get_word_list("writerPronouns"):
        holder = _get_first_index(find_source(parse, token_index), holder)
    return holder, target


def _get_first_index(*positions: int | None) -> int | None:
    return next((token_index for token_index in positions if token_index is not None), None)


def find_event_verb(parse: Parse, token_index: int) -> int | None:
    """Return the verb of the complement clause of an attitude word: "glad (that) the minister was dismissed"."""
    governors = (
        (token_index, parse.heads[token_index])
        if parse.deps[token_index] in ("acomp", "attr")
        else (token_index,)
    )
    clauses = (
        child for governor in governors for child in parse.children[governor] if parse.deps[child] == "ccomp"
    )
    return next((verb for verb in clauses if verb > token_index and parse.tags[verb].startswith("V")), None)


def _find_described_noun(parse: Parse, token_index: int) -> int | None:
    """Return the index of the nominal that the adjective, noun or verb at `token_index` describes."""
    while (
        parse.deps[token_index] in ("conj", "advmod", "prt", "npadvmod")
        and parse.heads[token_index] != token_index
    ):
        if parse.find_child(token_index, "nsubj", "nsubjpass") is not None:
            break
        token_index = parse.heads[token_index]
    head, dep = parse.heads[token_index], parse.deps[token_index]
    if dep in ("amod", "compound", "nmod", "appos"):
        nominal = head
        if parse.deps[head] == "attr" and (subject := parse.find_subject(parse.heads[head])) is not None:
            nominal = subject if parse.tags[subject].startswith("NN") else head
    elif dep == "oprd":
        nominal = _get_first_index(parse.find_child(head, "dobj"), parse.find_subject(head), head) or 0
    else:
        subject = _get_first_index(
            parse.find_subject(token_index), parse.find_subject(parse.find_clause_head(token_index))
        )
        if subject is None or parse.lemmas[subject] in ("i", "we", "you", "there"):
            subject = _get_first_index(
                parse.find_child(token_index, "dobj"),
                parse.find_prepositional_object(token_index, *rules.get_word_list("aboutPrepositions")),
            )
        if subject is None:
            return _find_preceding_noun(parse, token_index)
        nominal = subject
    return nominal if nominal != token_index and parse.tags[nominal].startswith(_NOMINAL) else None


def _find_preceding_noun(parse: Parse, adjective: int) -> int | None:
    """Return the index of the noun before `adjective` in a clause without a copula: "food not fresh"."""
    index = adjective - 1
    while index > 0 and parse.tags[index] == "RB":
        index -= 1
    is_predicate = parse.tags[adjective] == "JJ" and index >= 0
    return index if is_predicate and parse.tags[index].startswith("NN") else None


def _iter_conjuncts(parse: Parse, noun: int) -> Iterator[int]:
    while (other := parse.find_child(noun, "conj")) is not None and parse.tags[other].startswith("NN"):
        if parse.find_child(other, "amod") is not None:
            return
        yield other
        noun = other


def _iter_compared_nouns(parse: Parse, token_index: int) -> Iterator[int]:
    """Yield the index of the noun that the comparative at `token_index` compares with."""
    compared = parse.find_prepositional_object(token_index, "than", "as")
    if (
        compared is not None
        and parse.tags[token_index][:2] in ("JJ", "RB")
        and parse.tags[compared].startswith("NN")
    ):
        yield compared


def iter_source_triggers(parse: Parse, token_index: int) -> Iterator[tuple[int, int]]:
    """Yield the (trigger, holder) index pairs that govern `token_index`, innermost first."""
    descendant = token_index
    for ancestor in parse.get_ancestors(token_index):
        trigger = rules.get_trigger(parse.lemmas[ancestor], parse.tags[ancestor])
        is_complement = parse.deps[descendant] in ("ccomp", "oprd", "xcomp", "prep", "advcl", "parataxis")
        if trigger and is_complement and trigger.holder_role == "subject":
            holder = _get_first_index(
                parse.find_subject(ancestor),
                parse.find_child(ancestor, "dobj") if descendant < ancestor else None,
            )
            if holder is not None:
                yield ancestor, holder
        descendant = ancestor
    for word, lemma in enumerate(parse.lemmas):
        trigger = rules.get_trigger(lemma, parse.tags[word])
        if trigger and trigger.name == "viewpoint":
            holder = _get_first_index(
                parse.find_prepositional_object(word, "to"), parse.find_child(word, "poss")
            )
            if holder is not None and (lemma.startswith("accord") or parse.words[parse.heads[word]] == "in"):
                yield word, holder
        elif trigger and parse.deps[word] == "parataxis" and (holder := parse.find_subject(word)) is not None:
            yield word, holder


def find_source(parse: Parse, token_index: int) -> int | None:
    return next((holder for _, holder in iter_source_triggers(parse, token_index)), None)


def find_trigger(parse: Parse, roles: Roles) -> TokenSpan | None:
    """Return the word that links the holder to the opinion: the holder's speech verb, else an attitude word."""
    if roles.holder:
        for word, holder in iter_source_triggers(parse, parse.find_head(roles.expression)):
            if holder in roles.holder.positions and word not in roles.expression.positions:
                return TokenSpan(word, word + 1)
    for token_index in roles.expression.positions:
        trigger = rules.get_trigger(parse.lemmas[token_index], parse.tags[token_index])
        if trigger and trigger.name not in ("asserting", "viewpoint"):
            return TokenSpan(token_index, token_index + 1)
    return None


def compute_orientation(
    parse: Parse,
    patterns: Sequence[Pattern],
    expression: TokenSpan | None = None,
    target: TokenSpan | None = None,
) -> float:
    """Return `Frame.orientation`, given the `patterns` of the opinion's first cue."""
    weight = math.prod(pattern.gain for pattern in patterns if pattern.kind in ("Contrast", "Concession"))
    is_loser = expression and target and _loses_comparison(parse, expression, target)
    return (-1.0 if is_loser else 1.0) / (weight if 0 < weight < 1 else 1.0)


def _loses_comparison(parse: Parse, expression: TokenSpan, target: TokenSpan) -> bool:
    """Return whether `target` is the losing side of a comparison. `expression` may itself end in "than"."""
    if target.start < expression.end:
        return False
    between = parse.words[expression.end : target.start]
    is_as = "as" in between[:1] and "as" in parse.words[max(0, expression.start - 1) : expression.end]
    return is_as or "than" in parse.words[expression.end - 1 : target.start]
