"""Choose where networks run."""

import platform
import re
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from detector.common.exceptions import InputError

_MPS_LOCK = threading.RLock()


def select_device(requested: str | None = None) -> str:
    """Return the `requested` device or, for None and `auto`, CUDA or MPS if present, else CPU."""
    requested = None if requested == "auto" else requested
    if requested and not re.fullmatch(r"cpu|mps|cuda(:\d+)?", requested):
        raise InputError(f"Unknown device {requested}. Use auto, cpu, cuda, cuda:N or mps.")
    if requested == "cpu" or not (requested or _may_have_gpu()):
        return "cpu"

    import torch

    available = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    available = (["cuda", *available] if available else []) + [
        "mps"
    ] * torch.backends.mps.is_available()
    if requested and requested not in available:
        raise InputError(f"PyTorch finds no {requested} device here. Use --device cpu.")
    return requested or (available[0] if available else "cpu")


@contextmanager
def lock_device(device: str) -> Iterator[None]:
    """Serialise the blocks that use `device`, if it is MPS: PyTorch crashes on concurrent use."""
    if device != "mps":
        yield
        return

    import torch

    with _MPS_LOCK:
        try:
            yield
        finally:
            torch.mps.synchronize()  # kernels run asynchronously


def is_bf16_cpu(device: str) -> bool:
    """Return whether `device` is a CPU with bf16 instructions, which triple its speed."""
    import torch

    return device == "cpu" and torch.cpu._is_avx512_bf16_supported()


def _may_have_gpu() -> bool:
    """Avoids importing torch, which takes seconds, on machines without a GPU."""
    apple_silicon = platform.system() == "Darwin" and platform.machine() == "arm64"
    return apple_silicon or bool(shutil.which("nvidia-smi")) or Path("/dev/nvidiactl").exists()
