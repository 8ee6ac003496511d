"""`recalibrate`."""

from typing import Annotated

from typer import Typer

from detector.cli import console, options
from detector.cli.console import print_note
from detector.cli.options import make_output_option

app = Typer()


@app.command("recalibrate")
def run_recalibrate(
    file: options.InputFile,
    output_path: Annotated[str, make_output_option("OUT.json", "The calibration file to write.")],
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    sheet: options.Sheet = None,
    model: options.Model = "deberta",
    calibration: options.Calibration = None,
    device: options.Device = None,
) -> None:
    """Fit the thresholds to your own known-human posts.

    Needs 100 posts or more; rows labelled AI are left out. Pass the result to other commands as
    --calibration.
    """
    from detector.common.files import write_atomically
    from detector.ingest import read_posts
    from detector.models.calibration import STRICTNESS_LEVELS
    from detector.reporting import formatting
    from detector.reporting.rate_changes import format_rate_changes

    console.check_output_is_not_input(output_path, file)
    posts = read_posts(
        console.resolve_input(file),
        text_column=text_column,
        encoding=encoding,
        delimiter=delimiter,
        sheet=sheet,
        on_note=print_note,
    )
    detector = console.load_detector(model, device, calibration)
    proposal = detector.propose_recalibration(posts, label_column=label_column)
    with write_atomically(output_path) as output:
        output.write(proposal.calibration.to_json().encode())
    for note in [*proposal.notes, f"Fitted on {proposal.calibration.basis}."]:
        print_note(note)
    for strictness in STRICTNESS_LEVELS:
        print_note(f"At {formatting.format_rate(strictness)}:")
        for line in format_rate_changes(proposal.compare_rates(strictness)):
            print_note(f"  {line}")
