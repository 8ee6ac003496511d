"""ONNX Runtime sessions, configured alike for every model kind."""

from pathlib import Path
from typing import Any

import onnxruntime


def create_onnx_session(graph: Path | bytes) -> Any:
    """Return a single-threaded CPU session for `graph`, a file's path or a serialised model."""
    # Windows' tracing backend ignores ORT_DISABLE_TELEMETRY, which `detector/__init__.py` sets.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
