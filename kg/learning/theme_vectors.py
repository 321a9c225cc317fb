"""Distils the base model's sentence vectors into the small network that themes use.

python -m senticgraph.learning.theme_vectors DATA WORK
"""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..nlp.english.words import list_known_words
from ..nlp.pretrained import BASE_MODEL
from ..opinions.themes.embedding import DIMENSIONS, NETWORK_FILE, load_piece_embeddings, tokenise_to_ids
from .devices import select_dtype, use_mixed_precision
from .examples import read_rows
from .project_examples import iter_project_examples

_MAX_TEXTS_PER_SOURCE = 14_000
_PHRASE_COUNT = 25_000
_HIDDEN_SIZE = 512
_CPU = torch.device("cpu")
_BATCH_SIZE, _LEARNING_RATE = 512, 2e-3
_TEXTS_PER_CALL = 128
_EXCLUDED_SOURCES = ("sst_phrases", "rentals")
"""Fragments, and one held-out domain for measuring transfer."""


class Network(nn.Module):
    """The differentiable equivalent of the inference code in `opinions.themes.embedding`."""

    def __init__(self) -> None:
        super().__init__()
        self.piece_in, self.piece_out = (
            nn.Linear(DIMENSIONS, _HIDDEN_SIZE),
            nn.Linear(_HIDDEN_SIZE, DIMENSIONS + 1),
        )
        self.text_in, self.text_out = nn.Linear(DIMENSIONS, _HIDDEN_SIZE), nn.Linear(_HIDDEN_SIZE, DIMENSIONS)

    def forward(self, inputs: Tensor, texts: Sequence[Sequence[int]]) -> Tensor:
        pieces, piece_indexes = torch.unique(
            torch.tensor([piece for text in texts for piece in text]), return_inverse=True
        )
        output = self.piece_out(self.piece_in(inputs[pieces]).relu()).float()
        table = (inputs[pieces] + output[:, 1:]) * output[:, :1].sigmoid()
        starts = torch.tensor([0, *map(len, texts)]).cumsum(0)[:-1]
        pooled = (
            functional.normalize(functional.embedding_bag(piece_indexes, table, starts)) * DIMENSIONS**0.5
        )
        return functional.normalize(pooled + self.text_out(self.text_in(pooled).relu()).float())


def collect_training_texts(data_directory: Path, project_directory: Path) -> list[str]:
    """Return the sentences of the training splits, plus words and short n-grams to represent topics and expressions."""
    rng, texts = random.Random(0), [example.text for example in iter_project_examples(project_directory)]
    for path in sorted(data_directory.glob("*/*.train.jsonl")):
        if not path.name.startswith(_EXCLUDED_SOURCES):
            distinct = sorted({row["text"] for row in read_rows(path)})
            texts += rng.sample(distinct, min(len(distinct), _MAX_TEXTS_PER_SOURCE))
    ngrams = []
    for words in map(str.split, rng.choices(texts, k=_PHRASE_COUNT)):
        start = rng.randrange(len(words))
        ngrams.append(" ".join(words[start : start + rng.randint(2, 3)]))
    words = [word for word in list_known_words() if len(tokenise_to_ids(word)) <= 2]
    return sorted(
        {text for text in (*texts, *ngrams, *words) if tokenise_to_ids(text)},
        key=lambda text: (len(text), text),
    )


@torch.no_grad()
def iter_teacher_vectors(texts: Sequence[str]) -> Iterator[Tensor]:
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(BASE_MODEL.name, revision=BASE_MODEL.revision)
    model = AutoModel.from_pretrained(BASE_MODEL.name, revision=BASE_MODEL.revision, dtype=select_dtype(_CPU))
    for start in range(0, len(texts), _TEXTS_PER_CALL):
        batch = tokenizer(
            list(texts[start : start + _TEXTS_PER_CALL]),
            padding=True,
            truncation=True,
            max_length=64,
            return_tensors="pt",
        )
        states = model(**batch).last_hidden_state.float() * batch["attention_mask"][..., None]
        yield functional.normalize(states.sum(1)).half()


def train_network(texts: Sequence[str], target_vectors: Tensor, steps: int) -> Network:
    torch.manual_seed(0)
    network, inputs, pieces = (
        Network(),
        torch.from_numpy(load_piece_embeddings()),
        list(map(tokenise_to_ids, texts)),
    )
    optimiser = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _LEARNING_RATE, total_steps=steps, pct_start=0.05
    )
    for step in range(steps):
        rows = torch.randint(len(texts), (_BATCH_SIZE,))
        with use_mixed_precision(_CPU):
            vectors = network(inputs, [pieces[row] for row in rows.tolist()])
        loss = 1 - (vectors * target_vectors[rows]).sum(1).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if step % 500 == 0:
            click.echo(f"step {step}: cosine {1 - loss.item():.3f}", err=True)
    return network


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.option("--own", type=click.Path(path_type=Path), default="training/sentences", show_default=True)
@click.option("--steps", default=6000, show_default=True)
def main(data: Path, work: Path, own: Path, steps: int) -> None:
    """Train the theme vectors on DATA. The base model's vectors are cached in WORK, so a second run only trains."""
    cache_file = work / "theme_vectors.pt"
    if not cache_file.exists():
        work.mkdir(parents=True, exist_ok=True)
        texts = collect_training_texts(data, own)
        torch.save((texts, torch.cat(list(iter_teacher_vectors(texts)))), cache_file)
    texts, target_vectors = torch.load(cache_file)
    network = train_network(texts, target_vectors, steps)
    weights = {name: weight.half().numpy() for name, weight in network.state_dict().items()}
    np.savez_compressed(NETWORK_FILE, allow_pickle=False, **weights)


if __name__ == "__main__":
    main()
