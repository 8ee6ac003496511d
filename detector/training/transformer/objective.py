"""The forward pass and the loss of one training step."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from detector.models.transformer.network import Network, pad_token_ids
from detector.training.recipe import Recipe

# This share of posts gets a dropout rate from 0 to _MAX_HEAVY_RATE. Above 1 the post is empty, so
# all-zero embeddings learn to score near even odds: a neutral baseline for attributions.
_HEAVY_DROPOUT_SHARE = 1 / 16
_MAX_HEAVY_RATE = 1.3


class Targets(NamedTuple):
    """One entry a post."""

    classes: Tensor
    """The class index, where 0 is human."""
    p_ai: Tensor
    """The target probability of AI, after smoothing and distillation."""
    family_weights: Tensor
    """The weight in the family loss; 0 for a human post or an unrecorded generator."""

    def select(self, indices: list[int], device: str) -> Targets:
        """Return the entries at `indices`, on `device`."""
        return Targets(*(values[indices].to(device) for values in self))


def run_with_token_dropout(
    network: Network, rows: Sequence[Sequence[int]], rate: float, rng: np.random.Generator
) -> Tensor:
    """Return `network`'s outputs for `rows`, zeroing word embeddings at `rate` as `rng` draws."""
    if not rate:
        return network.compute_outputs(rows)
    ids, mask = pad_token_ids(rows, network.encoder.device)
    is_heavy = rng.random(len(rows)) < _HEAVY_DROPOUT_SHARE
    rates = np.where(is_heavy, rng.uniform(0, _MAX_HEAVY_RATE, len(rows)), rate)
    is_dropped = torch.from_numpy(rng.random(ids.shape) < rates[:, None]).to(ids.device)
    is_word = functional.pad(mask[:, 2:], (1, 1)).bool()  # not the start or end token
    outputs: Tensor = network(network.embed_tokens(ids) * ~(is_dropped & is_word)[..., None], mask)
    return outputs


def compute_loss(outputs: Tensor, targets: Targets, recipe: Recipe) -> Tensor:
    """Return the authorship loss of `outputs` against `targets`, plus `recipe`'s family loss."""
    log_odds = outputs[:, 0]
    hardness = (targets.classes == 0) * log_odds.detach().sigmoid()
    authorship = functional.binary_cross_entropy_with_logits(
        log_odds, targets.p_ai, weight=1 + (recipe.hard_weight - 1) * hardness
    )
    family = functional.cross_entropy(
        outputs[:, 1:], targets.classes - 1, ignore_index=-1, reduction="none"
    )
    return authorship + recipe.family_loss * (family * targets.family_weights).mean()
