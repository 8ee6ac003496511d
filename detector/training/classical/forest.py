"""Train RF-Word2Vec and store it as plain arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier

from detector.models.classical.forest import FOREST_FILENAME
from detector.training.classical.word2vec import fit_word_vectors
from detector.training.job import TrainingJob
from detector.training.sampling import draw_posts


def train_forest(job: TrainingJob) -> dict[str, Any]:
    """Fit the forest of `job`, write its arrays, and return the manifest's settings."""
    job.log("Fitting Word2Vec")
    vectors = fit_word_vectors(job.train["clean"].tolist(), job.recipe)
    job.log("Fitting the forest")
    drawn = draw_posts(job.train, job.recipe)
    forest = RandomForestClassifier(n_jobs=-1, random_state=job.recipe.seed, **job.recipe.estimator)
    forest.fit(vectors.transform(drawn["clean"].tolist()), job.encode_targets(drawn))
    arrays = vectors.to_arrays() | export_forest_arrays(forest, len(job.classes))
    np.savez_compressed(job.directory / FOREST_FILENAME, allow_pickle=False, **arrays)
    return {}


def export_forest_arrays(
    forest: RandomForestClassifier, class_count: int
) -> dict[str, NDArray[Any]]:
    """Return `forest` as the arrays that `ForestClassifier` traverses.

    Thresholds have 16 bits, and each leaf has `class_count` votes of 8 bits.
    """
    parts: dict[str, list[NDArray[Any]]] = {
        name: [] for name in ("roots", "children", "feature", "threshold", "leaves")
    }
    splits = leaves = 0
    for tree in (estimator.tree_ for estimator in forest.estimators_):
        is_split = tree.children_left >= 0
        split_rows = splits + np.cumsum(is_split) - 1
        rows = np.where(is_split, split_rows, ~(leaves + np.cumsum(~is_split) - 1)).astype(np.int32)
        votes = np.zeros((tree.n_leaves, class_count), dtype=np.uint8)
        votes[:, forest.classes_] = np.rint(tree.value[~is_split, 0] * 255)
        parts["roots"].append(rows[:1])
        parts["children"].append(rows[np.c_[tree.children_left, tree.children_right][is_split]])
        parts["feature"].append(tree.feature[is_split].astype(np.uint16))
        parts["threshold"].append(tree.threshold[is_split].astype(np.float16))
        parts["leaves"].append(votes)
        splits, leaves = splits + is_split.sum(), leaves + tree.n_leaves
    return {name: np.concatenate(arrays) for name, arrays in parts.items()}
