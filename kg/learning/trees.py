"""Encodes the dependency trees of training text as integer lists, stored with each example."""

from collections.abc import Iterable, Sequence
from functools import cache

from ..nlp.analysis import NAME_TAGS, TokenSpan, Tree
from ..nlp.english.parse import Parse
from ..nlp.english.tokenizer import split_sentences
from ..nlp.heads import decode_bio_spans
from ..nlp.layout import DEPS, TAGS
from .examples import Example
from .spacy_parser import SpacyParser

_get_parser = cache(SpacyParser)


def encode_bio_classes(token_spans: Iterable[tuple[TokenSpan, int]], token_count: int) -> list[int]:
    """Return the BIO class of each of `token_count` tokens, given `token_spans` and their kinds."""
    classes = [0] * token_count
    for (start, end), kind in token_spans:
        if not any(classes[start:end]):
            classes[start:end] = [1 + 2 * kind] + [2 + 2 * kind] * (end - start - 1)
    return classes


def parse_texts(texts: Sequence[str]) -> list[list[list[list[int]]]]:
    """Return `Example.trees` for each of `texts`."""
    sentences = [split_sentences(text) for text in texts]
    trees = _get_parser().parse_sentences(tokens for text in sentences for tokens in text)
    return [[encode_tree(next(trees)) for _ in text] for text in sentences]


def encode_tree(tree: Tree) -> list[list[int]]:
    return [
        [TAGS.index(tag) for tag in tree.tags],
        [head - index for index, head in enumerate(tree.heads)],
        [DEPS.index(dep) for dep in tree.deps],
        encode_bio_classes(
            ((token_span, NAME_TAGS.index(tag)) for token_span, tag in tree.names.items()), len(tree.tags)
        ),
    ]


def decode_parses(example: Example) -> list[Parse]:
    """Return the parses of `example`, or an empty list if its tokenization has changed since it was parsed."""
    sentences = split_sentences(example.text)
    if [len(tokens) for tokens in sentences] != [len(tree[0]) for tree in example.trees]:
        return []
    return [
        Parse(tokens, _decode_tree(*encoded_tree))
        for tokens, encoded_tree in zip(sentences, example.trees, strict=True)
    ]


def _decode_tree(tags: list[int], offsets: list[int], deps: list[int], names: list[int]) -> Tree:
    name_spans = {token_span: NAME_TAGS[kind] for token_span, kind in decode_bio_spans(names).items()}
    heads = [index + offset for index, offset in enumerate(offsets)]
    return Tree([TAGS[tag] for tag in tags], heads, [DEPS[dep] for dep in deps], name_spans)
