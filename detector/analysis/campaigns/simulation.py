"""A small simulated pump among unrelated posts, for the app's tour and for end-to-end tests.

Every account, time, link and the cashtag is made up. The texts in this file are model-written.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from detector.analysis.campaigns.feed import DAY, HOUR, MINUTE
from detector.common.exceptions import InputError
from detector.common.paths import ASSETS_DIRECTORY

CASHTAG = "$ZQRA"
LINK = "zqra.example/presale"
AI_TEXT_COUNT = 64
_START = pd.Timestamp("2026-03-02", tz="UTC")
_MAX_BYSTANDER_POSTS = 4
_LEADER_POSTS = (
    f"found a tiny one today. {CASHTAG}, barely anybody has noticed it yet",
    f"told you about {CASHTAG} last week and the presale is nearly full",
    f"final call on {CASHTAG}, the listing is tomorrow and i am not selling",
)
_PASTED_MESSAGE = (
    f"The {CASHTAG} presale is live and filling fast. Early holders get double rewards, so join now"
)
# Hours after `_START`, at irregular times of day.
_PUPPET_WAVES = (81.4, 206.7, 281.2)
_SYNCHRONISED_WAVES = (35.8, 63.3, 116.1, 226.6, 301.9)
_PASTE_WAVES = ((103.5, 4), (138.2, 4), (253.4, 6))  # with the number of accounts

type _Post = tuple[str, float, str]  # author, seconds after `_START`, text


@dataclass(frozen=True)
class Investigation:
    """Two weeks of posts, and the accounts that were planted in them."""

    table: pd.DataFrame
    """The string columns `id`, `author`, `time` and `text`, in time order."""
    rings: dict[str, tuple[str, ...]]
    """The planted accounts: "puppets" (leader first), "pasters" and "synchronised"."""
    cashtag: str = CASHTAG
    link: str = LINK

    @property
    def weeks(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The posts as two weekly exports, which overlap by one day."""
        days = (pd.to_datetime(self.table["time"]) - _START).dt.days
        return self.table[days < 7], self.table[days >= 6].reset_index(drop=True)


def build_investigation(
    bystander_texts: Sequence[str], ai_texts: Sequence[str], seed: int = 0
) -> Investigation:
    """Plant three rings of 23 accounts among `bystander_texts`, deterministically for `seed`.

    Eight puppets follow each of a leader's three posts with one of `ai_texts`, six accounts paste
    one message, and eight post `ai_texts` within two minutes of each other five times. Twelve of
    them share a presale link. `ai_texts` needs `AI_TEXT_COUNT` distinct texts.
    """
    distinct_texts = list(dict.fromkeys(ai_texts))
    if len(distinct_texts) < AI_TEXT_COUNT:
        raise InputError(
            f"ai_texts needs {AI_TEXT_COUNT} distinct texts, but has {len(distinct_texts)}."
        )
    rng = np.random.default_rng(seed)
    texts = (f"{distinct_texts[index]} {CASHTAG}" for index in rng.permutation(len(distinct_texts)))
    rings = {
        "puppets": ("example_leader", *(f"example_puppet_{number}" for number in range(1, 9))),
        "pasters": tuple(f"example_paster_{number}" for number in range(1, 7)),
        "synchronised": tuple(f"example_casual_{number}" for number in range(1, 9)),
    }
    posts = [*_plant_rings(rings, texts, rng), *_spread_bystanders(bystander_texts, rng)]
    table = pd.DataFrame(
        sorted(posts, key=lambda post: post[1]), columns=["author", "time", "text"]
    )
    times = _START + pd.to_timedelta(table["time"].astype(int), unit="s")
    table["time"] = times.dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    table.insert(0, "id", table.index + 1001)
    return Investigation(table.astype("str"), rings)


def load_example_investigation(bystander_texts: Sequence[str] | None = None) -> Investigation:
    """Return the investigation built from the shipped texts, all of which are model-written.

    `bystander_texts` replace the shipped ones of the accounts outside the rings.
    """
    bystanders, examples = (
        pd.read_csv(ASSETS_DIRECTORY / name)["text"]
        for name in ("example_bystanders.csv", "examples.csv")
    )
    is_suitable = ~examples.str.contains(r"\$[A-Za-z]")
    return build_investigation(
        bystander_texts or bystanders.tolist(), examples[is_suitable].tolist()
    )


def _plant_rings(
    rings: dict[str, tuple[str, ...]], texts: Iterator[str], rng: np.random.Generator
) -> Iterator[_Post]:
    def add_link(text: str, author: str, has_link: bool) -> str:
        return f"{text} https://{LINK}?utm_source=x&ref={author[-1]}" if has_link else text

    leader, *puppets = rings["puppets"]
    for wave, (hour, text) in enumerate(zip(_PUPPET_WAVES, _LEADER_POSTS, strict=True)):
        yield leader, hour * HOUR, add_link(text, leader, wave == 1)
        for index, author in enumerate(puppets):
            time = hour * HOUR + rng.uniform(1, 12) * MINUTE
            yield author, time, add_link(next(texts), author, wave == 1 and index < 2)
    for hour, account_count in _PASTE_WAVES:
        for author in rings["pasters"][:account_count]:
            time = hour * HOUR + rng.uniform(0, 40) * MINUTE
            yield author, time, add_link(_PASTED_MESSAGE, author, True)
    for wave, hour in enumerate(_SYNCHRONISED_WAVES):
        for index, author in enumerate(rings["synchronised"]):
            time = hour * HOUR + rng.uniform(0, 2) * MINUTE
            yield author, time, add_link(next(texts), author, wave == 3 and index < 3)


def _spread_bystanders(texts: Sequence[str], rng: np.random.Generator) -> Iterator[_Post]:
    post_counts = rng.integers(1, _MAX_BYSTANDER_POSTS + 1, len(texts))
    for text, number in zip(texts, np.repeat(np.arange(len(texts)), post_counts), strict=False):
        hour = rng.normal(16, 5) % 24
        yield f"example_user_{number + 1:03}", rng.integers(14) * DAY + hour * HOUR, text
