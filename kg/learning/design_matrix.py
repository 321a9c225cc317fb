"""The pseudo-labelled corpus as a design matrix: each text's concepts, and the patterns that apply to them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..nlp.english import rules
from ..nlp.english.cues import MAX_PATTERN_GAIN, find_candidates
from ..nlp.pattern_set import PatternSet
from ..nlp.types import Prior, Sense
from .examples import read_examples
from .fitting import map_chunks_in_processes
from .network import compute_document_totals
from .trees import decode_parses

_MAX_PATTERNS = 5


@dataclass
class FixedLexicon:
    """A `Lexicon` over in-memory values, which are still being fitted and are in no store."""

    values: Mapping[str, float]
    calibrated_phrases: Set[str] = field(default_factory=frozenset)
    published_phrases: Set[str] = field(default_factory=frozenset)
    corrected: Set[str] = field(default_factory=frozenset)

    def get_priors(self, senses: Iterable[Sense]) -> Mapping[Sense, Prior]:
        return {
            sense: Prior(self.values[sense[0]], "calibration") for sense in senses if sense[0] in self.values
        }

    def get_patterns(self, language: str) -> PatternSet:
        return rules.load_shipped_patterns()


def _read_shard(path: Path, lexicon: FixedLexicon) -> dict[str, Any]:
    pattern_ids = {name: index + 1 for index, name in enumerate(rules.load_shipped_patterns().rules)}
    senses: dict[Sense, int] = {}
    columns: dict[str, list[Any]] = defaultdict(list)
    for example in read_examples(path):
        sentence_candidates = find_candidates(decode_parses(example), lexicon)
        columns["sentences"].append(len(sentence_candidates))
        columns["shares"].append(example.shares)
        columns["lean"].append(example.log_odds)
        columns["source"].append(example.source)
        for candidates in sentence_candidates:
            columns["cues"].append(len(candidates))
            for match, patterns, *_ in candidates:
                columns["sense"].append(senses.setdefault(match.sense, len(senses)))
                cue_pattern_ids = [pattern_ids[pattern.name] for pattern in patterns]
                columns["patterns"] += (cue_pattern_ids + [0] * _MAX_PATTERNS)[:_MAX_PATTERNS]
    return {name: np.array(values) for name, values in columns.items()} | {"senses": list(senses)}


class DesignMatrix:
    def __init__(self, shards: Sequence[Path], lexicon: FixedLexicon) -> None:
        parts = map_chunks_in_processes(lambda chunk: _read_shard(chunk[0], lexicon), shards, 1)
        senses = sorted({sense for part in parts for sense in part["senses"]})
        sense_ids = {sense: index for index, sense in enumerate(senses)}
        for part in parts:
            part["sense"] = np.array([sense_ids[sense] for sense in part["senses"]])[part["sense"]]

        def concatenate_column(name: str) -> torch.Tensor:
            return torch.from_numpy(np.concatenate([part[name] for part in parts]))

        self.sources = np.concatenate([part["source"] for part in parts])
        self.shard_sizes = [len(part["source"]) for part in parts]
        self.shares, self.lean = concatenate_column("shares").float(), concatenate_column("lean").float()
        self._sense = concatenate_column("sense")
        self.counts = dict(zip(senses, torch.bincount(self._sense).tolist(), strict=True))
        """The count of each sense, in the order of the `values` of `compute_totals`."""
        self._sentence = torch.repeat_interleave(concatenate_column("cues"))
        self._row = torch.repeat_interleave(concatenate_column("sentences"))
        # Few combinations of patterns occur, so each product of gains is computed once.
        combinations, combination = np.unique(
            concatenate_column("patterns").numpy().astype(np.uint8).view(f"V{_MAX_PATTERNS}"),
            return_inverse=True,
        )
        self._combinations = torch.from_numpy(
            combinations.view(np.uint8).reshape(-1, _MAX_PATTERNS).astype(np.int64)
        )
        self._combination = torch.from_numpy(combination)

    def compute_totals(self, values: torch.Tensor, gains: torch.Tensor) -> torch.Tensor:
        """Return each text's graph-mode total, given the senses' prior `values` and the patterns' `gains`."""
        products = torch.cat([gains.new_ones(1), gains])[self._combinations].prod(1)
        gain = products.clamp(-MAX_PATTERN_GAIN, MAX_PATTERN_GAIN).index_select(0, self._combination)
        contributions = gain * values.index_select(0, self._sense)
        sentences = values.new_zeros(len(self._row)).index_add(0, self._sentence, contributions)
        return compute_document_totals(sentences, self._row, len(self.shares))
