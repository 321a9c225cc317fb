"""`python -m senticgraph.learning`: rebuilds the trained files. docs/training.md describes the stages."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import click

from .stages import Settings, build_stages, run_stage

_DIRECTORY = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("stages", nargs=-1)
@click.option("--work", type=_DIRECTORY, required=True, help="The directory for the stages' results.")
@click.option("--data", type=_DIRECTORY, help="The labelled sets.")
@click.option("--nltk-data", type=_DIRECTORY, help="The nltk_data directory.")
@click.option(
    "--own", type=_DIRECTORY, default="training", show_default=True, help="The project's own sentences."
)
@click.option(
    "--continue",
    "continuing",
    is_flag=True,
    help="Continue from the shipped encoder, which is also the teacher.",
)
@click.option(
    "--teachers",
    "with_teachers",
    is_flag=True,
    help="With --continue, also train the annotator and the vector teacher. Needs a GPU.",
)
@click.option("--time-scale", default=1.0, show_default=True, help="Multiplies the training times.")
@click.option("--batch-scale", default=1.0, show_default=True, help="Multiplies the batch sizes.")
@click.option(
    "--text-scale", default=1.0, show_default=True, help="Multiplies the text limit of each source."
)
def main(stages: tuple[str, ...], **options: Any) -> None:
    """Run the named STAGES, or else every stage that is not yet done."""
    settings = Settings(**options)
    known_stages, work_directory = build_stages(settings), settings.work
    if unknown := set(stages) - known_stages.keys():
        raise click.UsageError(f"unknown stage {unknown.pop()}; the stages are {', '.join(known_stages)}")
    work_directory.mkdir(parents=True, exist_ok=True)
    to_run = stages or [stage for stage in known_stages if not (work_directory / f"{stage}.done").exists()]
    if {"words", "gather"} & set(to_run) and not (settings.data and settings.nltk_data):
        raise click.UsageError("the stages words and gather need --data and --nltk-data")
    for stage in to_run:
        click.echo(f"Stage {stage}", err=True)
        # Use a new process, so that the stage loads the trained files that earlier stages wrote.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            process.submit(run_stage, *known_stages[stage]).result()
        (work_directory / f"{stage}.done").touch()


if __name__ == "__main__":
    main()
