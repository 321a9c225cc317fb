"""For generated tables and JSON: every answer is stored or reported as skipped, or the file is rejected."""

import csv
import gzip
import io
import json
import random
from collections import Counter

import openpyxl
import pytest

from senticgraph.errors import InputError
from senticgraph.sources import open_source

TOPICS = ["kettle", "lid", "delivery", "app", "café", "staff"]
TEMPLATES = [
    "The {} is great.",
    "I did not like the {}, at all",
    'they said "soon"; the {} never came!',
    "Why is the {} so slow?",
    "Good {}\nbut too dear",
    "nice {}",
]
TEXT_NAMES = ["text", "Review", "comment", "body", "review_text"]
QUESTIONS = ["What did you like?", "Cons", "Please tell us why.", "Any other comments?"]
CASE_COUNT = 400


def generate_answer(rng):
    return rng.choice(TEMPLATES).format(f"{rng.choice(TOPICS)} x{rng.randrange(10_000)}")


def choose_metadata_generators(rng):
    generators = {
        "Date": lambda: f"2024-03-{rng.randint(10, 28)}",
        "Rating": lambda: str(rng.randint(1, 5)),
        "Name": lambda: rng.choice(["Ann Lee", "Bob Ray", "Cy Wu", "Di Fox"]),
        "Product": lambda: rng.choice(["Kettle", "Toaster"]),
    }
    return {name: generators[name] for name in rng.sample(list(generators), rng.randint(0, 4))}


def write_table(rng, directory):
    texts = [rng.choice(TEXT_NAMES)] if rng.random() < 0.6 else rng.sample(QUESTIONS, rng.randint(1, 3))
    generators = choose_metadata_generators(rng) | dict.fromkeys(
        texts, lambda: generate_answer(rng) if rng.random() < 0.85 else ""
    )
    names = rng.sample(list(generators), len(generators))
    headers = rng.choice([[names], [names], [["Our reviews"], [], names], []])
    if len(names) == 1 and len(headers) > 1:
        headers = [names]
    if len(headers) == 1 and len(names) > 1 and rng.random() < 0.3:
        headers = [names, ["Open-Ended Response" if name in texts else "" for name in names]]
    parts = [
        [[generators[name]() for name in names] for _ in range(rng.randint(3, 12))]
        for _ in range(rng.randint(1, 3))
    ]
    answers = [row[names.index(name)] for rows in parts for row in rows for name in texts]
    if rng.random() < 0.25:
        workbook = openpyxl.Workbook()
        for rows in parts:
            sheet = workbook.create_sheet()
            for row in [*headers, *rows]:
                sheet.append(row)
        workbook.save(directory / "0.xlsx")
        return directory / "0.xlsx", answers
    for number, rows in enumerate(parts):
        text = io.StringIO()
        csv.writer(text, delimiter=rng.choice(",;\t")).writerows([*headers, *rows])
        content = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
        path = directory / f"{number}.csv{rng.choice(['', '.gz'])}"
        path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return (directory if len(parts) > 1 else path), answers


def write_json(rng, directory):
    name, generators, answers = rng.choice(TEXT_NAMES), choose_metadata_generators(rng), []
    style = rng.choice(["object", "object", "string", "wrapped", "thread"])

    def generate_review(depth=0):
        answers.append(generate_answer(rng) if rng.random() < 0.9 else "")
        if style == "string":
            return answers[-1]
        record = {key: generate() for key, generate in generators.items()} | {name: answers[-1] or None}
        record["tags"] = [{"text": topic} for topic in rng.sample(TOPICS, rng.randint(0, 2))]
        if style == "thread" and depth < 2:
            record["replies"] = {"children": [generate_review(depth + 1) for _ in range(rng.randint(0, 2))]}
        return {"kind": "review", "node": record} if style == "wrapped" else record

    def generate_reviews():
        return [generate_review() for _ in range(rng.randint(2, 5))]

    shapes = [
        generate_reviews,
        lambda: {f"r{number}": item for number, item in enumerate(generate_reviews())},
        lambda: {product: generate_reviews() for product in ("Kettle", "Toaster", "Fan")},
        lambda: [
            {"name": "Fan", "description": "A fine steel fan", "reviews": generate_reviews()}
            for _ in range(2)
        ],
        lambda: [{"page": page, "results": generate_reviews()} for page in range(2)],
        lambda: [generate_reviews(), generate_reviews()],
    ]
    value = rng.choice(shapes)()
    for key in rng.sample(["data", "reviews", "result"], rng.randint(0, 2)):
        value = {"count": 3, "message": "The request went well", key: value}
    if isinstance(value, list) and not isinstance(value[0], list) and rng.random() < 0.4:
        content = "\n".join(map(json.dumps, value))
    else:
        content = json.dumps(value, indent=rng.choice([None, 1]))
    (directory / "a.json").write_text(content)
    return directory / "a.json", answers


@pytest.mark.parametrize("write", [write_table, write_json])
def test_every_answer_is_stored_or_skipped_unless_file_is_rejected(write, tmp_path):
    complete_count = 0
    for seed in range(CASE_COUNT):
        directory = tmp_path / str(seed)
        directory.mkdir()
        path, answers = write(random.Random(seed), directory)
        try:
            with open_source(path) as source:
                stored = Counter(document.text for document in source.iter_documents())
                unread = [
                    document.columns.get(name)
                    for document in source.iter_documents()
                    for name in source.unread_columns
                ]
        except InputError:
            continue
        expected = Counter(filter(None, answers))
        assert not stored - expected, f"seed {seed} stores a non-answer or a duplicate"
        assert stored.total() == source.size
        missing = expected - stored - Counter(unread)
        skipped_parts = [item for item in source.left_out if item.number is None]
        assert missing.total() <= len(source.bad_rows) or skipped_parts or source.unread_columns, (
            f"seed {seed}"
        )
        complete_count += stored == expected
    # Rejecting every file would also satisfy the assertions above.
    assert complete_count > 0.85 * CASE_COUNT
