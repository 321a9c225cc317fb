"""The stages of training, in order. docs/training.md describes them."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import click

from ..progress import Listener, listening

_CONTINUED_SECONDS = 3600

Stage = tuple[str, tuple[object, ...]]
"""A function of this package, as "module.function", and its arguments."""


class Settings(NamedTuple):
    work: Path
    data: Path | None
    nltk_data: Path | None
    own: Path
    continuing: bool
    with_teachers: bool
    time_scale: float
    batch_scale: float
    text_scale: float


def build_stages(settings: Settings) -> dict[str, Stage]:
    """Return the stages for `settings`, by name. Times suit one H100, or two cores if there are no teachers."""
    work_directory = settings.work

    def scale_batch_size(rows: int) -> int:
        return max(2, round(rows * settings.batch_scale))

    def create_timed_stage(function: str, seconds: float, rows: int, *arguments: object) -> Stage:
        return function, (work_directory, seconds * settings.time_scale, scale_batch_size(rows), *arguments)

    stages: dict[str, Stage] = {}
    if not settings.continuing:
        stages["words"] = "lemmas.build_word_table", (settings.data, settings.nltk_data)
    stages["gather"] = (
        "corpus.collect_corpus",
        (settings.data, settings.nltk_data, settings.own, work_directory, settings.text_scale),
    )
    if settings.continuing:
        for part in ("labelled", "background"):
            stages[f"teach-{part}"] = "self_training.pseudo_label_part", (work_directory, part)
    else:
        stages["generate"] = create_timed_stage("generation.generate_corpus", 330, 5120)
        stages["train-judge"] = create_timed_stage("polarity_teacher.train_polarity_teacher", 60, 128)
        stages["train-scorer"] = create_timed_stage("roberta.train_scorer", 100, 96)
        for part in ("labelled", "background", "generated"):
            stages[f"parse-{part}"] = "pseudo_labels.parse_part", (work_directory, part)
            stages[f"judge-{part}"] = (
                "polarity_teacher.label_part_polarity",
                (work_directory, part, scale_batch_size(2048)),
            )
            stages[f"score-{part}"] = "roberta.score_part", (work_directory, part, scale_batch_size(768))
            stages[f"join-{part}"] = "pseudo_labels.join_part", (work_directory, part)
    has_teachers = settings.with_teachers or not settings.continuing
    if has_teachers:
        stages["train-embedder"] = create_timed_stage("vector_teacher.train_embedder", 40, 96)
        stages["embed"] = "vector_teacher.label_corpus_vectors", (work_directory, scale_batch_size(768))
        stages["train-annotator"] = create_timed_stage("annotator.train_annotator", 260, 128)
        stages["annotate"] = "annotator.annotate_corpus", (work_directory, scale_batch_size(384))
    if not settings.continuing:
        stages["calibrate"] = "calibration.calibrate_priors", (work_directory,)
    stages["prepare"] = "student.prepare_arrays", (work_directory,)
    seconds, rows = (560, 512) if has_teachers else (_CONTINUED_SECONDS, 64)
    stages["student"] = create_timed_stage("student.train_student", seconds, rows, settings.continuing)
    if not has_teachers:
        stages["classes"] = create_timed_stage("class_heads.fit_class_heads", 150, 48)
    # The shipped encoder is already pruned.
    if not settings.continuing:
        stages["prune"] = "distillation.prune_student", (work_directory, scale_batch_size(768))
        stages["distil"] = create_timed_stage("distillation.distil_student", 540, 768)
    checkpoint = work_directory / ("student.npz" if settings.continuing else "thin.npz")
    stages["scales"] = "scales.fit_scales", (work_directory, checkpoint)
    stages["export"] = "student.export_checkpoint", (checkpoint,)
    return stages


class _StderrListener(Listener):
    def note(self, message: str) -> None:
        click.echo(message, err=True)


def run_stage(name: str, arguments: tuple[object, ...]) -> None:
    """Import and call the stage function `name`. The lazy import lets a machine have only that stage's libraries."""
    module, function = name.split(".")
    with listening(_StderrListener()):
        getattr(import_module(f".{module}", __package__), function)(*arguments)
