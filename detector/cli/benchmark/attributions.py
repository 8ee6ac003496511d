"""`benchmark attributions`."""

from typing import Annotated

from typer import BadParameter, Option, Typer

from detector.cli import console, options
from detector.cli.options import make_option

app = Typer()


@app.command("attributions")
def run_attributions(
    model: options.Model = "deberta",
    method_names: Annotated[
        list[str] | None,
        make_option(
            "NAME",
            "ablation (default), shapley, gradients-zero or gradients-neutral. May be repeated.",
            "--method",
        ),
    ] = None,
    post_count: Annotated[
        int, Option("--posts", metavar="N", min=1, description="Posts for each stage.")
    ] = 200,
    split: Annotated[str, make_option("NAME", "The corpus split to sample.")] = "wild",
    data: options.Data = None,
    device: options.Device = None,
    output_path: options.JsonOutput = None,
) -> None:
    """Measure whether explanations agree with the verdict and name words that matter."""
    from detector.common.exceptions import InputError
    from detector.research.benchmarks.attribution_methods import METHODS
    from detector.research.benchmarks.attributions import measure_attributions
    from detector.training.corpus import load_corpus

    method_names = method_names or ["ablation"]
    if unknown_names := [name for name in method_names if name not in METHODS]:
        raise BadParameter(f"Unknown method {unknown_names[0]}. Use one of: {', '.join(METHODS)}.")
    corpus = load_corpus(data)
    if (posts := corpus[corpus["split"] == split]).empty:
        raise InputError(f"These posts have no {split} split. Choose another with --split.")
    detector, metrics = console.load_detector(model, device, None), {}
    for name in method_names:
        console.print_note(f"{detector.info.name}: {name}")
        metrics[name] = measure_attributions(detector, posts, post_count, METHODS[name])
    console.write_json(metrics, output_path)
