"""Load a recipe's backbone and mark which of its weights are trained."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import nn
from transformers import AutoModel, AutoTokenizer
from transformers.utils import cached_file  # type: ignore[attr-defined]

from detector.common.exceptions import InputError, ModelError
from detector.models.transformer.bert_to_deberta import (
    build_deberta_config,
    convert_to_deberta_weights,
)
from detector.models.transformer.deberta_v1 import keep_attention_in_fp32
from detector.models.transformer.network import HEADS, Network, build_encoder
from detector.models.transformer.torch_engine import build_state_dict
from detector.models.transformer.weights import Weights, load_weights
from detector.training.recipe import Recipe
from detector.training.transformer.adapters import add_adapters


@dataclass(frozen=True)
class Backbone:
    network: Network
    tokenizer: Tokenizer
    config: dict[str, Any]
    source_type: str
    """The `model_type` of the checkpoint, before any rewriting as DeBERTa."""
    source_weights: Path | None


def load_backbone(
    recipe: Recipe, class_count: int, initial_weights: Weights | None = None
) -> Backbone:
    """Build `recipe`'s network for `class_count` classes, with `initial_weights` laid over it."""
    if recipe.adapter_rank and not recipe.as_deberta:
        raise InputError("adapter_rank needs as_deberta = true; otherwise use frozen_layers.")
    if not recipe.backbone:
        raise InputError("The recipe names no backbone. Give a hub name or a directory.")
    if recipe.head not in HEADS:
        raise InputError(f"Unknown head {recipe.head}. Use one of: {', '.join(HEADS)}.")
    torch.manual_seed(recipe.seed)
    name, revision = recipe.backbone, recipe.revision
    source_weights = None
    try:
        source = json.loads(_fetch_file(recipe, "config.json").read_text(encoding="utf-8"))
        tokenizer = AutoTokenizer.from_pretrained(name, revision=revision).backend_tokenizer
        if recipe.as_deberta:
            config = build_deberta_config(source, recipe.window)
            source_weights = _fetch_file(recipe, "model.safetensors")
            encoder = _convert_to_deberta(
                config, source_weights, source["model_type"], recipe.window
            )
        else:
            encoder = AutoModel.from_pretrained(name, revision=revision, dtype=torch.float32)
            config = json.loads(encoder.config.to_json_string())
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise ModelError(f"The backbone {name} could not be loaded: {cause}") from error
    tokenizer.no_padding()
    tokenizer.no_truncation()
    _freeze_layers(encoder, recipe, initial_weights or {})
    keep_attention_in_fp32(encoder)
    network = Network(encoder, recipe.head, class_count)
    _load_initial_weights(network, initial_weights or {}, recipe)
    return Backbone(network, tokenizer, config, source["model_type"], source_weights)


def _fetch_file(recipe: Recipe, name: str) -> Path:
    return Path(str(cached_file(recipe.backbone, name, revision=recipe.revision)))


def _convert_to_deberta(config: dict[str, Any], file: Path, model_type: str, window: int) -> Any:
    encoder = build_encoder(config)
    weights = convert_to_deberta_weights(load_weights(file), model_type, window)
    encoder.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    # With the projections at zero too, neither would ever receive a gradient.
    nn.init.normal_(encoder.encoder.rel_embeddings.weight, std=0.5)
    return encoder


def _freeze_layers(encoder: Any, recipe: Recipe, initial_weights: Weights) -> None:
    # The layer stack has another name in each family. ALBERT's holds one shared layer.
    layers = next(module for module in encoder.modules() if isinstance(module, nn.ModuleList))
    if not recipe.adapter_rank:
        encoder.embeddings.requires_grad_(not recipe.freeze_embeddings)
        layers[: min(recipe.frozen_layers, len(layers) - 1)].requires_grad_(False)
        return
    encoder.requires_grad_(False)
    # Once trained they feed the frozen layers too, which gradients would then have to cross.
    encoder.encoder.rel_embeddings.requires_grad_(not initial_weights)
    for index, layer in enumerate(layers):
        is_frozen = index < recipe.frozen_layers
        if not is_frozen or f"encoder.layer.{index}.output.dense.up" in initial_weights:
            add_adapters(layer, recipe.adapter_rank)
        if is_frozen:
            layer.requires_grad_(False)


def _load_initial_weights(network: Network, weights: Weights, recipe: Recipe) -> None:
    state = build_state_dict(weights)
    shapes = {name: value.shape for name, value in network.state_dict().items()}
    if any(shapes.get(name) != value.shape for name, value in state.items()):
        raise InputError(
            f"continue_from = {recipe.continue_from!r} has another backbone, adapter_rank or "
            "number of classes than this recipe."
        )
    network.load_state_dict(state, strict=False)
