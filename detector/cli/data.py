"""`data fetch`."""

from pathlib import Path
from typing import Annotated

from typer import Typer

from detector.cli.console import print_note
from detector.cli.options import make_output_option

app = Typer(description="Get public sample data.")


@app.command("fetch")
def run_fetch(
    output_path: Annotated[
        Path | None, make_output_option("FILE", "Default: in your data directory.")
    ] = None,
) -> None:
    """Download the CFA Institute's labelled sample (MIT).

    Writes one CSV file and prints its path.
    """
    from detector.ingest.sample import CREDIT, fetch_sample

    print(fetch_sample(output_path))
    print_note(CREDIT)
