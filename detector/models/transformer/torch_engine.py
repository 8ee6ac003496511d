"""The PyTorch engine: GPUs, networks without an ONNX graph, and gradients."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from detector.common.statistics import FloatArray
from detector.models.transformer.bert_to_deberta import is_converted_config
from detector.models.transformer.network import Network, build_encoder
from detector.models.transformer.weights import INPUT_MEAN_SUFFIX, Weights

_CUDA_BATCH_TOKENS = 65_536
_BATCH_TOKENS = 1024


def build_state_dict(weights: Weights) -> dict[str, torch.Tensor]:
    """Return the stored `weights` as tensors, under the parameter names of a `Network`."""
    return {
        name if name.startswith("head.") else f"encoder.{name}": torch.from_numpy(value)
        for name, value in weights.items()
        if not name.endswith(INPUT_MEAN_SUFFIX)
    }


class TorchEngine:
    """A frozen `Network` on a device."""

    def __init__(self, config: dict[str, Any], head: str, weights: Weights, device: str) -> None:
        """Load `weights` into the encoder `config` under `head`, on `device`."""
        class_count = len(weights["head.bias" if head == "mean" else "head.output.bias"])
        is_converted = is_converted_config(config)
        # Meta tensors skip the random initialisation, but would lose transformers' buffers.
        with torch.device("meta" if is_converted else "cpu"):
            self.network = Network(build_encoder(config), head, class_count)
        self.network.load_state_dict(build_state_dict(weights), assign=True)
        self.network.requires_grad_(False).eval().to(device)
        self.device = device
        if is_converted and device.startswith("cuda"):
            self.network.encoder.half()

    def compute_outputs(self, rows: Sequence[Sequence[int]], pooled: bool = False) -> FloatArray:
        """Return the head's outputs for `rows` of token ids, then pooled states if `pooled`."""
        return run_batched(self.network, rows, pooled)


def run_batched(
    network: Network, rows: Sequence[Sequence[int]], pooled: bool = False
) -> FloatArray:
    """Run `network` on `rows` in batches sized for its device. `pooled` appends pooled states."""
    parameter = next(network.encoder.parameters())
    lengths = np.array([len(row) for row in rows])
    order = np.argsort(-lengths, kind="stable")
    batches = _split_by_tokens(
        [rows[index] for index in order.tolist()],
        _CUDA_BATCH_TOKENS if parameter.is_cuda else _BATCH_TOKENS,
    )
    needs_autocast = parameter.is_cuda and parameter.dtype != torch.float16
    with torch.inference_mode(), torch.autocast("cuda", torch.float16, enabled=needs_autocast):
        # One copy back at the end, so that the next batch is padded while the device works.
        outputs = torch.cat([network.compute_outputs(batch, pooled) for batch in batches]).cpu()
    restored: FloatArray = outputs.double().numpy()[np.argsort(order)]
    return restored


def _split_by_tokens(
    longest_first: list[Sequence[int]], token_count: int
) -> Iterator[list[Sequence[int]]]:
    start = 0
    while start < len(longest_first):
        stop = start + max(1, token_count // len(longest_first[start]))
        yield longest_first[start:stop]
        start = stop
