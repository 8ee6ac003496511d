"""Find misclassified posts, their correctly classified neighbours and their common words."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from detector.analysis.campaigns.similarity import build_term_vectors
from detector.scoring.attribution import MAX_CHARACTERS, Explanation

MAX_EXPLAINED_POSTS = 25
_MAX_WORDS = 20


def find_misclassified(posts: pd.DataFrame) -> pd.DataFrame:
    """Return the `posts` whose verdict is the opposite of their label, most confident first."""
    decided = posts["verdict"].isin(["human", "ai"]) & posts["label"].notna()
    return sort_by_confidence(posts[decided & (posts["verdict"] != posts["label"])])


def sort_by_confidence(posts: pd.DataFrame) -> pd.DataFrame:
    """Sort `posts` by the distance of `p_ai` from one half, descending."""
    return posts.iloc[np.argsort(-(posts["p_ai"] - 0.5).abs().to_numpy(), kind="stable")]


def find_nearest_correct(posts: pd.DataFrame, row: int, count: int = 5) -> pd.DataFrame:
    """Return up to `count` correctly classified `posts` most similar to index label `row`."""
    correct = posts[posts["verdict"] == posts["label"]]
    vectors = build_term_vectors([str(posts["clean"][row]), *correct["clean"].tolist()])
    similarity = (vectors[1:] @ vectors[[0]].T).toarray().ravel()
    nearest = correct.assign(similarity=similarity).nlargest(count, "similarity")
    return nearest[nearest["similarity"] > 0]


def aggregate_false_positive_attributions(
    posts: pd.DataFrame,
    explain: Callable[[str], Explanation],
    on_progress: Callable[[int, int], None] | None = None,
) -> pd.DataFrame:
    """Sum attributions toward AI by word over the most confident false positives of `posts`.

    `explain` explains one text, and `on_progress` receives the done and total counts. The columns
    are `word`, `attribution` and `post_count`.
    """
    false_positives = find_misclassified(posts).query("label == 'human'")["text"]
    texts = false_positives[false_positives.str.len() <= MAX_CHARACTERS].tolist()
    texts = texts[:MAX_EXPLAINED_POSTS]
    word_tables = [pd.DataFrame({"word": [], "attribution": [], "post": []})]
    for done_count, text in enumerate(texts, start=1):
        words = explain(text).words
        word_tables.append(words.assign(word=words["word"].str.lower(), post=done_count))
        if on_progress:
            on_progress(done_count, len(texts))
    by_word = pd.concat(word_tables).groupby("word", as_index=False)
    table = by_word.agg(attribution=("attribution", "sum"), post_count=("post", "nunique"))
    return table[table["attribution"] > 0].nlargest(_MAX_WORDS, "attribution")
