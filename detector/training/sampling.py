"""Which training posts a model sees, and how often."""

import fnmatch
import random

import numpy as np
import pandas as pd

from detector.common.exceptions import InputError
from detector.training.augment import augment_text, splice_texts
from detector.training.corpus import has_known_family
from detector.training.recipe import Recipe

_MIN_SOURCE_SIZE = 500  # a smaller source's posts are repeated no more than those of this size
_MAX_FAMILY_WEIGHT = 5.0


def draw_posts(train: pd.DataFrame, recipe: Recipe) -> pd.DataFrame:
    """Return the rows of `train` in the order, and with the repeats, that `recipe` asks for.

    `clean` is augmented, and `family_weight` is each row's weight in the family loss.
    """
    rng = np.random.default_rng(recipe.seed)
    weights = _compute_sampling_weights(train, recipe)
    expected_counts = weights.to_numpy() * (recipe.posts or len(train))
    # Systematic sampling: a post repeats only when its expected count is above 1.
    epochs = []
    for _ in range(recipe.epochs):
        order = rng.permutation(len(train))
        totals = np.floor(np.cumsum(expected_counts[order]) + rng.uniform(0.01, 0.99))
        epochs.append(rng.permutation(np.repeat(order, np.diff(totals, prepend=0).astype(int))))
    train = train.assign(family_weight=_compute_family_weights(train, weights, recipe))
    drawn = train.iloc[np.concatenate(epochs)].reset_index(drop=True)
    return drawn.assign(clean=_edit_texts(drawn, recipe))


def _edit_texts(drawn: pd.DataFrame, recipe: Recipe) -> list[str]:
    rng = random.Random(recipe.seed)
    texts = [augment_text(text, rng) if recipe.augment else text for text in drawn["clean"]]
    human_texts = [texts[index] for index in np.flatnonzero(drawn["label"] == "human")]
    return [
        splice_texts(text, rng.choice(human_texts), rng)
        if human_texts and rng.random() < recipe.splice_rate
        else text
        for text in texts
    ]


def _compute_sampling_weights(train: pd.DataFrame, recipe: Recipe) -> pd.Series[float]:
    weights = pd.Series(1.0, index=train.index)
    factors = {"ai": recipe.ai_source_weights, "human": recipe.human_source_weights}
    for label in train["label"].unique():
        has_label = train["label"] == label
        for pattern, factor in factors[label].items():
            sources = fnmatch.filter(train["source"].unique(), pattern)
            weights[has_label & train["source"].isin(sources)] *= factor
        if not weights[has_label].any():
            raise InputError(f"{label}_source_weights leaves no {label} post to train on.")
    if recipe.balance:
        sizes = train.groupby(["label", "source"])["label"].transform("size")
        weights /= np.sqrt(sizes.clip(lower=_MIN_SOURCE_SIZE))
        weights /= weights.groupby(train["label"]).transform("sum")
    return weights / float(weights.sum())


def _compute_family_weights(
    train: pd.DataFrame, sampling_weights: pd.Series[float], recipe: Recipe
) -> pd.Series[float]:
    """With `balance`, families count equally, and a source by the square root of its draws."""
    has_target = has_known_family(train["family"]) & (sampling_weights > 0)
    if not (recipe.balance and has_target.any()):
        return has_target.astype(float)
    posts, shares = train[has_target], sampling_weights[has_target]
    weights = shares.groupby([posts["family"], posts["source"]]).transform("sum") ** -0.5
    weights /= (weights * shares).groupby(posts["family"]).transform("sum")
    weights /= np.average(weights, weights=shares)
    return pd.Series(weights.clip(upper=_MAX_FAMILY_WEIGHT), train.index, float).fillna(0.0)
