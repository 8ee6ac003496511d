"""Classification metrics, shared by the pages, `evaluate` and the benchmarks.

scikit-learn is imported inside the functions, because scoring must start without it.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from detector.common.exceptions import InputError
from detector.common.statistics import FloatArray, compute_wilson_interval
from detector.scoring.verdicts import VERDICTS

LABELS = ("human", "ai")
_BIN_COUNT = 10
_ROC_COLUMNS = ["threshold", "recall", "false_positive_rate", "precision"]


def compute_roc_curve(is_ai: ArrayLike, score: ArrayLike) -> pd.DataFrame:
    """Return the rates of calling AI at or above each distinct `score`, highest first.

    The columns are `threshold`, `recall`, `false_positive_rate` and `precision`. A rate is NaN
    if its label does not occur in `is_ai`.
    """
    from sklearn.metrics import confusion_matrix_at_thresholds

    if not np.size(score):
        return pd.DataFrame(columns=_ROC_COLUMNS, dtype=float)
    _, false_positives, _, true_positives, thresholds = confusion_matrix_at_thresholds(
        np.asarray(is_ai, dtype=bool), _replace_missing_scores(score), pos_label=True
    )
    with np.errstate(invalid="ignore"):
        columns = (
            thresholds,
            true_positives / true_positives[-1],
            false_positives / false_positives[-1],
            true_positives / (true_positives + false_positives),
        )
    return pd.DataFrame(dict(zip(_ROC_COLUMNS, columns, strict=True)))


def compute_auc(is_ai: ArrayLike, score: ArrayLike) -> float:
    """Return the area under the ROC curve of `score`, or NaN unless `is_ai` has both values."""
    from sklearn.metrics import auc

    curve = compute_roc_curve(is_ai, score)
    if curve.empty or curve.isna().any(axis=None):
        return float("nan")
    return float(auc(np.r_[0, curve["false_positive_rate"]], np.r_[0, curve["recall"]]))


def compute_recall_at_fpr(
    is_ai: ArrayLike, score: ArrayLike, false_positive_rate: float = 0.01
) -> float:
    """Return the highest recall of `is_ai` by `score` within `false_positive_rate`, or NaN."""
    curve = compute_roc_curve(is_ai, score)
    if curve.empty or curve.isna().any(axis=None):
        return float("nan")
    recalls = curve["recall"][curve["false_positive_rate"] <= false_positive_rate]
    return float(np.max(recalls.to_numpy(), initial=0))


def compute_reliability_curve(is_ai: ArrayLike, p_ai: ArrayLike) -> pd.DataFrame:
    """Return `predicted`, `observed`, `weight` and `post_count` for ten bins of `p_ai`.

    The two values of `is_ai` get equal total weight, which is the prior that `p_ai` assumes.
    """
    truth, probabilities = np.asarray(is_ai, dtype=bool), np.asarray(p_ai, dtype=float)
    weights = 0.5 / np.where(truth, truth.sum(), (~truth).sum())
    bins = np.minimum((probabilities * _BIN_COUNT).astype(int), _BIN_COUNT - 1)
    post_counts, bin_weights, predicted, observed = (
        np.bincount(bins, values, _BIN_COUNT)
        for values in (None, weights, weights * probabilities, weights * truth)
    )
    non_empty = post_counts > 0
    return pd.DataFrame(
        {
            "predicted": predicted[non_empty] / bin_weights[non_empty],
            "observed": observed[non_empty] / bin_weights[non_empty],
            "weight": bin_weights[non_empty],
            "post_count": post_counts[non_empty],
        }
    )


def compute_calibration_error(is_ai: ArrayLike, p_ai: ArrayLike) -> float:
    """Return the expected calibration error of `p_ai`, or NaN unless `is_ai` has both values."""
    if len(np.unique(is_ai)) < 2:
        return float("nan")
    bins = compute_reliability_curve(is_ai, p_ai)
    return float((bins["weight"] * (bins["predicted"] - bins["observed"]).abs()).sum())


def compute_class_metrics(truth: pd.Series, predicted: pd.Series) -> pd.DataFrame:
    """Return `precision`, `recall`, `f1` and `posts` for each class in `truth`.

    An abstention in `predicted` is a false negative for the post's class.
    """
    from sklearn.metrics import precision_recall_fscore_support

    names = _sort_class_names(truth)
    columns = ["precision", "recall", "f1", "posts"]
    if not names:
        return pd.DataFrame(columns=columns, dtype=float)
    class_index = pd.Index(names)
    values = precision_recall_fscore_support(
        class_index.get_indexer(pd.Index(truth)),
        class_index.get_indexer(pd.Index(predicted)),
        labels=range(len(names)),
        average=None,
        zero_division=np.nan,
    )
    return pd.DataFrame(dict(zip(columns, values, strict=True)), names).astype({"posts": int})


def compute_confusion_matrix(posts: pd.DataFrame) -> pd.DataFrame:
    """Count `posts` by `label` (rows) and `verdict` (columns)."""
    counts = posts.groupby(["label", "verdict"]).size().unstack(fill_value=0)
    return counts.reindex(index=LABELS, columns=VERDICTS, fill_value=0)


def compute_family_matrix(posts: pd.DataFrame) -> pd.DataFrame:
    """Count `posts` by `true_class` (rows) and `top_class` (columns); empty without AI families.

    Every row has a column, so a family that the model lacks has a zero on the diagonal.
    """
    posts = select_with_family(posts)
    if posts.empty:
        return pd.DataFrame()
    counts = posts.groupby(["true_class", "top_class"]).size().unstack(fill_value=0)
    true_names = _sort_class_names(posts["true_class"])
    other_names = [name for name in _sort_class_names(posts["top_class"]) if name not in true_names]
    return counts.reindex(index=true_names, columns=true_names + other_names, fill_value=0)


def estimate_rate(hits: pd.Series) -> dict[str, Any]:
    """Return the true share of `hits` as `value`, its 95% Wilson `low` and `high`, and `posts`."""
    low, high = compute_wilson_interval(hits.sum(), len(hits))
    value = hits.mean() if len(hits) else np.nan
    return {"value": float(value), "low": float(low), "high": float(high), "posts": len(hits)}


def select_labelled(posts: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `posts` that have a `label`."""
    return posts[posts["label"].notna()]


