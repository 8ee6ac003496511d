"""Run the benchmark: train and score every row, then time the models."""

from collections.abc import Callable
from pathlib import Path

from detector.common.exceptions import InputError
from detector.research.papers.plan import BenchmarkRow
from detector.research.papers.runner import PENDING, BenchmarkRun
from detector.research.papers.samples import load_samples
from detector.research.papers.sizes import SampleSizes


def plan_runs(
    data: str | Path | None,
    rows: dict[str, list[BenchmarkRow]],
    sizes: SampleSizes,
    work_directory: Path,
    device: str | None,
    log: Callable[[str], None],
) -> list[BenchmarkRun]:
    """Return one run for each seed of `rows`, on samples of `sizes` from the corpus `data`.

    Runs cache their results in `work_directory`, use `device`, and report progress to `log`.
    """
    samples = load_samples(data, sizes, work_directory)
    if not rows.keys() & samples.keys():
        raise InputError("These posts lack the classes of every table.")
    for table in rows.keys() - samples.keys():
        log(f"These posts lack the classes of the table {table}, so it is omitted.")
    return [
        BenchmarkRun(table, row, seed, samples[table], sizes, work_directory, device, log)
        for table, table_rows in rows.items()
        if table in samples
        for row in table_rows
        for seed in range(row.seeds)
    ]


def run_training_step(runs: list[BenchmarkRun]) -> None:
    """Train and score each of `runs` that is not a shipped model."""
    for run in runs:
        if not run.row.shipped:
            run.score()


def run_measurement_step(runs: list[BenchmarkRun]) -> None:
    """Score the shipped models among `runs` and time the detection table. Trains nothing."""
    for run in runs:
        if not run.row.shipped and run.load_record() == PENDING:
            raise InputError(
                f"{run.row.title} has not been run at these sizes in {run.work_directory}. "
                "Run the benchmark without --step first."
            )
    for run in runs:
        if run.row.shipped:
            run.score()
        if run.table == "detection":
            run.measure_speed()
