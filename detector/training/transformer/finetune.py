"""The one training loop for every transformer recipe."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from transformers import get_linear_schedule_with_warmup

from detector.common.exceptions import ModelError
from detector.models.transformer.devices import is_bf16_cpu
from detector.models.transformer.network import Network
from detector.training.recipe import Recipe
from detector.training.transformer.adapters import LoraLinear
from detector.training.transformer.objective import Targets, compute_loss, run_with_token_dropout

CHECKPOINT_SECONDS = 120.0
_SORTED_BATCHES = 64


def finetune_network(
    network: Network,
    rows: Sequence[Sequence[int]],
    targets: Targets,
    recipe: Recipe,
    device: str,
    checkpoint: Path | None,
    log: Callable[[str], None],
) -> None:
    """Train `network` on `rows` of token ids toward `targets`, as `recipe` says, on `device`.

    It resumes from the file `checkpoint`, and reports progress to `log`.
    """
    network.to(device).train()
    autocast_dtype = _select_autocast_dtype(device)
    if autocast_dtype and recipe.adapter_rank:
        # Autocast would otherwise convert every frozen matrix again at every step.
        for module in network.encoder.modules():
            if isinstance(module, nn.Linear | LoraLinear):
                module.weight.data = module.weight.data.to(autocast_dtype)
    trained = {name: p for name, p in network.named_parameters() if p.requires_grad}
    batches = _build_batches([len(row) for row in rows], recipe)
    optimiser = torch.optim.AdamW(trained.values(), lr=recipe.rate, fused=device != "mps")
    schedule = get_linear_schedule_with_warmup(  # type: ignore[no-untyped-call]
        optimiser, int(recipe.warmup * len(batches)), len(batches)
    )
    scaler = torch.amp.GradScaler(enabled=autocast_dtype == torch.float16)
    average = {name: p.detach().clone() for name, p in trained.items() if recipe.weight_averaging}

    completed_steps = 0
    if checkpoint and checkpoint.exists():
        state = torch.load(checkpoint, map_location=device, weights_only=True)
        network.load_state_dict(state["weights"], strict=False)
        optimiser.load_state_dict(state["optimiser"])
        schedule.load_state_dict(state["schedule"])
        average, completed_steps = state["average"], state["step"]
        log(f"Resuming at step {completed_steps} of {len(batches)}")

    saved_at, losses = time.monotonic(), []
    for step, batch in enumerate(batches[completed_steps:], start=completed_steps + 1):
        # Seeded by the step, so that a resumed run drops the same tokens.
        rng = np.random.default_rng([recipe.seed, step])
        with torch.autocast(
            torch.device(device).type, dtype=autocast_dtype, enabled=autocast_dtype is not None
        ):
            outputs = run_with_token_dropout(
                network, [rows[index] for index in batch], recipe.token_dropout, rng
            )
        loss = compute_loss(outputs, targets.select(batch, device), recipe)
        scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
        scaler.unscale_(optimiser)
        nn.utils.clip_grad_norm_(trained.values(), 1.0)
        scaler.step(optimiser)
        scaler.update()
        schedule.step()
        optimiser.zero_grad()
        if average:
            _update_average(average, trained, step, recipe.weight_averaging * len(batches))
        losses.append(loss.item())
        if not np.isfinite(losses[-1]):
            raise ModelError(f"Training diverged at step {step}. Lower the recipe's rate.")
        if step % 100 == 0 or step == len(batches):
            log(f"Step {step} of {len(batches)}, loss {np.mean(losses[-100:]):.3f}")
        if checkpoint and time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            state = {
                "weights": trained,
                "optimiser": optimiser.state_dict(),
                "schedule": schedule.state_dict(),
                "average": average,
                "step": step,
            }
            torch.save(state, partial := checkpoint.with_suffix(".partial"))
            partial.replace(checkpoint)
            saved_at = time.monotonic()
    network.load_state_dict(average, strict=False)
    network.eval()


def _select_autocast_dtype(device: str) -> torch.dtype | None:
    if device.startswith("cuda"):
        return torch.bfloat16 if torch.cuda.is_bf16_supported() else torch.float16
    return torch.bfloat16 if is_bf16_cpu(device) else None


def _build_batches(lengths: list[int], recipe: Recipe) -> list[list[int]]:
    """Batches of similar length, in an order that still follows the drawn one."""
    rng = np.random.default_rng(recipe.seed)
    size = recipe.batch_size
    batches = []
    for start in range(0, len(lengths), size * _SORTED_BATCHES):
        pool = range(start, min(start + size * _SORTED_BATCHES, len(lengths)))
        ordered = sorted(pool, key=lengths.__getitem__)
        batches += [
            ordered[offset : offset + size] for offset in rng.permutation(range(0, len(pool), size))
        ]
    return batches


def _update_average(
    average: dict[str, Tensor], parameters: dict[str, nn.Parameter], step: int, horizon: float
) -> None:
    """Move `average` toward `parameters`. Early steps count more, so the initial weights fade."""
    rate = min(max(1 / horizon, 10 / (step + 10)), 1.0)
    for name, parameter in parameters.items():
        average[name].lerp_(parameter.detach(), rate)
