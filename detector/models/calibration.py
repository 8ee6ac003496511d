"""The parameters that turn a model's raw scores into probabilities and verdicts.

Every threshold here is in calibrated log-odds, for a feed that is half AI.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from detector.common.exceptions import InputError, ModelError
from detector.common.statistics import FloatArray
from detector.common.validation import validate_data

FORMAT_VERSION = 2
STRICTNESS_LEVELS = (0.001, 0.01, 0.05)
DEFAULT_STRICTNESS = 0.01
MIN_ACCOUNT_POSTS = 5
MAX_POST_LOG_ODDS = 4.0
"""The cap on one post's log-odds in an account's mean."""
LENGTH_EDGES = (11, 21, 36)
LENGTH_BANDS = ("up to 10 words", "11 to 20 words", "21 to 35 words", "36 words or more")
# Above even odds, and attainable by an account whose posts are all plainly AI.
_ACCOUNT_THRESHOLD_RANGE = (0.2, MAX_POST_LOG_ODDS - 1)


def get_length_band(word_counts: NDArray[np.integer]) -> NDArray[np.intp]:
    """Return the index into `LENGTH_BANDS` for each of `word_counts`."""
    return np.searchsorted(LENGTH_EDGES, word_counts, side="right")


def apply_temperature(probabilities: FloatArray, temperature: FloatArray | float) -> FloatArray:
    """Return the rows of `probabilities` with their logits divided by `temperature`."""
    scaled = (probabilities / probabilities.max(axis=1, keepdims=True)) ** (1 / temperature)
    return np.asarray(scaled / scaled.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class Calibration:
    """A stored format. The fields with defaults are absent from format 1."""

    model: str
    """The fingerprint of the model that this belongs to."""
    basis: str
    """A description of the posts that it was fitted on, for the user."""
    slopes: list[float]
    intercepts: list[float]
    """With `slopes`, one linear map a stage from raw to calibrated log-odds."""
    thresholds: dict[str, float]
    """By strictness, the log-odds above which a post is AI, before `length_offsets`."""
    length_offsets: list[float]
    human_below: float
    ai_quantiles: list[float]
    """Percentiles 0 to 100 of AI posts' log-odds less their length offset."""
    share_threshold: float
    share_false_alarms: list[float]
    share_caught: list[float]
    """Low, expected and high rates at `share_threshold`, for estimating a batch's AI share."""
    author_mean: float
    author_spread: float
    post_spread: float
    """Human authors' mean log-odds, and its standard deviation between authors and posts."""
    named_families: dict[str, float]
    """The families that may be named for a post, and the probability that each requires."""
    account_deviations: float = 4.0
    """The account threshold, in standard deviations above `author_mean`."""
    account_families: dict[str, float] = field(default_factory=dict)
    """As `named_families`, for the mean probability over an account's posts."""
    family_temperatures: list[float] = field(default_factory=list)
    """The divisor of each stage's family logits. Empty means that they are uncalibrated."""

    def compute_log_odds(self, raw: FloatArray, stage: NDArray[np.integer]) -> FloatArray:
        """Return calibrated log-odds for the `raw` scores, each from the cascade's `stage`."""
        return np.asarray(raw * np.take(self.slopes, stage) + np.take(self.intercepts, stage))

    def compute_family_probabilities(
        self, raw: FloatArray, stage: NDArray[np.integer]
    ) -> FloatArray:
        """Return calibrated probabilities, given AI, for the `raw` rows of each `stage`."""
        if not self.family_temperatures:
            return raw
        return apply_temperature(raw, np.take(self.family_temperatures, stage)[:, None])

    def get_ai_thresholds(self, word_counts: NDArray[np.integer], strictness: float) -> FloatArray:
        """Return the threshold at `strictness` for posts of `word_counts`: even odds or above."""
        offsets = np.array(self.length_offsets)[get_length_band(word_counts)]
        return np.asarray(self.get_threshold(strictness) + offsets).clip(min=0.0)

    def get_threshold(self, strictness: float) -> float:
        """Return the threshold at `strictness`, before the length offsets."""
        if strictness not in STRICTNESS_LEVELS:
            raise InputError(f"Strictness must be 0.001, 0.01 or 0.05, not {strictness}.")
        return self.thresholds[str(strictness)]

    def get_account_spreads(self, post_counts: ArrayLike) -> FloatArray:
        """Return the standard deviation of a human author's mean over `post_counts` posts.

        An author's habits affect all their posts, so it never falls below `author_spread`.
        """
        post_variance = self.post_spread**2 / np.maximum(post_counts, 1)
        return np.asarray(np.sqrt(self.author_spread**2 + post_variance))

    def get_account_thresholds(self, post_counts: ArrayLike) -> FloatArray:
        """Return the threshold on the mean capped log-odds of `post_counts` distinct posts."""
        margins = self.account_deviations * self.get_account_spreads(post_counts)
        return np.asarray(np.clip(self.author_mean + margins, *_ACCOUNT_THRESHOLD_RANGE))

    def name_pooled_family(self, probabilities: FloatArray, families: Sequence[str]) -> str | None:
        """Return the family that wrote a group of posts, or None if no name is reliable.

        `probabilities` has a row for each distinct post and a column for each of `families`, which
        are the model's classes after `human`. The rows need not sum to 1.
        """
        if len(probabilities) < MIN_ACCOUNT_POSTS or not (total := probabilities.sum()):
            return None
        pooled = probabilities.sum(axis=0) / total
        family = families[int(pooled.argmax())]
        return family if pooled.max() >= self.account_families.get(family, np.inf) else None

    def estimate_recall(self, strictness: float) -> float:
        """Return the share of the calibration's AI posts above the threshold at `strictness`."""
        levels = np.linspace(1, 0, len(self.ai_quantiles))
        return float(np.interp(max(self.get_threshold(strictness), 0), self.ai_quantiles, levels))

    def to_json(self) -> str:
        """Return the content of a calibration file, in the current format."""
        return json.dumps({"format_version": FORMAT_VERSION} | asdict(self), indent=1) + "\n"

    @classmethod
    def from_json(cls, content: str | bytes, name: str) -> Calibration:
        """Parse `content` in any format up to `FORMAT_VERSION`. Errors refer to it as `name`."""
        try:
            fields = json.loads(content)
            if fields.pop("format_version") > FORMAT_VERSION:
                raise ModelError(f"{name} is from a newer fintweet. Upgrade fintweet to use it.")
            return validate_data(cls, fields, f"{name} is damaged", ModelError)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ModelError(f"{name} is damaged, or is not a calibration file.") from error

    @classmethod
    def load(cls, path: str | Path) -> Calibration:
        """Read the calibration file at `path`."""
        try:
            return cls.from_json(Path(path).read_bytes(), str(path))
        except OSError as error:
            raise ModelError(f"Cannot read the calibration {path}: {error.strerror}.") from error
