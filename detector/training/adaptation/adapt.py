"""Adapt a model to labelled posts, and estimate the effect by cross-validation."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold

from detector.common.exceptions import InputError, ModelError
from detector.common.statistics import FloatArray
from detector.models.adapted import Probe, combine_log_odds
from detector.models.calibration import DEFAULT_STRICTNESS, MAX_POST_LOG_ODDS, Calibration
from detector.reporting.formatting import format_count, format_rate
from detector.scoring.detector import Detector, ProgressCallback
from detector.scoring.rate_changes import RateChange
from detector.text.preparation import prepare_post
from detector.training.adaptation.anchors import Anchors, EncodedPosts, encode_posts, load_anchors
from detector.training.adaptation.probe import ProbeFitter
from detector.training.adaptation.storage import (
    Adaptation,
    AdaptationRecord,
    read_adaptation_record,
)

MIN_AI_POSTS = 20
_FOLD_COUNT = 5


def adapt_model(
    detector: Detector,
    posts: pd.DataFrame,
    *,
    strictness: float = DEFAULT_STRICTNESS,
    on_progress: ProgressCallback | None = None,
) -> Adaptation:
    """Fit `detector` to `posts`, which has `text`, `label` (human or ai) and optionally `author`.

    `strictness` affects only the reported rates. `on_progress` receives the done and total counts.
    """
    if record := read_adaptation_record(detector.directory):
        raise ModelError(
            f"The model {detector.info.name} is already adapted. Adapt {record.original_name} "
            "to all your labelled posts instead."
        )
    detector.calibration.get_threshold(strictness)  # an invalid value should fail before the work
    anchors = load_anchors(detector.directory)
    usable = _select_usable_posts(posts)
    is_ai = (usable["label"] == "ai").to_numpy()
    folds, by_account = _assign_folds(usable)
    encoded = encode_posts(detector.classifier, usable["clean"].tolist(), on_progress)
    calibration = detector.calibration
    fitter = ProbeFitter(anchors, calibration)

    def fit_probe(mask: NDArray[np.bool_]) -> tuple[Probe, FloatArray]:
        is_human = mask & ~is_ai
        return fitter.fit(encoded.select(mask & is_ai), encoded.select(is_human), folds[is_human])

    post_log_odds = np.zeros(len(usable))
    for fold in np.unique(folds):
        fold_probe, _ = fit_probe(folds != fold)
        held_out = encoded.select(folds == fold)
        post_log_odds[folds == fold] = fold_probe.compute_log_odds(
            held_out.states, held_out.compute_log_odds(calibration)
        )
    probe, anchor_log_odds = fit_probe(np.ones_like(is_ai))

    before, after = flag_before_and_after(encoded, post_log_odds, calibration, strictness)
    changes = [
        RateChange.from_flags(label, "your posts, held out", before[rows], after[rows])
        for label, rows in (("ai", is_ai), ("human", ~is_ai))
        if rows.any()
    ]
    anchor_flags = flag_before_and_after(anchors, anchor_log_odds, calibration, strictness)
    changes.append(RateChange.from_flags("human", "ordinary posts, held out", *anchor_flags))
    unit = "each account's posts together" if by_account else "single posts"
    notes = [
        f"The rates are from {folds.max() + 1}-fold cross-validation, holding out {unit}, with "
        f"{format_rate(strictness)} false alarms allowed."
    ]
    if not by_account:
        notes.append("The AI posts have under two named accounts, so others may be caught less.")
    if is_ai.all():
        notes.append(
            "No post is labelled human. People who write on the same topics as these AI posts may "
            "be accused more often than shown: label some of their posts too."
        )
    if unused_count := len(posts) - len(usable):
        notes.append(
            "Left out as unlabelled, unscorable, repeated or labelled both ways: "
            f"{format_count(unused_count, 'post')}."
        )
    counts = int(is_ai.sum()), int((~is_ai).sum())
    return Adaptation(
        detector.directory,
        probe,
        _extend_calibration(calibration, anchors, anchor_log_odds),
        AdaptationRecord(detector.info.name, *counts, changes, notes),
    )


def _select_usable_posts(posts: pd.DataFrame) -> pd.DataFrame:
    """Return the labelled, scorable and distinct `posts`, with `clean` and `author`."""
    if missing := {"text", "label"} - set(posts.columns):
        raise InputError(f"Adapting needs a column named {min(missing)}.")
    posts = posts[posts["label"].isin(["human", "ai"])].reset_index(drop=True)
    prepared = [prepare_post(text) for text in posts["text"].fillna("")]
    authors = posts["author"].fillna("").astype("str") if "author" in posts else ""
    posts = posts.assign(clean=[post.text for post in prepared], author=authors)
    posts = posts.loc[[not post.unscored_reason for post in prepared]]
    posts = posts.drop_duplicates(["clean", "label"]).drop_duplicates("clean", keep=False)
    if (ai_count := (posts["label"] == "ai").sum()) < MIN_AI_POSTS:
        raise InputError(
            f"Adapting needs {MIN_AI_POSTS} different posts labelled ai that can be scored; there "
            f"are {ai_count}. To accuse fewer people on known-human posts alone, recalibrate."
        )
    return posts.reset_index(drop=True)


def _assign_folds(posts: pd.DataFrame) -> tuple[NDArray[np.intp], bool]:
    """Return each post's fold, and whether the folds keep accounts whole."""
    is_ai, has_author = posts["label"] == "ai", posts["author"] != ""
    by_account = posts["author"][is_ai & has_author].nunique() > 1
    groups = ("@" + posts["author"]).where(
        has_author & by_account, posts.index.to_series().astype("str")
    )
    fold_count = min(_FOLD_COUNT, groups[is_ai].nunique())
    # A label with fewer posts than folds cannot be stratified.
    strata = is_ai | ((~is_ai).sum() < fold_count)
    splitter = StratifiedGroupKFold(fold_count, shuffle=True, random_state=0)
    folds = np.zeros(len(posts), dtype=np.intp)
    for fold, (_, held_out) in enumerate(splitter.split(posts, strata, groups)):
        folds[held_out] = fold
    return folds, by_account


def flag_before_and_after(
    posts: EncodedPosts, probe_log_odds: FloatArray, calibration: Calibration, strictness: float
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Flag `posts` by `calibration` and `strictness`, without and then with `probe_log_odds`."""
    original = posts.compute_log_odds(calibration)
    thresholds = calibration.get_ai_thresholds(posts.word_counts, strictness)
    return original > thresholds, combine_log_odds(original, probe_log_odds) > thresholds


def _extend_calibration(
    calibration: Calibration, anchors: Anchors, probe_log_odds: FloatArray
) -> Calibration:
    """Add the probe's stage, and its effect on the human rates that shares and accounts assume."""
    before = anchors.compute_log_odds(calibration)
    both = np.stack([before, combine_log_odds(before, probe_log_odds)])
    added_rate = np.diff((both > calibration.share_threshold).mean(axis=1)).item()
    added_mean = np.diff(both.clip(-MAX_POST_LOG_ODDS, MAX_POST_LOG_ODDS).mean(axis=1)).item()
    temperatures = calibration.family_temperatures
    return replace(
        calibration,
        slopes=[*calibration.slopes, 1.0],
        intercepts=[*calibration.intercepts, 0.0],
        # The families come from any earlier stage, so they get the most cautious temperature.
        family_temperatures=[*temperatures, max(temperatures)] if temperatures else [],
        share_false_alarms=[rate + added_rate for rate in calibration.share_false_alarms],
        author_mean=calibration.author_mean + added_mean,
    )
