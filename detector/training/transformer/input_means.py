"""The typical input of each layer that follows a LayerNorm, for the int8 graph to centre on."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

import torch
from torch import Tensor, nn

from detector.models.transformer.network import Network
from detector.models.transformer.weights import INPUT_MEAN_SUFFIX, Weights

_LAYERS = (".query_proj", ".intermediate.dense")


def compute_input_means(network: Network, rows: Sequence[Sequence[int]]) -> Weights:
    """Return the mean input of those layers of `network`, over the token id `rows`."""
    sums: dict[str, Tensor] = {}

    def accumulate_inputs(name: str, _: nn.Module, inputs: tuple[Tensor]) -> None:
        sums[name] = inputs[0].sum(dim=(0, 1)) + sums.get(name, 0)

    with ExitStack() as hooks, torch.inference_mode():
        for name, module in network.encoder.named_modules():
            if name.endswith(_LAYERS):
                hooks.enter_context(
                    module.register_forward_pre_hook(partial(accumulate_inputs, name))
                )
        for row in rows:  # one at a time, so that no padding is counted
            network.compute_outputs([row])
    tokens = sum(map(len, rows))
    return {
        name + INPUT_MEAN_SUFFIX: (total / tokens).cpu().numpy() for name, total in sums.items()
    }
