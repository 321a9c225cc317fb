"""Speed against baselines, on the same cores and texts: python benchmarks/speed.py DATA [--only PART...].

Times are wall-clock, so leave the machine idle. It prints the tables of docs/performance.md.
"""

import argparse
import itertools
import json
import random
import shutil
import statistics
import tempfile
from pathlib import Path

import baselines
import corrections
import endpoint
import features
import growth
import pages
from timing import (
    SENTENCE,
    format_seconds,
    print_header,
    print_row,
    profile_command,
    run_command,
    start_server,
    time_call,
)

from senticgraph import OpinionGraph
from senticgraph.nlp.english.tokenizer import split_sentences

SETS = """polarity/sst5 polarity/tweeteval_rebuilt targets/mams targets/newsmtsc opinions/opener_en
targets/semeval14_laptops targets/semeval14_restaurants holders/framenet""".split()
INGEST_SIZE, DISTILBERT_SIZE, ROUNDS = 12_000, 3000, 3


def read_sentences(data_directory):
    """Return the distinct sentences of reviews, news and tweets, shuffled. Each becomes one row."""
    texts = {
        json.loads(line)["text"] for name in SETS for line in (data_directory / f"{name}.train.jsonl").open()
    }
    distinct = sorted(
        {text[s[0].start : s[-1].end] for text in texts for s in split_sentences(text) if len(s) > 3}
    )
    random.Random(0).shuffle(distinct)
    return distinct


def write_text_rows(path, texts):
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


def measure_throughput(all_texts, directory):
    """Print throughput and latency. The machine's speed drifts, so the jobs are interleaved and medians reported."""
    texts, store = all_texts[:INGEST_SIZE], directory / "store"
    rows = write_text_rows(directory / "rows.jsonl", texts)
    distilbert = baselines.DistilBert(directory)

    def measure_ingest_rate(*options, cores=None):
        shutil.rmtree(store, ignore_errors=True)
        return len(texts) / profile_command("ingest", rows, *options, "--store", store, cores=cores)[0]

    jobs = {
        "DistilBERT SST-2, int8 ONNX, inference alone": lambda: distilbert.measure_throughput(
            texts[:DISTILBERT_SIZE]
        ),
        "`ingest`, the whole process": measure_ingest_rate,
        "`ingest --workers 1`": lambda: measure_ingest_rate("--workers=1"),
        "The same, held to one core": lambda: measure_ingest_rate("--workers=1", cores=1),
    }
    rounds = [[job() for job in jobs.values()] for _ in range(ROUNDS)]
    rates = dict(zip(jobs, zip(*rounds, strict=True), strict=True))
    with OpinionGraph(store) as graph:
        rates["Bare pyoxigraph, loading the same quads"] = [
            len(texts) / baselines.time_bare_load(graph, directory)
        ]
    rates["`ingest --mode graph`"] = [measure_ingest_rate("--mode=graph")]
    rates["VADER, one core"] = [len(texts) / baselines.time_vader(texts)]
    rates["The `senticnet` package, a sum over words, one core"] = [
        len(texts) / baselines.time_senticnet(texts)
    ]
    baseline = statistics.median(measurement[0] for measurement in rounds)
    print_header(
        f"On {baselines.CORES} cores", "Sentences a second", "The slowest round", "Against DistilBERT"
    )
    for name, job_rates in rates.items():
        slowest = f"{min(job_rates):,.0f}" * (len(job_rates) > 1)
        print_row(
            name,
            f"{statistics.median(job_rates):,.0f}",
            slowest,
            f"{statistics.median(job_rates) / baseline:,.2f}",
        )

    # Use unseen sentences, since the priors of seen words are cached.
    unseen = all_texts[INGEST_SIZE : INGEST_SIZE + 200]
    baseline_seconds = distilbert.measure_latency(unseen)
    with OpinionGraph(store) as graph, start_server(store) as client:
        print_header("A new sentence, warm", "Median ms", "Against DistilBERT")
        for name, job in {
            "Over HTTP": lambda text: client.post("/api/analyze", json={"text": text}),
            "In Python": graph.analyze,
        }.items():
            job_seconds = statistics.median(time_call(job, text) for text in unseen)
            print_row(name, f"{1000 * job_seconds:.1f}", f"{job_seconds / baseline_seconds:.2f}")


