"""The loaded models, shared by every browser tab, and the choice among them.

An open case owns the choice of model and calibration. Without a case, the address does.
"""

import logging
import os
import shutil
import threading
from dataclasses import replace
from pathlib import Path

from detector.common.cache import Cache
from detector.common.exceptions import ModelError
from detector.common.files import compute_sha256, write_atomically
from detector.models.calibration import Calibration
from detector.models.manifest import (
    MANIFEST_FILENAME,
    SHIPPED_MODELS,
    list_user_models,
    resolve_model_path,
)
from detector.scoring.attribution import Explanation
from detector.scoring.batch import Batch
from detector.scoring.detector import Detector, ProgressCallback
from detector.ui import access, address, state

logger = logging.getLogger(__name__)

# Gradients use every core, and their first run imports libraries that are not thread-safe.
_EXPLANATION_LOCK = threading.Lock()
_DETECTOR_CACHE = Cache(8)
_CALIBRATION_FILENAME = "calibration-{}.json"


def get_default_model_name() -> str:
    """Return $FINTWEET_MODEL, or else the default shipped model."""
    return os.environ.get("FINTWEET_MODEL") or SHIPPED_MODELS[0]


def list_model_names() -> list[str]:
    """Return the models on offer. Only at the user's own machine may the address add a path."""
    path = None if access.is_shared() else address.get_value("model")
    names = [*SHIPPED_MODELS, *list_user_models(), get_default_model_name(), path]
    return list(dict.fromkeys(name for name in names if name))


def get_selected_model_name() -> str:
    """Return the name or path of the open case's model, or else of the one in the address."""
    names, requested = list_model_names(), address.get_value("model")
    if context := state.get_current_case():
        # A model that was loaded by path has another name than its entry in `names`.
        paths = {Path(name).name: name for name in names} | {name: name for name in names}
        requested = paths.get(context.batch.model.name, requested)
    return requested if requested in names else get_default_model_name()


def load_detector(
    name: str, on_download: ProgressCallback | None = None
) -> tuple[Detector, list[str]]:
    """Return the model `name` with its own calibration, and any notes for the user about it.

    `on_download` receives the progress of fetching its base checkpoint.
    """
    path = resolve_model_path(name)

    def load_with_notes() -> tuple[Detector, list[str]]:
        logger.info("Loading the model in %s", path)
        notes: list[str] = []
        device = os.environ.get("FINTWEET_DEVICE")
        detector = Detector.load(path, device=device, on_note=notes.append, on_download=on_download)
        return detector, notes

    key = (path, (path / MANIFEST_FILENAME).stat().st_mtime_ns)
    return _DETECTOR_CACHE.get_or_compute(key, load_with_notes)


def get_user_detector(name: str | None = None) -> Detector:
    """Return the model `name`, by default the selected one, with this user's calibration for it.

    New cases are scored with this.
    """
    detector, _ = load_detector(name or get_selected_model_name())
    path = _get_calibration_path(detector)
    return replace(detector, calibration=Calibration.load(path)) if path.exists() else detector


def get_selected_detector() -> Detector:
    """Return the open case's model and calibration if installed, or else `get_user_detector()`."""
    context = state.get_current_case()
    return (find_detector_for_batch(context.batch) if context else None) or get_user_detector()


def find_detector_for_batch(batch: Batch) -> Detector | None:
    """Return the model that scored `batch`, with the batch's calibration; None once replaced."""
    names = list_model_names()
    for name in dict.fromkeys([batch.model.name, get_selected_model_name()]):
        try:
            detector = load_detector(name)[0] if name in names else None
        except ModelError as error:
            logger.warning("The model %s cannot be loaded: %s", name, error)
            continue
        if detector and detector.info.fingerprint == batch.model.fingerprint:
            return replace(detector, calibration=batch.calibration)
    return None


def save_calibration(detector: Detector, calibration: Calibration | None) -> None:
    """Save `calibration` as this user's own for `detector`; None deletes all of theirs."""
    path = _get_calibration_path(detector)
    if calibration is None:
        for stored_path in _list_calibration_paths(detector):
            stored_path.unlink()
        return
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    if path.exists():  # kept, so that an undo also finds the cases that still use it
        shutil.copyfile(path, path.with_name(f"replaced-{compute_sha256(path)[:16]}-{path.name}"))
    with write_atomically(path) as file:
        file.write(calibration.to_json().encode())


def list_calibrations(detector: Detector) -> list[Calibration]:
    """Return every calibration that this user has applied to `detector` and not undone."""
    return [Calibration.load(path) for path in _list_calibration_paths(detector)]


def has_stale_calibration(detector: Detector) -> bool:
    """Return whether this user has a calibration of their own, but none for `detector`."""
    path = _get_calibration_path(detector)
    return not path.exists() and any(path.parent.glob(_CALIBRATION_FILENAME.format("*")))


def get_explanation(detector: Detector, text: str, toward: str = "ai") -> Explanation:
    """Return the cached explanation by `detector` of `text`, toward the class `toward`."""

    def compute_explanation() -> Explanation:
        with _EXPLANATION_LOCK:
            return detector.explain(text, toward)

    key = ("explanation", detector.calibration.to_json(), text, toward)
    return state.RESULT_CACHE.get_or_compute(key, compute_explanation)


def _list_calibration_paths(detector: Detector) -> list[Path]:
    path = _get_calibration_path(detector)
    return sorted(path.parent.glob(f"*{path.name}"))


def _get_calibration_path(detector: Detector) -> Path:
    filename = _CALIBRATION_FILENAME.format(detector.info.fingerprint)
    return state.get_case_store().directory / filename
