"""The cache of ONNX graphs. A file's name holds its key and the CRC-32 of its content."""

import logging
import mmap
import os
import zlib
from contextlib import suppress
from pathlib import Path

from detector.common.exceptions import FintweetError
from detector.common.files import write_atomically
from detector.common.paths import get_cache_directory

_LOGGER = logging.getLogger(__name__)
# About three times the size of the default model's graphs.
MAX_CACHE_BYTES = 500_000_000


def find_cached_graph(key: str) -> Path | None:
    """Return the path of the intact graph cached under `key`, if any. Delete a damaged one."""
    for path in _get_graph_directory().glob(f"{key}-*.onnx"):
        if _is_intact(path, key):
            with suppress(OSError):
                os.utime(path)  # eviction goes by modification time
            return path
        _LOGGER.warning("The cached graph %s failed its checksum and will be rebuilt.", path)
        with suppress(OSError):
            path.unlink()
    return None


def cache_graph(key: str, graph: bytes) -> None:
    """Store `graph` under `key`, and evict the least recently used beyond `MAX_CACHE_BYTES`."""
    path = _get_graph_directory() / _get_filename(key, graph)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(path) as file:
            file.write(graph)
        entries = [(other, other.stat()) for other in path.parent.glob("*.onnx") if other != path]
        total_bytes = len(graph)
        for other, status in sorted(entries, key=lambda entry: -entry[1].st_mtime):
            total_bytes += status.st_size
            if total_bytes > MAX_CACHE_BYTES:
                other.unlink()
    except (OSError, FintweetError) as error:  # costs start-up time and nothing else
        _LOGGER.info("Could not update the graph cache in %s: %s", path.parent, error)


def _get_graph_directory() -> Path:
    return get_cache_directory() / "graphs"


def _get_filename(key: str, graph: bytes | mmap.mmap) -> str:
    # SHA-256 would be several times slower on CPUs without instructions for it.
    return f"{key}-{zlib.crc32(graph):08x}.onnx"


def _is_intact(path: Path, key: str) -> bool:
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as graph:
            return path.name == _get_filename(key, graph)
    except OSError, ValueError:  # unreadable or empty
        return False
