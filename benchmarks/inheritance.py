"""Measures what the primitives add, for docs/network.md.

python benchmarks/inheritance.py weight DATA | synonyms | emotions DATA | held-out DATA WORK
"""

import itertools
import random
from pathlib import Path
from statistics import mean

import click
import torch
from accuracy import iter_polarity_sets
from measures import compute_binary_accuracy, print_table
from sklearn.metrics import f1_score

from senticgraph import OpinionGraph
from senticgraph.document import Document
from senticgraph.learning import calibration
from senticgraph.learning.calibration_file import get_learned_priors, read_calibration
from senticgraph.learning.design_matrix import DesignMatrix, FixedLexicon
from senticgraph.learning.examples import read_rows
from senticgraph.learning.inheritance import InheritanceModel, LexicalFacts
from senticgraph.learning.pseudo_labels import list_corpus_shards
from senticgraph.learning.self_training import compute_text_total
from senticgraph.nlp.english import rules
from senticgraph.nlp.reader import Reader
from senticgraph.opinions.core.lexicon import GraphLexicon

SETS = ("SST-2", "TweetEval", "Alexa", "Airlines")
HELD_OUT_FRACTION = 0.2

main = click.Group(help=__doc__)
DIRECTORY = click.Path(exists=True, file_okay=False, path_type=Path)


class InheritedOnlyLexicon(GraphLexicon):
    def get_priors(self, senses):
        answers = self.look_up_priors(senses).items()
        return {sense: answer.prior._replace(value=answer.inherited) for sense, answer in answers}


@main.command("weight")
@click.argument("data", type=DIRECTORY)
def measure_inherited_weight(data):
    """Print the inherited fraction of the graph's weight, and the binary accuracy with that part alone."""
    knowledge = OpinionGraph().knowledge()
    sets = {name: rows for name, _, rows in iter_polarity_sets(data, "dev") if name in SETS}
    lexicons = {"with offsets": GraphLexicon(knowledge), "without": InheritedOnlyLexicon(knowledge)}
    table = {}
    for mode, (kind, lexicon) in itertools.product(("graph", "full"), lexicons.items()):
        row = table[f"{mode}, {kind}"] = {}
        cues = []
        for name, rows in sets.items():
            readings = Reader(mode).read_documents([Document(text) for text, _ in rows], lexicon)
            totals = [
                (compute_text_total(list(map(_compute_total, reading.sentences))), None)
                for reading in readings
            ]
            row[name] = compute_binary_accuracy([label for _, label in rows], totals)
            cues += [cue for reading in readings for sentence in reading.sentences for cue in sentence.cues]
        if kind == "with offsets":
            print(f"{mode}: {_compute_inherited_fraction(cues, lexicon):.1%} of the weight is inherited")
    print_table(table)


def _compute_total(sentence):
    return sum(cue.contribution for cue in sentence.cues) + sentence.remainder


def _compute_inherited_fraction(cues, lexicon):
    answers = lexicon.look_up_priors((cue.concept, cue.word_class) for cue in cues)
    inherited = offset_weight = 0
    for cue in cues:
        if answer := answers.get((cue.concept, cue.word_class)):
            gain = cue.pattern_gain * cue.relevance
            inherited += abs(gain * answer.inherited)
            offset_weight += abs(gain * (answer.value - answer.inherited))
    return inherited / (inherited + offset_weight)


@main.command("synonyms")
def measure_synonyms():
    """Print the F1 of two words sharing a primitive, against their being on one line of synonyms.txt."""
    lines = Path(__file__).with_name("synonyms.txt").read_text().splitlines()
    group_of = {word: line for line in lines if not line.startswith("#") for word in line.split(", ")}
    records = OpinionGraph().concepts(list(group_of))
    primitives = {word: set(record["primitives"]) for word, record in zip(group_of, records, strict=True)}
    pairs = list(itertools.combinations(group_of, 2))
    same = [group_of[one] == group_of[other] for one, other in pairs]
    shared = [bool(primitives[one] & primitives[other]) for one, other in pairs]
    print(f"{len(group_of)} words: F1 {100 * f1_score(same, shared):.1f}")


@main.command("emotions")
@click.argument("data", type=DIRECTORY)
def measure_emotions(data):
    """Print how often a text's strongest emotion equals its gold label."""
    graph, rows = OpinionGraph(), read_rows(data / "emotions/goemotions.dev.jsonl")

    def get_strongest_mood(text):
        text_emotions = [emotion for sentence in graph.emotions(text) for emotion in sentence["emotions"]]
        return (
            max(text_emotions, key=lambda emotion: abs(emotion["value"]))["mood"] if text_emotions else None
        )

    for mood in ("anger", "joy", "sadness", "fear", "disgust"):
        is_correct = [get_strongest_mood(row["text"]) == mood for row in rows if row["emotions"] == [mood]]
        print(f"{mood}: {mean(is_correct):.1%} of {len(is_correct)}")


@main.command("held-out")
@click.argument("data", type=DIRECTORY)
@click.argument("work", type=DIRECTORY)
def measure_held_out_words(data, work):
    """Recalibrate without some words' data, and compare their inherited priors with gold labels.

    WORK holds a pseudo-labelled corpus: see docs/training.md.
    """
    phrases = read_rows(data / "polarity/sst_phrases.train.jsonl")
    signs = {
        row["text"]: 1 if row["label"] == "positive" else -1
        for row in phrases
        if row["text"].isalpha() and row["text"].islower() and row["label"] != "neutral"
    }
    held_out_words = set(random.Random(0).sample(sorted(signs), round(HELD_OUT_FRACTION * len(signs))))
    facts = LexicalFacts(OpinionGraph().knowledge())
    design = DesignMatrix(
        list_corpus_shards(work),
        FixedLexicon(read_calibration(facts), {n for n in facts.members if "_" in n}),
    )
    model = InheritanceModel(facts, design.counts, facts.members)
    is_used = torch.tensor([name not in held_out_words for name, _ in model.senses])
    totals = design.compute_totals
    design.compute_totals = lambda values, gains: totals(values * is_used, gains)
    model.offset_limits *= torch.tensor([name not in held_out_words for name, _ in model.entries])
    previous_priors = get_learned_priors(
        facts, [sense for sense in model.main_senses if sense[0] not in held_out_words]
    )
    gains = torch.tensor(
        [rule.gain for rule in rules.load_shipped_patterns().rules.values()], requires_grad=True
    )
    calibration.fit_calibration(design, model, previous_priors, gains)

    priors = model.compute_priors()[model.main_sense].tolist()
    held_out_priors = {
        entry.name: prior
        for entry, prior in zip(model.entries, priors, strict=True)
        if entry.name in held_out_words and not entry.word_class
    }
    is_correct = [prior * signs[name] > 0 for name, prior in held_out_priors.items() if prior]
    print(
        f"Of {len(held_out_priors)} words, {len(is_correct)} inherit a value, "
        f"{mean(is_correct):.1%} with the right sign"
    )


if __name__ == "__main__":
    main()
