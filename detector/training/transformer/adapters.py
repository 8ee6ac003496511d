"""Low-rank adapters, so that a large model ships as a few megabytes over its base."""

import torch
from torch import Tensor, nn


class LoraLinear(nn.Module):
    """A frozen linear layer plus the trained update `up @ down`."""

    def __init__(self, linear: nn.Linear, rank: int) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias
        self.down = nn.Parameter(torch.randn(rank, linear.in_features) / linear.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(linear.out_features, rank))

    def forward(self, states: Tensor) -> Tensor:
        """Apply the layer and its update to the last dimension of `states`."""
        rows = states.flatten(0, -2)
        frozen = nn.functional.linear(rows, self.weight, self.bias)
        adapted = torch.addmm(frozen, nn.functional.linear(rows, self.down), self.up.T)
        return adapted.view(*states.shape[:-1], -1)


def add_adapters(layer: nn.Module, rank: int) -> None:
    """Wrap every linear module of `layer` in a `LoraLinear` of `rank`."""
    for name, module in list(layer.named_modules()):
        if isinstance(module, nn.Linear):
            layer.set_submodule(name, LoraLinear(module, rank))
