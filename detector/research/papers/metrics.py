"""Compute the results file's metrics from the runs' predictions."""

import os
import platform
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from detector.analysis.evaluation.metrics import (
    compute_auc,
    compute_class_metrics,
    compute_recall_at_fpr,
    estimate_rate,
)
from detector.analysis.pan.pairs import ABSTAIN, compute_pair_probabilities, compute_pan_metrics
from detector.common.statistics import FloatArray
from detector.research.papers.runner import BenchmarkRun, Record
from detector.research.papers.samples import Sample, get_held_out_split

_RANDOM_PAIR_COUNT = 2000


def collect_results(runs: list[BenchmarkRun]) -> dict[str, Any]:
    """Return the contents of the results file for `runs`."""
    by_row: dict[str, dict[str, list[BenchmarkRun]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        by_row[run.table][run.row.title].append(run)
    samples = {run.table: run.sample for run in runs}
    tables = {
        table: _describe_sample(samples[table])
        | {"rows": [_summarise_seeds(seeds) for seeds in rows.values()]}
        for table, rows in by_row.items()
    }
    return {"sizes": asdict(runs[0].sizes), "machine": _describe_machine(), "tables": tables}


def _describe_sample(sample: Sample) -> dict[str, Any]:
    train, test = sample["train"], sample["test"]
    # Predicting from the source alone measures the topic confound.
    majority_class = train.groupby("source")["family"].agg(lambda names: names.mode()[0])
    return {
        "classes": sorted(set(train["family"]), key=lambda name: (name != "human", name)),
        "posts": {split: len(posts) for split, posts in sample.items()},
        "held_out": get_held_out_split(sample),
        "sources": train["source"].nunique(),
        "accuracy_from_source": float(
            (test["source"].map(majority_class) == test["family"]).mean()
        ),
    }


def _summarise_seeds(seeds: list[BenchmarkRun]) -> dict[str, Any]:
    run, records = seeds[0], [seed.load_record() for seed in seeds]
    row = {key: value for key, value in asdict(run.row).items() if value}
    if failed := [record for record in records if "not_run" in record]:
        return row | failed[0]
    row |= {key: value for key, value in records[0].items() if key != "answers"}
    if run.table == "detection":
        return row | _compute_detection_metrics(run.sample, records[0], run.get_pair_confidence())
    for split in records[0]["answers"]:
        truth = run.sample[split]["family"]
        by_seed = [
            _compute_classification_metrics(truth, record["answers"][split]) for record in records
        ]
        row[split] = pd.DataFrame(by_seed).mean().to_dict()
        if len(by_seed) > 1:
            row[split]["accuracy_by_seed"] = [metrics["accuracy"] for metrics in by_seed]
    return row


def _compute_classification_metrics(truth: pd.Series, answers: Any) -> dict[str, float]:
    predicted = pd.Series(answers, index=truth.index)
    accuracy = estimate_rate(truth == predicted)
    # A class that is never predicted has no precision, and counts as 0.
    macro = compute_class_metrics(truth, predicted).fillna(0).mean()
    return {
        "accuracy": accuracy["value"],
        "accuracy_low": accuracy["low"],
        "accuracy_high": accuracy["high"],
    } | {name: float(macro[name]) for name in ("precision", "recall", "f1")}


def _compute_detection_metrics(sample: Sample, record: Record, confidence: float) -> dict[str, Any]:
    odds = {split: np.array(answers) for split, answers in record["answers"].items()}
    is_ai = {split: (sample[split]["label"] == "ai").to_numpy() for split in odds}
    metrics: dict[str, Any] = {}
    for split in odds.keys() - {"rewrites"}:
        auc = compute_auc(is_ai[split], odds[split])
        predicted = np.where(odds[split] > 0, "ai", "human")
        metrics[split] = _compute_classification_metrics(sample[split]["label"], predicted) | {
            "auc": auc,
            "auc_margin": _compute_auc_margin(auc, len(predicted) // 2),
            "recall_at_1_percent": compute_recall_at_fpr(is_ai[split], odds[split]),
        }
    rng, split = np.random.default_rng(0), get_held_out_split(sample)
    human, ai = (
        rng.choice(odds[split][is_ai[split] == label], _RANDOM_PAIR_COUNT)
        for label in (False, True)
    )
    metrics["random_pairs"] = _compute_pair_metrics(human, ai, confidence)
    if "rewrites" in odds:
        originals, rewrites = np.split(odds["rewrites"], 2)
        metrics["rewrite_pairs"] = _compute_pair_metrics(originals, rewrites, confidence)
    return dict(sorted(metrics.items()))


def _compute_pair_metrics(
    human: FloatArray, ai: FloatArray, confidence: float
) -> dict[str, float | None]:
    """Each pair is asked in both orders, as F1 and F0.5u are not symmetric."""
    truth = np.repeat([True, False], len(human))
    answers, forced = (
        compute_pair_probabilities(np.r_[ai, human], np.r_[human, ai], threshold)
        for threshold in (confidence, ABSTAIN)
    )
    return compute_pan_metrics(truth, answers) | {
        "pairs": len(human),
        "abstained": float(np.mean(answers == ABSTAIN)),
        "c@1_always_answering": compute_pan_metrics(truth, forced)["c@1"],
    }


def _compute_auc_margin(auc: float, class_size: int) -> float:
    """Half of Hanley and McNeil's 95% interval, for `class_size` posts of either label."""
    variance_term = auc / (2 - auc) + 2 * auc**2 / (1 + auc) - 2 * auc**2
    return float(
        1.96 * np.sqrt(max(auc * (1 - auc) + (class_size - 1) * variance_term, 0)) / class_size
    )


def _describe_machine() -> str:
    name, cpuinfo = platform.processor() or platform.machine(), Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else []:
        name = line.partition(":")[2].strip() if line.startswith("model name") else name
    cores = os.process_cpu_count()
    return f"{name}, {cores} logical core{'s' * (cores != 1)}"
