"""BCAV's head: self-attention over the encoder's states, then convolutions of three widths."""

import torch
from torch import Tensor, nn

KERNEL_SIZES = (3, 4, 5)
FILTER_COUNT = 100


class BcavHead(nn.Module):
    """Max-pools each convolution over the tokens, and classifies the concatenation."""

    def __init__(self, width: int, class_count: int) -> None:
        """Map hidden states of size `width` to `class_count` outputs."""
        super().__init__()
        self.attention = nn.MultiheadAttention(width, num_heads=8, batch_first=True)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(width, FILTER_COUNT, size) for size in KERNEL_SIZES
        )
        self.dropout = nn.Dropout(0.1)
        self.output = nn.Linear(FILTER_COUNT * len(KERNEL_SIZES), class_count)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """Return the outputs for `states`, ignoring the tokens outside `mask`."""
        attended, _ = self.attention(
            states, states, states, key_padding_mask=mask == 0, need_weights=False
        )
        channels = ((states + attended) * mask.unsqueeze(-1)).transpose(1, 2)
        # One window starts at each real token, so a batch's padding cannot reach the maximum.
        pooled = [
            (convolve(nn.functional.pad(channels, (0, size - 1))).relu() * mask[:, None]).amax(2)
            for convolve, size in zip(self.convolutions, KERNEL_SIZES, strict=True)
        ]
        outputs: Tensor = self.output(self.dropout(torch.cat(pooled, dim=1)))
        return outputs
