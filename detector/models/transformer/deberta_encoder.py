"""The DeBERTa of `build_deberta_config` in plain PyTorch.

It has the parameter names and outputs of transformers' `DebertaV2Model`, but uses fused attention
and saves the seconds that importing transformers takes.
"""

from types import SimpleNamespace
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

_PROJECTIONS = ("query_proj", "key_proj", "value_proj", "pos_key_proj", "pos_query_proj")


class EncoderOutput(NamedTuple):
    last_hidden_state: Tensor
    hidden_states: list[Tensor]
    """The embeddings and each layer's output, if requested."""


class _DisentangledAttention(nn.Module):
    def __init__(self, config: SimpleNamespace) -> None:
        super().__init__()
        for name in _PROJECTIONS:
            self.add_module(name, nn.Linear(config.hidden_size, config.hidden_size))
        self.head_count = config.num_attention_heads
        self.scale = (3 * config.hidden_size / self.head_count) ** -0.5

    def _project_heads(self, name: str, states: Tensor) -> Tensor:
        projected: Tensor = self.get_submodule(name)(states)
        return torch.unflatten(projected, -1, (self.head_count, -1)).transpose(-2, -3)

    def forward(self, states: Tensor, padding: Tensor, table: Tensor, distances: Tensor) -> Tensor:
        query, key, value = (self._project_heads(name, states) for name in _PROJECTIONS[:3])

        def score_positions(content: Tensor, name: str, rows: Tensor) -> Tensor:
            positions = self._project_heads(name, table) * self.scale
            scores = torch.einsum("bhtd,hrd->bhtr", content, positions)
            return scores.gather(-1, rows.expand(*scores.shape[:2], -1, -1))

        bias = (
            score_positions(query, "pos_key_proj", distances)
            + score_positions(key, "pos_query_proj", distances.T).mT
            + padding.to(query.dtype)
        )
        context = functional.scaled_dot_product_attention(query, key, value, bias, scale=self.scale)
        return context.transpose(1, 2).flatten(2)


class _ResidualOutput(nn.Module):
    def __init__(self, input_size: int, config: SimpleNamespace) -> None:
        super().__init__()
        self.dense = nn.Linear(input_size, config.hidden_size)
        self.LayerNorm = nn.LayerNorm(config.hidden_size, config.layer_norm_eps)

    def forward(self, states: Tensor, residual: Tensor) -> Tensor:
        normalised: Tensor = self.LayerNorm(self.dense(states) + residual)
        return normalised


class _EncoderLayer(nn.Module):
    def __init__(self, config: SimpleNamespace) -> None:
        super().__init__()
        width, inner_width = config.hidden_size, config.intermediate_size
        self.attention = nn.ModuleDict(
            {"self": _DisentangledAttention(config), "output": _ResidualOutput(width, config)}
        )
        self.intermediate = nn.ModuleDict({"dense": nn.Linear(width, inner_width)})
        self.output = _ResidualOutput(inner_width, config)

    def forward(self, states: Tensor, *attention_inputs: Tensor) -> Tensor:
        states = self.attention["output"](self.attention["self"](states, *attention_inputs), states)
        outputs: Tensor = self.output(functional.gelu(self.intermediate["dense"](states)), states)
        return outputs


class DebertaEncoder(nn.Module):
    """Offers the part of a transformers encoder's interface that `Network` uses."""

    def __init__(self, config: dict[str, Any]) -> None:
        """Build randomly initialised layers for `config`."""
        super().__init__()
        self.config = shape = SimpleNamespace(**config)
        width = shape.hidden_size
        self.embeddings = nn.ModuleDict(
            {
                "word_embeddings": nn.Embedding(shape.vocab_size, width),
                "position_embeddings": nn.Embedding(shape.max_position_embeddings, width),
                "LayerNorm": nn.LayerNorm(width, shape.layer_norm_eps),
            }
        )
        layers = nn.ModuleList(_EncoderLayer(shape) for _ in range(shape.num_hidden_layers))
        table = nn.Embedding(2 * shape.max_relative_positions, width)
        self.encoder: Any = nn.ModuleDict({"layer": layers, "rel_embeddings": table})

    @property
    def device(self) -> torch.device:
        """The device that holds the parameters."""
        return next(self.parameters()).device

    def get_input_embeddings(self) -> nn.Module:
        """Return the module that embeds token ids."""
        return self.embeddings["word_embeddings"]

    def forward(
        self, inputs_embeds: Tensor, attention_mask: Tensor, output_hidden_states: bool = False
    ) -> EncoderOutput:
        """Encode `inputs_embeds`, attending to the tokens where `attention_mask` is 1."""
        positions = torch.arange(inputs_embeds.shape[1], device=inputs_embeds.device)
        span = self.config.max_relative_positions
        distances = (positions[:, None] - positions + span).clamp(0, 2 * span - 1)
        padding = attention_mask[:, None, None, :].float().log()
        states = inputs_embeds + self.embeddings["position_embeddings"](positions)
        states = self.embeddings["LayerNorm"](states)
        hidden_states = [states]
        for layer in self.encoder.layer:
            states = layer(states, padding, self.encoder.rel_embeddings.weight, distances)
            if output_hidden_states:
                hidden_states.append(states)
        return EncoderOutput(states, hidden_states)
