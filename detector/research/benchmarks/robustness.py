"""What cheap edits to a post, and int8 arithmetic, do to its verdict."""

import random
from dataclasses import replace
from typing import Any

import pandas as pd

from detector.analysis.evaluation.metrics import compute_auc, estimate_rate
from detector.models.registry import load_classifier
from detector.research.benchmarks.edits import build_edits
from detector.scoring.detector import Detector
from detector.text.preparation import detect_obfuscation

SAMPLE_SIZE = 1000


def _sample_posts(posts: pd.DataFrame, size: int) -> pd.DataFrame:
    return posts.sample(min(size, len(posts)), random_state=0).reset_index(drop=True)


def measure_edit_effects(detector: Detector, posts: pd.DataFrame) -> dict[str, Any]:
    """Apply each edit to a sample of `posts`, and return its rates under `detector`.

    `posts` has the columns `text`, `label` and `verdict`. Of the AI posts that were caught before
    an edit, `still_caught` is the share caught after it and `marked` the share shown as disguised.
    """
    sample, rng = _sample_posts(posts, SAMPLE_SIZE), random.Random(0)
    is_ai, is_human = sample["label"] == "ai", sample["label"] == "human"
    was_caught = is_ai & (sample["verdict"] == "ai")
    edits = build_edits(sample["text"][is_human].tolist())
    # One batch, so that the many edits that leave the prepared text unchanged are scored once.
    edited = pd.DataFrame(
        {name: [edit(text, rng) for text in sample["text"]] for name, edit in edits.items()}
    )
    scored = detector.score(edited.to_numpy().ravel().tolist(), on_note=lambda _: None)
    verdicts = pd.DataFrame(scored["verdict"].to_numpy().reshape(edited.shape), columns=list(edits))
    return {
        name: {
            "changed": estimate_rate(verdicts[name] != sample["verdict"]),
            "ai_caught": estimate_rate(verdicts[name][is_ai] == "ai"),
            "humans_accused": estimate_rate(verdicts[name][is_human] == "ai"),
            "still_caught": estimate_rate(verdicts[name][was_caught] == "ai"),
            "marked": estimate_rate(edited[name][was_caught].map(detect_obfuscation).astype(bool)),
        }
        for name in edits
    }


def measure_quantisation_error(detector: Detector, posts: pd.DataFrame) -> dict[str, Any] | None:
    """Compare the verdicts in a sample of `posts` with those of `detector` in fp32 PyTorch."""
    if "int8" not in detector.classifier.device:
        return None
    sample = _sample_posts(posts[posts["p_ai"].notna()], SAMPLE_SIZE)
    fp32_detector = replace(
        detector, classifier=load_classifier(detector.directory, "cpu", int8=False)
    )
    fp32_results = fp32_detector.score(sample["text"], on_note=lambda _: None)
    is_ai = sample["label"] == "ai"
    return {
        "auc_int8": compute_auc(is_ai, sample["p_ai"]),
        "auc_fp32": compute_auc(is_ai, fp32_results["p_ai"]),
        "changed": estimate_rate(fp32_results["verdict"] != sample["verdict"]),
    }
