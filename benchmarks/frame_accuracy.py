"""The metrics of opinion frames and target polarity that accuracy.py prints."""

import re
from pathlib import Path

from measures import compute_accuracy, compute_macro_f1

from senticgraph.document import Document
from senticgraph.learning.examples import LABELS, read_rows
from senticgraph.learning.project_examples import iter_project_examples

ROLES = ("holder", "target", "expression")


def find_overlapping_tokens(text, spans):
    """Return the spans of the space-separated tokens of `text` that overlap `spans`."""
    return {
        word.span()
        for word in re.finditer(r"\S+", text)
        if any(a < word.end() and word.start() < b for a, b in spans)
    }


def split_by_expression(opinions):
    """Return one opinion for each expression of `opinions`, since the labelled sets count "clean and quiet" as two."""
    return [opinion | {"expression": [span]} for opinion in opinions for span in opinion["expression"]]


def compute_f1(rows, records, match, keep=lambda opinion: True):
    """Return the F1 of `records` against `rows`. `match(text, one, other)` is the matched fraction of `one`."""

    def average_best_matches(pairs):
        best = [
            max((match(text, one, other) for other in others), default=0)
            for text, ones, others in pairs
            for one in ones
        ]
        return sum(best) / max(len(best), 1)

    sides = [
        (row["text"], row["opinions"], list(filter(keep, split_by_expression(record["opinions"]))))
        for row, record in zip(rows, records, strict=True)
    ]
    recall, precision = (
        average_best_matches(sides),
        average_best_matches([(text, predicted, gold) for text, gold, predicted in sides]),
    )
    return 200 * precision * recall / ((precision + recall) or 1)


def create_overlap_matcher(roles, weighted=False):
    def match_by_overlap(text, one, other):
        pairs = [
            (find_overlapping_tokens(text, one[role]), find_overlapping_tokens(text, other[role]))
            for role in roles
        ]
        if one["label"] != other["label"] or not all(a & b or not (a or b) for a, b in pairs):
            return 0
        return sum(len(a & b) / len(a) if a else 1 for a, b in pairs) / len(pairs) if weighted else 1

    return match_by_overlap


def match_exactly(text, one, other):
    def get_key(opinion):
        spans = [(a, b) for role in ("target", "expression") for a, b in opinion[role]]
        return opinion["label"], [(re.sub(r"(?i)^(the|an?) ", "", text[a:b]), b) for a, b in spans]

    return get_key(one) == get_key(other)


def compute_holder_f1(rows, records):
    """Return the holder F1. A row counts as predicted if an opinion with a holder overlaps its gold trigger."""
    predicted_count = correct_count = 0
    for row, record in zip(rows, records, strict=True):
        trigger, holder = (
            find_overlapping_tokens(row["text"], row["trigger"]),
            find_overlapping_tokens(row["text"], row["holder"]),
        )
        named = [
            candidate
            for candidate in record["opinions"]
            if candidate["holder"]
            and trigger & find_overlapping_tokens(row["text"], candidate["trigger"] + candidate["expression"])
        ]
        predicted_count += bool(named)
        correct_count += any(
            holder & find_overlapping_tokens(row["text"], opinion["holder"]) for opinion in named
        )
    return 200 * correct_count / (predicted_count + len(rows))


def iter_probe_rows(data_directory):
    for row in read_rows(data_directory / "probes/frames.jsonl"):
        for opinion in row["opinions"]:
            for role in ("holder", "target"):
                opinion[role] = (
                    [re.search(re.escape(opinion[role]), row["text"]).span()] if opinion[role] else []
                )
        yield row


def iter_project_rows(held_out, source):
    for example in held_out:
        if example.source == source:
            opinions = [
                {role: [span] if (span := getattr(opinion, role)) else [] for role in ROLES}
                | {"label": LABELS[opinion.shares.index(1)]}
                for opinion in example.opinions or ()
            ]
            yield {"text": example.text, "opinions": opinions}


def measure_frames(graph, mode, data_directory, split):
    def analyze_rows(rows):
        documents = [Document(row["text"], target=row["target"] if "label" in row else None) for row in rows]
        return rows, list(graph.analyze_many(documents, mode=mode))

    def score_targets(rows, metric):
        predictions = [
            (record["target_polarity"], record["target_label"]) for record in analyze_rows(rows)[1]
        ]
        return metric([row["label"] for row in rows], predictions)

    def read_set(name):
        return read_rows(data_directory / f"{name}.jsonl")

    yield (
        "OpeNER, sentiment graph F1",
        compute_f1(
            *analyze_rows(read_set(f"opinions/opener_en.{split}")), create_overlap_matcher(ROLES, True)
        ),
    )
    for name in ("14res", "14lap"):
        analyzed = analyze_rows(read_set(f"opinions/aste_{name}.{split}"))
        yield (
            f"ASTE {name}, exact triplet F1",
            compute_f1(*analyzed, match_exactly, lambda opinion: opinion["target"]),
        )
        yield (
            f"ASTE {name}, triplet F1 by overlap",
            compute_f1(*analyzed, create_overlap_matcher(ROLES[1:]), lambda opinion: opinion["target"]),
        )
    for name in (
        ("semeval14_restaurants.test", "semeval14_laptops.test") if split == "test" else ("mams.dev",)
    ):
        yield f"{name}, target accuracy", score_targets(read_set(f"targets/{name}"), compute_accuracy)
    yield (
        "NewsMTSC real-world, macro-F1",
        score_targets(read_set(f"targets/newsmtsc_rw.{split}"), compute_macro_f1),
    )
    yield (
        "FrameNet dev, holder F1",
        compute_holder_f1(*analyze_rows([row for row in read_set("holders/framenet.dev") if row["holder"]])),
    )
    yield (
        "Frame probes, F1",
        compute_f1(*analyze_rows(list(iter_probe_rows(data_directory))), create_overlap_matcher(ROLES[:2])),
    )
    held_out = list(iter_project_examples(Path(__file__).parent.parent / "training/sentences", held_out=True))
    yield (
        "Own held-out frames, F1",
        compute_f1(
            *analyze_rows(list(iter_project_rows(held_out, "own_frames"))), create_overlap_matcher(ROLES[:2])
        ),
    )
    for name in ("finance", "frames"):
        rows = [
            {"text": example.text, "target": example.target, "label": LABELS[example.target_shares.index(1)]}
            for example in held_out
            if example.source == f"own_{name}_targets"
        ]
        yield f"Own held-out targets ({name}), macro-F1", score_targets(rows, compute_macro_f1)
