"""A workaround that Microsoft's first DeBERTa needs under mixed precision."""

import torch
from torch import nn


def keep_attention_in_fp32(encoder: nn.Module) -> None:
    """Disable autocast in the attention of `encoder`, if it is a DeBERTa v1.

    Under autocast, transformers masks its 16-bit scores with the lowest fp32, and overflows.
    """
    if getattr(encoder.config, "model_type", None) != "deberta":
        return
    for module in encoder.modules():
        if hasattr(module, "q_bias"):
            for device in ("cpu", "cuda"):
                module.forward = torch.autocast(device, enabled=False)(module.forward)
