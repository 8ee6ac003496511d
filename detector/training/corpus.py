"""Labelled posts for training and measuring: the project's corpus, or any labelled file."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd

from detector.common.exceptions import InputError
from detector.common.paths import resolve_corpus_path
from detector.ingest import read_table
from detector.ingest.schema.columns import find_columns
from detector.ingest.schema.labels import normalise_class_name, parse_labels
from detector.text.preparation import prepare_post
from detector.training.recipe import Recipe

WRITTEN_POSTS_PATH = Path(__file__).with_name("written_posts.csv")
SPLITS = ("train", "val", "test", "shift", "wild")
# A class becomes the column p_<class>, so it cannot be called "ai".
UNKNOWN_FAMILY = "other"
_MAX_CALIBRATION_POSTS = 1500  # for each source and label


def load_corpus(
    path: str | Path | None = None, shares: tuple[float, float, float] = (0.7, 0.15, 0.15)
) -> pd.DataFrame:
    """Read `path`, and fill in `text`, `label`, `family`, `source`, `group` and `split`.

    `shares` gives the sizes of train, val and test for a file without a `split` column.
    """
    file = resolve_corpus_path(path)
    table = read_table(file)
    table = table.rename(columns=lambda name: name.strip().lower())
    columns = find_columns(table)
    label = next((n for n in ("family", columns.label, "label", "class") if n in table), None)
    if label is None:
        raise InputError(f"{file.name} has no label column. Add one named label or family.")
    posts = table.assign(text=table[columns.text], family=_parse_classes(table[label]))
    posts = posts[posts["family"] != ""].reset_index(drop=True)
    posts["label"] = np.where(posts["family"] == "human", "human", "ai")
    if posts["label"].nunique() < 2:
        raise InputError(f"The column {label} of {file.name} must mark both human and AI posts.")
    if "source" not in posts:
        posts["source"] = file.stem
    if "group" not in posts:
        posts["group"] = ""
    # Copies of one text must not straddle two splits.
    posts["group"] = posts["group"].where(posts["group"] != "", posts["text"])
    if "split" not in posts:
        posts["split"] = _split_groups(posts["group"], shares)
    posts["split"] = posts["split"].str.lower().replace({"validation": "val", "dev": "val"})
    if unknown := set(posts["split"]) - set(SPLITS):
        raise InputError(f"Unknown split {min(unknown)!r}. Use {', '.join(SPLITS)}.")
    return posts


def load_credits(path: str | Path | None = None) -> pd.DataFrame | None:
    """Read the `sources.csv` of the corpus directory `path`, if it has one."""
    file = resolve_corpus_path(path)
    credits = file.with_name("sources.csv")
    return read_table(credits) if file.name == "posts.parquet" and credits.exists() else None


def select_scorable(posts: pd.DataFrame) -> pd.DataFrame:
    """Return the `posts` that the product would score, with the scored text as `clean`."""
    prepared = [prepare_post(text) for text in posts["text"]]
    posts = posts.assign(clean=[post.text for post in prepared])
    return posts.loc[[not post.unscored_reason for post in prepared]].reset_index(drop=True)


def select_training_posts(corpus: pd.DataFrame, recipe: Recipe) -> pd.DataFrame:
    """Return the distinct scorable posts of `corpus` that `recipe` may be fitted on."""
    train = corpus[(corpus["split"] == "train") & ~corpus["source"].isin(recipe.holdout_sources)]
    if recipe.written_posts:
        written = pd.read_csv(WRITTEN_POSTS_PATH, dtype=str)
        source = "written:" + written["source"]
        written = written.assign(family=UNKNOWN_FAMILY, source=source, group=written["text"])
        train = pd.concat([train, written], ignore_index=True)
    train = select_scorable(train)
    # A "rewrite" that equals a human post teaches the model to accuse that human.
    copied = (train["label"] == "ai") & train["clean"].isin(
        train["clean"][train["label"] == "human"]
    )
    return train[~copied].drop_duplicates("clean").reset_index(drop=True)


def select_calibration_posts(corpus: pd.DataFrame, recipe: Recipe) -> pd.DataFrame:
    """Return scorable posts of `recipe`'s held-out sources, or else of `corpus`'s `val` split."""
    posts = corpus[
        corpus["split"].isin(("train", "val")) & corpus["source"].isin(recipe.holdout_sources)
    ]
    if posts.empty:  # a shipped recipe on another corpus, or none is held out
        return select_scorable(corpus[corpus["split"] == "val"])
    if missing := set(recipe.holdout_sources) - set(posts["source"]):
        raise InputError(f"holdout_sources names {min(missing)}, which train and val lack.")
    posts = sort_by_group(posts).groupby(["source", "label"]).head(_MAX_CALIBRATION_POSTS)
    return select_scorable(posts)


def sort_by_group(posts: pd.DataFrame) -> pd.DataFrame:
    """Order `posts` by a hash of `group`, so that a prefix is a sample of whole groups."""
    hashes = pd.util.hash_pandas_object(posts["group"], index=False)
    return posts.iloc[np.argsort(hashes.to_numpy(), kind="stable")]


def has_known_family(classes: pd.Series[str]) -> pd.Series[bool]:
    """Return whether each of `classes` is a recorded model family."""
    return ~classes.isin(("human", UNKNOWN_FAMILY))


def list_class_names(train: pd.DataFrame) -> list[str]:
    """Return the classes of the posts `train`, with `human` first."""
    return ["human", *sorted(set(train["family"]) - {"human"})]


def _parse_classes(labels: pd.Series[str]) -> pd.Series[str]:
    """Human in any spelling is `human`, and a model keeps the name that the user gave it."""
    spellings = pd.Series(labels.unique())
    parsed = parse_labels(spellings)
    names = spellings.map(normalise_class_name)
    names = names.mask((parsed["label"] == "ai") & parsed["family"].isna(), UNKNOWN_FAMILY)
    names = names.mask(parsed["label"] == "human", "human")
    return labels.map(dict(zip(spellings, names, strict=True)))


def _split_groups(groups: pd.Series[str], shares: tuple[float, float, float]) -> pd.Series[str]:
    shuffled = sorted(set(groups), key=lambda group: hashlib.sha256(group.encode()).digest())
    edges = np.cumsum(shares[:2]) / sum(shares) * len(shuffled)
    split = np.searchsorted(edges, np.arange(len(shuffled)) + 0.5)
    return groups.map({group: SPLITS[at] for group, at in zip(shuffled, split, strict=True)})
