"""Load the classifier that a model directory holds."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from detector.common.exceptions import ModelError
from detector.models.adapted import AdaptedClassifier, Probe
from detector.models.calibration import Calibration
from detector.models.cascade import Cascade, Ensemble
from detector.models.classifier import Classifier
from detector.models.manifest import ModelDirectory
from detector.models.transformer.base_download import fetch_base_checkpoint

# The `Classifier` subclass of each `kind` in a manifest, by name so that it is imported on demand.
CLASSIFIER_CLASSES = {
    "transformer": "detector.models.transformer.deberta:TransformerClassifier",
    "forest": "detector.models.classical.forest:ForestClassifier",
    "classical": "detector.models.classical.onnx_classifier:ClassicalClassifier",
}


@dataclass(frozen=True)
class _AdaptationSettings:
    probe: Probe | None = None


def load_model(
    directory: ModelDirectory,
    device: str | None,
    calibration_path: str | Path | None,
    on_note: Callable[[str], None],
    on_download: Callable[[int, int], None] | None = None,
) -> tuple[ModelDirectory, Classifier, Calibration]:
    """Return the fields of a `Detector` for `directory`, with the arguments of `Detector.load`."""
    if base := directory.base:
        try:
            fetch_base_checkpoint(base, on_download)
        except ModelError as error:
            if (first_stage := directory.open_first_stage()) is None:
                raise
            on_note(
                f"{error} Using the less accurate {first_stage.name} model instead of "
                f"{directory.name}; run `fintweet setup` when online."
            )
            directory = first_stage
    calibration = (
        Calibration.load(calibration_path) if calibration_path else directory.load_calibration()
    )
    if calibration.model != directory.fingerprint:
        raise ModelError(f"This calibration was made for another model than {directory.name}.")
    return directory, load_classifier(directory, device), calibration


def load_engines(classifier: Classifier) -> None:
    """Run each stage of `classifier` once, which loads its engine and builds a missing graph."""
    for stage in classifier.stages:
        stage.predict(["a"])


def load_classifier(
    directory: ModelDirectory, device: str | None = None, int8: bool = True
) -> Classifier:
    """Load the model in `directory`, with its first stage and its probe if it has them.

    `device` is as for `select_device`. With `int8` false, a transformer on a CPU runs in PyTorch.
    """
    if directory.kind not in CLASSIFIER_CLASSES:
        raise ModelError(f"The model in {directory.path} is of an unknown kind, {directory.kind}.")
    classifier_class = resolve_name(CLASSIFIER_CLASSES[directory.kind])
    classifier: Classifier = classifier_class.load(directory, device, int8)
    if first_directory := directory.open_first_stage():
        cascade = directory.settings["cascade"]
        first_stage = load_classifier(first_directory, device, int8)
        ensemble = Ensemble(first_stage, classifier, cascade.get("first_weight", 0.0))
        classifier = Cascade(ensemble, cascade["gate"], cascade.get("ceiling", math.inf))
    if probe := directory.parse_settings(_AdaptationSettings).probe:
        classifier = AdaptedClassifier(classifier, probe)
    return classifier
