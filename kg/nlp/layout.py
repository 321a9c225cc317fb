"""The layout of the encoder's input and output tensors, shared by training and inference."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from .analysis import INTENT_ROLES, NAME_TAGS, SENTENCE_CLASSES, VECTOR_SIZE
from .tokens import MAX_SENTENCE_TOKENS, Token

MAX_WORD_PIECES = 5

TAGS = """NN NNS NNP NNPS JJ JJR JJS RB RBR RBS RP VB VBD VBG VBN VBP VBZ MD DT PDT WDT PRP PRP$ WP WP$ WRB IN TO
CC CD EX POS UH FW LS SYM NFP ADD AFX HYPH XX . , : $ `` '' -LRB- -RRB- _SP""".split()
DEPS = """dep ROOT acl acomp advcl advmod agent amod appos attr aux auxpass case cc ccomp compound conj csubj
csubjpass dative det dobj expl intj mark meta neg nmod npadvmod nsubj nsubjpass nummod oprd parataxis pcomp pobj
poss preconj predet prep prt punct quantmod relcl xcomp""".split()

# Span taggers number their classes 0 for outside, then begin and inside for each kind.
_WIDTHS = {
    "tag": len(TAGS),
    "name": 1 + 2 * len(NAME_TAGS),
    "expression": 3,
    "target": 3,
    "holder": 3,
    "dep_below": len(DEPS),
    "dep_above": len(DEPS),
    "gate": 1,
    "relevance": 1,
    "context": 1,
    "aspect": 1,
}
_PAIR_WIDTHS = {"arc": 64, "about": 32, "held": 32, "bearing": 32, "stance": 16, "backs": 32, "blames": 32}
"""Scores for token pairs, each a dot product plus a bias for their distance: arc (token, its head), about
(expression, target), held (expression, holder), bearing (target token, cue), stance (expression, target: the
opinion's remainder), backs and blames (one name, another).
"""
PAIRS = list(_PAIR_WIDTHS)
_WIDTHS |= {f"{pair}_{side}": width for pair, width in _PAIR_WIDTHS.items() for side in ("from", "to")}
CLASS_WIDTHS = {"classes": len(SENTENCE_CLASSES), **dict.fromkeys(INTENT_ROLES, 3)}
"""The last columns. They have a hidden layer of their own, so that they can be refitted alone."""
_WIDTHS |= {"vector": VECTOR_SIZE, **CLASS_WIDTHS}
WIDTH = sum(_WIDTHS.values())
COLUMNS = {
    name: slice(end - width, end)
    for (name, width), end in zip(_WIDTHS.items(), accumulate(_WIDTHS.values()), strict=True)
}

MAX_DISTANCE = 16
_POSITIONS = np.arange(MAX_SENTENCE_TOKENS)
DISTANCES = np.clip(_POSITIONS[None, :] - _POSITIONS[:, None], -MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE


class EncoderInputs(NamedTuple):
    """The word-piece encoding of one sentence."""

    ids: tuple[int, ...]
    shapes: tuple[int, ...]
    """The shape of each piece's word."""
    starts: tuple[int, ...]
    """The indexes of the start-of-sequence piece and of each word's first piece."""


def build_inputs(
    tokens: Sequence[Token], encode_word: Callable[[str], Sequence[int]], start_id: int, end_id: int
) -> EncoderInputs:
    ids, shapes, starts = [start_id], [0], [0]
    for token in tokens:
        piece_ids = encode_word(token.text)[:MAX_WORD_PIECES] or [end_id]
        starts.append(len(ids))
        ids += piece_ids
        shapes += [token.shape] * len(piece_ids)
    return EncoderInputs((*ids, end_id), (*shapes, 0), tuple(starts))
