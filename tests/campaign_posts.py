"""Builders of small feeds for the campaign tests. A post is (author, seconds, text)."""

import numpy as np
import pandas as pd
from fakes import make_batch

from detector.analysis.campaigns.findings import Findings

START = pd.Timestamp("2024-01-01", tz="UTC")  # a Monday
MINUTE, HOUR, DAY = 60, 3600, 86_400


class PostFactory:
    def __init__(self, seed=0):
        self.rng = np.random.default_rng(seed)

    def make_text(self, suffix="lol"):
        """Return a text unrelated to any other. The fake model scores it by `suffix`."""
        noise = " ".join(f"w{number:x}" for number in self.rng.integers(4096, 65536, 8))
        return f"this is what the {noise} {suffix}"

    def draw_time(self, days=14):
        return self.rng.uniform(0, days * DAY)

    def make_bystanders(self, count=400, days=14):
        return [
            (f"user{self.rng.integers(count // 4)}", self.draw_time(days), self.make_text())
            for _ in range(count)
        ]

    def make_waves(self, authors, times, spread=2 * MINUTE, suffix="lol"):
        return [
            (author, time + self.rng.uniform(0, spread), self.make_text(suffix))
            for time in times
            for author in authors
        ]


def make_authors(prefix, count):
    return tuple(sorted(f"{prefix}{number}" for number in range(count)))


def make_findings(posts, detector=None, **columns):
    authors, seconds, texts = zip(*posts, strict=True)
    times = [
        "" if time is None else str(START + pd.Timedelta(seconds=int(time))) for time in seconds
    ]
    return Findings(make_batch(detector, text=texts, author=authors, time=times, **columns))


def make_table_findings(table):
    return Findings(make_batch(**{name: table[name].tolist() for name in table}))
