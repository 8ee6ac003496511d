"""The fixed, balanced samples that every model of a table is trained and scored on."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from detector.common.exceptions import InputError
from detector.common.files import compute_sha256, write_atomically
from detector.common.paths import resolve_corpus_path
from detector.research.papers.sizes import SampleSizes
from detector.training.corpus import UNKNOWN_FAMILY, load_corpus, select_scorable

type Sample = dict[str, pd.DataFrame]
"""Posts by split. `rewrites` holds originals in its first half and their rewrites in its second."""

_PAPER_FAMILIES = ("human", "llama", "phi", "gemma", "qwen", "mistral", "llava")
_QUILLBOT_FAMILIES = ("human", "gpt", "chatgpt", "quillbot")
_STANDARD_SPLITS = ("train", "val", "test")
_COLUMNS = ["text", "clean", "label", "family", "source", "group", "split"]


def load_samples(
    data: str | Path | None, sizes: SampleSizes, work_directory: Path
) -> dict[str, Sample]:
    """Return each table's sample of `sizes` from the corpus `data`.

    Samples are cached in `work_directory`, so that a resumed run sees the same posts.
    """
    file = resolve_corpus_path(data)
    if not file.is_file():
        raise InputError(f"The labelled posts {file} do not exist.")
    sampling_sizes = replace(sizes, epochs=0, grid_points=0)
    key = hashlib.sha256(f"{compute_sha256(file)}{sampling_sizes}".encode()).hexdigest()[:8]
    if not (cache_path := work_directory / f"samples-{key}.parquet").exists():
        parts = [
            posts[_COLUMNS].assign(table=table, part=part)
            for table, sample in draw_samples(load_corpus(file), sizes).items()
            for part, posts in sample.items()
        ]
        try:
            work_directory.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot create the directory {work_directory}: {error.strerror}."
            ) from error
        with write_atomically(cache_path) as output:
            pd.concat(parts).to_parquet(output, index=False)
    return {
        str(table): {
            str(part): posts.reset_index(drop=True) for part, posts in subset.groupby("part")
        }
        for table, subset in pd.read_parquet(cache_path).groupby("table")
    }


def draw_samples(corpus: pd.DataFrame, sizes: SampleSizes) -> dict[str, Sample]:
    """Draw a sample of `sizes` for each table whose classes `corpus` has."""
    corpus = corpus.sample(frac=1, random_state=0)
    samples = {"detection": _draw_detection_sample(corpus, sizes)}
    for split in _STANDARD_SPLITS:
        if split not in samples["detection"]:
            raise InputError(f"The {split} split needs both human and AI posts.")

    paraphrased = corpus["source"].isin(corpus["source"][corpus["family"] == "quillbot"].unique())
    for table, posts in {
        "families": corpus[corpus["family"].isin(_PAPER_FAMILIES)],
        "quillbot": corpus[paraphrased & corpus["family"].isin(_QUILLBOT_FAMILIES)],
    }.items():
        sample = _draw_balanced_splits(posts, dict.fromkeys(_STANDARD_SPLITS, sizes.class_posts))
        if posts["family"].nunique() > 2 and len(sample) == len(_STANDARD_SPLITS):
            samples[table] = sample
    if "quillbot" in samples:
        samples["windows"] = samples["quillbot"]
    return samples


def get_held_out_split(sample: Sample) -> str:
    """Return the split of `sample` from which pairs are drawn."""
    return "shift" if "shift" in sample else "test"


def _draw_detection_sample(corpus: pd.DataFrame, sizes: SampleSizes) -> Sample:
    corpus = corpus.assign(family=np.where(corpus["label"] == "human", "human", UNKNOWN_FAMILY))
    totals = {"train": sizes.posts, "val": sizes.val_posts}
    totals |= dict.fromkeys(("test", "shift", "wild"), sizes.eval_posts)
    sample = _draw_balanced_splits(
        corpus, {split: -(-total // 2) for split, total in totals.items()}
    )
    if {"id", "original_id"} <= set(corpus):
        rewrites = _draw_rewrites(
            corpus[corpus["split"] == get_held_out_split(sample)], sizes.rewrites
        )
        sample |= {"rewrites": rewrites} if len(rewrites) else {}
    return sample


def _draw_balanced_splits(posts: pd.DataFrame, limits: dict[str, int]) -> Sample:
    """Draw up to `limits` posts per class from each split that has every class."""
    sample = {}
    for split, limit in limits.items():
        subset = posts[posts["split"] == split]
        # Screening the whole corpus would take longer than most of the models.
        subset = select_scorable(subset.groupby("family").head(2 * limit) if limit else subset)
        subset = subset.drop_duplicates("clean")
        counts = subset["family"].value_counts()
        if len(subset) and len(counts) == posts["family"].nunique():
            class_size = min(counts.min(), limit or len(subset))
            sample[split] = subset.groupby("family").head(class_size).reset_index(drop=True)
    return sample


def _draw_rewrites(posts: pd.DataFrame, limit: int) -> pd.DataFrame:
    is_rewrite = (posts["label"] == "ai") & (posts["original_id"] != "")
    if "task" in posts:  # these answer or imitate their original, and do not restate it
        is_rewrite &= ~posts["task"].str.contains("reply|comment|inspired|imitate")
    rewrites = select_scorable(posts[is_rewrite]).drop_duplicates("original_id")
    is_original = (posts["label"] == "human") & posts["id"].isin(rewrites["original_id"])
    originals = (
        select_scorable(posts[is_original]).drop_duplicates("id").set_index("id", drop=False)
    )
    rewrites = rewrites[rewrites["original_id"].isin(originals.index)].iloc[: limit or None]
    return pd.concat([originals.loc[rewrites["original_id"]], rewrites], ignore_index=True)
