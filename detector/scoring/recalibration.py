"""Refit a calibration on known-human posts, and compare it with the current one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from detector.common.exceptions import InputError
from detector.ingest.schema.columns import (
    LABEL_NAMES,
    find_columns,
    find_family_column,
    find_flag_column,
    match_column,
)
from detector.ingest.schema.headers import match_headers, to_strings
from detector.ingest.schema.labels import parse_boolean, parse_labels
from detector.models.calibration import Calibration
from detector.scoring.rate_changes import RateChange
from detector.scoring.verdicts import compute_log_odds
from detector.text.preparation import prepare_post


@dataclass(frozen=True)
class Recalibration:
    """A proposed `calibration`, and the raw scores on which it is compared with `previous`."""

    calibration: Calibration
    previous: Calibration
    human_scores: pd.DataFrame
    ai_scores: pd.DataFrame
    """Of the posts labelled AI, which take no part in the fit."""
    notes: list[str]

    def compare_rates(self, strictness: float) -> list[RateChange]:
        """Return the rates of both calibrations at `strictness`, each on the same posts."""
        calibrations = (self.previous, self.calibration)
        samples = (
            ("human", "your known-human posts, on which it was fitted", self.human_scores),
            ("ai", "your posts labelled AI", self.ai_scores),
        )
        changes = [
            RateChange.from_flags(
                label, description, *(_flag_ai(scores, each, strictness) for each in calibrations)
            )
            for label, description, scores in samples
            if len(scores)
        ]
        before, after = (each.estimate_recall(strictness) for each in calibrations)
        return [*changes, RateChange("ai", "the model's calibration posts", before, after)]


def fit_recalibration(
    posts: pd.DataFrame,
    label_column: str | None,
    compute_raw_scores: Callable[[Sequence[str]], pd.DataFrame],
    original: Calibration,
    previous: Calibration,
) -> Recalibration:
    """Refit the model's `original` calibration on the known-human rows of the table `posts`.

    `label_column` is None to detect it, or "" if there is none. `compute_raw_scores` scores texts,
    and `previous` is the calibration in use.
    """
    from detector.models.calibration_fit import MIN_KNOWN_HUMAN, refit_calibration

    is_ai, is_human = _read_labels(posts, label_column)
    clean = posts["text"].map(lambda text: prepare_post(text).text)
    is_human &= ~clean.isin(clean[is_ai]).to_numpy()
    excluded_counts = {
        "labelled AI": is_ai.sum(),
        "without a human label, or copies of an AI post": (~is_ai & ~is_human).sum(),
    }
    notes = [
        f"Posts {reason}, left out of the fit: {count:,}."
        for reason, count in excluded_counts.items()
        if count
    ]
    if notes and is_human.sum() < MIN_KNOWN_HUMAN:
        raise InputError(
            f"Recalibration needs {MIN_KNOWN_HUMAN} known-human posts; there are "
            f"{is_human.sum():,}. {' '.join(notes)}"
        )
    is_used = is_ai | is_human
    is_used[is_used] = ~clean[is_used].duplicated().to_numpy()
    scores = compute_raw_scores(posts["text"][is_used].tolist())
    human_scores, ai_scores = scores[is_human[is_used]].dropna(), scores[is_ai[is_used]].dropna()
    calibration = refit_calibration(
        original, compute_log_odds(human_scores, original), human_scores["words"].to_numpy()
    )
    return Recalibration(calibration, previous, human_scores, ai_scores, notes)


def _read_labels(
    posts: pd.DataFrame, label_column: str | None
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Return which rows are labelled AI, and which count as known-human."""
    columns = find_columns(posts)
    if label_column is None:
        label_column = columns.label
        if not label_column and (name := find_flag_column(posts)):
            _check_no_true_flags(posts[name])
    elif label_column:
        label_column = match_column(posts, label_column, "label")
    labels = parse_labels(posts[label_column] if label_column else pd.Series("", posts.index))
    is_ai = (labels["label"] == "ai").to_numpy(copy=True)
    # A column with too many other values to be detected still says "ai" on some rows.
    others = {columns.label, find_family_column(posts, columns)}
    for name in filter(None, others.union(match_headers(posts.columns, LABEL_NAMES))):
        cells = to_strings(posts[name])
        is_word = cells.map(parse_boolean).isna()
        is_ai |= (is_word & (parse_labels(cells)["label"] == "ai")).to_numpy()
    is_human = (labels["label"] == "human").to_numpy()
    return is_ai, ~is_ai & (is_human if is_human.any() else True)


def _check_no_true_flags(flags: pd.Series) -> None:
    if to_strings(flags).map(parse_boolean).any():
        raise InputError(
            f"The column {flags.name!r} holds flags such as 0 and 1. If 1 means AI, pass "
            f'--label-column {flags.name}; if they are not authorship, pass --label-column "".'
        )


def _flag_ai(
    scores: pd.DataFrame, calibration: Calibration, strictness: float
) -> NDArray[np.bool_]:
    thresholds = calibration.get_ai_thresholds(scores["words"].to_numpy(), strictness)
    return compute_log_odds(scores, calibration) > thresholds
