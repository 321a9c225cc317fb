"""Metrics, as percentages. A prediction is a pair of a score and a label."""

from sklearn import metrics


def compute_binary_accuracy(labels, predictions):
    """Return the sign accuracy of `predictions`. Neutral `labels` are dropped, and a score of 0 counts half."""
    credits = [
        0.5 if score == 0 else (score > 0) == (label == "positive")
        for label, (score, _) in zip(labels, predictions, strict=True)
        if label != "neutral"
    ]
    return 100 * sum(credits) / len(credits)


def compute_accuracy(labels, predictions):
    return 100 * metrics.accuracy_score(labels, [label for _, label in predictions])


def compute_macro_recall(labels, predictions):
    return 100 * metrics.recall_score(
        labels,
        [label for _, label in predictions],
        labels=sorted(set(labels)),
        average="macro",
        zero_division=0,
    )


def compute_macro_f1(labels, predictions):
    return 100 * metrics.f1_score(
        labels,
        [label for _, label in predictions],
        labels=sorted(set(labels)),
        average="macro",
        zero_division=0,
    )


def print_table(rows):
    columns = list(next(iter(rows.values())))
    print("| | " + " | ".join(columns) + " |\n|---|" + "--:|" * len(columns))
    for name, row in rows.items():
        print(f"| {name} | " + " | ".join(f"{row[column]:.1f}" for column in columns) + " |")
    print(flush=True)
