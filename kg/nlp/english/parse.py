"""A sentence's dependency tree, in the Penn Treebank tags and ClearNLP relations that spaCy uses."""

from collections.abc import Sequence

from ...document import Span
from ..analysis import TokenSpan, Tree
from ..tokens import Shape, Token
from .capitals import retag_common_words
from .words import lemmatize_word

SUBJECT_RELATIONS = frozenset({"nsubj", "nsubjpass", "csubj"})
_CLAUSE_RELATIONS = frozenset({"advcl", "ccomp", "parataxis", "relcl", "conj"})


class Parse:
    """A sentence's tokens and lemmas, with their dependency tree."""

    __slots__ = ("children", "deps", "heads", "lemmas", "names", "tags", "tokens", "words")

    def __init__(self, tokens: Sequence[Token], tree: Tree) -> None:
        self.tokens = tokens
        self.words = [token.word for token in tokens]
        self.tags, self.heads, self.deps, self.names = retag_common_words(self.words, tree)
        self.lemmas = list(map(lemmatize_word, self.words, self.tags))
        self.children: list[list[int]] = [[] for _ in tokens]
        for token_index, head in enumerate(self.heads):
            if head != token_index:
                self.children[head].append(token_index)

    def find_child(self, token_index: int, *deps: str) -> int | None:
        for child in self.children[token_index]:
            if self.deps[child] in deps:
                return child
        return None

    def get_subtree_span(self, token_index: int) -> TokenSpan:
        """Return the span of the subtree rooted at `token_index`."""
        first = last = token_index
        while self.children[first] and self.children[first][0] < first:
            first = self.children[first][0]
        while self.children[last] and self.children[last][-1] > last:
            last = self.children[last][-1]
        return TokenSpan(first, last + 1)

    def get_ancestors(self, token_index: int) -> list[int]:
        ancestors = []
        while self.heads[token_index] != token_index:
            token_index = self.heads[token_index]
            ancestors.append(token_index)
        return ancestors

    def find_head(self, token_span: TokenSpan) -> int:
        """Return the index of the last token in `token_span` whose head is outside it."""
        for token_index in reversed(token_span.positions):
            if self.heads[token_index] == token_index or (
                not token_span.start <= self.heads[token_index] < token_span.end
                and self.deps[token_index] != "punct"
            ):
                return token_index
        return token_span.end - 1

    def find_clause_head(self, token_index: int) -> int:
        """Return the index of the verb that heads the clause of `token_index`."""
        while self.heads[token_index] != token_index and not (
            self.deps[token_index] in _CLAUSE_RELATIONS and self.tags[token_index].startswith("V")
        ):
            token_index = self.heads[token_index]
        return token_index

    def find_subject(self, verb: int) -> int | None:
        """Return the index of the subject of `verb`, which it may share with a governing verb."""
        while (subject := self.find_child(verb, *SUBJECT_RELATIONS)) is None and self.deps[verb] in (
            "conj",
            "xcomp",
            "acomp",
        ):
            if verb == self.heads[verb]:
                break
            verb = self.heads[verb]
        if self.deps[verb] in ("relcl", "acl") and (subject is None or self.tags[subject] in ("WDT", "WP")):
            return self.heads[verb]
        return subject

    def find_prepositional_object(self, token_index: int, *prepositions: str) -> int | None:
        for child in self.children[token_index]:
            if self.deps[child] in ("prep", "agent", "dative") and self.words[child] in prepositions:
                return self.find_child(child, "pobj", "pcomp")
        return None

    def get_noun_phrase(self, noun: int) -> TokenSpan:
        """Return the compound that ends in `noun`, without determiners or adjectives: "battery life"."""
        start = noun
        while start and self.heads[start - 1] >= start and self.deps[start - 1] in ("compound", "nmod"):
            start -= 1
        for name in self.names:
            if name.start <= noun == name.end - 1:
                start = min(start, name.start + (self.tags[name.start] == "DT"))
        return TokenSpan(min(start, noun), noun + 1)

    def to_character_span(self, token_span: TokenSpan) -> Span:
        return self.tokens[token_span.start].start, self.tokens[token_span.end - 1].end

    def to_token_span(self, span: Span) -> TokenSpan | None:
        """Return the tokens that overlap the character range `span`, or None."""
        overlapping = [
            token_index
            for token_index, token in enumerate(self.tokens)
            if token.start < span[1] and span[0] < token.end
        ]
        return TokenSpan(overlapping[0], overlapping[-1] + 1) if overlapping else None

    def is_headline(self) -> bool:
        """Return whether nearly every word is capitalised, so that capitals indicate neither names nor emphasis."""
        shapes = [token.shape for token in self.tokens if len(token.word) > 3 and token.word.isalpha()]
        return shapes.count(Shape.LOWER) * 5 <= len(shapes)
