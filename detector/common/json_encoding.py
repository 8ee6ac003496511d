"""Results as JSON that any parser accepts."""

import json
import math
from typing import Any

import numpy as np


def encode_json(data: Any) -> str:
    """Return `data` as JSON, with floats rounded to five decimals and null for non-finite ones."""
    return json.dumps(_to_serialisable(data), indent=1, allow_nan=False)


def _to_serialisable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _to_serialisable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_serialisable(item) for item in value]
    if isinstance(value, float):
        return round(float(value), 5) if math.isfinite(value) else None
    return _to_serialisable(value.item()) if isinstance(value, np.generic) else value
