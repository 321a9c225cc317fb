"""Retags capitalised common words that the encoder takes for a name, such as "Great Food"."""

from collections.abc import Iterator, Sequence

from ..analysis import TokenSpan, Tree
from .rules import get_word_list
from .words import get_base_form, is_known_word

_COMMON_TAGS = {"NNP": "NN", "NNPS": "NNS"}


def retag_common_words(words: Sequence[str], tree: Tree) -> Tree:
    """Return `tree` with common tags, and no name, for each run of proper nouns that is a common noun phrase."""
    runs = [run for run in _iter_proper_runs(tree.tags) if _is_common_phrase(words, tree, run)]
    if not runs:
        return tree
    tags, deps = list(tree.tags), list(tree.deps)
    indexes = {index for run in runs for index in run.positions}
    for index in indexes:
        is_adjective = words[index] in get_word_list("evaluativeAdjectives")
        tags[index] = "JJ" if is_adjective else _COMMON_TAGS[tags[index]]
        if is_adjective and deps[index] in ("compound", "nmod"):
            deps[index] = "amod"
    names = {span: tag for span, tag in tree.names.items() if span.end - 1 not in indexes}
    return Tree(tags, tree.heads, deps, names)


def _iter_proper_runs(tags: Sequence[str]) -> Iterator[TokenSpan]:
    start = None
    for index, tag in enumerate((*tags, "")):
        if tag in _COMMON_TAGS:
            start = index if start is None else start
        elif start is not None:
            yield TokenSpan(start, index)
            start = None


def _is_common_phrase(words: Sequence[str], tree: Tree, run: TokenSpan) -> bool:
    run_words = words[slice(*run)]
    if " ".join(run_words[:2]) in get_word_list("fixedNames"):
        return False
    # "Bank of America" continues before or after the run.
    if any(
        span.start < run.end and run.start < span.end and "of" in words[slice(*span)] for span in tree.names
    ):
        return False
    nouns = [word for word in run_words if word not in get_word_list("evaluativeAdjectives")]
    if all(get_base_form(word) in get_word_list("commonNouns") for word in nouns):
        return len(run_words) > 1 or bool(nouns) or tree.deps[run.start] != "compound"
    is_fragment = run.start == 0 and not any(tag.startswith("V") for tag in tree.tags)
    return is_fragment and run_words[0] not in nouns and all(map(is_known_word, nouns))
