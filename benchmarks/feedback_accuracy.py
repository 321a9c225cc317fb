"""The metrics that accuracy.py prints for feedback: complaints, star ratings, intents and their spans."""

from pathlib import Path

from frame_accuracy import find_overlapping_tokens
from opinion_accuracy import has_complaint
from sklearn.metrics import f1_score

from senticgraph.learning.examples import read_rows
from senticgraph.learning.project_examples import iter_annotated_examples, iter_project_examples
from senticgraph.nlp.analysis import INTENT_ROLES

TRAINING_DIRECTORY = Path(__file__).parent.parent / "training"
STAR_LABELS = {1: "negative", 2: "negative", 4: "positive", 5: "positive"}


def compute_f1(gold, predicted):
    return 100 * f1_score(list(gold), list(predicted))


def measure_intents(name, examples, records):
    """Yield the F1 of each intent, and the token F1 of its spans in the sentences that have the intent."""
    for role, intent in INTENT_ROLES.items():
        predicted = (
            any(intent in sentence.get("intents", ()) for sentence in record["sentences"])
            for record in records
        )
        yield (
            f"{name}: {intent}, F1",
            compute_f1((example.classes[intent] for example in examples), predicted),
        )
        common_count = total_count = 0
        for example, record in zip(examples, records, strict=True):
            if example.classes[intent]:
                spans = [span for sentence in record["sentences"] for span in sentence.get(role) or ()]
                gold_tokens = find_overlapping_tokens(example.text, example.intent_spans[role])
                predicted_tokens = find_overlapping_tokens(example.text, spans)
                common_count += len(gold_tokens & predicted_tokens)
                total_count += len(gold_tokens) + len(predicted_tokens)
        yield f"{name}: {role}, token F1", 200 * common_count / total_count


def measure_feedback(graph, mode, data_directory):
    """Yield each metric's name and value. All of the sets are development splits."""

    def analyze_texts(texts):
        return list(graph.analyze_many(list(texts), mode=mode))

    for name, path, is_complaint in (
        ("phone reviews", "aspects/phones", has_complaint),
        ("service reviews", "feedback/services", lambda row: has_complaint({"opinions": row["categories"]})),
        ("tweets", "feedback/complaint_tweets", lambda row: row["complaint"]),
    ):
        rows = read_rows(data_directory / f"{path}.dev.jsonl")
        predicted = map(has_complaint, analyze_texts(row["text"] for row in rows))
        yield f"Complaints in {name}, F1", compute_f1(map(is_complaint, rows), predicted)
    rows = [row for row in read_rows(data_directory / "feedback/app_stars.dev.jsonl") if row["stars"] != 3]
    records = analyze_texts(row["text"] for row in rows)
    agreeing = [
        STAR_LABELS[row["stars"]] == record["label"] for row, record in zip(rows, records, strict=True)
    ]
    yield "App reviews whose label agrees with their stars", 100 * sum(agreeing) / len(agreeing)
    annotated = iter_annotated_examples(
        TRAINING_DIRECTORY / "annotations.tsv", data_directory.glob("feedback/*.dev.jsonl")
    )
    held_out = iter_project_examples(TRAINING_DIRECTORY / "sentences", held_out=True)
    for name, all_examples in (("Real sentences", annotated), ("Own sentences", held_out)):
        examples = [example for example in all_examples if example.intent_spans]
        yield from measure_intents(name, examples, analyze_texts(example.text for example in examples))
