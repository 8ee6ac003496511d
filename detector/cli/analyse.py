"""`campaigns`, `report` and `evaluate`, which take the same input and options."""

import inspect
from collections.abc import Callable
from dataclasses import MISSING, dataclass, fields
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from detector.cli import console, options
from detector.cli.console import print_note
from detector.cli.options import make_output_option

if TYPE_CHECKING:
    from detector.reporting.investigation import Investigation

app = Typer()


@dataclass(frozen=True)
class _BatchArguments:
    files: Annotated[
        list[str],
        Argument(
            metavar="FILE",
            description="Tables or exports of posts, read as one batch; - reads stdin. "
            "A .fintweet case brings its own scores, settings and notes.",
        ),
    ]
    text_column: options.TextColumn = None
    author_column: options.RoleColumn = None
    time_column: options.RoleColumn = None
    label_column: options.RoleColumn = None
    id_column: options.RoleColumn = None
    date_order: options.DateOrder = None
    encoding: options.Encoding = None
    delimiter: options.Delimiter = None
    sheet: options.Sheet = None
    model: options.OptionalModel = None
    calibration: options.Calibration = None
    device: options.Device = None
    strictness: options.OptionalStrictness = None

    def load_investigation(self) -> Investigation:
        from detector.ingest import ReadOptions
        from detector.reporting.investigation import load_investigation

        read_options = ReadOptions(
            self.text_column,
            self.encoding,
            self.delimiter,
            self.sheet,
            self.author_column,
            self.time_column,
            self.label_column,
            self.id_column,
            day_first=self.date_order == "day-first" if self.date_order else None,
        )
        with console.create_progress_bar() as bar:

            def update_progress(scored_count: int, total_count: int) -> None:
                bar.total = total_count
                bar.update(scored_count - bar.n)

            return load_investigation(
                self.files,
                options=read_options,
                model=self.model,
                device=self.device,
                calibration=self.calibration,
                strictness=self.strictness,
                on_note=print_note,
                on_progress=update_progress,
            )


def _expand_batch_arguments(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `_BatchArguments` in place of `command`'s first parameter."""
    keyword, empty = inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.empty
    shared = [
        inspect.Parameter(
            field.name,
            keyword,
            default=empty if field.default is MISSING else field.default,
            annotation=field.type,
        )
        for field in fields(_BatchArguments)
    ]
    _, *own = inspect.signature(command).parameters.values()

    def run_command(**values: Any) -> None:
        arguments = _BatchArguments(**{field.name: values.pop(field.name) for field in shared})
        command(arguments, **values)

    signature = inspect.Signature([*own, *shared])
    vars(run_command)["__signature__"] = signature
    run_command.__doc__ = command.__doc__
    return run_command


def _print_scope_note(investigation: Investigation) -> None:
    if scope := investigation.scope:
        counts = f"{len(investigation.findings.feed):,} of {len(investigation.batch):,} posts"
        print_note(f"The case's saved scope ({scope.describe()}) selects {counts}.")


@app.command("campaigns")
@_expand_batch_arguments
def run_campaigns(
    arguments: _BatchArguments,
    ignore_scope: Annotated[
        bool, Option("--ignore-scope", description="Analyse every post of a case.")
    ] = False,
) -> None:
    """Find AI accounts, clusters, rings and bursts.

    Prints one JSON object.
    """
    from detector.analysis.campaigns.findings import Findings

    investigation = arguments.load_investigation()
    if ignore_scope:
        findings = Findings(investigation.batch)
    else:
        findings = investigation.findings
        _print_scope_note(investigation)
    console.write_json(findings.to_dict())


@app.command("report")
@_expand_batch_arguments
def run_report(
    arguments: _BatchArguments,
    output_path: Annotated[str, make_output_option("OUT.html", "The report to write.")],
) -> None:
    """Write the evidence report as one HTML file."""
    console.check_output_is_not_input(output_path, *arguments.files, arguments.calibration)
    with console.open_output(output_path) as output:
        investigation = arguments.load_investigation()
        _print_scope_note(investigation)
        output.write(investigation.render_report().encode())
    print_note(f"Wrote {output_path}")


@app.command("evaluate")
@_expand_batch_arguments
def run_evaluate(arguments: _BatchArguments) -> None:
    """Measure a model on labelled posts.

    Prints one JSON object. Labels may be human, ai or a model's name; name a column of 0 and 1
    with --label-column.
    """
    from detector.analysis.evaluation.metrics import evaluate_posts

    investigation = arguments.load_investigation()
    batch = investigation.batch
    settings = {"model": batch.model.name, "strictness": batch.strictness}
    console.write_json(settings | evaluate_posts(investigation.posts))
