"""Trains the student encoder on the pseudo-labelled corpus, and exports its checkpoint."""

import pickle
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from ..nlp.checkpoint import read_config, read_weights, write_checkpoint
from ..nlp.paths import CHECKPOINT_FILE
from ..nlp.pretrained import BASE_MODEL
from ..progress import note
from .devices import select_device
from .examples import Example, read_examples
from .features import Arrays, Features, featurise_examples, get_current_lexicon
from .fitting import compute_sampling_probabilities, iter_row_batches, map_chunks_in_processes, train_model
from .network import Network, Scores, compute_losses
from .pruning import replace_linear_weights
from .pseudo_labels import list_corpus_shards
from .roberta import MIX

_LABELLED_FRACTION = 0.45
_TYPO_RATE = 0.05
_UNLABELLED_WEIGHTS = {"words": 0.25, "phrases": 0.2, "idioms": 3.0, "speeches": 0.6, "web": 0.6}
_UNLABELLED_WEIGHTS |= dict.fromkeys(
    ["like_aste_14res", "like_aste_14lap", "like_opener_en", "like_newsmtsc"], 1.8
)
_UNLABELLED_WEIGHTS |= dict.fromkeys(
    ["like_dynasent_r1", "like_sst5", "like_own_constructions", "films"], 1.4
)
_UNLABELLED_WEIGHTS |= {"products": 1.5, "finance": 0.7, "banking": 2.0}
_UNLABELLED_WEIGHTS |= {"app_stars": 2.0, "services": 3.0, "aspects_hotels": 1.0, "aspects_rentals": 1.0}
"""A source in `MIX` has no weight as unlabelled text, unless it is listed."""
_DROPOUT = 0.05
"""Lower than usual: the student has far more text than it can memorise."""
_LEARNING_RATES = {"encoder": 3e-4, "distances": 5e-3, "": 8e-4}
_CONTINUED_LEARNING_RATES = {"encoder": 1e-4, "distances": 2e-3, "": 3e-4}


def prepare_arrays(work_directory: Path) -> None:
    """Convert the pseudo-labelled corpus in `work_directory` to arrays, with the current priors."""

    def featurise_shard(shards: Sequence[Path]) -> tuple[list[Example], Arrays]:
        examples = read_examples(shards[0])
        arrays = featurise_examples(examples, BASE_MODEL.name, get_current_lexicon(), _TYPO_RATE)
        usable = (examples[index] for index in arrays["kept"])
        labels = [
            Example(
                "",
                example.source,
                example.shares,
                target_shares=example.target_shares,
                regard=example.regard,
            )
            for example in usable
        ]
        return labels, arrays

    parts = map_chunks_in_processes(featurise_shard, list_corpus_shards(work_directory), 1)
    examples = [example for usable, _ in parts for example in usable]
    unlabelled_weights = np.array(
        [_UNLABELLED_WEIGHTS.get(example.source, float(example.source not in MIX)) for example in examples]
    )
    probabilities = (
        _LABELLED_FRACTION * compute_sampling_probabilities(examples, MIX)
        + (1 - _LABELLED_FRACTION) * unlabelled_weights / unlabelled_weights.sum()
    )
    note(f"{len(examples)} texts")
    (work_directory / "prepared.pickle").write_bytes(
        pickle.dumps((probabilities, [arrays for _, arrays in parts]))
    )


def iter_training_batches(
    work_directory: Path, batch_size: int, checkpoint: Path | None = None
) -> Iterator[dict[str, torch.Tensor]]:
    """Yield batches of the prepared corpus indefinitely. A run that resumes from `checkpoint` uses a new seed."""
    probabilities, parts = pickle.loads((work_directory / "prepared.pickle").read_bytes())
    features = Features(parts, select_device())
    seed = checkpoint.stat().st_mtime_ns if checkpoint and checkpoint.exists() else 0
    return map(features.build_batch, iter_row_batches(probabilities, features.lengths, batch_size, seed))


def train_student(work_directory: Path, seconds: float, batch_size: int, continuing: bool) -> None:
    """Train from the shipped weights if `continuing`, else from the base model's."""
    if continuing:
        # On a CPU, dropout would take a quarter of the time.
        dropout = _DROPOUT if torch.cuda.is_available() else 0.0
        network, rates = load_student(CHECKPOINT_FILE, dropout), _CONTINUED_LEARNING_RATES
    else:
        network, rates = Network(BASE_MODEL.name, _DROPOUT, revision=BASE_MODEL.revision), _LEARNING_RATES
    network.to(select_device())
    checkpoint = work_directory / "student.checkpoint.pt"
    steps = (
        compute_losses(Scores(network, batch), student=True)
        for batch in iter_training_batches(work_directory, batch_size, checkpoint)
    )
    train_model(network, rates, steps, seconds, checkpoint)
    save_student(network, work_directory / "student.npz")


def export_checkpoint(checkpoint: Path) -> None:
    shutil.copyfile(checkpoint, CHECKPOINT_FILE)


def save_student(network: Network, path: Path) -> None:
    trained_weights = {
        name.removeprefix("encoder."): weight.detach().cpu().numpy()
        for name, weight in network.named_parameters()
        if weight.requires_grad
    }
    write_checkpoint(path, network.encoder_config, trained_weights)


def load_student(path: Path, dropout: float = _DROPOUT) -> Network:
    config, weights = read_config(path), read_weights(path)
    network = Network(BASE_MODEL.name, dropout, revision=BASE_MODEL.revision, num_hidden_layers=config.layers)
    network.encoder_config = config
    if config.is_bounded:
        network.clip_activations()
    state = {name: torch.from_numpy(weights[name.removeprefix("encoder.")]) for name in network.state_dict()}
    for name, module in network.named_modules():
        if isinstance(module, torch.nn.Linear):
            replace_linear_weights(module, state[f"{name}.weight"], state[f"{name}.bias"])
    network.load_state_dict(state)
    return network.eval()
