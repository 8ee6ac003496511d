"""The PyTorch network: any transformers encoder under one of our heads."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from detector.models.transformer.bcav import BcavHead
from detector.models.transformer.bert_to_deberta import is_converted_config
from detector.models.transformer.deberta_encoder import DebertaEncoder


class MeanHead(nn.Linear):
    """A linear layer over mean-pooled hidden states."""

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:  # type: ignore[override]
        """Return the outputs for the mean of `states` over the tokens in `mask`."""
        return super().forward(_pool_states(states, mask))


def _pool_states(states: Tensor, mask: Tensor) -> Tensor:
    token_weights = mask / mask.sum(dim=1, keepdim=True)
    return (states * token_weights.unsqueeze(-1)).sum(dim=1)


HEADS = {"mean": MeanHead, "bcav": BcavHead}


class Network(nn.Module):
    """Output 0 is the log-odds of "a model wrote it"; the rest are logits of which model did."""

    def __init__(self, encoder: Any, head: str, class_count: int) -> None:
        """Put the head named `head` in `HEADS`, with `class_count` outputs, on `encoder`."""
        super().__init__()
        # cuDNN's attention plans anew for each batch shape, and can make the loss NaN.
        torch.backends.cuda.enable_cudnn_sdp(False)
        self.encoder = encoder
        self.head = HEADS[head](encoder.config.hidden_size, class_count)

    def forward(self, embeddings: Tensor, mask: Tensor, pooled: bool = False) -> Tensor:
        """Return the outputs for `embeddings` and their `mask`, then pooled states if `pooled`."""
        encoded = self.encoder(
            inputs_embeds=embeddings, attention_mask=mask, output_hidden_states=pooled
        )
        states = encoded.last_hidden_state
        with torch.autocast(states.device.type, enabled=False):
            outputs: Tensor = self.head(states.float(), mask)
            if pooled:
                layer_mean = torch.stack(encoded.hidden_states[1:]).float().mean(dim=0)
                return torch.cat([outputs, _pool_states(layer_mean, mask)], dim=1)
        return outputs

    def embed_tokens(self, ids: Tensor) -> Tensor:
        """Return the input embeddings of the token `ids`."""
        embeddings: Tensor = self.encoder.get_input_embeddings()(ids)
        return embeddings

    def compute_outputs(self, rows: Sequence[Sequence[int]], pooled: bool = False) -> Tensor:
        """Run `rows` of token ids of any lengths, with `pooled` as for `forward`."""
        ids, mask = pad_token_ids(rows, self.encoder.device)
        outputs: Tensor = self(self.embed_tokens(ids), mask, pooled)
        return outputs


def pad_token_ids(
    rows: Sequence[Sequence[int]], device: str | torch.device
) -> tuple[Tensor, Tensor]:
    """Return `rows` as one padded matrix on `device`, and its attention mask."""
    lengths = np.array([[len(row)] for row in rows])
    is_token = np.arange(lengths.max()) < lengths
    ids = np.zeros(is_token.shape, dtype=np.int64)
    ids[is_token] = np.fromiter(chain.from_iterable(rows), np.int64)
    stacked = torch.from_numpy(np.stack([ids, is_token]))
    if is_cuda := torch.device(device).type == "cuda":
        stacked = stacked.pin_memory()  # a copy from pageable memory would wait for the GPU
    stacked = stacked.to(device, non_blocking=is_cuda)
    return stacked[0], stacked[1]


def build_encoder(config: dict[str, Any]) -> Any:
    """Return a randomly initialised encoder for the transformers `config`."""
    if is_converted_config(config):
        return DebertaEncoder(config)

    from transformers import AutoConfig, AutoModel

    return AutoModel.from_config(AutoConfig.for_model(**config))  # type: ignore[no-untyped-call]
