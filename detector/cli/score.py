"""`score`."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Typer

from detector.cli import console, options, startup
from detector.cli.console import print_note
from detector.cli.options import make_option, make_output_option

if TYPE_CHECKING:
    import pandas as pd

    from detector.ingest import ReadOptions
    from detector.scoring.detector import Detector

app = Typer()


@app.command("score")
def run_score(
    file: options.InputFile,
    output_path: Annotated[
        str | None,
        make_output_option("OUT", "A .csv, .xlsx, .jsonl or .parquet file. Default: stdout."),
    ] = None,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    sheet: options.Sheet = None,
    model: options.Model = "deberta",
    calibration: options.Calibration = None,
    device: options.Device = None,
    strictness: options.Strictness = 0.01,
    ray: Annotated[
        str | None,
        make_option("ADDRESS", "Score on this Ray cluster; FILE may then be a directory."),
    ] = None,
) -> None:
    """Give each post of a file a verdict.

    Writes your own columns, then text, verdict, p_ai, family, p_<class>, reason and model.
    """
    console.check_output_is_not_input(output_path, file, calibration)
    with startup.pause_garbage_collection():
        load_detector = (
            partial(console.load_detector, model, "cpu", calibration)
            if ray
            else startup.preload_detector(model, device, calibration)
        )
        from detector.ingest import ReadOptions
        from detector.reporting.tables import get_table_writer

    write_table = get_table_writer(Path(output_path or "").suffix)
    read_options = ReadOptions(text_column, encoding, delimiter, sheet)
    if ray:
        from detector.scoring.distributed import list_input_files, score_on_ray

        files = list_input_files(Path(file))
        console.check_output_is_not_input(output_path, *files)
        detector = load_detector()
        tables = score_on_ray(ray, files, detector, read_options, strictness, print_note, device)
    else:
        tables = _score_locally(file, load_detector, read_options, strictness)
    counts: Counter[str] = Counter()

    def count_verdicts() -> Iterator[pd.DataFrame]:
        for table in tables:
            counts.update(table["verdict"].tolist())
            yield table

    with console.open_output(output_path) as output:
        write_table(count_verdicts(), output)
    summary = ", ".join(f"{count:,} {verdict}" for verdict, count in sorted(counts.items()))
    print_note(f"Posts: {counts.total():,} ({summary})")


def _score_locally(
    file: str, load_detector: Callable[[], Detector], read_options: ReadOptions, strictness: float
) -> Iterator[pd.DataFrame]:
    from detector.ingest import stream_posts

    chunks = stream_posts(console.resolve_input(file), options=read_options, on_note=print_note)
    first_chunk = next(chunks)  # an unreadable file must fail before any model is downloaded
    detector = load_detector()
    print_note(f"Scoring with {detector.info.name} on {detector.classifier.device}")
    with console.create_progress_bar() as bar:

        def update_progress(offset: int, scored_count: int, _total: int) -> None:
            bar.update(offset + scored_count - bar.n)

        for posts in chain([first_chunk], chunks):
            yield detector.score(
                posts,
                strictness=strictness,
                on_progress=partial(update_progress, posts.index[0]),
                on_note=print_note,
            )
