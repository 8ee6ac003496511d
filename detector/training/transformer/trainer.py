"""Train a transformer recipe and store its weights."""

import re
from dataclasses import asdict
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from detector.common.files import compute_sha256
from detector.common.statistics import FloatArray
from detector.models.manifest import ModelDirectory
from detector.models.registry import load_classifier
from detector.models.transformer.base_download import BaseCheckpoint
from detector.models.transformer.devices import select_device
from detector.models.transformer.weights import load_weights, save_weights
from detector.models.transformer.windows import WindowTokenizer
from detector.training.job import TrainingJob
from detector.training.sampling import draw_posts
from detector.training.transformer.backbone import Backbone, load_backbone
from detector.training.transformer.finetune import finetune_network
from detector.training.transformer.input_means import compute_input_means
from detector.training.transformer.objective import Targets

_WEIGHTS_FILENAME = "weights.safetensors"
# The parameters that an adapter model stores; the rest come from its base.
_ADAPTER_PARAMETER = re.compile(r"^head\.|\.rel_embeddings\.|\.(up|down)$")
_INPUT_MEAN_POSTS = 32
_SCORING_CHUNK_SIZE = 8192
_EASY_LOG_ODDS = 2.2


def fit_backbone(job: TrainingJob, drawn: pd.DataFrame) -> Backbone:
    """Fine-tune the backbone of `job`'s recipe on the posts `drawn` by `draw_posts`."""
    recipe, device = job.recipe, select_device(job.device)
    initial = job.open_last_stage(recipe.continue_from) if recipe.continue_from else None
    initial_weights = load_weights(initial.path / _WEIGHTS_FILENAME) if initial else None
    backbone = load_backbone(recipe, len(job.classes), initial_weights)
    rows = WindowTokenizer(backbone.tokenizer, recipe.window).encode_first_windows(
        drawn["clean"].tolist()
    )
    job.log(f"Training on {len(rows):,} posts, on {device}")
    targets = _build_targets(job, drawn)
    finetune_network(backbone.network, rows, targets, recipe, device, job.checkpoint, job.log)
    return backbone


def _build_targets(job: TrainingJob, drawn: pd.DataFrame) -> Targets:
    recipe, classes = job.recipe, torch.tensor(job.encode_targets(drawn))
    p_ai = (classes > 0) * (1 - recipe.label_smoothing) + recipe.label_smoothing / 2
    if recipe.teacher and recipe.teacher_weight:
        job.log(f"Scoring {len(drawn):,} posts with the teacher, {recipe.teacher}")
        log_odds = _score_draws(job, job.open_last_stage(recipe.teacher), drawn)
        p_ai = p_ai.lerp(torch.from_numpy(log_odds).float().sigmoid(), recipe.teacher_weight)
    return Targets(classes, p_ai, torch.tensor(drawn["family_weight"].to_numpy("float32")))


def _score_draws(job: TrainingJob, model: ModelDirectory, drawn: pd.DataFrame) -> FloatArray:
    classifier = load_classifier(model, job.device)
    chunks = batched(drawn["clean"], _SCORING_CHUNK_SIZE, strict=False)
    return np.concatenate([classifier.predict(texts).ai for texts in chunks])


def drop_easy_draws(job: TrainingJob, drawn: pd.DataFrame) -> pd.DataFrame:
    """Return `drawn` with only `easy_share` of the posts that `job`'s first stage gets right.

    Such posts teach the second stage little, and scoring one costs far less than training on it.
    """
    recipe = job.recipe
    if not recipe.first_stage or recipe.easy_share == 1:
        return drawn
    job.log(f"Scoring {len(drawn):,} posts with the first stage, {recipe.first_stage}")
    log_odds = _score_draws(job, job.open_model(recipe.first_stage), drawn)
    is_easy = np.where(drawn["label"] == "ai", log_odds, -log_odds) > _EASY_LOG_ODDS
    is_sampled = np.random.default_rng(recipe.seed).random(len(drawn)) < recipe.easy_share
    return drawn[~is_easy | is_sampled].reset_index(drop=True)


def train_transformer(job: TrainingJob) -> dict[str, Any]:
    """Train `job`'s recipe, write its files, and return the settings for its manifest."""
    drawn = drop_easy_draws(job, draw_posts(job.train, job.recipe))
    return save_backbone(job, fit_backbone(job, drawn), drawn["clean"][:_INPUT_MEAN_POSTS].tolist())


def save_backbone(job: TrainingJob, backbone: Backbone, sample_texts: list[str]) -> dict[str, Any]:
    """Write `backbone` to `job`'s directory, and return the settings for its manifest.

    `sample_texts` are typical posts, whose mean activations the int8 graph centres on.
    """
    recipe = job.recipe
    network, onnx = backbone.network.float(), recipe.as_deberta and recipe.head == "mean"
    weights = {
        name.removeprefix("encoder."): value.cpu().numpy()
        for name, value in network.state_dict().items()
        if not recipe.adapter_rank or _ADAPTER_PARAMETER.search(name)
    }
    if onnx:
        rows = WindowTokenizer(backbone.tokenizer, recipe.window).encode_first_windows(sample_texts)
        weights |= compute_input_means(network, rows)
    save_weights(weights, job.directory / _WEIGHTS_FILENAME)
    backbone.tokenizer.save(str(job.directory / "tokenizer.json"), pretty=False)
    settings = {
        "encoder": backbone.config,
        "head": recipe.head,
        "window": recipe.window,
        "onnx": onnx,
    }
    if recipe.adapter_rank and (source := backbone.source_weights):
        # In the hub's cache, a file's directory is named after its commit.
        local = Path(recipe.backbone)
        repository = str(local.resolve()) if local.is_dir() else recipe.backbone
        base = BaseCheckpoint(
            repository, source.parent.name, compute_sha256(source), backbone.source_type
        )
        settings["base"] = asdict(base)
    return settings
