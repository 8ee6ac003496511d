"""A rate before and after a change to a model or its calibration."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class RateChange:
    """The share of the same posts that is called AI, `before` and `after` a change."""

    label: str
    """The posts' true label: the rate is recall for `ai`, the false positive rate for `human`."""
    description: str
    before: float
    after: float
    post_count: int | None = None
    """None for an estimate from a calibration's quantiles."""

    @classmethod
    def from_flags(
        cls, label: str, description: str, before: NDArray[np.bool_], after: NDArray[np.bool_]
    ) -> RateChange:
        """Build from the posts' AI flags `before` and `after`; see `label` and `description`."""
        return cls(label, description, float(before.mean()), float(after.mean()), len(before))
