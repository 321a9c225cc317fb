"""The encoder can predict any tree, however wrong, and the rules must still terminate."""

import random

import pytest

from senticgraph import Document, OpinionGraph
from senticgraph.nlp.analysis import (
    NAME_TAGS,
    Analysis,
    ContextWeights,
    DirectedSentiment,
    Roles,
    TokenSpan,
    Tree,
    pack_analyses,
)
from senticgraph.nlp.english.tokenizer import split_sentences
from senticgraph.nlp.reader import Reader
from senticgraph.opinions.core.lexicon import GraphLexicon

WORDS = """of of of by to than the a not no but and more too very it they he her I you who lot Lots kind piece
great awful love hate lost said dismissed glad is was staff bag senator Mrs Ada Marsh Monday co - , " 's
better as this cited insults hopes prefer unlike beats old resign""".split()
TAGS = "NN NN NNS NNP VB VBD VBN JJ JJR RB IN DT PRP PRP$ WP CC".split()
DEPS = """prep prep pobj pobj nsubj nsubjpass dobj compound amod conj ccomp xcomp acomp relcl poss appos neg
agent""".split()


def create_random_analysis(rng, token_count, mode):
    def sample_span():
        start = rng.randrange(token_count)
        return TokenSpan(start, rng.randint(start + 1, min(token_count, start + 4)))

    order, heads = sorted(range(token_count), key=lambda index: index + rng.gauss(0, 1.5)), {}
    for rank, index in enumerate(order):
        heads[index] = rng.choice(order[max(0, rank - 2) : rank] or [index])
    deps = ["ROOT" if heads[index] == index else rng.choice(DEPS) for index in range(token_count)]
    names = {sample_span(): rng.choice(NAME_TAGS[:2])}
    tree = Tree(rng.choices(TAGS, k=token_count), [heads[index] for index in range(token_count)], deps, names)
    if mode == "graph":
        return Analysis(tree)
    roles = [
        Roles(sample_span(), rng.choice([sample_span(), None]), rng.choice([sample_span(), None]))
        for _ in range(rng.randrange(3))
    ]
    directed_sentiments = [
        DirectedSentiment(sample_span(), sample_span(), -1) for _ in range(rng.randrange(2))
    ]
    return Analysis(
        tree,
        ContextWeights([1.0] * token_count, [0.0] * token_count, rng.uniform(-1, 1)),
        roles,
        Roles(sample_span()),
        directed_sentiments,
    )


@pytest.mark.parametrize("mode", ["full", "graph"])
def test_random_trees_give_spans_within_text(mode):
    rng, reader, lexicon = random.Random(0), Reader(mode), GraphLexicon(OpinionGraph().knowledge())
    frame_count = 0
    for _ in range(3000):
        text = " ".join(rng.choices(WORDS, k=rng.randint(2, 8)))
        analyses = [create_random_analysis(rng, len(tokens), mode) for tokens in split_sentences(text)]
        [reading] = reader.read_documents([Document(text)], lexicon, stored_parses=[pack_analyses(analyses)])
        for frame in (frame for sentence in reading.sentences for frame in sentence.frames):
            assert all(0 <= start < end <= len(text) for start, end in (*frame.expression, *frame.target))
            frame_count += 1
    assert frame_count > 1000
