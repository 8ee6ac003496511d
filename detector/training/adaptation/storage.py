"""Write an adapted model's directory, and read its record."""

import shutil
import tempfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from detector.common.exceptions import InputError, ModelError
from detector.common.validation import validate_data
from detector.models.adapted import Probe
from detector.models.calibration import Calibration
from detector.models.manifest import (
    CALIBRATION_FILENAME,
    CARD_FILENAME,
    MANIFEST_FILENAME,
    PROFILES_FILENAME,
    ModelDirectory,
)
from detector.reporting.formatting import escape_markdown, format_count
from detector.reporting.rate_changes import format_rate_changes
from detector.scoring.rate_changes import RateChange
from detector.training.train import replace_directory

_FIRST_STAGE_DIRECTORY = "first-stage"


@dataclass(frozen=True)
class AdaptationRecord:
    """What an adapted model was fitted on, and its cross-validated rates."""

    original_name: str
    ai_post_count: int
    human_post_count: int
    changes: list[RateChange]
    notes: list[str]

    def describe(self) -> str:
        """Return a sentence that names the original model and the labelled posts."""
        return (
            f"The model {self.original_name}, adapted to {self.ai_post_count:,} AI and "
            f"{format_count(self.human_post_count, 'human post')} that its user labelled."
        )


@dataclass(frozen=True)
class Adaptation:
    """A `probe` and `calibration` for the `original` model, not yet saved."""

    original: ModelDirectory
    probe: Probe
    calibration: Calibration
    record: AdaptationRecord

    def save(self, output_directory: str | Path) -> ModelDirectory:
        """Write a self-contained model to `output_directory`, which changes only on success."""
        output_directory = Path(output_directory).resolve()
        check_output_directory(output_directory)
        output_directory.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".adapt-", dir=output_directory.parent) as parent:
            staging = Path(parent) / "model"
            self._write_model(staging, output_directory.name)
            replace_directory(staging, output_directory)
        return ModelDirectory.open(output_directory)

    def _write_model(self, path: Path, name: str) -> None:
        _copy_files(self.original, path, [PROFILES_FILENAME])
        settings = self.original.settings | {"probe": asdict(self.probe)}
        if first_stage := self.original.open_first_stage():
            # A copy, so that the model outlives an upgrade of the shipped first stage.
            filenames = [MANIFEST_FILENAME, CALIBRATION_FILENAME]
            _copy_files(first_stage, path / _FIRST_STAGE_DIRECTORY, filenames)
            settings["cascade"] = settings["cascade"] | {"first_stage": _FIRST_STAGE_DIRECTORY}
        recipe = self.original.training.get("recipe", {}) | {"description": self.record.describe()}
        training = self.original.training | {"recipe": recipe, "adaptation": asdict(self.record)}
        directory = replace(
            self.original, path=path, name=name, settings=settings, training=training
        )
        directory.write_manifest()
        calibration = replace(self.calibration, model=directory.fingerprint)
        (path / CALIBRATION_FILENAME).write_text(calibration.to_json(), encoding="utf-8")
        (path / CARD_FILENAME).write_text(self._format_card(name), encoding="utf-8")

    def _format_card(self, name: str) -> str:
        lines = [*format_rate_changes(self.record.changes), *self.record.notes]
        return (
            f"# {escape_markdown(name)}\n\n{escape_markdown(self.record.describe())} The card of "
            "the original model gives its training data, credits and limits.\n\n"
            + "".join(f"- {escape_markdown(line)}\n" for line in lines)
        )


def check_output_directory(path: Path) -> None:
    """Raise InputError unless `path` is absent, an empty directory or an adapted model."""
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    if not (path / MANIFEST_FILENAME).is_file() or not read_adaptation_record(
        ModelDirectory.open(path)
    ):
        raise InputError(f"{path} exists and is not an adapted model. Choose another path.")


def read_adaptation_record(directory: ModelDirectory) -> AdaptationRecord | None:
    """Return the record of `directory` if it holds an adapted model."""
    if (record := directory.training.get("adaptation")) is None:
        return None
    message_prefix = f"The model in {directory.path} is damaged"
    return validate_data(AdaptationRecord, record, message_prefix, ModelError)


def _copy_files(source: ModelDirectory, destination: Path, optional_filenames: list[str]) -> None:
    destination.mkdir()
    present = [name for name in optional_filenames if (source.path / name).exists()]
    for filename in [*source.checksums, *present]:
        shutil.copyfile(source.path / filename, destination / filename)
