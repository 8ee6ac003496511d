"""A recipe is a small TOML file that says what to train and how."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from detector.common.exceptions import InputError
from detector.common.validation import validate_data
from detector.training.settings import check_split, read_toml

RECIPES_DIRECTORY = Path(__file__).parent / "recipes"


@dataclass(frozen=True)
class Recipe:
    name: str
    kind: str = "transformer"
    """Which trainer reads it; see `TRAINERS` in train.py."""
    description: str = ""
    provenance: str = ""
    """For the card: what informed these settings, and how the shipped weights were made."""
    seed: int = 0
    split: tuple[float, float, float] = (0.7, 0.15, 0.15)
    """Shares of train, val and test, for a file without a `split` column."""

    family_trial: str | None = None
    """Output of `fintweet benchmark families`, relative to the recipe; for naming families."""

    holdout_sources: list[str] = field(default_factory=list)
    """Sources that are never trained on, and that replace `val` for calibration."""

    # Sampling.
    posts: int | None = None
    """How many to draw. Unset, every training post is shown once an epoch."""
    epochs: int = 1
    balance: bool = False
    """Weight the labels equally, sources by the square root of their size, and families equally."""
    ai_source_weights: dict[str, float] = field(default_factory=dict)
    human_source_weights: dict[str, float] = field(default_factory=dict)
    """Factors on the sampling weight, by source name or glob pattern."""
    written_posts: bool = False
    augment: bool = False
    splice_rate: float = 0.0
    """The share of draws that get a human post appended or prepended, and keep their label."""

    # Transformers.
    backbone: str = ""
    revision: str | None = None
    continue_from: str | None = None
    """A model of the same backbone and classes, whose last stage's weights training starts from."""
    as_deberta: bool = False
    head: str = "mean"
    window: int = 128
    freeze_embeddings: bool = True
    frozen_layers: int = 0
    adapter_rank: int = 0
    batch_size: int = 32
    rate: float = 2e-5
    warmup: float = 0.06
    family_loss: float = 1.0
    """At 1 the loss is plain cross-entropy over the classes; lower favours human-or-AI."""
    label_smoothing: float = 0.0
    hard_weight: float = 1.0
    """The weight in the loss of a human post that the network is currently sure is AI."""
    token_dropout: float = 0.0
    """The share of token embeddings set to zero. If above 0, some posts lose all of theirs."""
    weight_averaging: float = 0.0
    """Keep a moving average of the weights, over about this share of the steps."""
    teacher: str | None = None
    """A model to distil: its last stage's probability is mixed into each post's target."""
    teacher_weight: float = 0.7

    # Cascades.
    weights_from: str | None = None
    """A model whose last stage is copied in place of training, to give it a new first stage."""
    first_stage: str | None = None
    """The model that clears plainly human posts before this one, making a cascade."""
    first_stage_weight: float = 0.0
    """The first stage's weight in the score of a post that it passes on."""
    easy_share: float = 1.0
    """The share that is kept of the draws whose label the first stage already gives 90%."""
    cleared_share: float = 0.75
    """The share of human `val` posts that the first stage clears."""
    doubted_share: float | None = None
    """The first stage also decides posts that score above this share of them."""

    # Models on fixed features.
    word2vec: dict[str, Any] = field(default_factory=dict)
    """Arguments of gensim's `Word2Vec`."""
    estimator: dict[str, Any] = field(default_factory=dict)
    """Arguments of the scikit-learn estimator."""
    algorithm: str = "random-forest"
    """For the kind `classical`; see `ALGORITHMS` in classical/estimators.py."""
    features: list[str] = field(default_factory=lambda: ["word2vec"])
    """`tfidf`, `word2vec` or both."""
    tfidf_words: int = 1000
    grid: dict[str, list[Any]] = field(default_factory=dict)
    """Estimator arguments to try; the most accurate on `val` is kept."""
    grid_points: int | None = None
    """How many of the grid's combinations to try, drawn at random. Unset, all of them."""

    def __post_init__(self) -> None:
        check_split(self.split)
        for name in ("posts", "epochs", "batch_size", "rate", "tfidf_words", "grid_points"):
            if (value := getattr(self, name)) is not None and value <= 0:
                raise InputError(f"{name} must be above 0, not {value}.")
        if not 0 <= self.cleared_share <= (self.doubted_share or 1) <= 1:
            raise InputError("cleared_share and then doubted_share must rise from 0 to 1.")
        for name in (
            "splice_rate",
            "token_dropout",
            "weight_averaging",
            "teacher_weight",
            "first_stage_weight",
            "easy_share",
        ):
            if not 0 <= (value := getattr(self, name)) <= 1:
                raise InputError(f"{name} must be from 0 to 1, not {value}.")
        for pattern, weight in [
            *self.ai_source_weights.items(),
            *self.human_source_weights.items(),
        ]:
            if weight < 0:
                raise InputError(f"The weight of the source {pattern} is negative: {weight}.")
        if self.window < 3:
            raise InputError("window must be at least 3 tokens. Word2Vec's goes under [word2vec].")


def list_recipe_names() -> list[str]:
    """Return the names of the built-in recipes."""
    return sorted(
        path.relative_to(RECIPES_DIRECTORY).with_suffix("").as_posix()
        for path in RECIPES_DIRECTORY.rglob("*.toml")
    )


def load_recipe(name_or_path: str | Path, **overrides: Any) -> Recipe:
    """Load the built-in recipe or file `name_or_path`, with the `overrides` that are not None."""
    settings = _load_settings(name_or_path, Path(), ())
    settings |= {key: value for key, value in overrides.items() if value is not None}
    return validate_data(Recipe, settings, f"The recipe {Path(name_or_path).name} is invalid")


def _load_settings(name: str | Path, directory: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    path = (
        RECIPES_DIRECTORY / f"{name}.toml" if str(name) in list_recipe_names() else directory / name
    )
    if not path.is_file():
        raise InputError(
            f"No recipe {name}. Give a TOML file or one of: {', '.join(list_recipe_names())}."
        )
    if path.resolve() in children:
        raise InputError(f"{path.name} extends itself.")
    settings = read_toml(path)
    parent = settings.pop("extends", None)
    if isinstance(settings.get("family_trial"), str):
        settings["family_trial"] = str(path.parent / settings["family_trial"])
    inherited = (
        _load_settings(str(parent), path.parent, (*children, path.resolve())) if parent else {}
    )
    return inherited | {"name": path.stem} | settings
