"""Data augmentation: templated neutral statements, bare topics, and typos."""

import random
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..nlp.analysis import INTENT_ROLES, SENTENCE_CLASSES
from ..nlp.english.spelling import normalize_spelling
from ..nlp.tokens import Shape, Token
from .examples import Example, encode_one_hot

_SAMPLES_PER_TEMPLATE = 80
_BARE_TOPIC_COUNT = 1000
_MIN_TYPO_LENGTH = 5


def iter_neutral_statements(path: Path, labelled: Iterable[Example]) -> Iterator[Example]:
    """Yield neutral examples from the templates in `path`, to offset the corpus's bias on identity terms and
    neutral nouns.
    """
    fillers = tomllib.loads(path.read_text("utf-8")) | {"thing": _find_neutral_nouns(labelled)}
    rng = random.Random(0)
    slots = {name: words for name, words in fillers.items() if words}
    texts = {
        statement.format_map({name: rng.choice(words) for name, words in slots.items()})
        for statement in fillers["statements"] * _SAMPLES_PER_TEMPLATE
        if slots.keys() >= set(re.findall(r"{(\w+)}", statement))
    }
    for text in sorted(texts):
        yield Example(text[0].upper() + text[1:], "own_plain", encode_one_hot("neutral"), opinions=[])


def iter_bare_topics(labelled: Iterable[Example]) -> Iterator[Example]:
    """Yield targets of `labelled` as whole texts in no class: "Parking" is an answer, unlike "Nothing"."""
    targets = {
        example.text[slice(*example.target)].lower()
        for example in labelled
        if example.target and example.source.startswith(("own_services", "own_products", "own_reviews"))
    }
    rng = random.Random(0)
    for target in rng.sample(sorted(targets), min(len(targets), _BARE_TOPIC_COUNT)):
        yield Example(
            rng.choice((target, target.capitalize())) + rng.choice(("", "", ".")),
            "own_topics",
            classes=dict.fromkeys(SENTENCE_CLASSES, 0.0),
            intent_spans={role: [] for role in INTENT_ROLES},
        )


def _find_neutral_nouns(labelled: Iterable[Example]) -> list[str]:
    labels = defaultdict(set)
    for example in labelled:
        for opinion in example.opinions or ():
            if opinion.target and opinion.shares and 1 in opinion.shares:
                labels[example.text[slice(*opinion.target)]].add(opinion.shares.index(1))
    return sorted(noun for noun, seen in labels.items() if seen >= {0, 2} and re.fullmatch("[a-z]{4,}", noun))


def add_typos(tokens: Sequence[Token], rng: random.Random) -> list[Token]:
    """Return `tokens` with typos in about a third of the longer words, then spelling-normalized as at inference."""

    def add_typo(token: Token) -> Token:
        if len(token.text) < _MIN_TYPO_LENGTH or token.shape > Shape.CAPITALS or rng.random() > 1 / 3:
            return token
        offset = rng.randrange(1, len(token.text) - 1)
        before, letter, after = token.text[:offset], token.text[offset], token.text[offset + 1 :]
        typos = (
            before + after,
            before + letter + letter + after,
            before + after[0] + letter + after[1:],
            before + re.sub("[aeiou]", rng.choice("aeiou"), letter + after, count=1),
            before[0] + re.sub("[aeiou]", "", token.text[1:]),
        )
        text = normalize_spelling(rng.choice(typos))
        return token._replace(text=text, word=text.lower())

    return list(map(add_typo, tokens))
