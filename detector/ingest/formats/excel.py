"""Excel and OpenDocument workbooks."""

import logging
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from detector.common.exceptions import InputError
from detector.ingest.cells import to_cell, to_frame
from detector.ingest.context import ReaderContext, Table
from detector.ingest.formats import compressed, grid
from detector.ingest.formats.exports.registry import find_table_adapter
from detector.ingest.formats.input_file import InputFile
from detector.ingest.schema.columns import SAMPLE_ROWS, find_text_column
from detector.ingest.schema.limits import MAX_FILE_BYTES, MIN_WORKBOOK_MEMORY_BYTES
from detector.ingest.source import spool_stream

logger = logging.getLogger(__name__)

_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_WORKER_PATH = Path(__file__).with_name("workbook_worker.py")
_POLL_SECONDS = 0.02
_MAX_EXACT_INTEGER = 10**15


def is_workbook(source: InputFile) -> bool:
    """Return whether `source` is an `.xls`, `.xlsx`, `.xlsb` or `.ods` file."""
    if source.archive:
        return not _WORKBOOK_MEMBERS.isdisjoint(source.archive.namelist())
    return source.magic.startswith(b"\xd0\xcf\x11\xe0")


def read_workbook(source: InputFile) -> Table:
    """Read the requested sheet of `source`, or else the visible one most likely to hold posts."""
    context = source.context
    if source.archive:
        compressed.check_member_sizes(source.archive.infolist(), context)
    names, sheets = _run_worker(source)
    if not sheets and context.options.sheet is not None:
        raise context.make_error(
            f"has no sheet {context.options.sheet!r}; "
            f"set --sheet to one of {', '.join(map(repr, names))}"
        )
    if not sheets:
        raise context.make_error("has no visible sheet; choose one with --sheet")
    candidates = [name for name in sheets if sheets[name]] or list(sheets)[:1]
    if len(candidates) > 1:
        candidates.sort(key=lambda name: _rank_sheet(sheets[name], context), reverse=True)
        context.emit_note(
            f"read the sheet {candidates[0]!r} and not {', '.join(map(repr, candidates[1:]))}; "
            "choose with --sheet"
        )
    context.sheet = candidates[0]
    return grid.read_grid(_iterate_rows(sheets[context.sheet]), context, "row")


def _run_worker(source: InputFile) -> tuple[list[str], dict[str, list[bytes]]]:
    """Parse the workbook in a child process, which is killed if it exceeds the memory limit."""
    import psutil

    context = source.context
    max_bytes = max(MIN_WORKBOOK_MEMORY_BYTES, context.max_expanded_bytes)
    source.file.seek(0)
    content = spool_stream(source.file, MAX_FILE_BYTES, context.resources)
    content.seek(0)
    arguments = [] if context.options.sheet is None else [str(context.options.sheet)]
    command = [sys.executable, "-P", str(_WORKER_PATH), *arguments]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=content, stdout=pipe, stderr=pipe) as worker:
        while True:
            with suppress(subprocess.TimeoutExpired):
                output, errors = worker.communicate(timeout=_POLL_SECONDS)
                break
            with suppress(psutil.Error):
                # On Windows, a virtual environment's Python is a launcher with a child.
                launcher = psutil.Process(worker.pid)
                for process in [launcher, *(launcher.children() if psutil.WINDOWS else ())]:
                    if process.memory_info().rss > max_bytes:
                        process.kill()
    if worker.returncode == 0:
        result: tuple[list[str], dict[str, list[bytes]]] = pickle.loads(output)
        return result
    logger.debug("The workbook worker exited with %d: %r", worker.returncode, errors[-2000:])
    # Python exits with 1 on an exception; any other status is a kill or an abort.
    if worker.returncode == 1:
        raise context.make_error(
            "is not a workbook that can be read: it is cut off, damaged, has a password or "
            "declares too many cells"
        )
    raise context.make_error(
        f"needs over {max_bytes / 1e6:,.0f} MB, the limit for its size; "
        "delete stray or repeated cells, or save the posts as CSV"
    )


def _rank_sheet(batches: list[bytes], context: ReaderContext) -> tuple[int, int]:
    """Rank a sheet by its columns (known export, text header, prose), then by its length."""
    silent_context = ReaderContext(context.name, context.options, lambda _: None)
    head = list(islice(_iterate_rows(batches), SAMPLE_ROWS))
    rank = 0
    with suppress(InputError):
        columns, rows = grid.read_grid(head, silent_context, "row")
        if sample := list(rows):
            name = find_text_column(to_frame(sample, columns), context.options.text_column)
            # A single column without a header is named `text` too.
            is_header = any(name in map(str.strip, row) for _, row in head)
            has_text_header = is_header and grid.has_text_header([name], context)
            rank = 3 if find_table_adapter(columns) else 1 + has_text_header
    return rank, pickle.loads(batches[-1])[-1][0]


def _iterate_rows(batches: list[bytes]) -> Iterator[tuple[int, list[str]]]:
    for batch in batches:
        for number, values in pickle.loads(batch):
            yield number, [value if type(value) is str else _format_cell(value) for value in values]


def _format_cell(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        # Scientific notation, as the sheet shows it, marks a long id as rounded.
        return str(int(value)) if abs(value) < _MAX_EXACT_INTEGER else f"{value:.15E}"
    return to_cell(value)
