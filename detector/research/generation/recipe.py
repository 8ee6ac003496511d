"""Which models rewrite the posts, and with which prompts."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import NonNegativeFloat, PositiveInt

from detector.common.exceptions import InputError
from detector.common.validation import validate_data
from detector.ingest.schema.labels import normalise_class_name, parse_label
from detector.training.settings import read_toml

DEFAULT_RECIPE_PATH = Path(__file__).with_name("default.toml")
PLACEHOLDER = "{post}"
_TEMPERATURE = 0.9
# Reasoning counts against the limit. With the prompt, this fits a context of 4,096 tokens.
_MAX_TOKENS = 3000


@dataclass(frozen=True)
class Generator:
    """A model that rewrites posts."""

    name: str
    """The class of its rewrites."""
    model: str
    backend: str = "ollama"
    url: str | None = None
    """If None, the client's own default: $OLLAMA_HOST or $OPENAI_BASE_URL."""
    key_variable: str | None = None
    """The variable with the API key. If None, a vendor's variable goes to that vendor only."""
    options: dict[str, Any] | None = None
    """Sampling options under the backend's own names, instead of the defaults."""

    @property
    def effective_options(self) -> dict[str, Any]:
        """`options`, or the defaults for `backend`."""
        limit_name = "num_predict" if self.backend == "ollama" else "max_tokens"
        defaults = {"temperature": _TEMPERATURE, limit_name: _MAX_TOKENS}
        return defaults if self.options is None else self.options


@dataclass(frozen=True)
class GenerateRecipe:
    """The contents of a recipe file."""

    generators: list[Generator]
    prompts: dict[str, str]
    attempts: PositiveInt
    """How many replies a model may give before its post is dropped."""
    split: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat]

    def __post_init__(self) -> None:
        if not sum(self.split):
            raise InputError(f"split must have a share above 0, not {list(self.split)}.")
        if not self.prompts:
            raise InputError("The recipe has no prompts.")
        for name, prompt in self.prompts.items():
            if PLACEHOLDER not in prompt:
                raise InputError(f"The prompt {name} needs {PLACEHOLDER} where the post goes.")


def load_generate_recipe(path: str | Path | None = None) -> GenerateRecipe:
    """Return the default recipe, with the settings that the TOML file at `path` replaces."""
    recipe_path = Path(path or DEFAULT_RECIPE_PATH)
    settings = read_toml(DEFAULT_RECIPE_PATH) | read_toml(recipe_path)
    return validate_data(GenerateRecipe, settings, f"The recipe {recipe_path.name} is invalid")


def check_class_names(names: Sequence[str]) -> None:
    """Raise `InputError` unless each of `names` would be read back as a distinct AI class."""
    if not names:
        raise InputError("There is no generator and nothing to import.")
    class_names = [normalise_class_name(name) for name in names]
    for name, class_name in zip(names, class_names, strict=True):
        label, family = parse_label(name, False)
        if not class_name or label == "human" or (label and not family):
            raise InputError(f"{name!r} cannot name a class. Use the model's name, as in llama.")
        if class_names.count(class_name) > 1:
            raise InputError(f"Two generators or imports are named {class_name}. Rename one.")
