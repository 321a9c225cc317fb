"""The cost of ten times the documents: reports, disk, small writes on a busy machine, removal and an upgrade."""

import contextlib
import itertools
import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

import baselines
import features
from timing import format_seconds, print_header, print_row, run_command, time_call

from senticgraph import OpinionGraph

SIZES, ROUNDS, SMALL_WRITES = (4_000, 40_000), 3, 100
SHORT_CHARACTERS = 100
RELEASED = "4d7653b"
REPORTS = [
    [],
    ["--by=subject"],
    ["--by=month"],
    ["--by=theme"],
    ["--by=rating"],
    [f"--subject={features.SUBJECT}"],
    ["--since=2025-10-01"],
    ["--where=rating=1"],
]


def count_table_bytes(store):
    return sum(file.stat().st_size for file in OpinionGraph(store).store.acquire_lease().path.glob("*.sst"))


def time_cold_and_warm_reports(store, options):
    """Return the median seconds of a report with an empty query cache, and of the same report run again."""
    rounds = []
    for _ in range(ROUNDS):
        shutil.rmtree(OpinionGraph(store).store.acquire_lease().path / "answers", ignore_errors=True)
        rounds.append([time_call(run_command, "report", *options, "--store", store) for _ in range(2)])
    return list(map(statistics.median, zip(*rounds, strict=True)))


@contextlib.contextmanager
def occupy_cores():
    loops = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(baselines.CORES)]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()


def time_small_writes(store, directory):
    times = []
    with occupy_cores():
        for index in range(SMALL_WRITES):
            (directory / "small.txt").write_text(f"The lid {index} is awful.\nThe jug {index} is lovely.\n")
            times.append(time_call(run_command, "ingest", directory / "small.txt", "--store", store))
    return statistics.median(times), max(times)


def create_released_store(rows, store):
    """Ingest `rows` into `store` with the released code, laid out as it is when installed."""
    code = store.with_name(f"{store.name}-code")
    for part, subdirectory in {"kg": "", "ontology": "ontology", "queries": "queries"}.items():
        archive = subprocess.check_output(
            ["git", "archive", f"{RELEASED}:{part}"], cwd=Path(__file__).parents[1]
        )
        (code / "senticgraph" / subdirectory).mkdir(parents=True)
        subprocess.run(["tar", "x"], input=archive, cwd=code / "senticgraph" / subdirectory, check=True)
    arguments = [sys.executable, "-m", "senticgraph", "ingest", rows, "--store", store]
    subprocess.run(arguments, env=os.environ | {"PYTHONPATH": str(code)}, capture_output=True, check=True)


def measure_growth(all_texts, directory):
    texts = [text for text in all_texts if len(text) <= SHORT_CHARACTERS]
    rows = [
        features.write_rows(directory / f"rows{size}.jsonl", itertools.islice(itertools.cycle(texts), size))
        for size in SIZES
    ]
    stores = [directory / str(size) for size in SIZES]
    run_command("init", "--store", directory / "empty")
    ingests = [
        time_call(run_command, "ingest", file, "--store", store)
        for file, store in zip(rows, stores, strict=True)
    ]

    print_header(
        "`report`, as a command, in seconds", *(f"{size:,}" for size in SIZES), "Ratio", "Run again", "Ratio"
    )
    for options in REPORTS:
        (small, small_warm), (large, large_warm) = (
            time_cold_and_warm_reports(store, options) for store in stores
        )
        name = f"`{options[0].replace('=', ' ', 1)}`" if options else "No options"
        print_row(
            name,
            format_seconds(small),
            format_seconds(large),
            f"{large / small:.1f}",
            format_seconds(large_warm),
            f"{large_warm / small_warm:.1f}",
        )

    print_header("", *(f"{size:,}" for size in SIZES))
    print_row("`ingest`, in seconds", *map(format_seconds, ingests))
    added = [count_table_bytes(store) - count_table_bytes(directory / "empty") for store in stores]
    print_row(
        "Disk for a document, in kB",
        *(f"{measurement / size / 1000:.1f}" for measurement, size in zip(added, SIZES, strict=True)),
    )
    run_command("backup", directory / "written", "--store", stores[0])
    removals = [
        time_call(run_command, "remove", file.stem, "--store", store)
        for file, store in zip(rows, stores, strict=True)
    ]
    print_row(
        "`remove` of the source, against its ingest",
        *(f"{measurement / ingest:.2f}" for measurement, ingest in zip(removals, ingests, strict=True)),
    )
    upgrades = []
    for file in rows:
        create_released_store(file, directory / f"old-{file.stem}")
        upgrades.append(time_call(run_command, "lexicon", "list", "--store", directory / f"old-{file.stem}"))
    print_row("The upgrade from format 1, in seconds", *map(format_seconds, upgrades))
    median, slowest = time_small_writes(directory / "written", directory)
    print_row(
        f"The slowest of {SMALL_WRITES} small ingests against their median of {median:.1f} s",
        f"{slowest / median:.1f}",
        "",
    )
