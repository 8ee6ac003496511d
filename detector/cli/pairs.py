"""`verify` and `evaluate-pairs`."""

import json
from itertools import batched
from typing import Annotated

from typer import Argument, Typer

from detector.cli import console, options
from detector.cli.options import make_output_option

_PAIR_CHUNK_SIZE = 1024

app = Typer()


@app.command("verify")
def run_verify(
    file: Annotated[
        str, Argument(metavar="PAIRS", description="JSON lines of id, text1 and text2.")
    ],
    output_path: Annotated[str | None, make_output_option("ANSWERS", "Default: stdout.")] = None,
    model: options.Model = "deberta",
    calibration: options.Calibration = None,
    device: options.Device = None,
) -> None:
    """Say which of two texts is human, in PAN's formats."""
    from detector.analysis.pan.pair_files import encode_answers, read_pairs
    from detector.analysis.pan.pairs import compare_pairs

    console.check_output_is_not_input(output_path, file, calibration)
    pairs = read_pairs(file)
    detector = console.load_detector(model, device, calibration)
    with (
        console.open_output(output_path) as output,
        console.create_progress_bar(2 * len(pairs)) as bar,
    ):
        for chunk in batched(pairs, _PAIR_CHUNK_SIZE, strict=False):
            texts1, texts2 = [pair.text1 for pair in chunk], [pair.text2 for pair in chunk]
            output.write(encode_answers(chunk, compare_pairs(detector, texts1, texts2).tolist()))
            bar.update(2 * len(chunk))


@app.command("evaluate-pairs")
def run_evaluate_pairs(
    answers: Annotated[
        str, Argument(metavar="ANSWERS", description="JSON lines of id and is_human: p.")
    ],
    truth: Annotated[
        str, Argument(metavar="TRUTH", description="The same, with is_human: [bool, bool].")
    ],
) -> None:
    """Print PAN's metrics for a file of answers."""
    from detector.analysis.pan.pair_files import evaluate_answers

    print(json.dumps(evaluate_answers(answers, truth, console.print_note)))