def select_with_family(posts: pd.DataFrame) -> pd.DataFrame:
    """Return the scored `posts` that have a `true_class`, or none if no AI post has one."""
    if "true_class" not in posts:
        return posts[:0]
    selected = posts[posts[["label", "p_ai", "true_class"]].notna().all(axis=1)]
    return selected if (selected["label"] == "ai").any() else posts[:0]


def evaluate_posts(posts: pd.DataFrame) -> dict[str, Any]:
    """Return the metrics of `posts`, which has `label`, `verdict` and `p_ai`; NaN if undefined."""
    labelled = select_labelled(posts)
    if labelled.empty:
        raise InputError(
            "No post has an authorship label such as human, ai, 0, 1 or a model's name. "
            "Name the column with --label-column."
        )
    scored = labelled[labelled["p_ai"].notna()]
    is_ai, p_ai = scored["label"] == "ai", scored["p_ai"]
    labels, verdicts = labelled["label"], labelled["verdict"]
    result = {
        "posts": len(labelled),
        "unlabelled": len(posts) - len(labelled),
        "auc": compute_auc(is_ai, p_ai),
        "recall_at_1_percent": compute_recall_at_fpr(is_ai, p_ai),
        "calibration_error": compute_calibration_error(is_ai, p_ai),
        "ai_caught": estimate_rate(verdicts[labels == "ai"] == "ai"),
        "humans_accused": estimate_rate(verdicts[labels == "human"] == "ai"),
        "inconclusive": estimate_rate(verdicts == "inconclusive"),
        "unscored": estimate_rate(verdicts == "unscored"),
        "per_class": compute_class_metrics(labels, verdicts).to_dict("index"),
        "confusion": compute_confusion_matrix(labelled).to_dict("index"),
    }
    if len(with_family := select_with_family(posts)):
        per_family = compute_class_metrics(with_family["true_class"], with_family["top_class"])
        result["per_family"] = per_family.to_dict("index")
        result["family_confusion"] = compute_family_matrix(posts).to_dict("index")
    return result


def _sort_class_names(classes: pd.Series) -> list[str]:
    return sorted(classes.unique(), key=lambda name: (name != "human", name))


def _replace_missing_scores(score: ArrayLike) -> FloatArray:
    """scikit-learn accepts finite scores only; NaN ranks lowest."""
    limit = np.finfo(np.float32).max
    return np.asarray(np.nan_to_num(np.asarray(score, dtype=float), nan=-limit).clip(-limit, limit))
