"""`benchmark speed`."""

from typer import Typer

from detector.cli import options
from detector.cli.console import print_note, write_json

app = Typer()


@app.command("speed")
def run_speed(
    data: options.Data = None, device: options.Device = None, output_path: options.JsonOutput = None
) -> None:
    """Time scoring and explaining beside DeBERTa-base in fp32 PyTorch.

    Uses the shift split of the corpus, or the example posts if no corpus is given.
    """
    from detector.research.benchmarks.speed import measure_speed

    write_json(measure_speed(data, device, print_note), output_path)
