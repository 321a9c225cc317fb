"""Times the baselines: DistilBERT SST-2, two lexicons, and bare pyoxigraph."""

import multiprocessing
import os
import statistics
from concurrent.futures import ProcessPoolExecutor
from functools import cache

import pyoxigraph as ox
from timing import time_call

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
CORES = len(os.sched_getaffinity(0))
BATCH_SIZE = 8


def _export_distilbert(directory):
    """Export DistilBERT to `directory` as ONNX, with onnxruntime's default dynamic quantisation."""
    import torch
    import transformers
    from onnxruntime.quantization import quantize_dynamic

    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        DISTILBERT, attn_implementation="eager"
    )
    names, ones = ["input_ids", "attention_mask"], torch.ones(2, 8, dtype=torch.long)
    axes = {name: {0: "texts", 1: "pieces"} for name in names}
    torch.onnx.export(
        model.eval(),
        (ones, ones.tril(5)),
        directory / "full.onnx",
        input_names=names,
        dynamic_axes=axes,
        dynamo=False,
    )
    quantize_dynamic(directory / "full.onnx", directory / "int8.onnx")


@cache
def _load_distilbert(directory):
    import onnxruntime
    import transformers

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return transformers.AutoTokenizer.from_pretrained(DISTILBERT), onnxruntime.InferenceSession(
        directory / "int8.onnx", options
    )


def _time_batches(texts, directory, batch_size=BATCH_SIZE):
    """Return the inference seconds on one core of each sorted batch of `texts`, excluding loading and tokenizing."""
    tokenizer, session = _load_distilbert(directory)
    ordered = sorted(texts, key=lambda text: len(tokenizer(text).input_ids))
    groups = (ordered[start : start + batch_size] for start in range(0, len(ordered), batch_size))
    batches = [
        dict(tokenizer(group, padding=True, return_tensors="np", return_token_type_ids=False))
        for group in groups
    ]
    session.run(None, batches[0])
    return [time_call(session.run, None, batch) for batch in batches]


class DistilBert:
    """DistilBERT optimized for speed: int8 ONNX, sorted batches, and one process per core."""

    def __init__(self, directory):
        self._directory = directory
        self._pool = ProcessPoolExecutor(CORES, multiprocessing.get_context("spawn"))
        self._pool.submit(_export_distilbert, directory).result()
        self.measure_throughput(["Both processes load it first."] * 50)

    def measure_throughput(self, texts):
        partitions = [texts[core::CORES] for core in range(CORES)]
        return len(texts) / max(
            map(sum, self._pool.map(_time_batches, partitions, [self._directory] * CORES))
        )

    def measure_latency(self, texts):
        """Return the median seconds for one of `texts` alone."""
        return statistics.median(self._pool.submit(_time_batches, texts, self._directory, 1).result())


def time_vader(texts):
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return time_call(list, map(SentimentIntensityAnalyzer().polarity_scores, texts))


def time_senticnet(texts):
    from senticnet.senticnet import SenticNet

    lexicon = SenticNet()
    return time_call(
        list,
        (
            sum(float(lexicon.polarity_value(w)) for w in t.lower().split() if w in lexicon.data)
            for t in texts
        ),
    )


def time_bare_load(graph, directory):
    graph.export(directory / "opinions.nq", personal=True)
    return time_call(ox.Store(directory / "bare").bulk_load, path=directory / "opinions.nq", lenient=True)
