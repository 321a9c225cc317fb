"""Rebuilds the shipped parts of the semantic network: `python -m senticgraph.learning.discovery --help`."""

from collections import Counter
from pathlib import Path

import click

from senticgraph import OpinionGraph, ontology

from ... import progress
from ...cli.common import TerminalListener
from ...nlp.english.words import list_known_words
from ...store.database import Database
from ...substitution.bilstm import NETWORK_FILE
from ...vocab import SG
from .clusters import find_opposed_pairs
from .corpus import Corpus
from .curated import read_curated_values
from .general_corpus import iter_general_texts, iter_synonym_pairs, open_wordnet
from .turtle import find_clusters, get_known_polarities, serialize_clusters, serialize_members
from .word_classes import load_word_classes
from .wordnet import WordNet, derive_wordnet_files

STEPS = ("wordnet", "bilstm", "qualities", "primitives")
_ONTOLOGY = Path(ontology.__file__).parent


@click.command()
@click.argument("nltk_data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("steps", nargs=-1, type=click.Choice(STEPS))
@click.option(
    "--seconds", default=100.0, show_default=True, help="The training time; the default suits a GPU."
)
def main(nltk_data: Path, steps: tuple[str, ...], seconds: float) -> None:
    """Run STEPS (by default, all) on the corpora in NLTK_DATA."""
    selected_steps = set(steps or STEPS)
    with progress.listening(TerminalListener()):
        knowledge = OpinionGraph().knowledge()
        if "wordnet" in selected_steps:
            derive_wordnet_files(nltk_data)
        if selected_steps & {"bilstm", "primitives"}:
            corpus = Corpus.from_texts(dict.fromkeys(iter_general_texts(nltk_data)))
        if "bilstm" in selected_steps:
            from .training import train_network

            train_network(corpus, NETWORK_FILE, seconds, iter_synonym_pairs(nltk_data))
        if "qualities" in selected_steps:
            _extend_qualities(WordNet(open_wordnet(nltk_data)), knowledge)
        if "primitives" in selected_steps:
            _find_primitives(corpus, knowledge)


def _extend_qualities(wordnet: WordNet, knowledge: Database) -> None:
    from .qualities import extend_qualities, get_main_sense

    listed = [word for word in wordnet.words if word.isalpha() and wordnet.get_class_fractions(word)]
    senses = {word: (word, "adjective") for word in list_known_words()}
    senses |= {word: get_main_sense(wordnet, word) for word in listed}
    members = extend_qualities(wordnet, get_known_polarities(knowledge, senses.values()))  # type: ignore[arg-type]
    (_ONTOLOGY / "more_qualities.ttl").write_text(serialize_members(members), "utf-8")


def _find_primitives(corpus: Corpus, knowledge: Database) -> None:
    """Rewrite primitives.ttl. Only words without a quality can form a new one, which needs exactly one opposite."""
    assigned = read_curated_values("qualities", SG.hasPrimitive) | read_curated_values(
        "more_qualities", SG.hasPrimitive
    )
    words = [word for word in load_word_classes() if word.kind != "Quality" or word.lemma not in assigned]
    clusters = find_clusters(corpus, knowledge, words, min_count=8)
    pairs = find_opposed_pairs(clusters)
    opposites = Counter(name for name, _ in pairs)
    paired = {name for name, other in pairs if opposites[name] == opposites[other] == 1}
    selected = [cluster for cluster in clusters if cluster.kind != "Quality" or cluster.name in paired]
    (_ONTOLOGY / "primitives.ttl").write_text(serialize_clusters(selected), "utf-8")


if __name__ == "__main__":
    main()
