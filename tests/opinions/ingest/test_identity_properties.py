"""Property tests over generated pairs of exports: no ingest loses, alters or duplicates a row."""

import csv
import datetime
import json
import random
import tempfile

import pytest

from senticgraph.nlp.types import Reading
from senticgraph.nquads import format_triples
from senticgraph.opinions.core.quads import QuadBuilder
from senticgraph.opinions.ingest.files import IngestedFile
from senticgraph.opinions.ingest.plan import IngestInput, IngestPermissions, Plan
from senticgraph.sources import Columns, open_source
from senticgraph.store.database import WritableDatabase
from senticgraph.vocab import SG, G, Iri, Minter

MINTER = Minter("urn:test:", "secret")
SHORT_ANSWERS = [
    "Good",
    "Good",
    "Good",
    "Fine",
    "Nothing",
    "Great service",
    "Too expensive",
    "No",
    "OK",
    "Slow",
]
WORDS = "parcel driver late refund screen battery cold rude lovely checkout crashed twice again staff desk".split()
OPTIONAL_COLUMNS = ["response_id", "author", "date", "product"]


class InMemoryStore:
    """The planner and a store's rows, in memory. Text analysis is skipped: it would be 100 times slower."""

    def __init__(self, directory):
        self.database = WritableDatabase()
        self.directory = directory

    def ingest_rows(self, rows, name, *, is_same_path, **options):
        path = self.directory / name
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        with (
            open_source(path, Columns(text="comment", **options)) as source,
            tempfile.TemporaryFile() as spool,
        ):
            outcome = IngestedFile.from_source(source)
            plan = Plan(self.database, MINTER, spool, IngestPermissions(), ())
            plan.add_input(IngestInput(source.iter_documents(), outcome, lambda source: is_same_path))
            quads = QuadBuilder(MINTER, Iri("urn:test:model"), {}, {})
            for entry in (
                entry for action in ("read", "row") for batch in plan.iter_batches(action) for entry in batch
            ):
                self.database.remove_triples(entry.iri)
                self.database.remove_triples(G.columns, entry.iri)
                quads.add_document(entry, Reading("en", ()))
        source_iri = MINTER.mint_node("source", outcome.source)
        self.database.remove_triples(G.columns, source_iri)
        layout = format_triples(G.columns, [(source_iri, SG.layout, json.dumps(outcome.layout))])
        self.database.load_nquads("".join([*quads.terms, *quads.details, *quads.shared, *layout]).encode())
        return outcome


def generate_rows(generator, count, columns, first_number, long_fraction):
    rows = []
    for number in range(first_number, first_number + count):
        is_long = generator.random() < long_fraction
        row = {
            "response_id": f"R{number}",
            "author": f"Person {number}",
            "date": datetime.date(2025, 1, 1) + datetime.timedelta(number // 5),
            "product": generator.choice(["Kettle", "Router"]),
        }
        rows.append(
            {column: row[column] for column in columns}
            | {
                "comment": " ".join(generator.choices(WORDS, k=10))
                if is_long
                else generator.choice(SHORT_ANSWERS),
                "nps": generator.randint(0, 10),
                "helpful": generator.randint(0, 3),
                "kudos": generator.randint(0, 3),
            }
        )
    return rows


def ingest_first_export(seed, tmp_path):
    generator = random.Random(seed)
    columns = [column for column in OPTIONAL_COLUMNS if generator.random() < 0.4]
    long_fraction = generator.choice([0, 0.2, 0.8])
    rows = generate_rows(generator, generator.randint(20, 60), columns, 0, long_fraction)
    store = InMemoryStore(tmp_path)
    store.ingest_rows(rows, "survey.csv", is_same_path=False)
    return generator, store, rows, lambda count: generate_rows(generator, count, columns, 1000, long_fraction)


@pytest.mark.parametrize("seed", range(60))
def test_second_wave_adds_every_row(seed, tmp_path):
    generator, store, _, generate_more = ingest_first_export(seed, tmp_path)
    wave = generate_more(generator.randint(20, 60))
    outcome = store.ingest_rows(
        wave, generator.choice(["survey.csv", "june.csv"]), is_same_path=generator.random() < 0.5
    )
    assert (outcome.added, outcome.updated, outcome.replaced, outcome.repeats) == (len(wave), 0, 0, {})


@pytest.mark.parametrize("seed", range(120))
def test_later_export_adds_only_its_new_rows(seed, tmp_path):
    generator, store, rows, generate_more = ingest_first_export(seed, tmp_path)
    new_rows = generate_more(generator.choice([0, 3, 10]))
    change = generator.choice(["counter", "unknown counter", "window", "shuffle", "reverse", "date"])
    if change == "window":
        rows = rows[5:]
    elif change == "date" and "date" in rows[0]:
        rows = [row | {"date": row["date"].replace(year=2024)} for row in rows]
    elif change == "unknown counter":
        rows = [row | {"kudos": row["kudos"] + generator.randint(0, 2)} for row in rows]
    else:
        rows = [row | {"helpful": row["helpful"] + generator.randint(0, 2)} for row in rows]
    export = rows + new_rows
    if change == "shuffle":
        generator.shuffle(export)
    elif change == "reverse":
        export.reverse()
    outcome = store.ingest_rows(export, "survey.csv", is_same_path=generator.random() < 0.5)
    assert (outcome.source, outcome.added) == ("survey", len(new_rows)), change


@pytest.mark.parametrize("seed", range(20))
def test_rows_with_other_ids_or_subjects_are_never_paired(seed, tmp_path):
    generator = random.Random(seed)
    column = generator.choice(["response_id", "product"])
    rows = generate_rows(generator, generator.randint(1, 30), OPTIONAL_COLUMNS, 0, 0.5)
    store = InMemoryStore(tmp_path)
    store.ingest_rows(rows, "survey.csv", is_same_path=False)
    others = [row | {column: f"X{row[column]}"} for row in rows]
    outcome = store.ingest_rows(others, generator.choice(["survey.csv", "june.csv"]), is_same_path=True)
    assert outcome.added == len(rows)
