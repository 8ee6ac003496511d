"""Which words decided a verdict, and whether removing them really moves the score."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from detector.common.exceptions import CaseError, InputError
from detector.common.statistics import FloatArray, sigmoid
from detector.models.calibration import Calibration
from detector.models.classifier import Classifier
from detector.scoring.ablation import WordScorer, compute_ablation_attributions
from detector.scoring.phrases import select_phrases
from detector.scoring.target import AttributionTarget
from detector.scoring.verdicts import ModelInfo
from detector.text.preparation import prepare_post

FORMAT_VERSION = 1
MAX_CHARACTERS = 5_000
# In log-odds. Attributions that are all far smaller are not stretched to full strength.
_MIN_SHADING_SCALE = 0.25
_MAX_REMOVED_WORDS = 5
_RANDOM_REMOVAL_COUNT = 5


@dataclass(frozen=True)
class AttributionMethod:
    """A `description` for the user, and the function that returns each word's attribution."""

    description: str
    compute: Callable[[WordScorer], FloatArray]


ABLATION = AttributionMethod(
    "feature ablation from even odds. Each word gets the effect of deleting it, plus an equal "
    "share of what those effects leave unexplained",
    compute_ablation_attributions,
)


@dataclass(frozen=True)
class Faithfulness:
    """Probabilities of the explained class, from the stage that decided."""

    removed: list[str]
    """The words that most favour the side that the score is on."""
    before: float
    without_top: float
    without_random: float
    """After removing as many words chosen at random."""

    @property
    def passed(self) -> bool:
        """Whether removing the top words weakens the score more than random ones change it."""
        weakening = (self.before - self.without_top) * (1 if self.before > 0.5 else -1)
        return weakening > abs(self.before - self.without_random)


@dataclass(frozen=True)
class Explanation:
    """How much each word of `text` moved its score toward the class `toward`."""

    text: str
    toward: str
    words: pd.DataFrame
    """`word`, its `start` and `end` in `text`, and its `attribution` in calibrated log-odds."""
    result: pd.Series
    """The post's row of `Detector.score`."""
    method: str
    convergence_error: float
    """The attributions' sum less the post's log-odds."""
    faithfulness: Faithfulness

    @property
    def favours_target(self) -> bool:
        """Whether the class `toward` is more probable than not."""
        return self.faithfulness.before > 0.5

    def get_top_words(self, count: int = 10) -> pd.DataFrame:
        """Return the `count` rows of `words` with the largest attributions of either sign."""
        return self.words.loc[self.words["attribution"].abs().nlargest(count).index]

    def get_top_phrases(self, count: int = 3) -> list[str]:
        """Return at most `count` phrases, as typed, that most favour the score's side."""
        support = self.words["attribution"].to_numpy() * (1 if self.favours_target else -1)
        spans = list(zip(self.words["start"], self.words["end"], strict=True))
        return select_phrases(self.text, spans, support, count)

    def get_segments(self) -> list[tuple[str, float]]:
        """Return all of `text` in order, as segments with a strength from -1 to 1."""
        scale = max(float(self.words["attribution"].abs().max()), _MIN_SHADING_SCALE)
        segments, offset = [], 0
        for start, end, value in self.words[["start", "end", "attribution"]].itertuples(
            index=False
        ):
            segments += [(self.text[offset:start], 0.0), (self.text[start:end], value / scale)]
            offset = end
        return [segment for segment in [*segments, (self.text[offset:], 0.0)] if segment[0]]

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON-ready form that a case stores."""
        return vars(self) | {
            "format_version": FORMAT_VERSION,
            "words": self.words.to_dict("list"),
            "result": self.result.to_dict(),
            "faithfulness": asdict(self.faithfulness),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Explanation:
        """Restore `data` from `to_dict`. Raises CaseError if it is damaged or in a newer format."""
        try:
            if data["format_version"] > FORMAT_VERSION:
                raise CaseError("A stored explanation is from a newer fintweet. Upgrade fintweet.")
            return cls(
                data["text"],
                data["toward"],
                pd.DataFrame(data["words"])[["word", "start", "end", "attribution"]],
                pd.Series(data["result"]),
                data["method"],
                data["convergence_error"],
                Faithfulness(**data["faithfulness"]),
            )
        except (KeyError, TypeError, ValueError) as error:
            raise CaseError(f"A stored explanation is damaged: {error!r}.") from error


def check_explainable(text: str, toward: str, classes: list[str]) -> None:
    """Raise InputError if `text` is too long, or `toward` is neither `ai` nor in `classes`."""
    if toward not in ("ai", *classes):
        raise InputError(f"Cannot explain toward {toward}. Use ai or one of: {', '.join(classes)}.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"Only posts of up to {MAX_CHARACTERS:,} characters can be explained.")


def explain_post(
    text: str,
    toward: str,
    result: pd.Series,
    model: ModelInfo,
    classifier: Classifier,
    calibration: Calibration,
    method: AttributionMethod = ABLATION,
) -> Explanation:
    """Attribute `result`, the row of `Detector.score` for `text`, to its words with `method`.

    `toward` is `ai` or a class of `model`. `classifier` and `calibration` produced `result`.
    """
    if result["verdict"] == "unscored":
        raise InputError(
            f"This post is unscored, so there is nothing to explain: {result['reason']}."
        )
    stage = model.stages.index(result["model"])
    class_index = None if toward == "ai" else model.classes.index(toward)
    post = prepare_post(text, track_offsets=True)
    scorer = WordScorer(
        classifier.stages[stage], AttributionTarget(calibration, stage, class_index), post.text
    )
    attributions = method.compute(scorer)

    words = pd.DataFrame(
        {
            "start": [post.spans[start][0] for start, _ in scorer.spans],
            "end": [post.spans[end - 1][1] for _, end in scorer.spans],
            "attribution": attributions,
        }
    )
    # One typed character, such as an ellipsis, can become several marks.
    words = words.groupby("start", as_index=False).agg({"end": "max", "attribution": "sum"})
    words["end"] = np.minimum(words["end"], words["start"].shift(-1, fill_value=len(text)))
    spans = zip(words["start"], words["end"], strict=True)
    words.insert(0, "word", [text[start:end] for start, end in spans])
    error = float(attributions.sum() - scorer.log_odds)
    faithfulness = _measure_faithfulness(scorer, attributions)
    return Explanation(text, toward, words, result, method.description, error, faithfulness)


def _measure_faithfulness(scorer: WordScorer, attributions: FloatArray) -> Faithfulness:
    """Delete the words whose `attributions` most favour the score's side, and random ones."""
    word_count = len(attributions)
    removed_count = min(_MAX_REMOVED_WORDS, max(1, word_count // 5))
    support = attributions if scorer.log_odds > 0 else -attributions
    rng = np.random.default_rng(0)
    orders = [np.argsort(-support, kind="stable")]
    orders += [rng.permutation(word_count) for _ in range(_RANDOM_REMOVAL_COUNT)]
    log_odds = scorer.score_deletions(np.argsort(orders) < removed_count)
    probabilities = sigmoid(np.array([scorer.log_odds, log_odds[0], log_odds[1:].mean()]))
    removed = [scorer.text[slice(*scorer.spans[index])] for index in orders[0][:removed_count]]
    return Faithfulness(removed, *probabilities.tolist())
