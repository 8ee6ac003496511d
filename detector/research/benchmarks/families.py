"""The family trial: how often a family's name is right on sources left out of training."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from detector.common.exceptions import InputError
from detector.models.classifier import Scores
from detector.models.transformer.torch_engine import run_batched
from detector.models.transformer.windows import WindowTokenizer
from detector.training.corpus import has_known_family, list_class_names, select_training_posts
from detector.training.families import evaluate_naming
from detector.training.job import TrainingJob
from detector.training.recipe import Recipe
from detector.training.sampling import draw_posts
from detector.training.transformer.trainer import fit_backbone

FOLD_COUNT = 5
_MAX_TEST_POSTS = 300  # for each source and family


def run_family_trial(
    recipe: Recipe, corpus: pd.DataFrame, device: str | None, log: Callable[[str], None]
) -> dict[str, Any]:
    """Cross-validate `recipe` over the sources of `corpus`'s posts of known family.

    It trains on `device`, reports progress to `log`, and returns what `family_trial` reads.
    """
    posts = select_training_posts(
        corpus[has_known_family(corpus["family"])],
        replace(recipe, holdout_sources=[], written_posts=False),
    )
    classes, sources = list_class_names(corpus), sorted(set(posts["source"]))
    if len(sources) < 2:
        raise InputError(f"The trial needs 2 sources of known family; there are {len(sources)}.")
    tested, probabilities = [], []
    for fold in range(min(FOLD_COUNT, len(sources))):
        log(f"Leaving out {', '.join(sources[fold::FOLD_COUNT])}")
        is_left_out = posts["source"].isin(sources[fold::FOLD_COUNT])
        train, test = posts[~is_left_out], posts[is_left_out].sample(frac=1, random_state=0)
        test = test.groupby(["source", "family"]).head(_MAX_TEST_POSTS)
        with TemporaryDirectory() as directory:
            checkpoint = Path(directory, "checkpoint")
            job = TrainingJob(
                recipe, train, test, classes, Path(directory), checkpoint, device, log
            )
            backbone = fit_backbone(job, draw_posts(train, recipe))
        tokenizer = WindowTokenizer(backbone.tokenizer, recipe.window)
        rows = tokenizer.encode_first_windows(test["clean"].tolist())
        outputs = run_batched(backbone.network, rows)
        tested.append(test)
        probabilities.append(Scores.from_outputs(outputs).families)
    naming = evaluate_naming(pd.concat(tested), np.concatenate(probabilities), classes[1:])
    return {"recipe": recipe.name, "posts": recipe.posts} | naming
