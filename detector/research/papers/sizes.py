"""The sample sizes of the papers' benchmark."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SampleSizes:
    """Limits that fit one CPU core. Zero removes a limit."""

    posts: int = 2400
    epochs: int = 1
    val_posts: int = 300
    eval_posts: int = 1000
    rewrites: int = 200
    class_posts: int = 500
    grid_points: int = 3
