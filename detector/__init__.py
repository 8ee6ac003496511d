"""Tell whether a finance or crypto post was written by a person or a language model."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from detector.common.exceptions import FintweetError

if TYPE_CHECKING:
    from detector.ingest import ReadOptions, read_posts
    from detector.reporting.investigation import load_investigation
    from detector.scoring.detector import Detector

__all__ = ["Detector", "FintweetError", "ReadOptions", "load_investigation", "read_posts"]
_LAZY_MODULES = {
    "Detector": "detector.scoring.detector",
    "ReadOptions": "detector.ingest",
    "load_investigation": "detector.reporting.investigation",
    "read_posts": "detector.ingest",
}

# These libraries read the variables once, when they are imported, and every module of ours runs
# this file first. ONNX Runtime's `disable_telemetry_events()` comes too late to stop its uploader.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", RAY_USAGE_STATS_ENABLED="0"
)


def __getattr__(name: str) -> Any:
    # Lazy, so that `fintweet --help` does not import pandas.
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module 'detector' has no attribute {name!r}")
    return getattr(import_module(_LAZY_MODULES[name]), name)
