"""From a recipe and labelled posts to a finished model directory."""

import hashlib
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from detector.analysis.linguistics.parts_of_speech import compute_tag_profile, count_tags
from detector.analysis.linguistics.tagger import find_tagger
from detector.common.exceptions import InputError
from detector.common.files import compute_sha256
from detector.common.paths import MODELS_DIRECTORY
from detector.models.calibration_fit import fit_calibration
from detector.models.manifest import (
    CALIBRATION_FILENAME,
    MANIFEST_FILENAME,
    METRICS_FILENAME,
    PROFILES_FILENAME,
    ModelDirectory,
    write_json,
)
from detector.models.registry import load_classifier
from detector.reporting.model_card import write_model_card
from detector.training.adaptation.anchors import write_anchors
from detector.training.corpus import (
    list_class_names,
    select_calibration_posts,
    select_training_posts,
)
from detector.training.families import fit_family_parameters
from detector.training.job import TrainingJob
from detector.training.recipe import Recipe

# Named rather than imported, because each needs its own heavy libraries.
TRAINERS = {
    "transformer": "detector.training.transformer.trainer:train_transformer",
    "forest": "detector.training.classical.forest:train_forest",
    "classical": "detector.training.classical.trainer:train_classical",
}
_MIN_POSTS = 3
_MAX_PROFILED_POSTS = 3000


def print_to_stderr(message: str) -> None:
    """Print `message` to stderr without buffering."""
    print(message, file=sys.stderr, flush=True)


def train_model(
    recipe: Recipe,
    corpus: pd.DataFrame,
    output_directory: str | Path,
    *,
    device: str | None = None,
    credits: pd.DataFrame | None = None,
    log: Callable[[str], None] = print_to_stderr,
) -> ModelDirectory:
    """Train `recipe` on `corpus`, on `device`, and return the model in `output_directory`.

    That directory changes only once the new model is complete, and the same call resumes a killed
    run. `credits` describes the sources for the card, and `log` receives progress messages.
    """
    output_directory = Path(output_directory).resolve()
    if (
        output_directory.exists()
        and not (output_directory / MANIFEST_FILENAME).exists()
        and (output_directory.is_file() or any(output_directory.iterdir()))
    ):
        raise InputError(
            f"{output_directory} exists and is not a model directory. Choose another path."
        )
    if recipe.kind not in TRAINERS:
        raise InputError(f"Unknown kind {recipe.kind}. Use one of: {', '.join(TRAINERS)}.")
    posts, val = select_training_posts(corpus, recipe), select_calibration_posts(corpus, recipe)
    _check_post_counts(posts, val)

    identity = f"{recipe}{pd.util.hash_pandas_object(posts[['clean', 'family']]).sum()}"
    staging = output_directory.with_name(
        f".{output_directory.name}.{hashlib.sha256(identity.encode()).hexdigest()[:8]}"
    )
    checkpoint = staging.with_name(f"{staging.name}.checkpoint")
    job = TrainingJob(recipe, posts, val, list_class_names(posts), staging, checkpoint, device, log)
    first = _check_stage(job.open_model(recipe.first_stage), job) if recipe.first_stage else None
    staging.mkdir(parents=True, exist_ok=True)
    if not (staging / MANIFEST_FILENAME).exists():
        trainer = _copy_weights if recipe.weights_from else resolve_name(TRAINERS[recipe.kind])
        settings = trainer(job)
        checksums = {file.name: compute_sha256(file) for file in sorted(staging.iterdir())}
        record = _build_training_record(job, credits)
        ModelDirectory(
            staging, output_directory.name, recipe.kind, job.classes, checksums, settings, record
        ).write_manifest()

    log(f"Calibrating on {len(val):,} posts")
    directory = _finalise_model(ModelDirectory.open(staging), job, first)
    write_anchors(directory, pd.concat([val, corpus[corpus["split"] == "val"]]), device)
    replace_directory(directory.path, output_directory)
    checkpoint.unlink(missing_ok=True)
    return ModelDirectory.open(output_directory)


def _check_stage(stage: ModelDirectory, job: TrainingJob) -> ModelDirectory:
    if stage.classes != job.classes or stage.open_first_stage():
        raise InputError(f"The stage {stage.name} must be one model of the same classes.")
    return stage


def _copy_weights(job: TrainingJob) -> dict[str, Any]:
    source = _check_stage(job.open_last_stage(str(job.recipe.weights_from)), job)
    for filename in source.checksums:
        shutil.copyfile(source.path / filename, job.directory / filename)
    return source.settings


