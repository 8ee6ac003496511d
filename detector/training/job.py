"""A trainer's input. It writes its weights and returns the settings that load them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from detector.models.manifest import ModelDirectory
from detector.training.recipe import Recipe


@dataclass(frozen=True)
class TrainingJob:
    recipe: Recipe
    train: pd.DataFrame
    val: pd.DataFrame
    """The posts for choosing and calibrating: the held-out sources, or else the `val` split."""
    classes: list[str]
    directory: Path
    """The staging directory, beside the final one."""
    checkpoint: Path
    device: str | None
    log: Callable[[str], None]

    def encode_targets(self, posts: pd.DataFrame) -> list[int]:
        """Return the index in `classes` of each of `posts`."""
        return [self.classes.index(family) for family in posts["family"]]

    def open_model(self, name: str) -> ModelDirectory:
        """Open the model `name` that a recipe refers to, preferring one beside the output."""
        is_sibling = "/" not in name and self.directory.with_name(name).is_dir()
        return ModelDirectory.open(self.directory.with_name(name) if is_sibling else name)

    def open_last_stage(self, name: str) -> ModelDirectory:
        """Open the model `name` without any first stage."""
        model = self.open_model(name)
        settings = {key: value for key, value in model.settings.items() if key != "cascade"}
        return replace(model, settings=settings)
