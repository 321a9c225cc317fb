"""SenticNet 5's substitution network, and its training by negative sampling."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, logsigmoid, normalize

UNITS = 100
"""The hidden size in each direction of each biLSTM."""
DIMENSIONS = 300
FUSION_RANK = 256
NEGATIVES = 10
SUBSAMPLING = 1e-4
SYNONYM_TEMPERATURE = 0.07


class ContextEncoder(nn.Module):
    """Encodes the context on one side of the target: a biLSTM, pooled by attention."""

    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(2 * UNITS, UNITS, batch_first=True, bidirectional=True)
        self.attention = nn.Sequential(nn.Linear(2 * UNITS, UNITS), nn.Tanh(), nn.Linear(UNITS, 1))

    def forward(self, words: Tensor) -> Tensor:
        states, _ = self.lstm(words)
        pooled: Tensor = (self.attention(states).softmax(1) * states).sum(1)
        return pooled


class Network(nn.Module):
    """Maps contexts and words, both given as frozen word vectors, into one space."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(width, 2 * UNITS)
        self.left, self.right = ContextEncoder(), ContextEncoder()
        # The bilinear tensor is factorised, since the full tensor would have twelve million weights.
        self.left_factor = nn.Linear(2 * UNITS, FUSION_RANK, bias=False)
        self.right_factor = nn.Linear(2 * UNITS, FUSION_RANK, bias=False)
        self.fuse = nn.Linear(FUSION_RANK + 4 * UNITS, DIMENSIONS)
        self.target = nn.Sequential(
            nn.Linear(width, 2 * DIMENSIONS), nn.Tanh(), nn.Linear(2 * DIMENSIONS, DIMENSIONS), nn.Tanh()
        )

    def encode_context(self, left_words: Tensor, right_words: Tensor) -> Tensor:
        left, right = self.left(self.narrow(left_words)), self.right(self.narrow(right_words))
        bilinear = self.left_factor(left) * self.right_factor(right)
        return torch.tanh(self.fuse(torch.cat([bilinear, left, right], 1)))

    def forward(self, left: Tensor, right: Tensor, words: Tensor) -> tuple[Tensor, Tensor]:
        return self.encode_context(left, right), self.target(words)


@dataclass(frozen=True)
class Examples:
    """A corpus as row indexes into `vectors`. Row 0 is padding, and a window of it surrounds each passage."""

    vectors: Tensor
    tokens: Tensor
    lemmas: Tensor
    """For each row, its lemma's row; 0 for a word that is never a target."""
    synonyms: Tensor
    """Pairs of rows whose vectors are trained to be similar."""
    window: int

    def get_context_windows(self, positions: Tensor) -> tuple[Tensor, Tensor]:
        steps = torch.arange(self.window, device=positions.device)
        left = self.tokens[positions[:, None] - self.window + steps]
        right = self.tokens[positions[:, None] + 1 + steps]
        return self.vectors[left], self.vectors[right]


def iter_training_steps(
    network: Network,
    examples: Examples,
    *,
    seconds: float,
    batch_size: int,
    learning_rate: float,
    synonym_weight: float = 0.3,
) -> Iterator[float]:
    """Train `network` for `seconds`, yielding the elapsed fraction after each step."""
    targets = examples.lemmas[examples.tokens]
    counts = torch.bincount(targets, minlength=len(examples.vectors)).double()
    counts[0] = 0
    keep_probabilities = (SUBSAMPLING * counts.sum() / counts).sqrt().clamp(max=1) * (counts > 0)
    target_cumulative, noise_cumulative = keep_probabilities[targets].cumsum(0), (counts**0.75).cumsum(0)
    optimiser = torch.optim.AdamW(network.parameters(), learning_rate, weight_decay=0.05)
    start = time.monotonic()
    while (elapsed_fraction := (time.monotonic() - start) / seconds) < 1:
        optimiser.param_groups[0]["lr"] = learning_rate * min(
            0.02 + 30 * elapsed_fraction, 1 - elapsed_fraction
        )
        positions = _sample_indexes(target_cumulative, batch_size)
        loss = _compute_sampling_loss(
            network, examples, positions, _sample_indexes(noise_cumulative, batch_size)
        )
        if len(examples.synonyms):
            loss = loss + synonym_weight * _compute_synonym_loss(network, examples, batch_size)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        yield elapsed_fraction


def _sample_indexes(cumulative: Tensor, count: int) -> Tensor:
    points = torch.rand(count, dtype=cumulative.dtype, device=cumulative.device) * cumulative[-1]
    return torch.searchsorted(cumulative, points)


def _compute_sampling_loss(network: Network, examples: Examples, positions: Tensor, noise: Tensor) -> Tensor:
    contexts = network.encode_context(*examples.get_context_windows(positions))
    targets = network.target(examples.vectors[examples.lemmas[examples.tokens[positions]]])
    # The offset is the prior log-odds of a true pair, so that the vectors need not encode it.
    offset = -torch.tensor(float(NEGATIVES)).log()
    positive_logits = (contexts * targets).sum(1) + offset
    # The batch shares its noise words, weighted as NEGATIVES per context: the same loss with less variance.
    negative_logits = contexts @ network.target(examples.vectors[noise]).T + offset
    return -logsigmoid(positive_logits).mean() - NEGATIVES * logsigmoid(-negative_logits).mean()


def _compute_synonym_loss(network: Network, examples: Examples, batch_size: int) -> Tensor:
    device = examples.synonyms.device
    pairs = examples.synonyms[torch.randint(len(examples.synonyms), (batch_size,), device=device)]
    words = normalize(network.target(examples.vectors[pairs]), dim=2)
    return cross_entropy(
        words[:, 0] @ words[:, 1].T / SYNONYM_TEMPERATURE, torch.arange(batch_size, device=device)
    )