def _finalise_model(
    directory: ModelDirectory, job: TrainingJob, first: ModelDirectory | None
) -> ModelDirectory:
    """Add the first stage, calibration and card, scoring as the product does."""
    if first:
        directory = _attach_first_stage(first, directory, job)
    stage_count = 2 if first else 1
    scores = load_classifier(directory, job.device).predict(job.val["clean"].tolist())
    calibration = replace(
        fit_calibration(job.val, scores, directory.fingerprint, stage_count),
        basis=_describe_calibration_posts(job),
        **fit_family_parameters(job, scores, stage_count),
    )
    (directory.path / CALIBRATION_FILENAME).write_text(calibration.to_json(), encoding="utf-8")
    _write_profiles(directory, job)
    write_model_card(directory)
    return directory


def _describe_calibration_posts(job: TrainingJob) -> str:
    counts = job.val["label"].value_counts()
    source_count = len(set(job.val["source"]) & set(job.recipe.holdout_sources))
    origin = f"posts of {source_count} held-out sources" if source_count else "validation posts"
    return f"{counts['human']:,} human and {counts['ai']:,} AI {origin}"


def _attach_first_stage(
    first: ModelDirectory, directory: ModelDirectory, job: TrainingJob
) -> ModelDirectory:
    human_texts = job.val["clean"][job.val["label"] == "human"].tolist()
    scores = load_classifier(first, job.device).predict(human_texts).ai
    levels = {"gate": job.recipe.cleared_share, "ceiling": job.recipe.doubted_share}
    first_path = first.path.resolve()
    if not directory.path.parent == first_path.parent == MODELS_DIRECTORY:
        # A user's cascade keeps a copy, so that it outlives any change to the first stage.
        first_path = directory.path / "first-stage"
        shutil.copytree(first.path, first_path, dirs_exist_ok=True)
    cascade = {
        "first_stage": Path(os.path.relpath(first_path, directory.path)).as_posix(),
        "fingerprint": first.fingerprint,
        "first_weight": job.recipe.first_stage_weight,
    } | {
        name: float(np.quantile(scores, level))
        for name, level in levels.items()
        if level is not None
    }
    directory = replace(directory, settings=directory.settings | {"cascade": cascade})
    directory.write_manifest()
    return directory


def _write_profiles(directory: ModelDirectory, job: TrainingJob) -> None:
    if find_tagger() is None:
        job.log("No part-of-speech profiles were stored: run `fintweet setup` before training.")
        return
    sample = job.train.sample(frac=1, random_state=0).groupby("label").head(_MAX_PROFILED_POSTS)
    table = compute_tag_profile(count_tags(sample["clean"].tolist()), sample["label"].tolist())
    write_json(directory.path / PROFILES_FILENAME, table.round(5).to_dict("list"))


def _check_post_counts(posts: pd.DataFrame, val: pd.DataFrame) -> None:
    for split, rows in (("train", posts), ("val", val)):
        for label in ("human", "ai"):
            if (count := (rows["label"] == label).sum()) < _MIN_POSTS:
                raise InputError(f"The {split} split has only {count} usable {label} posts.")


def _build_training_record(job: TrainingJob, credits: pd.DataFrame | None) -> dict[str, Any]:
    recipe = asdict(job.recipe)
    del recipe["family_trial"]  # a path on the trainer's machine
    sources = job.train["source"].value_counts().sort_index().rename("posts").reset_index()
    if credits is not None:
        sources = sources.merge(credits[["source", "repository", "licence", "credit"]], how="outer")
        sources["posts"] = sources["posts"].fillna(0).astype(int)
    return {
        "recipe": recipe,
        "classes": job.train["family"].value_counts().to_dict(),
        "sources": sources.fillna("").to_dict("records"),
    }


def replace_directory(staging: Path, output_directory: Path) -> None:
    """Move the complete model in `staging` to `output_directory`."""
    previous = output_directory.with_name(f".{output_directory.name}.previous")
    if output_directory.exists():
        shutil.rmtree(previous, ignore_errors=True)
        output_directory.rename(previous)
        # Whatever else the user kept in the directory stays with it.
        model_files = {METRICS_FILENAME, *(entry.name for entry in staging.iterdir())}
        for entry in previous.iterdir():
            if entry.name not in model_files:
                entry.rename(staging / entry.name)
    staging.rename(output_directory)
    shutil.rmtree(previous, ignore_errors=True)
