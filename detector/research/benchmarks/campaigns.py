"""The planted-campaign benchmark: accounts found, bystanders named, CPU time and memory."""

import logging
import multiprocessing
import os
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, wait
from typing import Any

import numpy as np
import pandas as pd
import psutil

from detector.analysis.campaigns.findings import Findings
from detector.common.paths import MODELS_DIRECTORY
from detector.ingest.dataset import InputDataset
from detector.ingest.schema.columns import find_columns
from detector.models.calibration import Calibration
from detector.research.benchmarks.campaign_feeds import START, FeedGenerator, Post, TextPools
from detector.research.benchmarks.campaign_plants import (
    HELD_OUT_CAMPAIGNS,
    TUNING_CAMPAIGNS,
    plant_campaign,
)
from detector.research.benchmarks.writers import measure_writer_comparison
from detector.scoring.batch import Batch
from detector.scoring.verdicts import ModelInfo

logger = logging.getLogger(__name__)

MIN_FOUND_RATE, MAX_BYSTANDER_RATE = 0.9, 0.01
MAX_CPU_SECONDS, MAX_MEMORY_BYTES, TARGET_POST_COUNT = 15, 10**9, 200_000
MAX_GROWTH = 6  # in CPU time, for four times the posts
MIN_WRITER_PRECISION = 0.9
FIRST_SEED = 2000  # lower seeds were used to choose the method's rules and constants
_SCALE_SEED = 1000
_POST_COUNTS, _DAY_COUNTS = (600, 2000, 8000), (14, 7, 30, 3)
_CAMPAIGNS = TUNING_CAMPAIGNS | HELD_OUT_CAMPAIGNS
_CAMPAIGNS_PER_FEED = 3
_MEMORY_SAMPLE_SECONDS = 0.01


