"""Word frequencies, word search and style features, by class of post."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from detector.analysis.campaigns.arrays import sort_unique
from detector.analysis.linguistics.word_index import index_words
from detector.text.normalise import normalise_text
from detector.text.words import CASHTAG, EMOJI, HASHTAG, split_words

_PRIOR_WORD_COUNT = 500
_STYLE_PATTERNS = {
    "have a hashtag": HASHTAG,
    "have a cashtag": CASHTAG,
    "have an emoji": re.compile(EMOJI),
    "have a number": re.compile(r"\d"),
    "have an exclamation mark": re.compile("!"),
    "ask a question": re.compile(r"\?"),
    # A pattern that starts with a character, not an assertion, is searched several times faster.
    "have a word in capitals": re.compile(r"[A-Z](?<![$#\w].)[A-Z]{3,}\b"),
    "start in lower case": re.compile(r"^[a-z]"),
    "end with a full stop": re.compile(r"\.$(?<=[^.]\.)"),
    "speak as I or we": re.compile(r"(?i)\b(?:i|my|we|our)\b"),
}
_STOP_WORDS = frozenset(
    split_words(
        "a about after all also am an and any are as at be been being but by can could did do does "
        "for from had has have he her his how i if in into is it it's its just me more my no not "
        "of on or our out over she so than that the their them then there these they this to up us "
        "was we were what when which who why will with would you your"
    )
)


def count_document_frequencies(texts: Iterable[str]) -> Counter[str]:
    """Return, for each word, the number of the normalised `texts` that contain it."""
    text_indices, word_ids, words = index_words(list(texts))
    counts = np.bincount(sort_unique(text_indices * len(words) + word_ids) % max(len(words), 1))
    return Counter(dict(zip(words, counts.tolist(), strict=True)))


def find_common_words(counts: Counter[str], max_count: int = 60) -> dict[str, float]:
    """Return the `max_count` most frequent entries of `counts`, without stop words and numbers."""
    content_counts = Counter(
        {word: counts[word] for word in counts if word not in _STOP_WORDS and not word.isdigit()}
    )
    return {word: float(count) for word, count in content_counts.most_common(max_count)}


def compute_word_z_scores(first: Counter[str], second: Counter[str]) -> pd.DataFrame:
    """Return the z-score `z` of each `word`, highest first; a positive one favours `first`.

    It is that of the log-odds ratio between the counts `first` and `second`, under a Dirichlet
    prior from both.
    """
    table = pd.DataFrame(
        {"first": pd.Series(first), "second": pd.Series(second)}, dtype=float
    ).fillna(0)
    prior = table.sum(axis=1) / table.sum(axis=None) * _PRIOR_WORD_COUNT
    smoothed = table.add(prior, axis=0)
    log_odds = (smoothed / (smoothed.sum() - smoothed + 1)).apply(np.log)
    table["z"] = (log_odds["first"] - log_odds["second"]) / np.sqrt((1 / smoothed).sum(axis=1))
    return table.rename_axis("word").reset_index().sort_values("z", ascending=False, kind="stable")


def find_posts_with_phrase(posts: pd.DataFrame, query: str) -> pd.DataFrame:
    """Return the `posts` whose normalised text, `clean`, has the word or phrase `query`.

    `query` is normalised as the posts were, so case, spacing and the form of an apostrophe do not
    matter. It matches whole words, also within a cashtag, a hashtag or a possessive.
    """
    phrase = (normalise_text(query) or query.strip()).lower()
    if not phrase:
        return posts.iloc[:0]
    start, end = (r"\b" if re.match(r"\w", edge) else "" for edge in (phrase[0], phrase[-1]))
    pattern = re.compile(f"{start}{re.escape(phrase)}{end}")
    return posts.loc[[bool(pattern.search(text.lower())) for text in posts["clean"].tolist()]]


def compute_style_rates(posts: pd.DataFrame, classes: pd.Series) -> pd.DataFrame:
    """Return the share of `posts` with each style feature, in a column for each of `classes`."""
    texts = posts["clean"].tolist()
    features = {
        name: [bool(pattern.search(text)) for text in texts]
        for name, pattern in _STYLE_PATTERNS.items()
    }
    return pd.DataFrame(features, index=posts.index).groupby(classes).mean().T
