"""Rewrite a BERT or RoBERTa encoder as a DeBERTa that gives the same outputs.

The position projections start at zero, so disentangled attention is grown by fine-tuning.
"""

import re
from typing import Any

import numpy as np

from detector.common.exceptions import ModelError
from detector.models.transformer.weights import Weights

# Wider spans cost a third of the speed, and posts are short.
RELATIVE_SPAN = 16
_SHAPE_KEYS = (
    "vocab_size", "hidden_size", "num_hidden_layers", "num_attention_heads", "intermediate_size",
    "layer_norm_eps", "pad_token_id",
)  # fmt: skip
_FIXED_SETTINGS = {
    "model_type": "deberta-v2",
    "type_vocab_size": 0,
    "position_biased_input": True,
    "relative_attention": True,
    "max_relative_positions": RELATIVE_SPAN,
    "pos_att_type": ["c2p", "p2c"],
    "share_att_key": False,
    "hidden_dropout_prob": 0.0,
    "attention_probs_dropout_prob": 0.0,
}


def build_deberta_config(bert: dict[str, Any], window: int) -> dict[str, Any]:
    """Return the DeBERTa configuration equivalent to `bert`, for `window` tokens."""
    if bert["model_type"] not in ("bert", "roberta") or bert["hidden_act"] != "gelu":
        raise ModelError(f"as_deberta needs a BERT or RoBERTa backbone, not {bert['model_type']}.")
    shape = {key: bert[key] for key in _SHAPE_KEYS}
    return shape | {"max_position_embeddings": window} | _FIXED_SETTINGS


def is_converted_config(config: dict[str, Any]) -> bool:
    """Return whether `config` is one that `build_deberta_config` returns."""
    variable_keys = {*_SHAPE_KEYS, "max_position_embeddings"}
    return {key: config[key] for key in config.keys() - variable_keys} == _FIXED_SETTINGS


def convert_to_deberta_weights(bert: Weights, model_type: str, window: int) -> Weights:
    """Convert the `bert` weights of `model_type` to those of a `DebertaV2Model` for `window`."""
    weights = {}
    for name, value in bert.items():
        name = re.sub(r"^(bert|roberta)\.", "", name)
        name = name.replace(".gamma", ".weight").replace(".beta", ".bias")
        if name.startswith(("embeddings.", "encoder.")) and not name.endswith("_ids"):
            weights[re.sub(r"\.(query|key|value)\.", r".\1_proj.", name)] = value

    first_position = 2 if model_type == "roberta" else 0
    positions = weights["embeddings.position_embeddings.weight"][
        first_position : first_position + window
    ]
    token_type = weights.pop("embeddings.token_type_embeddings.weight")[0]
    weights["embeddings.position_embeddings.weight"] = positions + token_type

    width = len(token_type)
    for name in [name for name in weights if ".query_proj." in name]:
        # DeBERTa divides attention scores by sqrt(3d) where BERT divides by sqrt(d).
        weights[name] = weights[name] * np.float32(np.sqrt(3))
        for projection in ("pos_key_proj", "pos_query_proj"):
            weights[name.replace("query_proj", projection)] = np.zeros_like(weights[name])
    weights["encoder.rel_embeddings.weight"] = np.zeros((2 * RELATIVE_SPAN, width), np.float32)
    return weights
