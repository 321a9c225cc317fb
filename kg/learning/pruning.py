"""Structured pruning: removes an encoder's attention heads and feed-forward units, least important first.

This is the Optimal Brain Surgeon (Hassibi and Stork 1993) on whole units, as in ZipLM (Kurtic et al. 2023): the
remaining weights are updated to compensate for each removed unit.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from .network import Network, Scores, compute_losses

_UNITS_PER_CUT = 32
"""Matrix products are fastest on multiples of this."""
_DAMPING = 0.003


def replace_linear_weights(linear: nn.Linear, weight: Tensor, bias: Tensor) -> None:
    linear.weight, linear.bias = nn.Parameter(weight.float()), nn.Parameter(bias.float())
    linear.out_features, linear.in_features = weight.shape


def count_layer_weights(network: Network) -> int:
    """Return the number of weights in the layers' matrices, which determines inference time."""
    return sum(weight.numel() for weight in network.encoder.encoder.parameters() if weight.ndim == 2)


class Block:
    """One sublayer: the linear layers that produce its units, and the one that consumes them."""

    def __init__(self, producers: Sequence[nn.Linear], consumer: nn.Linear, unit_size: int) -> None:
        self._producers, self._consumer, self._unit_size = producers, consumer, unit_size
        self.weights_per_cut = (len(producers) + 1) * consumer.out_features * _UNITS_PER_CUT
        unit_count, device = consumer.in_features, consumer.weight.device
        self._is_kept = torch.ones(unit_count, dtype=torch.bool, device=device)
        self._count, self._sums = 0.0, torch.zeros(unit_count, device=device)
        self._products = torch.zeros(unit_count, unit_count, device=device)
        self._sensitivity = torch.zeros(consumer.out_features, consumer.out_features, device=device)
        self._hook = consumer.register_forward_hook(self._register_gradient_hook)

    def _register_gradient_hook(self, _: nn.Module, inputs: tuple[Tensor], output: Tensor) -> None:
        output.register_hook(lambda gradients: self._accumulate_statistics(inputs[0].detach(), gradients))  # type: ignore[no-untyped-call]

    def _accumulate_statistics(self, units: Tensor, gradients: Tensor) -> None:
        """Add `units` to the statistics, weighted by the norm of their `gradients`, which excludes padding."""
        units, gradients = units.flatten(0, 1).float(), gradients.flatten(0, 1).float()
        piece_weights = gradients.norm(dim=1)
        self._count += float(piece_weights.sum())
        self._sums += piece_weights @ units
        self._products += (units * piece_weights[:, None]).T @ units
        self._sensitivity += (gradients / piece_weights[:, None].clamp(min=1e-12)).T @ gradients

    def prepare_cuts(self) -> None:
        self._hook.remove()
        self._means = self._sums.double() / self._count
        covariance = self._products.double() / self._count - self._means.outer(self._means)
        covariance.diagonal().add_(_DAMPING * covariance.diagonal().mean())
        self._inverse = covariance.inverse()
        self._weight = self._consumer.weight.detach().double()
        self._select_next_cut()

    def _estimate_unit_costs(self) -> Tensor:
        """Return the estimated increase in loss from removing each unit."""
        units = self._is_kept.nonzero().view(-1, self._unit_size)
        inverses = self._inverse[units[:, :, None], units[:, None, :]].inverse()
        weighted = self._sensitivity.double() @ self._weight
        effects = torch.einsum("oui,ouj->uij", self._weight[:, units], weighted[:, units])
        costs: Tensor = self._count * (inverses * effects).sum((1, 2))
        return costs

    def _select_next_cut(self) -> None:
        """Select the cheapest units and set `cut_cost`, the cost per weight saved.

        It is infinite for the last units.
        """
        units = self._is_kept.nonzero().view(-1, self._unit_size)
        cheapest = self._estimate_unit_costs().topk(_UNITS_PER_CUT // self._unit_size, largest=False)
        self._next_cut = units[cheapest.indices].flatten()
        is_last = units.numel() == _UNITS_PER_CUT
        self.cut_cost = torch.inf if is_last else float(cheapest.values.sum()) / self.weights_per_cut

    def cut_units(self) -> None:
        rows = self._inverse[self._next_cut]
        compensation = torch.linalg.solve(rows[:, self._next_cut], rows)
        self._weight = self._weight - self._weight[:, self._next_cut] @ compensation
        self._inverse = self._inverse - rows.T @ compensation
        self._is_kept[self._next_cut] = False
        self._select_next_cut()

    def write_weights(self) -> None:
        is_kept, consumer = self._is_kept, self._consumer
        lost_mean = consumer.weight.double() @ self._means - self._weight[:, is_kept] @ self._means[is_kept]
        replace_linear_weights(consumer, self._weight[:, is_kept], consumer.bias + lost_mean)
        for producer in self._producers:
            replace_linear_weights(producer, producer.weight[is_kept], producer.bias[is_kept])


def _create_blocks(layer: Any) -> list[Block]:
    attention = layer.attention.self
    producers = [attention.query, attention.key, attention.value]
    return [
        Block(producers, layer.attention.output.dense, attention.attention_head_size),
        Block([layer.intermediate.dense], layer.output.dense, 1),
    ]


def prune_network(network: Network, target_weight_count: float, batches: Iterable[dict[str, Tensor]]) -> None:
    """Prune the layers of `network` to `target_weight_count` weights, estimating importance on `batches`."""
    blocks = [block for layer in network.encoder.encoder.layer for block in _create_blocks(layer)]
    for batch in batches:
        loss = torch.stack(list(compute_losses(Scores(network, batch), student=True).values())).sum()
        # Only the gradients at the blocks are needed, and this weight is upstream of them all.
        torch.autograd.grad(loss, network.encoder.embeddings.token_type_embeddings.weight)
    with torch.no_grad():
        for block in blocks:
            block.prepare_cuts()
        weight_count = count_layer_weights(network)
        while weight_count > target_weight_count:
            cheapest = min(blocks, key=lambda block: block.cut_cost)
            cheapest.cut_units()
            weight_count -= cheapest.weights_per_cut
        for block in blocks:
            block.write_weights()
