"""A linear SVM (liblinear) over the word space."""

import random
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.svm import LinearSVC

from ..errors import InputError, LimitError
from .features import Features
from .space import WordSpace
from .tagger import Tagger

FOLDS = 5
MAX_LABELS = 100
MAX_EXAMPLES = 50_000
MAX_BACKGROUND_WORDS = 600_000
_COST = 0.3


class Score(NamedTuple):
    macro_f1: float
    accuracy: float
    f1_by_label: dict[str, float]


def check_labels(labels: Sequence[str]) -> None:
    counts = Counter(labels)
    if len(labels) > MAX_EXAMPLES:
        raise LimitError(f"learn takes at most {MAX_EXAMPLES:,} labelled rows, not {len(labels):,}")
    if len(counts) > MAX_LABELS:
        raise LimitError(f"The label column has {len(counts):,} different values; the limit is {MAX_LABELS}")
    if sum(count >= FOLDS for count in counts.values()) < 2:
        raise InputError(f"learn needs two labels that have at least {FOLDS} rows each")


class Classifier:
    def __init__(
        self, examples: Sequence[Features], labels: Sequence[str], background: Sequence[Features]
    ) -> None:
        """Train on `examples` and `labels`. The word space is built from both `examples` and `background`."""
        texts = [*examples, *background]
        sample_fraction = MAX_BACKGROUND_WORDS / max(1, sum(len(text.words) for text in texts))
        self._space = WordSpace(
            random.Random(0).sample(texts, max(1, round(min(sample_fraction, 1) * len(texts))))
        )
        self._rows, self._labels = self._space.embed_texts(examples), labels
        self._model = LinearSVC(C=_COST, class_weight="balanced", dual=True, tol=0.1, random_state=0)
        self._model.fit(self._rows, labels)

    def cross_validate(self) -> Score:
        folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
        # sklearn warns of labels with fewer rows than folds; their low scores are reported anyway.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            predictions = cross_val_predict(self._model, self._rows, self._labels, cv=folds)
        f1_scores = f1_score(self._labels, predictions, average=None, zero_division=0)
        by_label = dict(zip(self._model.classes_.tolist(), f1_scores.tolist(), strict=True))
        return Score(float(f1_scores.mean()), float(accuracy_score(self._labels, predictions)), by_label)

    def build_tagger(self) -> Tagger:
        return self._space.compile_tagger(
            self._model.coef_, self._model.intercept_, self._model.classes_.tolist()
        )
