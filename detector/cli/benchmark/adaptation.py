"""`benchmark adaptation`."""

from typing import Annotated

from typer import Typer

from detector.cli import console, options
from detector.cli.options import make_option

app = Typer()


@app.command("adaptation")
def run_adaptation(
    model: options.Model = "deberta",
    source_posts: Annotated[
        int | None, make_option("N", "Sample each source to N posts a label. Default: all.", min=1)
    ] = None,
    data: options.Data = None,
    device: options.Device = None,
    output_path: options.JsonOutput = None,
) -> None:
    """Adapt to 200 posts of each wild source, and measure on the rest."""
    from detector.research.benchmarks.adaptation import measure_adaptation
    from detector.training.corpus import load_corpus

    corpus, detector = load_corpus(data), console.load_detector(model, device)
    results = measure_adaptation(detector, corpus, console.print_note, source_posts)
    console.write_json({"model": detector.info.name, "sources": results}, output_path)
