"""Score a directory of files on Ray Data, with the same reader and scorer as a local run."""

import io
import logging
import os
import re
import socket
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pandas as pd

from detector.common.exceptions import FintweetError, InputError, ModelError
from detector.ingest import ReadOptions, stream_posts
from detector.models.calibration import Calibration
from detector.models.manifest import SHIPPED_MODELS, resolve_model_path
from detector.scoring.detector import Detector

_CHUNK_ROWS = 4_000
_CONNECT_TIMEOUT_SECONDS = 10
_DATA_FILENAME = re.compile(r"\.(csv|tsv|parquet)(\.(gz|bz2|xz|zst|zip))?$", re.IGNORECASE)
# Hidden and staging paths. As in Spark, `_name=value` is a partition.
_IGNORED_NAME = re.compile(r"\..*|_[^=]*")
# One chunk of posts, as Parquet, so that Ray never guesses at a column's type.
type SerialisedChunk = dict[str, Any]


def score_on_ray(
    address: str,
    files: list[Path],
    detector: Detector,
    options: ReadOptions,
    strictness: float,
    on_note: Callable[[str], None],
    device: str | None = None,
) -> Iterator[pd.DataFrame]:
    """Yield the scored tables of `files` in order, from the Ray cluster at `address`.

    Every node must see `files`, which are read with `options`. Workers load the model of
    `detector` on `device` (default: the CPU), and score with its calibration at `strictness`.
    Their notes go to `on_note`.
    """
    ray = _connect_to_cluster(address)
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = False
    context.target_max_block_size = 1  # one block per chunk, so that one large file uses every core

    directory = detector.directory.path
    model = next(
        (name for name in SHIPPED_MODELS if resolve_model_path(name) == directory),
        str(directory.resolve()),
    )
    scored = (
        ray.data.from_items([{"file": str(file)} for file in files], override_num_blocks=len(files))
        .map_batches(partial(_read_chunks, options=options), batch_size=1, num_cpus=0.5)
        .map(
            partial(
                _score_chunk,
                model=model,
                device=device or "cpu",
                calibration=detector.calibration,
                strictness=strictness,
            ),
            num_cpus=1,
        )
    )
    header = None
    try:
        for chunk in scored.iter_rows():
            for note in chunk["notes"].splitlines():
                on_note(note)
            if chunk["error"]:
                raise InputError(chunk["error"])
            if chunk["table"]:
                table = pd.read_parquet(io.BytesIO(chunk["table"]))
                header = header or list(table.columns)
                if set(table.columns) != set(header):
                    raise InputError(f"{chunk['file']} has other columns than {files[0]}.")
                yield table[header]
    finally:
        ray.shutdown()


def _connect_to_cluster(address: str) -> Any:
    if address == "local":  # Ray would start a head node, which queries cloud metadata addresses
        raise InputError("--ray needs the address of a running cluster. Omit it to score locally.")
    try:
        head = urlsplit(address if "://" in address else f"//{address}")
        if head.port:  # Ray itself retries a dead address for many minutes
            socket.create_connection((head.hostname, head.port), _CONNECT_TIMEOUT_SECONDS).close()
        if head.hostname in ("127.0.0.1", "localhost", "::1"):
            # Or Ray swaps loopback for the machine's network address. It reads this on import.
            os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        import ray
        import ray.data

        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except ImportError as error:
        raise FintweetError("--ray needs: pip install 'fintweet-detector[ray]'") from error
    except (OSError, ValueError) as error:
        raise FintweetError(f"No Ray cluster answers at {address}: {error}") from error
    return ray


def list_input_files(path: Path) -> list[Path]:
    """Return the file `path`, or each Parquet and CSV file under the directory `path` once."""
    if path.is_file():
        return [path.resolve()]
    files = sorted(
        file
        for file in path.rglob("*")
        if _DATA_FILENAME.search(file.name)
        and not any(map(_IGNORED_NAME.fullmatch, file.relative_to(path).parts))
        and file.is_file()
    )
    if not files:
        raise InputError(f"There are no Parquet or CSV files in {path}.")
    return list(dict.fromkeys(file.resolve() for file in files))


def _read_chunks(batch: dict[str, Any], options: ReadOptions) -> Iterator[pd.DataFrame]:
    file = str(batch["file"][0])
    notes: list[str] = []

    def serialise_chunk(table: bytes, error: str = "") -> pd.DataFrame:
        row = {"file": file, "table": table, "notes": "\n".join(notes), "error": error}
        notes.clear()
        return pd.DataFrame([row], dtype=object)

    try:
        for posts in stream_posts(
            file, options=options, on_note=notes.append, chunk_rows=_CHUNK_ROWS
        ):
            yield serialise_chunk(posts.to_parquet())
        yield serialise_chunk(b"")  # the notes that came after the last row
    except FintweetError as error:
        yield serialise_chunk(b"", str(error))


def _score_chunk(
    chunk: SerialisedChunk, model: str, device: str, calibration: Calibration, strictness: float
) -> SerialisedChunk:
    if not chunk["table"]:
        return chunk
    notes = chunk["notes"].splitlines()
    try:
        loaded = _load_detector(model, device)
        if loaded.info.fingerprint != calibration.model:
            raise ModelError(
                f"A worker lacks this {model} model. Run `fintweet setup` on every node."
            )
        detector = Detector(loaded.directory, loaded.classifier, calibration)
        posts = pd.read_parquet(io.BytesIO(chunk["table"]))
        table = detector.score(posts, strictness=strictness, on_note=notes.append)
    except FintweetError as error:
        return chunk | {"error": str(error)}
    return chunk | {"table": table.to_parquet(), "notes": "\n".join(notes)}


@cache
def _load_detector(model: str, device: str) -> Detector:
    return Detector.load(model, device=device)
