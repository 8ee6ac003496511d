"""Whether two accounts or rings share a writer, judged by style against the batch's accounts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from detector.analysis.campaigns.arrays import IntArray, split_by_key
from detector.analysis.campaigns.feed import Feed
from detector.common.exceptions import InputError
from detector.common.statistics import FloatArray

MIN_WRITER_POSTS, MAX_WRITER_POSTS = 5, 20
MIN_REFERENCE_ACCOUNTS = 20
SAME_WRITER_MARGIN = 0.25  # see docs/campaigns.md for how it was chosen
_MAX_REFERENCE_ACCOUNTS = 400
# The nearest other accounts may be the same writer too, so two are skipped.
_REFERENCE_RANK = 3
_MAX_POST_CHARACTERS = 500


@dataclass(frozen=True)
class WriterComparison:
    """The answer is "same" or "cannot tell". Unlike styles do not prove two writers."""

    answer: str
    reason: str
    similarity: float | None = None
    """The cosine of the two styles, from -1 to 1; None if they could not be compared."""
    reference_similarity: float | None = None
    """The higher of the two sides' similarities to its third-nearest other account."""
    reference_count: int = 0


def compare_writers(
    feed: Feed, first_authors: Collection[str], second_authors: Collection[str]
) -> WriterComparison:
    """Compare the style of `first_authors` with that of `second_authors` in `feed`.

    Reposts, copies, and messages that both sides posted are left out.
    """
    if unknown := sorted({*first_authors, *second_authors} - {*feed.authors}):
        raise InputError(f"None of these posts has the author {unknown[0]!r}.")
    if common := sorted({*first_authors} & {*second_authors}):
        raise InputError(f"The author {common[0]!r} is on both sides of the comparison.")
    is_first, is_second = (
        feed.posts["author"].isin([*authors]).to_numpy()
        for authors in (first_authors, second_authors)
    )
    cluster_ids = feed.text_groups.cluster_ids
    is_shared = np.isin(cluster_ids, np.intersect1d(cluster_ids[is_first], cluster_ids[is_second]))
    is_usable = feed.is_first_copy & (feed.posts["clean"] != "").to_numpy() & ~is_shared
    sides = [np.flatnonzero(is_usable & is_side) for is_side in (is_first, is_second)]
    if min(map(len, sides)) < MIN_WRITER_POSTS:
        reason = f"each side needs {MIN_WRITER_POSTS} distinct posts of its own"
        return WriterComparison("cannot tell", reason)
    rows = np.flatnonzero(is_usable & ~is_first & ~is_second & (feed.author_ids >= 0))
    others = [
        own for own in split_by_key(rows, feed.author_ids[rows]) if len(own) >= MIN_WRITER_POSTS
    ]
    if len(others) < MIN_REFERENCE_ACCOUNTS:
        reason = (
            f"it needs {MIN_REFERENCE_ACCOUNTS} other accounts with {MIN_WRITER_POSTS} distinct "
            f"posts to compare with, and there are {len(others)}"
        )
        return WriterComparison("cannot tell", reason)
    others = sorted(others, key=len, reverse=True)[:_MAX_REFERENCE_ACCOUNTS]
    similarities = compute_style_similarities([_sample_texts(feed, own) for own in sides + others])
    reference = get_reference_similarity(similarities[:2, 2:])
    similarity = float(similarities[0, 1])
    if similarity - reference >= SAME_WRITER_MARGIN:
        answer, reason = "same", "their styles are much closer than either is to other accounts"
    else:
        answer, reason = "cannot tell", "their styles are not much closer than other accounts' are"
    return WriterComparison(answer, reason, similarity, reference, len(others))


def compute_style_similarities(texts_by_writer: Sequence[Sequence[str]]) -> FloatArray:
    """Return the cosines of the writers in `texts_by_writer`, on centred character n-grams."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(
        analyzer="char",
        ngram_range=(1, 4),
        lowercase=False,
        sublinear_tf=True,
        min_df=2,
        max_features=20_000,
    )
    vectors = vectorizer.fit_transform(
        "\n".join(text[:_MAX_POST_CHARACTERS] for text in texts) for texts in texts_by_writer
    )
    gram = (vectors @ vectors.T).toarray()
    gram -= gram.mean(axis=0) + gram.mean(axis=1)[:, None] - gram.mean()
    norms = np.sqrt(gram.diagonal().clip(min=1e-12))
    return np.asarray(gram / norms / norms[:, None])


def get_reference_similarity(similarities: FloatArray) -> float:
    """Return what chance gives two writers, from their rows of `similarities` to other accounts."""
    return float(np.sort(similarities, axis=1)[:, -_REFERENCE_RANK].max())


def _sample_texts(feed: Feed, rows: IntArray) -> list[str]:
    indices = np.linspace(0, len(rows) - 1, min(len(rows), MAX_WRITER_POSTS)).astype(np.intp)
    return feed.posts["clean"].iloc[rows[indices]].tolist()
