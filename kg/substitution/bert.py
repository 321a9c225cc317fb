"""Ranks substitutes with a masked language model, in one pass for all the candidates of a word."""

import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from .. import progress
from ..cache import get_or_build_entry
from ..nlp import bert_graph
from ..nlp.english.words import get_base_form, get_possible_lemmas
from ..nlp.pretrained import TOKENIZER, WEIGHTS, PretrainedModel
from ..vocab import compute_digest
from . import Slot, masked_graph
from .pieces import END, MASK, START, WordPieces

MODEL = PretrainedModel(
    "google-bert/bert-base-uncased", "86b5e0934494bd15c9632b12f734a8a67f723594", "SENTICGRAPH_MASKED_MODEL"
)
_CONTEXT_PIECES = 30
_CANDIDATES_PER_PASS = 64
_PROPOSAL_COUNT = 40
_COMPARED_LAYERS = slice(-6, -1)

# Relative to the cosine, which has weight 1. Fitted on the SemEval-2007 trial set.
_UNMASKED_WEIGHT, _MASKED_WEIGHT = 0.008, 0.0185
_SPLIT_WORD_BONUS = 0.2
"""Compensates for the low probability of a word's non-initial pieces."""
_PHRASE_BONUS = 0.03


def _build_model(directory: Path) -> None:
    progress.note(f"Fetching and converting {MODEL.name} (440 MB); this is done once")
    shutil.copyfile(MODEL.fetch_file(TOKENIZER), directory / TOKENIZER)
    masked_graph.write_graph(MODEL.fetch_file(WEIGHTS), directory / "bert.onnx")


class BertRanker:
    """Scores a substitute by its probability in the slot, and by how little it changes the hidden states."""

    def __init__(self) -> None:
        code = (Path(path).read_text("utf-8") for path in (bert_graph.__file__, masked_graph.__file__))
        directory = get_or_build_entry(f"bert-{compute_digest(*code)}", _build_model)
        self._pieces = WordPieces(directory / TOKENIZER)
        self._session = onnxruntime.InferenceSession(directory / "bert.onnx")

    def propose_candidates(self, slot: Slot) -> list[str]:
        _, unmasked, masked = self._run_model(slot, [])
        words, pieces = list(self._pieces.words), list(self._pieces.words.values())
        # Weight the unmasked pass more, or any word that fits the context would be proposed.
        best = np.argsort(-(2 * unmasked + masked)[pieces])[:_PROPOSAL_COUNT]
        return [words[index] for index in best]

    def score_candidates(self, slot: Slot, candidates: Sequence[str]) -> list[float]:
        scores, inflected = [], self._inflect_candidates(candidates, slot.word.lower())
        for start in range(0, len(inflected), _CANDIDATES_PER_PASS):
            words = inflected[start : start + _CANDIDATES_PER_PASS]
            piece_ids = [self._pieces.encode_word(word) for word in words]
            cosines, unmasked, masked = self._run_model(slot, piece_ids)
            likelihood = _UNMASKED_WEIGHT * unmasked + _MASKED_WEIGHT * masked
            for word, pieces, cosine in zip(words, piece_ids, cosines, strict=True):
                bonus = (_SPLIT_WORD_BONUS if word.isalpha() else _PHRASE_BONUS) * (len(pieces) > 1)
                scores.append(float(cosine + likelihood[pieces].mean() + bonus))
        return scores

    def _run_model(self, slot: Slot, candidates: list[list[int]]) -> tuple[NDArray[np.float32], ...]:
        """Return each candidate's cosine with the target word, and the unmasked and masked log-probabilities in `slot`.

        One pass holds the sentence, its masked copy and `candidates`. A candidate takes the target's position
        and attends to its context; no other piece attends to a candidate.
        """
        before = [START, *self._pieces.encode_text(slot.before)[-_CONTEXT_PIECES:]]
        after = [*self._pieces.encode_text(slot.after)[:_CONTEXT_PIECES], END]
        word, target_position = self._pieces.encode_word(slot.word), len(before)
        fillers = [word, *candidates]
        sequences = [before + word + after, [*before, MASK, *after], *fillers]
        lengths = [len(sequence) for sequence in sequences]
        starts = np.cumsum([0, *lengths])
        sequence_ids = np.repeat(np.arange(len(sequences)), lengths)
        positions = np.arange(len(sequence_ids)) - starts[sequence_ids] + target_position * (sequence_ids > 1)
        context = (sequence_ids == 0) & (
            (positions < target_position) | (positions >= target_position + len(word))
        )
        attends = (sequence_ids[:, None] == sequence_ids) | ((sequence_ids[:, None] > 1) & context)
        states, log_probabilities = self._session.run(
            None,
            {
                "pieces": np.concatenate(sequences)[None],
                "positions": positions,
                "mask": np.where(attends, 0, -1e9).astype(np.float32)[None, None],
                "asked": starts[:2] + target_position,
            },
        )
        compared = np.add.reduceat(states[:, _COMPARED_LAYERS], starts[2:-1])
        compared /= np.linalg.norm(compared, axis=2, keepdims=True)
        return (compared[1:] * compared[0]).sum(2).mean(1), *log_probabilities

    def _inflect_candidates(self, candidates: Sequence[str], word: str) -> list[str]:
        """Return `candidates` in the inflection of `word`: "buy" for "acquired" gives "bought"."""
        parts = [candidate.partition(" ") for candidate in candidates]
        forms = [self._forms.get((first, _get_inflection_suffix(word))) for first, _, _ in parts]
        # "extended" may be an adjective; then few of its candidates have a past tense.
        if set(get_possible_lemmas(word)) == {word} or (
            get_base_form(word) == word and 2 * forms.count(None) > len(forms)
        ):
            return list(candidates)
        return [
            (form or first) + space + suffix
            for form, (first, space, suffix) in zip(forms, parts, strict=True)
        ]

    @cached_property
    def _forms(self) -> dict[tuple[str, str], str]:
        words = reversed(self._pieces.words)
        return {
            (lemma, _get_inflection_suffix(word)): word
            for word in words
            for lemma in get_possible_lemmas(word)
            if lemma != word
        }


def _get_inflection_suffix(form: str) -> str:
    return next((ending for ending in ("ing", "s") if form.endswith(ending)), "ed")
