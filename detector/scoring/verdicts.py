"""Convert a model's raw scores into the result columns.

Raw scores are stored apart from verdicts, so that a new strictness or calibration needs no
rescoring. Their table has `RAW_SCORE_COLUMNS`, then one column for each AI class.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from detector.common.statistics import FloatArray, sigmoid
from detector.models.calibration import Calibration

VERDICTS = ("human", "inconclusive", "ai", "unscored")
RAW_SCORE_COLUMNS = ("raw", "stage", "words", "unscored")
_DECIMALS = 8


@dataclass(frozen=True)
class ModelInfo:
    name: str
    fingerprint: str
    classes: list[str]
    stages: list[str]
    """The name that each stage gives its results."""

    @property
    def class_columns(self) -> list[str]:
        return [f"p_{name}" for name in self.classes]


def compute_log_odds(raw_scores: pd.DataFrame, calibration: Calibration) -> FloatArray:
    """Return the log-odds of AI for `raw_scores` under `calibration`; NaN for an unscored post."""
    return calibration.compute_log_odds(
        raw_scores["raw"].to_numpy(), raw_scores["stage"].to_numpy()
    )


def assign_verdicts(
    raw_scores: pd.DataFrame, model: ModelInfo, calibration: Calibration, strictness: float
) -> pd.DataFrame:
    """Return the result columns for `model`'s `raw_scores`, under `calibration` at `strictness`."""
    log_odds, stage = compute_log_odds(raw_scores, calibration), raw_scores["stage"].to_numpy()
    is_unscored = np.isnan(log_odds)
    is_ai = log_odds > calibration.get_ai_thresholds(raw_scores["words"].to_numpy(), strictness)
    verdict = np.select([is_unscored, is_ai, log_odds < calibration.human_below], [3, 2, 0], 1)

    families = calibration.compute_family_probabilities(
        raw_scores[model.class_columns[1:]].to_numpy(), stage
    )
    top_family = np.nan_to_num(families).argmax(axis=1)
    required = [calibration.named_families.get(name, np.inf) for name in model.classes[1:]]
    is_named = is_ai & (families.max(axis=1) >= np.take(required, top_family))

    p_ai = sigmoid(log_odds)
    probabilities = np.column_stack([1 - p_ai, families * p_ai[:, None]]).round(_DECIMALS)
    inconclusive_reasons = [
        "",
        "leans human, but too many AI posts score like this to clear it",
        f"leans AI, but not enough to hold false alarms to {strictness * 100:g}%",
    ]
    reason = _select_options(inconclusive_reasons, (verdict == 1) * (1 + (log_odds > 0)))
    columns = {
        "verdict": _select_options(list(VERDICTS), verdict),
        "p_ai": p_ai.round(_DECIMALS),
        "family": _select_options(["", *model.classes[1:]], (top_family + 1) * is_named),
        **dict(zip(model.class_columns, probabilities.T, strict=True)),
        "reason": np.where(is_unscored, raw_scores["unscored"].to_numpy(), reason),
        "model": _select_options([*model.stages, model.name], np.where(is_unscored, -1, stage)),
    }
    text_dtypes = dict.fromkeys(("verdict", "family", "reason", "model"), "str")
    return pd.DataFrame(columns, index=raw_scores.index).astype(text_dtypes)


def _select_options(options: list[str], indices: np.ndarray) -> np.ndarray:
    selected: np.ndarray = np.array(options, dtype=object).take(indices)
    return selected
