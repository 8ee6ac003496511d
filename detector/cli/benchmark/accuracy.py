"""`benchmark accuracy` and `benchmark families`."""

from typing import Annotated

from typer import Option, Typer

from detector.cli import options
from detector.cli.console import print_note, write_json
from detector.cli.options import make_option

app = Typer()


@app.command("accuracy")
def run_accuracy(
    models: Annotated[
        list[str] | None,
        make_option("NAME", "May be repeated. Default: deberta, fast and baseline.", "--model"),
    ] = None,
    update_cards: Annotated[
        bool, Option("--update-cards", description="Store the metrics and rebuild each card.")
    ] = False,
    data: options.Data = None,
    device: options.Device = None,
    output_path: options.JsonOutput = None,
) -> None:
    """Measure models on the corpus's held-out splits."""
    from detector.models.manifest import SHIPPED_MODELS, ModelDirectory
    from detector.models.transformer.base_download import fetch_base_checkpoint
    from detector.reporting.model_card import save_metrics
    from detector.research.benchmarks.accuracy import measure_accuracy
    from detector.scoring.detector import Detector
    from detector.training.corpus import load_corpus

    corpus, metrics = load_corpus(data), {}
    for name in models or SHIPPED_MODELS:
        # Without its base, a cascade would be measured as its first stage alone.
        if base := ModelDirectory.open(name).base:
            fetch_base_checkpoint(base, None)
        detector = Detector.load(name, device=device)
        metrics[name] = measure_accuracy(detector, corpus, print_note)
        if update_cards:
            save_metrics(detector.directory, metrics[name])
    write_json(metrics, output_path)


@app.command("families")
def run_families(
    recipe: Annotated[str, make_option("NAME", "The recipe trained for each fold.")] = "families",
    data: options.Data = None,
    device: options.Device = None,
    output_path: options.JsonOutput = None,
) -> None:
    """Test naming the family on sources left out of training."""
    from detector.research.benchmarks.families import run_family_trial
    from detector.training.corpus import load_corpus
    from detector.training.recipe import load_recipe

    metrics = run_family_trial(load_recipe(recipe), load_corpus(data), device, print_note)
    write_json(metrics, output_path)
