"""Measure throughput and latency beside DeBERTa-base in PyTorch, on the same posts."""

import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd

from detector.analysis.linguistics import lexical
from detector.analysis.linguistics.parts_of_speech import count_tags
from detector.analysis.linguistics.tagger import find_tagger, load_tagger
from detector.common.paths import ASSETS_DIRECTORY, MODELS_DIRECTORY
from detector.ingest import read_posts
from detector.models.manifest import SHIPPED_MODELS
from detector.models.transformer.devices import select_device
from detector.reporting.word_clouds import render_word_cloud
from detector.scoring.detector import Detector
from detector.text.normalise import normalise_text
from detector.training.corpus import load_corpus

_REFERENCE_POST_COUNT = 1024
_LATENCY_POST_COUNT = 15
_TAGGED_POST_COUNT = 10_000
_RUN_COUNT = 5
_REFERENCE_CONFIG: dict[str, Any] = {
    "relative_attention": True,
    "pos_att_type": ["c2p", "p2c"],
    "position_biased_input": False,
}


def measure_speed(
    data: str | None, device: str | None, log: Callable[[str], None]
) -> dict[str, Any]:
    """Time the shipped models on `device` with the `wild` split of the corpus `data`.

    Without a corpus, the example posts are used. Progress goes to `log`.
    """
    posts, device = _load_texts(data), select_device(device)
    shuffled = posts.sample(frac=1, random_state=0).tolist()
    log("Timing DeBERTa-base in fp32 PyTorch")
    reference = _measure_reference_throughput(shuffled[:_REFERENCE_POST_COUNT], device)
    results: dict[str, Any] = {
        "machine": f"{platform.machine()}, {os.process_cpu_count()} cores, {device}",
        "posts": len(posts),
        "reference_posts_per_second": reference,
    }
    for name in SHIPPED_MODELS:
        log(f"Timing {name}")
        detector = Detector.load(name, device=device, on_note=log)
        if detector.info.name != name:  # its base is missing
            continue
        latencies = _time_single_posts(detector, shuffled[:500])
        rate = len(posts) / _time_command(name, device, posts.tolist(), run_count=1)
        results[name] = {
            "bulk_posts_per_second": rate,
            "times_the_reference": rate / reference,
            "five_posts_command_seconds": _time_command(name, device, shuffled[:5], _RUN_COUNT),
            "one_post": latencies,
        }
        if device != "cpu":  # starting a GPU takes longer than scoring on it
            score = partial(detector.score, shuffled, on_note=lambda _: None)
            seconds = statistics.median(_time_call(score) for _ in range(_RUN_COUNT))
            results[name]["warm_posts_per_second"] = len(posts) / seconds
    if find_tagger():
        log("Timing parts of speech and word clouds")
        texts = shuffled[:_TAGGED_POST_COUNT]
        results["linguistics"] = {
            "posts": len(texts),
            "loading_seconds": _time_call(load_tagger),
            "seconds": _time_call(partial(_run_linguistics, texts)),
        }
    return results


def _load_texts(data: str | None) -> pd.Series[str]:
    if not (data or os.environ.get("FINTWEET_CORPUS")):
        return read_posts(ASSETS_DIRECTORY / "examples.csv")["text"]
    corpus = load_corpus(data)
    wild = corpus["text"][corpus["split"] == "wild"]
    return wild if len(wild) else corpus["text"]


def _time_call(function: Callable[[], object]) -> float:
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def _measure_reference_throughput(texts: Sequence[str], device: str) -> float:
    """Random weights, length-sorted batches of 32, and no time for start-up or reading."""
    import torch
    from tokenizers import Tokenizer
    from transformers import DebertaConfig, DebertaForSequenceClassification

    from detector.models.transformer.network import pad_token_ids

    # RoBERTa's vocabulary is DeBERTa-base's too.
    tokenizer = Tokenizer.from_file(str(MODELS_DIRECTORY / "deberta" / "tokenizer.json"))
    config = DebertaConfig(vocab_size=tokenizer.get_vocab_size(), **_REFERENCE_CONFIG)
    network: Any = DebertaForSequenceClassification(config)
    network.eval().to(device)
    rows = sorted((tokenizer.encode(normalise_text(text)).ids[:512] for text in texts), key=len)

    def run_batches(stop: int) -> None:
        with torch.inference_mode():
            for start in range(0, stop, 32):
                network(*pad_token_ids(rows[start : start + 32], device)).logits.cpu()

    run_batches(1)
    return len(rows) / _time_call(partial(run_batches, len(rows)))


def _time_command(model: str, device: str, texts: Sequence[str], run_count: int) -> float:
    """Return the median seconds from launch to exit of `score`, with CSV in and out."""
    command = [sys.executable, "-m", "detector", "score", "-", "--model", model, "--device", device]
    content = pd.DataFrame({"text": texts}).to_csv(index=False).encode()
    run = partial(subprocess.run, command, input=content, check=True, capture_output=True)
    return statistics.median(_time_call(run) for _ in range(run_count))


def _time_single_posts(detector: Detector, texts: Sequence[str]) -> dict[str, Any]:
    """Medians once warm, by the stage that scores the post."""
    scored = detector.score(texts, on_note=lambda _: None).dropna(subset="p_ai")
    timings = {}
    for stage, stage_posts in scored.groupby("model"):
        posts = stage_posts["text"][:_LATENCY_POST_COUNT].tolist()
        detector.explain(posts[0])
        timings[str(stage)] = {
            f"{name}_seconds": statistics.median(
                _time_call(partial(function, text)) for text in posts
            )
            for name, function in (("score", detector.score), ("explain", detector.explain))
        }
    return timings


def _run_linguistics(texts: Sequence[str]) -> None:
    clean = [normalise_text(text) for text in texts]
    count_tags(clean)
    for offset in range(3):  # a page draws three clouds
        weights = lexical.find_common_words(lexical.count_document_frequencies(clean[offset::3]))
        render_word_cloud(weights, dict.fromkeys(weights, "black"))
