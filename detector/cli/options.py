"""Arguments and options that several commands share."""

from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option

_STRICTNESS_RATES = {"0.1%": 0.001, "1%": 0.01, "5%": 0.05}


def _parse_strictness(value: str | float) -> float:
    for percentage, rate in _STRICTNESS_RATES.items():
        if str(value) in (percentage, str(rate)):
            return rate
    raise BadParameter("use 0.1%, 1% or 5%.")


def make_option(metavar: str, description: str, *flags: str, **settings: Any) -> Any:
    """Declare an option shown as `metavar` with `description`; `flags` replace its derived name.

    `settings` are passed to `typer.Option`.
    """
    return Option(*flags, metavar=metavar, description=description, **settings)


def make_output_option(metavar: str, description: str) -> Any:
    """Declare `-o` and `--out`, shown as `metavar` with `description`."""
    return make_option(metavar, description, "-o", "--out")


InputFile = Annotated[
    str, Argument(metavar="FILE", description="A table or export of posts; - reads stdin.")
]

TextColumn = Annotated[str | None, make_option("NAME", "Default: detected.")]
RoleColumn = Annotated[str | None, make_option("NAME", "Default: detected; '' for none.")]
LabelColumn = RoleColumn
Encoding = Annotated[str | None, make_option("NAME", "Such as cp1252. Default: detected.")]
Delimiter = Annotated[str | None, make_option("CHARACTER", "Default: detected.")]
Sheet = Annotated[str | None, make_option("NAME", "A workbook's sheet. Default: detected.")]
DateOrder = Annotated[
    Literal["day-first", "month-first"] | None, Option(description="Default: detected.")
]

_MODEL_OPTION = make_option(
    "NAME", "deberta (default), fast, baseline or a model directory.", show_default=False
)
Model = Annotated[str, _MODEL_OPTION]
OptionalModel = Annotated[str | None, _MODEL_OPTION]
Calibration = Annotated[str | None, make_option("FILE", "A file from `fintweet recalibrate`.")]
Device = Annotated[
    str | None, make_option("NAME", "cpu, cuda, cuda:N or mps. Default: a GPU if there is one.")
]
_STRICTNESS_OPTION = make_option(
    "RATE",
    "Share of human posts that may be called AI: 0.1%, 1% (default) or 5%.",
    parser=_parse_strictness,
    show_default=False,
)
Strictness = Annotated[float, _STRICTNESS_OPTION]
OptionalStrictness = Annotated[float | None, _STRICTNESS_OPTION]

Data = Annotated[
    str | None,
    make_option(
        "PATH", "A labelled file, or a directory with posts.parquet. Default: $FINTWEET_CORPUS."
    ),
]
JsonOutput = Annotated[str | None, make_output_option("FILE", "The JSON file. Default: stdout.")]
