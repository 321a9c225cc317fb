"""The vector teacher: a sentence encoder, tuned so that texts lie near the names of their themes and key points."""

import copy
import random
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..nlp.analysis import VECTOR_SIZE
from ..nlp.english.encoder_input import normalize_tokens
from ..nlp.english.tokenizer import split_sentences
from .devices import select_device, use_mixed_precision
from .examples import read_examples, write_examples
from .fitting import map_chunks_in_processes, train_model
from .pseudo_labels import list_corpus_shards
from .span_vectors import SPANS_PER_SENTENCE, encode_vector, select_vector_spans
from .vector_labels import LabelSet, read_vector_labels

MODEL = "sentence-transformers/all-mpnet-base-v2"
ANCHOR_WEIGHT = 4.0
"""The weight of the cosine loss to the untuned model, which preserves what no label set distinguishes."""
_LOGIT_SCALES = {"theme": 14.0, "key point": 20.0}
_MAX_PIECES = 64
_MAX_NAMES = 400
_PROJECTION_TEXTS = 40_000
_LEARNING_RATES = {"": 2e-5}
_FILE_NAME = "embedder.pt"


class Embedder(nn.Module):
    mean: Tensor
    projection: Tensor

    def __init__(self) -> None:
        from transformers import AutoModel, AutoTokenizer

        super().__init__()
        self._tokenizer: Any = AutoTokenizer.from_pretrained(MODEL)
        self.encoder: Any = AutoModel.from_pretrained(MODEL, add_pooling_layer=False, dtype=torch.float32)
        self.register_buffer("mean", torch.zeros(self.encoder.config.hidden_size))
        self.register_buffer("projection", torch.zeros(self.encoder.config.hidden_size, VECTOR_SIZE))

    def forward(self, texts: Sequence[str]) -> Tensor:
        """Return the full-size unit vector of each of `texts`."""
        batch = self._tokenizer(
            list(texts), padding=True, truncation=True, max_length=_MAX_PIECES, return_tensors="pt"
        ).to(self.mean.device)
        with use_mixed_precision(self.mean.device):
            states = self.encoder(**batch).last_hidden_state
        return functional.normalize((states.float() * batch["attention_mask"][..., None]).sum(1))

    @torch.no_grad()
    def embed_texts(self, texts: Sequence[str], batch_size: int) -> Tensor:
        """Return the centred full-size vectors of `texts`."""
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        vectors = self.mean.new_empty(len(texts), len(self.mean))
        for start in range(0, len(order), batch_size):
            indexes = order[start : start + batch_size]
            vectors[indexes] = self([texts[index] for index in indexes])
        return vectors - self.mean

    def fit_projection(self, texts: Sequence[str], batch_size: int) -> None:
        """Set `mean` and `projection` to the mean and the principal components of the vectors of `texts`."""
        vectors = self.embed_texts(texts, batch_size)
        self.mean += vectors.mean(0)
        self.projection = torch.linalg.eigh(vectors.T.cov()).eigenvectors[:, -VECTOR_SIZE:].flip(1)


def train_embedder(work_directory: Path, seconds: float, batch_size: int) -> None:
    label_sets, rng = read_vector_labels(work_directory), random.Random(0)
    texts = [
        example.text
        for example in read_examples(work_directory / "labelled.xz")
        if example.source.startswith(("app_", "services", "complaint_", "aspects_", "own_", "tweeteval"))
    ]
    embedder = Embedder().to(select_device())
    train_model(
        embedder, _LEARNING_RATES, _iter_step_losses(embedder, label_sets, texts, batch_size), seconds
    )
    # Equal parts, so that the components cover many domains and the labelled distinctions.
    labelled_texts = [text for label_set in label_sets for text, _ in label_set.pairs]
    sample = [
        text for part in (texts, labelled_texts) for text in rng.choices(part, k=_PROJECTION_TEXTS // 2)
    ]
    embedder.fit_projection(sample, 4 * batch_size)
    torch.save(embedder.state_dict(), work_directory / _FILE_NAME)


def _iter_step_losses(
    embedder: Embedder, label_sets: Sequence[LabelSet], unlabelled_texts: Sequence[str], batch_size: int
) -> Iterator[dict[str, Tensor]]:
    untuned, rng = copy.deepcopy(embedder).requires_grad_(False).eval(), random.Random(0)
    while True:
        level, pairs = rng.choice(label_sets)
        texts, labels = zip(*rng.choices(pairs, k=batch_size), strict=True)
        other_labels = (label for _, label in rng.choices(pairs, k=_MAX_NAMES))
        names = list(dict.fromkeys([*labels, *other_labels]))
        anchored_texts = [*texts, *rng.choices(unlabelled_texts, k=batch_size // 2)]
        vectors, name_vectors = embedder(anchored_texts), embedder(names)
        logits = _LOGIT_SCALES[level] * vectors[:batch_size] @ name_vectors.T
        classes = torch.tensor(list(map(names.index, labels)), device=logits.device)
        yield {
            "names": functional.cross_entropy(logits, classes),
            "anchor": ANCHOR_WEIGHT * (1 - (vectors * untuned(anchored_texts)).sum(1).mean()),
        }


def load_embedder(work_directory: Path) -> Embedder:
    embedder = Embedder()
    embedder.load_state_dict(torch.load(work_directory / _FILE_NAME, map_location="cpu"))
    return embedder.to(select_device()).eval()


def label_corpus_vectors(work_directory: Path, batch_size: int) -> None:
    get_embedder = cache(lambda: load_embedder(work_directory))  # in each process, after the fork
    map_chunks_in_processes(
        lambda shards: _label_shard_vectors(get_embedder(), shards[0], batch_size),
        list_corpus_shards(work_directory),
        1,
    )


def _label_shard_vectors(embedder: Embedder, shard: Path, batch_size: int) -> None:
    examples = read_examples(shard)
    sentences = [(example, tokens) for example in examples for tokens in split_sentences(example.text)]
    spans = [select_vector_spans(tokens) for _, tokens in sentences]
    texts = []
    for (_, tokens), sentence_spans in zip(sentences, spans, strict=True):
        # The teacher reads what the student reads: corrected spellings, and emoji as names.
        words = [token.text for token in normalize_tokens(tokens)]
        texts += [" ".join(words[start:end]).replace(" n't", "n't") for start, end in sentence_spans]
    vectors = (embedder.embed_texts(texts, batch_size) @ embedder.projection).cpu().numpy()
    for example in examples:
        example.vectors = []
    for (example, _), sentence_spans, sentence_vectors in zip(
        sentences, spans, vectors.reshape(len(sentences), SPANS_PER_SENTENCE, -1), strict=True
    ):
        example.vectors += [
            (*span, encode_vector(vector))
            for span, vector in zip(sentence_spans, sentence_vectors, strict=True)
        ]
    write_examples(shard, examples)
