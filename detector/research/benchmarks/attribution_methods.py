"""The attribution methods that the product's own is compared with."""

from functools import partial

import numpy as np
import torch
from captum.attr import IntegratedGradients, ShapleyValueSampling
from torch import Tensor

from detector.common.exceptions import InputError
from detector.common.statistics import FloatArray
from detector.models.transformer.network import pad_token_ids
from detector.scoring.ablation import WordScorer
from detector.scoring.attribution import ABLATION, AttributionMethod

_STEP_COUNT = 20
_PERMUTATION_COUNT = 6
_MAX_BATCH_TOKENS = 1024
_MAX_NEWTON_STEPS = 8
_NEUTRAL_TOLERANCE = 0.05  # log-odds
_MAX_RELATIVE_STEP = 0.1  # of the mean norm of the post's embeddings


def compute_shapley_values(scorer: WordScorer) -> FloatArray:
    """Sample Shapley values for the words of `scorer`. A post with no words is at even odds."""

    def compute_log_odds(is_kept: Tensor) -> Tensor:
        masks = is_kept.numpy() == 0
        return torch.from_numpy(scorer.score_deletions(masks) * ~masks.all(axis=1)).float()

    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        values = ShapleyValueSampling(compute_log_odds).attribute(
            torch.ones(1, len(scorer.spans)),
            n_samples=_PERMUTATION_COUNT,
            perturbations_per_eval=len(scorer.spans),
        )
    return np.asarray(values[0].double().numpy())


def compute_integrated_gradients(scorer: WordScorer, neutral: bool) -> FloatArray:
    """Return integrated gradients of the log-odds of AI, for each word of `scorer`.

    The path starts with every token but the start and end tokens at the zero embedding. If
    `neutral`, Newton's method first moves that shared embedding until it scores even odds.
    """
    if (transformer := scorer.classifier.transformer) is None:
        raise InputError("Integrated gradients need a transformer model.")
    calibration, stage = scorer.target.calibration, scorer.target.stage
    windows = transformer.windower.split_windows([scorer.text])
    with transformer.acquire_torch_engine() as engine:
        ids, mask = pad_token_ids([window.ids for window in windows], engine.device)
        shares = torch.tensor([window.share for window in windows], device=engine.device)
        is_content = mask.bool() & (torch.arange(ids.shape[1], device=ids.device) > 0)
        is_content[range(len(windows)), mask.sum(dim=1) - 1] = False
        embeddings = engine.network.embed_tokens(ids)

        def compute_log_odds(points: Tensor) -> Tensor:
            outputs: Tensor = engine.network(points.flatten(0, 1), mask.repeat(len(points), 1))
            raw = (outputs[:, 0].view(points.shape[:2]) * shares).sum(dim=1)
            return raw * calibration.slopes[stage] + calibration.intercepts[stage]

        def build_baseline(vector: Tensor) -> Tensor:
            return torch.where(is_content.unsqueeze(-1), vector, embeddings)[None]

        vector = torch.zeros_like(embeddings[0, 0])
        max_step = _MAX_RELATIVE_STEP * embeddings[is_content].norm(dim=-1).mean()
        for _ in range(_MAX_NEWTON_STEPS if neutral else 0):
            log_odds = compute_log_odds(build_baseline(vector.requires_grad_()))[0]
            if log_odds.abs() < _NEUTRAL_TOLERANCE:
                break
            (gradient,) = torch.autograd.grad(log_odds, vector)
            step = log_odds * gradient / gradient.square().sum()
            vector = (vector - step * (max_step / step.norm()).clamp(max=1)).detach()
        attributions = IntegratedGradients(compute_log_odds).attribute(
            embeddings[None],
            build_baseline(vector.detach()),
            n_steps=_STEP_COUNT,
            internal_batch_size=max(1, _MAX_BATCH_TOKENS // ids.numel()),
        )
        by_token = attributions[0].sum(dim=-1)[is_content].detach().cpu().numpy()
    last_offsets = [end - 1 for _, end in transformer.windower.get_token_spans(scorer.text)]
    word_indices = np.searchsorted([end for _, end in scorer.spans], last_offsets, side="right")
    return np.bincount(word_indices, by_token, len(scorer.spans)).astype(float)


METHODS = {
    "ablation": ABLATION,
    "shapley": AttributionMethod("Shapley value sampling", compute_shapley_values),
    "gradients-zero": AttributionMethod(
        "integrated gradients from zero", partial(compute_integrated_gradients, neutral=False)
    ),
    "gradients-neutral": AttributionMethod(
        "integrated gradients from even odds", partial(compute_integrated_gradients, neutral=True)
    ),
}
