"""Shorten the time from a command's launch to its first result."""

import atexit
import gc
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import TYPE_CHECKING

from detector.cli.console import print_note

if TYPE_CHECKING:
    from detector.scoring.detector import Detector


@contextmanager
def pause_garbage_collection() -> Iterator[None]:
    """Run a block of imports, whose objects no collection then visits, not even the one at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@atexit.register
def _unfreeze_for_nanobind() -> None:
    """Extensions built with nanobind print a warning for each object that is never collected."""
    if "torch" in sys.modules or "onnx" in sys.modules:
        gc.unfreeze()


def preload_detector(
    model: str, device: str | None, calibration: str | None
) -> Callable[[], Detector]:
    """Start `load_detector(model, device, calibration)`, and return a function that completes it.

    ONNX Runtime loads its graphs without the GIL, so it does that while the caller imports pandas.
    Only the returned function downloads anything.
    """
    from detector.models.manifest import ModelDirectory
    from detector.models.registry import load_engines, load_model

    directory = ModelDirectory.open(model)
    load_fields = cache(partial(load_model, directory, device, calibration, print_note))

    def preload_engines() -> None:
        with suppress(Exception):  # scoring raises the same error, if it needs that stage
            load_engines(load_fields()[1])

    def finish_loading() -> Detector:
        from detector.scoring.detector import Detector

        return Detector(*load_fields())

    is_downloaded = directory.base is None or directory.base.path.exists()
    # Other engines import PyTorch, which is unsafe while another thread imports.
    if is_downloaded and "int8" in load_fields()[1].device:
        threading.Thread(target=preload_engines).start()
    return finish_loading
