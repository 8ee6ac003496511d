"""The `fintweet report` command lines that give a report's figures again."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from detector.cases.annotations import Annotations
from detector.ingest import ReadOptions
from detector.ingest.schema.columns import Columns
from detector.reporting.formatting import format_rate
from detector.scoring.batch import Batch

_OPTIONAL_ROLES = ("author", "time", "label", "id")


@dataclass(frozen=True)
class Command:
    """A shell `line`, and a `description` of what it needs."""

    description: str
    line: str


def format_commands(
    batch: Batch,
    annotations: Annotations | None = None,
    *,
    case_filename: str | None = None,
    added_filenames: Sequence[str] = (),
    calibration_filename: str | None = None,
) -> list[Command]:
    """Return the commands that reproduce the report on `batch` with `annotations`.

    One reads the input files, if they give the same figures. One reads `case_filename`, followed
    by `added_filenames`, the inputs that the case lacks. `calibration_filename` names the file of
    a calibration that the caller supplied.
    """
    commands = []
    # A scope and corrected labels change the figures, and only the case holds them.
    is_edited = annotations and (annotations.scope or annotations.reviews["label"].notna().any())
    if not is_edited and (options := _resolve_read_options(batch)):
        calibration = calibration_filename or (
            "calibration.json" if batch.is_recalibrated else None
        )
        description = "From the input files, with the model of the fingerprint below"
        if calibration:
            description += f", and with this report's calibration saved as {calibration}"
        flags = {"model": batch.model.name, "calibration": calibration} | _format_flags(options)
        line = _format_line(batch, list(batch.dataset.inputs), flags)
        commands.append(Command(f"{description}:", line))
    if case_filename:
        flags = {"calibration": calibration_filename}
        if added_filenames:
            flags |= _format_flags(batch.dataset.readings[added_filenames[0]].options)
        line = _format_line(batch, [case_filename, *added_filenames], flags)
        commands.append(Command("From the exported case, with its scores and notes:", line))
    return commands


def _resolve_read_options(batch: Batch) -> ReadOptions | None:
    """Return options that read the input files into the posts of `batch`, if there are any."""
    if (options := batch.dataset.get_read_options()) is None:
        return None
    first, *others = readings = list(batch.dataset.readings.values())
    day_first = options.day_first if batch.day_first is None else batch.day_first
    if not others:
        columns = {f"{role}_column": name or "" for role, name in asdict(batch.columns).items()}
        # Only a delimiter that was given: a tab does not survive copying from a page.
        delimiter = first.options.delimiter
        return replace(options, delimiter=delimiter, day_first=day_first, **columns)
    # The files were merged under these names. No option expresses a choice made after merging.
    roles = {
        role: role
        for role in _OPTIONAL_ROLES
        if any(getattr(reading.columns, role, None) for reading in readings)
    }
    date_orders = {reading.day_first for reading in readings} - {None, day_first}
    if batch.columns != Columns("text", **roles) or (day_first is not None and date_orders):
        return None
    return replace(options, day_first=day_first)


def _format_flags(options: ReadOptions) -> dict[str, str | None]:
    flags = {name.replace("_", "-"): value for name, value in asdict(options).items()}
    date_orders = {None: None, True: "day-first", False: "month-first"}
    flags["date-order"] = date_orders[flags.pop("day-first")]
    return flags


def _format_line(batch: Batch, filenames: list[str], flags: dict[str, str | None]) -> str:
    # The record holds a display name, such as "CPU (int8)".
    device = batch.model_record.device.partition(" ")[0].lower() if batch.model_record else ""
    flags = flags | {"strictness": format_rate(batch.strictness), "device": device or None}
    words = ["fintweet", "report"]
    words += [f"./{name}" if name.startswith("-") else name for name in filenames]
    for name, value in flags.items():
        if value is not None:
            words += [f"--{name}", str(value)]
    return shlex.join([*words, "-o", "report.html"])
