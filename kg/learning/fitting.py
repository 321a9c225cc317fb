"""The time-limited training loop, and the sampling of batches from a mix of sources."""

import multiprocessing
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from ..progress import note
from .examples import Example

Item = TypeVar("Item")
Result = TypeVar("Result")
_SORTED_BATCHES = 32
_REPORT_SECONDS = 30

_job: list[Any] = []


def _run_chunk(start: int) -> Any:
    function, items, chunk_size = _job
    return function(items[start : start + chunk_size])


def map_chunks_in_processes(
    function: Callable[[Sequence[Item]], Result],
    items: Sequence[Item],
    chunk_size: int = 4000,
    processes: int | None = None,
) -> list[Result]:
    """Apply `function` to chunks of `items` on all cores. Workers are forked, so only results are copied."""
    _job[:] = function, items, chunk_size
    cores = os.cpu_count() or 1
    with ProcessPoolExecutor(min(cores, processes or cores), multiprocessing.get_context("fork")) as pool:
        return list(pool.map(_run_chunk, range(0, len(items), chunk_size)))


def compute_sampling_probabilities(
    examples: Sequence[Example], mix: Mapping[str, float]
) -> NDArray[np.float64]:
    """Return each example's sampling probability: its source's weight in `mix`, with rare labels oversampled."""
    groups = [(example.source, _get_gold_label(example)) for example in examples]
    sizes = Counter(groups)
    weights = {group: size**-0.6 for group, size in sizes.items()}
    totals: dict[str, float] = defaultdict(float)
    for group, size in sizes.items():
        totals[group[0]] += weights[group] * size
    unnormalised = np.array([mix.get(group[0], 0.0) * weights[group] / totals[group[0]] for group in groups])
    normalised: NDArray[np.float64] = unnormalised / unnormalised.sum()
    return normalised


def _get_gold_label(example: Example) -> int | None:
    if example.regard is not None:
        return example.regard
    probabilities = example.target_shares or example.shares
    return probabilities.index(max(probabilities)) if probabilities else None


def iter_row_batches(
    probabilities: NDArray[np.float64], lengths: NDArray[Any], batch_size: int, seed: int = 0
) -> Iterator[NDArray[np.int64]]:
    """Yield batches of row indexes indefinitely, each with similar `lengths`."""
    rng, cumulative = np.random.default_rng(seed), np.cumsum(probabilities)
    while True:
        rows = np.searchsorted(cumulative, rng.random(batch_size * _SORTED_BATCHES) * cumulative[-1])
        ordered = rows[np.argsort(lengths[rows] * rng.uniform(0.95, 1.05, len(rows)))]
        yield from rng.permutation(ordered.reshape(-1, batch_size))


def train_model(
    model: torch.nn.Module,
    rates: Mapping[str, float],
    step_losses: Iterator[Mapping[str, torch.Tensor]],
    seconds: float,
    checkpoint: Path | None = None,
) -> None:
    """Train `model` for `seconds`. `rates` maps a parameter name prefix to its peak learning rate.

    An interrupted run resumes from `checkpoint`.
    """
    groups: dict[float, list[torch.Tensor]] = defaultdict(list)
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            groups[next(rate for prefix, rate in rates.items() if name.startswith(prefix))].append(parameter)
    optimiser = torch.optim.AdamW(
        [{"params": parameters, "peak": rate} for rate, parameters in groups.items()],
        betas=(0.9, 0.98), weight_decay=0.01, fused=True,
    )  # fmt: skip
    elapsed = 0.0
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint)
        model.load_state_dict(saved["model"])
        optimiser.load_state_dict(saved["optimiser"])
        elapsed = saved["seconds"]
    model.train()
    recent: list[torch.Tensor] = []
    last_report, last_step = elapsed, None
    for losses in step_losses:
        now = monotonic()
        elapsed += now - (last_step or now)
        last_step, progress = now, elapsed / seconds
        if progress >= 1:
            break
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * min(progress / 0.05, (1 - progress) / 0.95)
        parts = torch.stack(list(losses.values()))
        parts.sum().backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        recent.append(parts.detach())
        if elapsed - last_report > _REPORT_SECONDS:
            means = zip(losses, torch.stack(recent).mean(0).tolist(), strict=True)
            note(
                f"{progress:.0%}, {len(recent)} steps: "
                + " ".join(f"{name} {mean:.3f}" for name, mean in means)
            )
            last_report, recent = elapsed, []
            if checkpoint:
                partial = checkpoint.with_suffix(".partial")
                torch.save(
                    {"model": model.state_dict(), "optimiser": optimiser.state_dict(), "seconds": elapsed},
                    partial,
                )
                partial.replace(checkpoint)
    model.eval()
