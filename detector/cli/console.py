"""A command's input and output: stdin, stdout, notes and progress."""

import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from detector.common.exceptions import InputError

if TYPE_CHECKING:
    from detector.scoring.detector import Detector


def print_note(message: str) -> None:
    """Print `message` on stderr."""
    print(message, file=sys.stderr, flush=True)


@contextmanager
def create_progress_bar(total: int | None = None) -> Iterator[Any]:
    """Yield a tqdm bar of `total` posts on stderr, which appears after a delay."""
    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())  # the default lock starts a resource-tracker process
    interval = 0.2 if sys.stderr.isatty() else 10
    with tqdm(total=total, unit=" posts", delay=max(interval, 1), mininterval=interval) as bar:
        yield bar


def load_detector(model: str, device: str | None, calibration: str | None = None) -> Detector:
    """Load `model` on `device` with the `calibration` file, and print its notes."""
    from detector.scoring.detector import Detector

    return Detector.load(model, device=device, calibration=calibration, on_note=print_note)


def resolve_input(file: str) -> BinaryIO | str:
    """Return stdin if `file` is `-`, else `file`."""
    return sys.stdin.buffer if file == "-" else file


def check_output_is_not_input(output: str | Path | None, *inputs: str | Path | None) -> None:
    """Raise `InputError` if `output` is the same file as one of `inputs`."""
    if not output or not Path(output).is_file():
        return
    if any(file and Path(file).is_file() and Path(output).samefile(file) for file in inputs):
        raise InputError(f"{output} is the input file. Choose another name for the output.")


@contextmanager
def open_output(path: str | None) -> Iterator[BinaryIO]:
    """Yield a file that reaches `path`, or stdout for `None` and `-`, only if no error occurs."""
    from detector.common.files import write_atomically

    if path and path != "-":
        with write_atomically(path) as file:
            yield file
        return
    with tempfile.TemporaryFile() as buffer:
        yield buffer
        buffer.seek(0)
        sys.stdout.flush()
        shutil.copyfileobj(buffer, sys.stdout.buffer)


def write_json(value: Any, path: str | None = None) -> None:
    """Write `value` as JSON to `path`, or to stdout."""
    from detector.common.json_encoding import encode_json

    with open_output(path) as file:
        file.write(f"{encode_json(value)}\n".encode())
