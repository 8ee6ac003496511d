"""PAN's three JSON-lines files: pairs, answers and truth."""

import io
import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from detector.analysis.pan.pairs import ABSTAIN, compute_pan_metrics
from detector.common.exceptions import InputError


def _check_one_human(flags: list[bool]) -> list[bool]:
    if sorted(flags) != [False, True]:
        raise ValueError("exactly one of two flags must be true")
    return flags


# A field's description completes the error message "<field> must be ...".
class _Record(BaseModel):
    id: str | Annotated[int, Field(strict=True)] = Field(description="a string or an integer")


class Pair(_Record):
    """Two texts, of which one is human."""

    text1: str = Field(description="a string")
    text2: str = Field(description="a string")


class _Answer(_Record):
    is_human: float = Field(strict=True, ge=0, le=1, description="from 0 to 1")


class _Truth(_Record):
    is_human: Annotated[list[bool], AfterValidator(_check_one_human)] = Field(
        description="[true, false] or [false, true]"
    )


def read_pairs(path: str | Path) -> list[Pair]:
    """Return the pairs in the file `path`, in order; `-` is stdin."""
    if not (pairs := _read_records(path, Pair)):
        raise InputError(f"{path} has no pairs.")
    return list(pairs.values())


def encode_answers(pairs: Iterable[Pair], answers: Iterable[float]) -> bytes:
    """Return one JSON line for each of `pairs`, with its probability from `answers`."""
    records = ({"id": pair.id, "is_human": p} for pair, p in zip(pairs, answers, strict=True))
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def evaluate_answers(
    answers_path: str | Path, truth_path: str | Path, on_note: Callable[[str], None]
) -> dict[str, float | None]:
    """Return PAN's metrics for `answers_path` against `truth_path`.

    A missing answer counts as an abstention, and `on_note` receives their number.
    """
    answers = _read_records(answers_path, _Answer)
    if not (truth := _read_records(truth_path, _Truth)):
        raise InputError(f"{truth_path} has no pairs.")
    if unknown := [key for key in answers if key not in truth]:
        raise InputError(f"{answers_path} answers the id {unknown[0]!r}, which {truth_path} lacks.")
    if missing_count := len(truth) - len(answers):
        on_note(f"Pairs without an answer, counted as {ABSTAIN}: {missing_count:,}.")
    return compute_pan_metrics(
        [record.is_human[1] for record in truth.values()],
        [answers[key].is_human if key in answers else ABSTAIN for key in truth],
    )


def _read_records[T: _Record](path: str | Path, schema: type[T]) -> dict[str, T]:
    """Return the lines of `path` as instances of `schema`, by id."""
    try:
        content = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
        text = content.decode(json.detect_encoding(content))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 (byte {error.start:,}). Save it as UTF-8."
        ) from error
    records: dict[str, T] = {}
    # Not `splitlines`, which would also split a post at U+2028.
    for line_number, line in enumerate(io.StringIO(text, newline=None), start=1):
        if line.strip():
            location = f"{path}, line {line_number}"
            record = _parse_record(line, schema, location)
            if records.setdefault(str(record.id), record) is not record:
                raise InputError(f"{location}: the id {str(record.id)!r} occurs twice.")
    return records


def _parse_record[T: _Record](line: str, schema: type[T], location: str) -> T:
    try:
        # pydantic's own parser refuses the lone surrogate of a truncated emoji.
        fields = json.loads(line)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)  # without the position, whose line is always 1
        raise InputError(f"{location}: each line must be one JSON object ({cause}).") from error
    if not isinstance(fields, dict):
        raise InputError(f"{location}: each line must be one JSON object.")
    try:
        return schema.model_validate(fields)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        if name not in fields:
            raise InputError(f"{location}: {name} is missing.") from error
        expected = schema.model_fields[name].description
        raise InputError(
            f"{location}: {name} must be {expected}, not {fields[name]!r:.40}."
        ) from error
