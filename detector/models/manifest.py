"""A model directory on disk. The format is described in docs/models.md."""

import hashlib
import json
import math
import re
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from detector.common.exceptions import ModelError
from detector.common.files import compute_sha256
from detector.common.paths import MODELS_DIRECTORY, get_data_directory
from detector.common.validation import validate_data
from detector.models.calibration import Calibration
from detector.models.transformer.base_download import BaseCheckpoint

FORMAT_VERSION = 1
SHIPPED_MODELS = ("deberta", "fast", "baseline")
MANIFEST_FILENAME = "model.json"
CALIBRATION_FILENAME = "calibration.json"
METRICS_FILENAME = "figures.json"
PROFILES_FILENAME = "profiles.json"
CARD_FILENAME = "README.md"
_DAMAGED_MESSAGE = "The model in {} is damaged"


@dataclass(frozen=True)
class _CascadeSettings:
    first_stage: str
    fingerprint: str
    gate: float
    ceiling: float = math.inf
    first_weight: float = 0.0


@dataclass(frozen=True)
class _SharedSettings:
    """The settings that a model of any kind may have."""

    base: BaseCheckpoint | None = None
    cascade: _CascadeSettings | None = None


@dataclass(frozen=True)
class ModelDirectory:
    """A model's `path` and the fields of its manifest."""

    path: Path
    name: str
    kind: str
    classes: list[str]
    """`human` first."""
    checksums: dict[str, str]
    settings: dict[str, Any]
    """What its kind needs in order to load it."""
    training: dict[str, Any]
    """The training record, for the model card."""

    @classmethod
    def open(cls, name_or_path: str | Path) -> ModelDirectory:
        """Validate the manifest of the model `name_or_path`, and verify its files' checksums."""
        path = resolve_model_path(name_or_path)
        message_prefix = _DAMAGED_MESSAGE.format(path)
        try:
            manifest = json.loads((path / MANIFEST_FILENAME).read_bytes())
            if (version := manifest.pop("format_version")) > FORMAT_VERSION:
                raise ModelError(
                    f"The model in {path} has format {version}, from a newer fintweet. "
                    "Upgrade fintweet to use it."
                )
            directory = validate_data(cls, manifest | {"path": ""}, message_prefix, ModelError)
            directory = replace(directory, path=path)  # a path need not be valid Unicode
            directory.parse_settings(_SharedSettings)
            for name, checksum in directory.checksums.items():
                if compute_sha256(path / name) != checksum:
                    raise ModelError(f"{message_prefix}: {name} has changed.")
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise ModelError(f"{message_prefix}: {error}.") from error
        return directory

    def parse_settings[T](self, schema: type[T]) -> T:
        """Return the keys of `settings` that the dataclass `schema` declares, validated."""
        settings = {
            key: self.settings[key] for key in schema.__annotations__.keys() & self.settings
        }
        return validate_data(schema, settings, _DAMAGED_MESSAGE.format(self.path), ModelError)

    def write_manifest(self) -> None:
        """Write `MANIFEST_FILENAME` in the current format."""
        manifest = {"format_version": FORMAT_VERSION} | asdict(self)
        del manifest["path"]
        write_json(self.path / MANIFEST_FILENAME, manifest)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of everything that determines the raw scores."""
        identity = json.dumps([self.classes, self.checksums, self.settings], sort_keys=True)
        return hashlib.sha256(identity.encode()).hexdigest()[:16]

    @property
    def base(self) -> BaseCheckpoint | None:
        """The checkpoint that its adapters apply to, if any."""
        return BaseCheckpoint(**self.settings["base"]) if "base" in self.settings else None

    def open_first_stage(self) -> ModelDirectory | None:
        """Open a cascade's first stage; return None for any other model."""
        if (cascade := self.settings.get("cascade")) is None:
            return None
        first_stage = ModelDirectory.open((self.path / cascade["first_stage"]).resolve())
        if first_stage.fingerprint != cascade["fingerprint"]:
            raise ModelError(
                f"The model in {self.path} was built on another {first_stage.name} model."
            )
        return first_stage

    def load_calibration(self) -> Calibration:
        """Read the calibration stored with the model."""
        return Calibration.load(self.path / CALIBRATION_FILENAME)

    def load_metrics(self) -> dict[str, Any] | None:
        """Read what `fintweet benchmark accuracy` measured for this fingerprint, if anything."""
        path = self.path / METRICS_FILENAME
        metrics = json.loads(path.read_text(encoding="utf-8")) if path.exists() else None
        return metrics if metrics and metrics["fingerprint"] == self.fingerprint else None


def write_json(path: Path, content: Any) -> None:
    """Write `content` to `path` as indented UTF-8 JSON."""
    path.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def list_user_models() -> list[str]:
    """Return the names of the models in the user's data directory."""
    manifest_paths = get_data_directory().glob(f"models/[!.]*/{MANIFEST_FILENAME}")
    return sorted(
        path.parent.name for path in manifest_paths if path.parent.name not in SHIPPED_MODELS
    )


def get_user_model_path(name: str) -> Path:
    """Return the directory for the user's model `name`, or raise `ModelError` for a bad name."""
    if name in SHIPPED_MODELS or not re.fullmatch(r"\w[\w.-]*", name):
        raise ModelError(f"A model cannot be named {name!r}. Use letters, digits and dashes.")
    return get_data_directory() / "models" / name


def resolve_model_path(name_or_path: str | Path) -> Path:
    """Return the directory of `name_or_path`: a shipped model, a path or a user's model."""
    search_directories = (
        [MODELS_DIRECTORY]
        if name_or_path in SHIPPED_MODELS
        else [Path(), get_data_directory() / "models"]
    )
    for path in (parent / name_or_path for parent in search_directories):
        if (path / MANIFEST_FILENAME).is_file():
            return path
    names = ", ".join([*SHIPPED_MODELS, *list_user_models()])
    raise ModelError(
        f"No model {name_or_path}. Give a directory with a {MANIFEST_FILENAME}, or one of: {names}."
    )
