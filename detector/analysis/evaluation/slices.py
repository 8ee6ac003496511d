"""Find the slices of a batch whose error rate is significantly above the rest."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from detector.analysis.campaigns.arrays import sort_unique, sort_with_indices, split_by_key
from detector.analysis.linguistics.word_index import index_words
from detector.common.statistics import compute_wilson_interval
from detector.models.calibration import LENGTH_BANDS, get_length_band

MIN_POSTS = 10
_SIGNIFICANCE_LEVEL = 0.05
_DUPLICATE_OVERLAP = 0.8
_MAX_FINDINGS = 15
_MIN_DISTINCT_NUMBERS = 21
_MIN_ID_MAGNITUDE = 1e9
_ERROR_LABELS = {"false alarm": "human", "missed": "ai"}
COLUMNS = [
    "error", "attribute", "value", "post_count", "error_count", "rate", "low", "high",
    "rate_elsewhere", "post_indices",
]  # fmt: skip


class _Slice(NamedTuple):
    attribute: str
    value: str
    positions: NDArray[np.intp]


def find_weak_slices(posts: pd.DataFrame, attributes: pd.DataFrame) -> pd.DataFrame:
    """Return the weak slices of `posts` by length, phrase or any column of `attributes`.

    False positives and false negatives are searched separately, and copies of a post count once.
    A slice is reported if Fisher's exact test holds at 5% after Bonferroni correction. Its
    `post_indices` are the index labels of its posts, errors or not.
    """
    rows = []
    for error, label in _ERROR_LABELS.items():
        subset = posts[(posts["label"] == label) & posts["p_ai"].notna()].drop_duplicates("clean")
        is_error = ((subset["verdict"] == "ai") != (label == "ai")).to_numpy()
        if not is_error.any():
            continue
        candidates = [
            candidate
            for candidate in _generate_slices(subset, attributes)
            if MIN_POSTS <= len(candidate.positions) < len(subset)
        ]
        for attribute, value, positions in _select_significant_slices(candidates, is_error):
            post_count, error_count = len(positions), int(is_error[positions].sum())
            low, high = compute_wilson_interval(error_count, post_count)
            rate_elsewhere = (is_error.sum() - error_count) / (len(subset) - post_count)
            rates = (error_count / post_count, float(low), float(high), rate_elsewhere)
            indices = subset.index[positions].tolist()
            rows.append((error, attribute, value, post_count, error_count, *rates, indices))
    return pd.DataFrame(rows, columns=COLUMNS)


def _generate_slices(posts: pd.DataFrame, attributes: pd.DataFrame) -> Iterator[_Slice]:
    bands = get_length_band(posts["words"].to_numpy())
    for index, name in enumerate(LENGTH_BANDS):
        yield _Slice("length", name, np.flatnonzero(bands == index))
    for column, cells in attributes.loc[posts.index].items():
        values = _bin_numbers(cells.fillna("").astype("str"))
        for value, positions in values.groupby(values).indices.items():
            yield _Slice(str(column), str(value) or "(blank)", np.asarray(positions))
    yield from _generate_phrase_slices(posts["clean"].tolist())


def _generate_phrase_slices(texts: list[str]) -> Iterator[_Slice]:
    """Yield the words and word pairs in `MIN_POSTS` or more `texts`, in order of first use."""
    positions, word_ids, words = index_words(texts)
    is_pair = positions[:-1] == positions[1:]
    pair_ids = ((word_ids[:-1] + 1) * len(words) + word_ids[1:])[is_pair]
    positions, order = sort_with_indices(np.r_[positions, positions[1:][is_pair]])
    phrase_ids, phrases = pd.factorize(np.r_[word_ids, pair_ids][order])
    phrase_ids, positions = np.divmod(sort_unique(phrase_ids * len(texts) + positions), len(texts))
    is_common = np.bincount(phrase_ids) >= MIN_POSTS
    is_kept = is_common[phrase_ids]
    groups = split_by_key(positions[is_kept], phrase_ids[is_kept])
    for phrase, phrase_positions in zip(phrases[is_common].tolist(), groups, strict=True):
        first, second = divmod(phrase, len(words))
        value = f"{words[first - 1]} {words[second]}" if first else words[second]
        yield _Slice("phrase", value, phrase_positions)


def _bin_numbers(cells: pd.Series) -> pd.Series:
    """Replace the numbers of a numeric column, such as follower counts, by their quartile.

    Blank, infinite and id-sized cells keep their text, so each of those is its own slice.
    """
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    is_missing = cells.str.strip().str.lower().isin(["", "nan", "n/a", "na", "null", "none"])
    if (numbers.isna() & ~is_missing).any():
        return cells
    numbers = numbers[numbers.abs() < _MIN_ID_MAGNITUDE]
    if numbers.nunique() < _MIN_DISTINCT_NUMBERS:
        return cells
    by_quartile = numbers.groupby(pd.qcut(numbers, 4, labels=False, duplicates="drop"))
    low, high = (by_quartile.transform(end).map("{:,.9g}".format) for end in ("min", "max"))
    return (low + " to " + high).reindex(cells.index).fillna(cells)


def _select_significant_slices(slices: list[_Slice], is_error: NDArray[np.bool_]) -> list[_Slice]:
    sizes = np.array([len(each.positions) for each in slices], dtype=int)
    error_counts = np.array([is_error[each.positions].sum() for each in slices], dtype=int)
    worse = np.flatnonzero(error_counts > sizes * is_error.mean() + 1)
    # The tail is slow to compute, and most slices are small enough to share their counts.
    counts, inverse = np.unique(np.c_[error_counts, sizes][worse], axis=0, return_inverse=True)
    tails = stats.hypergeom.sf(counts[:, 0] - 1, len(is_error), is_error.sum(), counts[:, 1])
    p_values = tails[inverse]
    selected: list[_Slice] = []
    for index in np.argsort(p_values, kind="stable"):
        corrected_p_value = p_values[index] * len(_ERROR_LABELS) * len(slices)
        if corrected_p_value >= _SIGNIFICANCE_LEVEL or len(selected) == _MAX_FINDINGS:
            break
        candidate = slices[worse[index]]
        # A slice with nearly the same posts as a more significant one is redundant.
        overlaps = (
            len(np.intersect1d(candidate.positions, other.positions))
            / len(np.union1d(candidate.positions, other.positions))
            for other in selected
        )
        if all(overlap < _DUPLICATE_OVERLAP for overlap in overlaps):
            selected.append(candidate)
    return selected
