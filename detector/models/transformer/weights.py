"""Network weights on disk: safetensors, with large matrices as int8 rows."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

type Weights = dict[str, NDArray[np.float32]]

# An optional entry beside a layer. RoBERTa has a few channels that are always fifty times the rest,
# and int8 keeps the others precise only if that constant offset is subtracted first.
INPUT_MEAN_SUFFIX = ".input_mean"
_SCALE_SUFFIX = ":scale"
# Small, and every token passes through them, so quantising them costs more than it saves.
_UNQUANTISED_NAMES = ("position_embeddings", "rel_embeddings", "head.")


def quantise_rows(
    matrix: NDArray[np.float32], peaks: NDArray[np.float32] | None = None
) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Return `matrix` as int8 rows and their scales.

    Each row's value in `peaks`, by default its largest magnitude, maps to 127.
    """
    peaks = np.abs(matrix).max(axis=1) if peaks is None else peaks
    scale = np.maximum(peaks, np.float32(1e-12)) / np.float32(127)
    return np.rint(matrix / scale[:, None]).astype(np.int8), scale.astype(np.float32)


def save_weights(weights: Weights, path: Path) -> None:
    """Write `weights` to `path`, quantising the large matrices."""
    stored: dict[str, NDArray[np.generic]] = {}
    for name, value in weights.items():
        if value.ndim == 2 and not any(part in name for part in _UNQUANTISED_NAMES):
            stored[name], stored[name + _SCALE_SUFFIX] = quantise_rows(value)
        else:
            stored[name] = np.ascontiguousarray(value)
    path.write_bytes(save(stored))  # `save_file` would leave it unreadable to other users


def load_weights(path: Path) -> Weights:
    """Read the weights in `path` as float32."""
    stored = load_file(path)
    return {
        name: value * stored[name + _SCALE_SUFFIX][:, None]
        if name + _SCALE_SUFFIX in stored
        else value.astype(np.float32, copy=False)
        for name, value in stored.items()
        if not name.endswith(_SCALE_SUFFIX)
    }


def multiply_matrices(left: NDArray[np.float32], right: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return `left @ right`, summed in float64.

    Float32 rounding depends on the BLAS thread count, and int8 quantisation amplifies it.
    """
    return np.asarray(left.astype(np.float64) @ right, np.float32)


def merge_adapters(base: Weights, trained: Weights) -> Weights:
    """Return `base` updated with `trained`; each `.up`/`.down` product is added to its layer."""
    merged = dict(base)
    for name, value in trained.items():
        layer, _, part = name.rpartition(".")
        if part == "up":
            update = multiply_matrices(value, trained[f"{layer}.down"])
            merged[f"{layer}.weight"] = base[f"{layer}.weight"] + update
        elif part != "down":
            merged[name] = value
    return merged
