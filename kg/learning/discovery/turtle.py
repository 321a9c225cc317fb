"""Serializes discovered primitives as editable Turtle, one paragraph each."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ...errors import InputError
from ...extras import require_extra
from ...nlp.types import Sense
from ...opinions.core.lexicon import resolve_priors
from ...store.database import Database
from ...substitution.bilstm import NETWORK_FILE, BiLstmRanker
from ...vocab import PREFIXES, SG
from .clusters import Cluster, discover_clusters, find_opposed_pairs
from .corpus import Corpus
from .curated import read_curated_values
from .word_classes import Word, load_word_classes

_HEADER = """\
# Conceptual primitives, written by `senticgraph discover`: verbs (actions), nouns (states and objects) and adjectives
# (qualities) that substitute for each other. Word classes and antonyms are from Open English Wordnet 2021 (CC BY 4.0).
"""
_MEMBERS_HEADER = """\
# More members of the qualities in qualities.ttl, written by discovery from Open English Wordnet 2021 (CC BY 4.0).
# To correct one, give the word a line in qualities.ttl, and delete it here.
"""


def get_known_polarities(knowledge: Database, senses: Iterable[Sense]) -> dict[str, float]:
    """Return the learned or published polarity of `senses`.

    Lower tiers are excluded, since they depend on earlier primitives.
    """
    answers = resolve_priors(knowledge, senses).items()
    return {
        name: answer.value
        for (name, _), answer in answers
        if answer.via not in ("isa", "neighbours", "space")
    }


def find_clusters(
    corpus: Corpus, knowledge: Database, words: Sequence[Word], min_count: int, network: Path = NETWORK_FILE
) -> list[Cluster]:
    def get_polarities(queried_words: Sequence[Word]) -> list[float]:
        values = get_known_polarities(knowledge, [(word.lemma, word.word_class) for word in queried_words])
        return [values.get(word.lemma, 0.0) for word in queried_words]

    groups = read_curated_values("groups", SG.namesGroup)
    words = [word for word in words if word.lemma not in groups]
    clusters = discover_clusters(corpus, BiLstmRanker(network), get_polarities, min_count, words)
    if not clusters:
        raise InputError(f"No primitives were found: too few words occur {min_count} times or more")
    return clusters


def serialize_members(members: Mapping[str, tuple[str, str | None]]) -> str:
    """Return Turtle for `members`, which maps a word to its quality and its word-class restriction, if any."""
    lines = [
        f"concept:{word} sg:hasPrimitive primitive:{quality}"
        + (f' ; sg:onlyAs "{only}" .\n' if only else " .\n")
        for word, (quality, only) in sorted(members.items(), key=lambda item: (item[1][0], item[0]))
    ]
    return "".join([_MEMBERS_HEADER, _format_prefixes("sg", "primitive", "concept"), "\n", *lines])


def _format_prefixes(*names: str) -> str:
    return "".join(f"@prefix {name}: <{PREFIXES[name]}> .\n" for name in names)


def serialize_clusters(clusters: list[Cluster]) -> str:
    opposites = defaultdict(list)
    for name, other in find_opposed_pairs(clusters):
        opposites[name].append(f"primitive:{other}")
    paragraphs = [_HEADER + _format_prefixes("sg", "rdfs", "primitive", "concept")]
    for cluster in sorted(clusters, key=lambda cluster: (cluster.kind, cluster.name)):
        facts = [f'a sg:Primitive, sg:{cluster.kind} ; rdfs:label "{cluster.name}"']
        if cluster.effect:
            facts.append(f"sg:effect sg:{cluster.effect}")
        if cluster.name in opposites:
            facts.append(f"sg:opposedTo {', '.join(opposites[cluster.name])}")
        members = "".join(
            f"concept:{word.lemma} sg:hasPrimitive primitive:{cluster.name} .\n" for word in cluster.words
        )
        paragraphs.append(f"primitive:{cluster.name} {' ; '.join(facts)} .\n{members}")
    return "\n".join(paragraphs)


def discover_primitives(
    texts: Iterable[str], knowledge: Database, min_count: int, train_seconds: float
) -> str:
    """Return the primitives of `texts` as Turtle. If `train_seconds` is nonzero, first train a new network on them."""
    corpus = Corpus.from_texts(texts)
    if not train_seconds:
        return serialize_clusters(find_clusters(corpus, knowledge, load_word_classes(), min_count))
    with require_extra("train", "Training"):
        from .training import train_network
    with tempfile.TemporaryDirectory() as directory:
        network = Path(directory, "bilstm.onnx")
        train_network(corpus, network, train_seconds)
        return serialize_clusters(find_clusters(corpus, knowledge, load_word_classes(), min_count, network))
