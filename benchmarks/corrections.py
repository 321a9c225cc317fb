"""Times corrections against the ingest of the same file, each as a whole command, and checks that undo is exact."""

import random
import re

from timing import run_command, time_call

from senticgraph import OpinionGraph

SCORES = "SELECT ?node ?polarity WHERE { GRAPH ?document { ?node marl:polarityValue ?polarity } }"
WORDS = ("legroom", "lost luggage", "rude", "great", "on hold", "delay")
SAMPLE_SIZE = 21


def sample_words(graph):
    """Return a seeded sample of the words that are cues in at least ten opinions of `graph`."""
    rows = graph.query(
        "SELECT ?concept { GRAPH ?g { ?opinion a sg:Opinion ; sg:hasCue/sg:concept ?concept } } "
        "GROUP BY ?concept HAVING(COUNT(*) >= 10) ORDER BY ?concept"
    )
    names = [row["concept"].rpartition("/")[2] for row in rows]
    return random.Random(0).sample([name for name in names if re.fullmatch("[a-z]+", name)], SAMPLE_SIZE)


def measure_corrections(file, directory):
    """Return the ingest's seconds, then the document count and seconds for the named and the sampled words."""
    ingest_seconds = time_call(run_command, "ingest", file, "--store", directory / "ingested")
    with OpinionGraph(directory / "ingested") as original:
        scores = {tuple(row.values()) for row in original.query(SCORES)}

        def time_correction(words, *, undo=False):
            original.backup(directory / f"corrected {words} {undo}")
            with OpinionGraph(directory / f"corrected {words} {undo}") as graph:
                elapsed = time_call(
                    run_command, "lexicon", "set", words, "--polarity=0.9", "--store", graph.store.path
                )
                change = graph.lexicon_undo()
                assert not undo or {tuple(row.values()) for row in graph.query(SCORES)} == scores
            return change.documents, elapsed

        rows = {f"*{words}*": time_correction(words, undo=True) for words in WORDS}
        sampled = [time_correction(word) for word in sample_words(original)]
    return ingest_seconds, rows, sampled