def run_campaign_benchmark(
    corpus: pd.DataFrame, feed_count: int = 10, scale_post_count: int = TARGET_POST_COUNT
) -> dict[str, Any]:
    """Measure ring detection on `feed_count` feeds drawn from `corpus`, with and without campaigns.

    CPU time and memory are measured on `scale_post_count` posts and on a quarter of them;
    0 skips both. The same-writer comparison is measured on the `wild` split.
    `passed` tells whether every target was met.
    """
    pools = TextPools.from_corpus(corpus)
    result = _measure_detection(pools, feed_count)
    passed = (
        result["found_rate"] >= MIN_FOUND_RATE
        and result["bystander_rate"] <= MAX_BYSTANDER_RATE
        and result["organic_rings"] == 0
    )
    if writers := measure_writer_comparison(corpus[corpus["split"] == "wild"]):
        result["same_writer"] = writers
        passed &= writers["precision"] >= MIN_WRITER_PRECISION
    if scale_post_count:
        quarter = result["quarter_scale"] = _measure_scale(pools, scale_post_count // 4)
        scale = result["scale"] = _measure_scale(pools, scale_post_count)
        result["growth"] = scale["cpu_seconds"] / quarter["cpu_seconds"]
        passed &= result["growth"] <= MAX_GROWTH
        allowance = max(scale_post_count / TARGET_POST_COUNT, 1)
        passed &= scale["cpu_seconds"] <= MAX_CPU_SECONDS * allowance
        passed &= scale["peak_bytes"] <= MAX_MEMORY_BYTES * allowance
    return result | {"passed": passed}


def build_batch(posts: list[Post]) -> Batch:
    """Return `posts` as a batch with random scores, since rings do not depend on a model."""
    table = pd.DataFrame(posts, columns=["author", "time", "text"])
    table["time"] = START + pd.to_timedelta(table["time"].astype(int), unit="s")
    table = table.astype("str")
    raw = np.random.default_rng(0).normal(-2, 3, len(table))
    scores = pd.DataFrame({"raw": raw, "stage": 0, "words": 20, "unscored": "", "p_other": 1.0})
    model = ModelInfo("random", "", ["human", "other"], ["random"])
    calibration = Calibration.load(MODELS_DIRECTORY / "fast" / "calibration.json")
    return Batch(InputDataset(table, {}), find_columns(table), scores, model, calibration)


def _measure_detection(pools: TextPools, feed_count: int) -> dict[str, Any]:
    planted_counts: Counter[str] = Counter()
    found_counts: Counter[str] = Counter()
    organic_rings = bystander_count = named_count = 0
    names = list(_CAMPAIGNS)
    for index in range(feed_count):
        logger.info("Feed %d of %d", index + 1, feed_count)
        feed = FeedGenerator(pools, _DAY_COUNTS[index % len(_DAY_COUNTS)], FIRST_SEED + index)
        organic = feed.generate_organic_posts(_POST_COUNTS[index % len(_POST_COUNTS)])
        organic_rings += len(Findings(build_batch(organic)).rings)
        chosen = [names[(index * 3 + step) % len(names)] for step in range(_CAMPAIGNS_PER_FEED)]
        campaigns = {name: plant_campaign(feed, name, _CAMPAIGNS[name]) for name in chosen}
        posts = [*organic, *(post for own in campaigns.values() for post in own)]
        found = _get_ring_accounts(Findings(build_batch(posts)))
        for name, own in campaigns.items():
            planted_counts[name] += len(_get_authors(own))
            found_counts[name] += len(_get_authors(own) & found)
        bystander_count += len(_get_authors(organic))
        named_count += len(_get_authors(organic) & found)
    return {
        "feeds": feed_count,
        "planted_accounts": planted_counts.total(),
        "found_rate": found_counts.total() / max(planted_counts.total(), 1),
        "campaigns": {
            name: {"planted": count, "found": found_counts[name]}
            | {"held_out": name in HELD_OUT_CAMPAIGNS}
            for name, count in planted_counts.items()
        },
        "bystanders": bystander_count,
        "bystanders_named": named_count,
        "bystander_rate": named_count / max(bystander_count, 1),
        "organic_rings": organic_rings,
    }


def _measure_scale(pools: TextPools, post_count: int) -> dict[str, Any]:
    """Measure all findings of one feed with every campaign, in a process without the corpus."""
    logger.info("A feed of %d posts", post_count)
    feed = FeedGenerator(pools, 14, _SCALE_SEED)
    planted = [post for item in _CAMPAIGNS.items() for post in plant_campaign(feed, *item)]
    organic = feed.generate_organic_posts(max(post_count - len(planted), 100))
    peak_bytes = 0
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        process = psutil.Process(executor.submit(os.getpid).result())
        future = executor.submit(_time_findings, organic + planted)
        while wait([future], _MEMORY_SAMPLE_SECONDS).not_done:
            peak_bytes = max(peak_bytes, process.memory_info().rss)
        times, found = future.result()
    missed = Counter(author.rpartition("_")[0] for author in _get_authors(planted) - found)
    return times | {
        "posts": len(organic) + len(planted),
        "peak_bytes": peak_bytes,
        "found_rate": 1 - missed.total() / len(_get_authors(planted)),
        "missed_accounts": dict(sorted(missed.items())),
        "bystanders": len(_get_authors(organic)),
        "bystanders_named": len(found & _get_authors(organic)),
    }


def _time_findings(posts: list[Post]) -> tuple[dict[str, float], set[str]]:
    """Return the time for all findings of `posts` after normalising them, and the ring accounts."""
    batch = build_batch(posts)
    batch.posts  # noqa: B018
    cpu_started, wall_started = time.process_time(), time.perf_counter()
    findings = Findings(batch)
    findings.to_dict()
    times = {
        "cpu_seconds": time.process_time() - cpu_started,
        "wall_seconds": time.perf_counter() - wall_started,
    }
    return times, _get_ring_accounts(findings)


def _get_authors(posts: list[Post]) -> set[str]:
    return {author for author, _, _ in posts}


def _get_ring_accounts(findings: Findings) -> set[str]:
    return {author for ring in findings.rings for author in ring.accounts}