def measure_tenfold_ingest(all_texts, directory):
    print_header("Sentences", "Seconds", "The largest process, MB")
    for size in (10_000, 100_000):
        rows = write_text_rows(directory / f"rows{size}.jsonl", all_texts[:size])
        elapsed, peak = profile_command("ingest", rows, "--store", directory / str(size))
        print_row(f"{size:,}", format_seconds(elapsed), f"{peak:,.0f}")


def measure_by_size(all_texts, sizes, directory):
    texts = [SENTENCE, *itertools.islice(itertools.cycle(all_texts), max(sizes))]
    times, peaks = zip(
        *(features.measure_features(texts[:size], directory / str(size)) for size in sizes), strict=True
    )
    print_header("Seconds: Python, command, HTTP", *(f"{size:,}" for size in sizes))
    for name in max(times, key=len):
        print_row(
            name,
            *(
                ", ".join(map(format_seconds, filter(None, measurement.get(name, ()))))
                for measurement in times
            ),
        )
    print_row("The largest process of `ingest`, MB", *(f"{peak:,.0f}" for peak in peaks))

    graphs = {size: OpinionGraph(directory / str(size) / "store") for size in sizes if size > 1}
    visits = list(map(pages.measure_pages, graphs.values()))
    print_header("Page, with its panels, in seconds", *(f"{size:,}" for size in graphs))
    for name in visits[0]:
        print_row(name, *(format_seconds(measurement[name]) for measurement in visits))

    print_header(f"On {min(graphs):,} sentences", "ms", "Against", "Ratio")
    for name, baseline, job_seconds, baseline_seconds in endpoint.measure_endpoint(graphs[min(graphs)]):
        print_row(name, f"{1000 * job_seconds:,.0f}", baseline, f"{job_seconds / baseline_seconds:.2f}")


def print_correction_times(file, directory):
    ingest, named, sampled = corrections.measure_corrections(file, directory)
    named[f"The median of {len(sampled)} drawn words"] = tuple(
        map(statistics.median, zip(*sampled, strict=True))
    )
    named["The slowest of them"] = max(sampled, key=lambda row: row[1])
    print_header("`lexicon set`", "Documents", "Seconds", f"Times faster than the {ingest:.0f} s `ingest`")
    for name, (documents, elapsed) in named.items():
        print_row(name, f"{documents:,}", format_seconds(elapsed), f"{ingest / elapsed:.0f}")
    print(
        f"\n{sum(ingest / elapsed >= 50 for _, elapsed in sampled)} of the {len(sampled)} are 50 times faster or more."
    )


def main():
    parts = ["throughput", "tenfold", "growth", "corrections", "features"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1, 4_000, 40_000], help="for the features")
    options = parser.parse_args()
    all_texts = read_sentences(options.data)
    jobs = {
        "throughput": lambda directory: measure_throughput(all_texts, directory),
        "tenfold": lambda directory: measure_tenfold_ingest(all_texts, directory),
        "growth": lambda directory: growth.measure_growth(all_texts, directory),
        "corrections": lambda directory: print_correction_times(
            options.data / "raw/airline_tweets.csv", directory
        ),
        "features": lambda directory: measure_by_size(all_texts, options.sizes, directory),
    }
    for part in options.only:
        with tempfile.TemporaryDirectory() as directory:
            for mode in ("full", "graph"):  # These fill the caches.
                run_command("analyze", SENTENCE, "--mode", mode, "--store", Path(directory, "none"))
            jobs[part](Path(directory))


if __name__ == "__main__":
    main()
