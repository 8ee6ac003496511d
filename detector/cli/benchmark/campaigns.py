"""`benchmark campaigns`."""

from typing import Annotated

from typer import Typer

from detector.cli import options
from detector.cli.console import write_json
from detector.cli.options import make_option
from detector.common.exceptions import FintweetError, InputError

_REQUIRED_COLUMNS = ("id", "original_id", "domain", "task")

app = Typer()


@app.command("campaigns")
def run_campaigns(
    data: options.Data = None,
    feeds: Annotated[int, make_option("N", "The number of simulated feeds.", ge=1)] = 10,
    scale_posts: Annotated[
        int, make_option("N", "Posts in the timed feed; 0 skips it.", ge=0)
    ] = 200_000,
    output_path: options.JsonOutput = None,
) -> None:
    """Measure how well planted campaigns are found.

    Needs no model. Exits with 1 if a target is missed.
    """
    from detector.research.benchmarks.campaigns import run_campaign_benchmark
    from detector.training.corpus import load_corpus

    corpus = load_corpus(data)
    if missing := [name for name in _REQUIRED_COLUMNS if name not in corpus]:
        raise InputError(f"The corpus lacks these columns: {', '.join(missing)}.")
    results = run_campaign_benchmark(corpus, feeds, scale_posts)
    write_json(results, output_path)
    if not results["passed"]:
        raise FintweetError("The campaign benchmark missed a target.")
