"""Measure adaptation on `wild`: fit on some of a source's posts, and score the rest."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from detector.common.exceptions import InputError
from detector.models.calibration import DEFAULT_STRICTNESS
from detector.scoring.detector import Detector
from detector.training.adaptation.adapt import adapt_model, flag_before_and_after
from detector.training.adaptation.anchors import encode_posts
from detector.training.corpus import select_scorable

LABELLED_POST_COUNT = 200
_MIN_REMAINING_POSTS = 40


def measure_adaptation(
    detector: Detector,
    corpus: pd.DataFrame,
    log: Callable[[str], None],
    max_source_posts: int | None = None,
) -> list[dict[str, Any]]:
    """Adapt `detector` to each large AI source of `corpus`'s `wild` split, and return the rates.

    `max_source_posts` samples each label of each source. `log` receives progress messages.
    """
    posts = corpus[corpus["split"] == "wild"].sample(frac=1, random_state=0)
    posts = select_scorable(posts.groupby(["source", "label"]).head(max_source_posts or len(posts)))
    if not (samples := list(_generate_samples(posts))):
        minimum = LABELLED_POST_COUNT + _MIN_REMAINING_POSTS
        raise InputError(f"No source of the wild split has {minimum} AI posts.")
    log(f"{detector.info.name}: scoring {len(posts):,} wild posts")
    encoded = encode_posts(detector.classifier, posts["clean"].tolist())
    results = []
    for source, sample in samples:
        started = time.process_time()
        adaptation = adapt_model(detector, sample.assign(author=sample["group"]))
        cpu_seconds = time.process_time() - started
        probe_log_odds = adaptation.probe.compute_log_odds(
            encoded.states, encoded.compute_log_odds(detector.calibration)
        )
        before, after = flag_before_and_after(
            encoded, probe_log_odds, detector.calibration, DEFAULT_STRICTNESS
        )
        rest = posts.assign(before=before, after=after)[~posts["clean"].isin(sample["clean"])]
        ai = rest[(rest["label"] == "ai") & (rest["source"] == source)][["before", "after"]]
        human = rest[rest["label"] == "human"]
        by_source = human.groupby("source")[["before", "after"]].mean()
        results.append(
            {
                "source": source,
                "labelled": sample["label"].value_counts().to_dict(),
                "remaining_ai_posts": len(ai),
                "missed": (1 - ai.mean()).to_dict(),
                "humans_accused": human[["before", "after"]].mean().to_dict(),
                "humans_accused_by_source": by_source.to_dict("index"),
                "cpu_seconds": cpu_seconds,
            }
        )
    return results


def _generate_samples(posts: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each large source's AI sample, then a half-human one if it has human posts."""
    half = LABELLED_POST_COUNT // 2
    for source, rows in posts.groupby("source"):
        ai = rows[rows["label"] == "ai"]
        if len(ai) >= LABELLED_POST_COUNT + _MIN_REMAINING_POSTS:
            yield str(source), ai.head(LABELLED_POST_COUNT)
            if len(rows) - len(ai) >= half:
                yield str(source), rows.groupby("label").head(half)
