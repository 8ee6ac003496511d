"""`adapt`."""

from pathlib import Path
from typing import Annotated

from typer import Typer

from detector.cli import console, options
from detector.cli.console import print_note
from detector.cli.options import make_output_option

app = Typer()


@app.command("adapt")
def run_adapt(
    file: options.InputFile,
    output_directory: Annotated[str, make_output_option("DIR", "The model directory to write.")],
    text_column: options.TextColumn = None,
    label_column: options.RoleColumn = None,
    author_column: options.RoleColumn = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    sheet: options.Sheet = None,
    model: options.Model = "deberta",
    calibration: options.Calibration = None,
    strictness: options.Strictness = 0.01,
    device: options.Device = None,
) -> None:
    """Fit the model to your labelled posts, and print before and after.

    Needs 20 AI posts or more; human posts from the same feed help. FILE may be a .fintweet case.
    Pass the result to other commands as --model.
    """
    from detector.ingest import ReadOptions
    from detector.reporting.rate_changes import format_rate_changes
    from detector.training.adaptation.adapt import adapt_model
    from detector.training.adaptation.inputs import load_labelled_posts
    from detector.training.adaptation.storage import check_output_directory

    check_output_directory(Path(output_directory))
    read_options = ReadOptions(
        text_column, encoding, delimiter, sheet, author_column, label_column=label_column
    )
    posts = load_labelled_posts(file, read_options, print_note)
    detector = console.load_detector(model, device, calibration)
    with console.create_progress_bar() as bar:
        adaptation = adapt_model(
            detector,
            posts,
            strictness=strictness,
            on_progress=lambda done_count, _: bar.update(done_count - bar.n),
        )
    adaptation.save(output_directory)
    record = adaptation.record
    print(record.describe(), *format_rate_changes(record.changes), *record.notes, sep="\n")
    print_note(f"Use it with --model {output_directory}")
