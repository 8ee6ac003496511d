"""`benchmark papers`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option, Typer

from detector.cli import options
from detector.cli.console import print_note
from detector.cli.options import make_option, make_output_option
from detector.common.exceptions import InputError
from detector.research.papers.sizes import SampleSizes

app = Typer()


def _make_size_option(description: str, default: int) -> Any:
    return make_option("N", f"{description}; 0 for no limit. Default: {default}.", ge=0)


@app.command("papers")
def run_papers(
    data: options.Data = None,
    device: options.Device = None,
    output_path: Annotated[
        Path | None, make_output_option("FILE", "The results. Default: the file the app shows.")
    ] = None,
    rows_path: Annotated[
        Path | None, make_option("FILE", "A TOML file of other rows.", "--rows")
    ] = None,
    work_directory: Annotated[
        Path, make_option("DIR", "Where models and predictions are stored.", "--work")
    ] = Path("runs/papers"),
    step: Annotated[
        Literal["train", "measure"] | None,
        Option(description="Only train and score the papers' models, or only time all models."),
    ] = None,
    full: Annotated[bool, Option("--full", description="Remove every limit not given.")] = False,
    posts: Annotated[
        int | None, _make_size_option("Training posts, half of them AI", SampleSizes.posts)
    ] = None,
    epochs: Annotated[
        int | None, _make_size_option("Transformers' epochs", SampleSizes.epochs)
    ] = None,
    val_posts: Annotated[
        int | None, _make_size_option("Posts to select and calibrate on", SampleSizes.val_posts)
    ] = None,
    eval_posts: Annotated[
        int | None, _make_size_option("Posts from each reported split", SampleSizes.eval_posts)
    ] = None,
    rewrites: Annotated[
        int | None, _make_size_option("Pairs of original and rewrite", SampleSizes.rewrites)
    ] = None,
    class_posts: Annotated[
        int | None, _make_size_option("Posts per multi-class label", SampleSizes.class_posts)
    ] = None,
    grid_points: Annotated[
        int | None, _make_size_option("Combinations tried per grid", SampleSizes.grid_points)
    ] = None,
) -> None:
    """Train and score every model of the three papers.

    Run it again to resume.
    """
    from detector.training.extra import require_research_extra

    require_research_extra("xgboost", "skl2onnx", "onnxmltools")
    from detector.reporting.benchmark_tables import RESULTS_PATH, load_benchmark
    from detector.research.papers import benchmark, publish
    from detector.research.papers.metrics import collect_results
    from detector.research.papers.plan import ROWS_PATH, load_rows

    output_path = output_path or RESULTS_PATH
    if not output_path.parent.is_dir():
        raise InputError(f"Cannot write {output_path}: {output_path.parent} does not exist.")
    limits = {
        "posts": posts,
        "epochs": epochs,
        "val_posts": val_posts,
        "eval_posts": eval_posts,
        "rewrites": rewrites,
        "class_posts": class_posts,
        "grid_points": grid_points,
    }
    sizes = SampleSizes(
        **{name: limit or 0 for name, limit in limits.items() if limit is not None or full}
    )
    rows = load_rows(rows_path or ROWS_PATH)
    runs = benchmark.plan_runs(data, rows, sizes, work_directory, device, print_note)
    if step != "measure":
        benchmark.run_training_step(runs)
    if step != "train":
        benchmark.run_measurement_step(runs)
    publish.write_results(collect_results(runs), output_path)
    tables = load_benchmark(output_path)
    if output_path == RESULTS_PATH and publish.PAGE_PATH.exists():
        publish.write_page(tables, publish.PAGE_PATH)
    print(publish.render_markdown(tables))
    print_note(f"Wrote {output_path}")
