"""A generator of organic feeds from corpus texts.

Accounts' texts are real; all times, links and handles are simulated.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle

import numpy as np
import pandas as pd

from detector.analysis.campaigns.feed import DAY, HOUR, MINUTE
from detector.common.statistics import FloatArray

START = pd.Timestamp("2026-01-05", tz="UTC")  # a Monday
_OPENING_BELL = 14.5 * HOUR
_URL = r"(?i)https?://\S+"
_MIN_COPIED_WORDS = 6

type Post = tuple[str, float, str]  # author, seconds after `START`, text


@dataclass(frozen=True)
class TextPools:
    """The corpus texts that feeds and campaigns draw from."""

    human: list[str]
    timelines: list[list[str]]
    """The texts of each real author in `human`; empty for one that copies another author."""
    ai: list[str]
    rewrites: list[tuple[str, str]]
    """Human posts, each with a model's rewrite."""

    @classmethod
    def from_corpus(cls, corpus: pd.DataFrame) -> TextPools:
        """Take the pools from `corpus`, with its links removed, as they are one placeholder."""
        corpus = corpus.assign(text=corpus["text"].str.replace(_URL, "", regex=True))
        ai = corpus[(corpus["label"] == "ai") & (corpus["domain"] == "finance")]
        pairs = ai[ai["task"].str.fullmatch("rewrite(:(paraphrase|rephrase|reword|polish))?")]
        pairs = pairs.merge(corpus, left_on="original_id", right_on="id", suffixes=("", "_human"))
        # Pump channels and airdrop promoters really do copy each other, so they are not organic.
        is_organic = ~corpus["source"].str.contains("pump|signal|airdrop|shill")
        human = corpus.loc[(corpus["label"] == "human") & is_organic, ["text", "group"]]
        rewrites = list(zip(pairs["text_human"], pairs["text"], strict=True))
        texts, copying_authors = human["text"].tolist(), _find_copying_authors(human)
        timelines = [
            [] if author in copying_authors else [texts[index] for index in indices]
            for author, indices in human.groupby("group").indices.items()
        ]
        return cls(texts, timelines, ai["text"].tolist(), rewrites)


def _find_copying_authors(human: pd.DataFrame) -> set[str]:
    """Return each `group` of `human` that has two or more texts in common with one other.

    The corpus holds real spam networks, whose timelines are a true ring in any feed. Texts match
    exactly, apart from case, tags and punctuation, so the labels do not depend on the ring search.
    """
    words = human["text"].str.lower().str.replace(r"[$#@]\w+|[^a-z]", " ", regex=True)
    posts = human.assign(text=words.str.replace(" +", " ", regex=True).str.strip())
    posts = posts[posts["text"].str.count(" ") + 1 >= _MIN_COPIED_WORDS].drop_duplicates()
    posts = posts[posts.duplicated("text", keep=False) & posts.duplicated("group", keep=False)]
    pairs = posts.merge(posts, on="text").query("group_x != group_y")
    return set(pairs["group_x"][pairs.duplicated(["group_x", "group_y"])])


class FeedGenerator:
    """Draws one feed of `days` days from `pools`, deterministically for `seed`."""

    def __init__(self, pools: TextPools, days: int, seed: int) -> None:
        self.pools, self.days, self.rng = pools, days, np.random.default_rng(seed)
        order = self.rng.permutation(len(pools.human))
        self._human_texts = cycle(pools.human[index] for index in order)

    def draw_human_text(self) -> str:
        """Return the next human text of a random order."""
        return str(next(self._human_texts))

    def draw_ai_text(self) -> str:
        """Return a random AI text."""
        return self.pools.ai[self.rng.integers(len(self.pools.ai))]

    def draw_times(
        self, count: int | np.integer, peak_hour: float = 16, spread_hours: float = 5
    ) -> FloatArray:
        """Return `count` times on random days, normally distributed around `peak_hour`."""
        hours = self.rng.normal(peak_hour, spread_hours, count) % 24
        return self.rng.integers(self.days, size=count) * DAY + hours * HOUR

    def draw_name(self, length: int) -> str:
        """Return `length` random lower-case letters."""
        return "".join(self.rng.choice(list("abcdefghijklmnopqrstuvwxyz"), length))

    def generate_organic_posts(self, post_count: int) -> list[Post]:
        """Return `post_count` posts with the patterns that resemble coordination but are not."""
        posts = list(self._generate_timelines(int(0.7 * post_count)))
        authors = np.array([author for author, _, _ in posts], dtype=object)
        generators = (
            self._generate_news,
            self._generate_popular_links,
            self._generate_repost_waves,
            self._generate_scheduled,
            self._generate_opening_bell,
        )
        for index, generate in enumerate(generators):
            count = (post_count - len(posts)) // (len(generators) - index)
            posts += [post for post, _ in zip(generate(authors, count), range(count), strict=False)]
        return posts

    def _generate_timelines(self, post_count: int) -> Iterator[Post]:
        """Real authors with heavy-tailed activity, their own time zone, and posting sessions."""
        timelines = self.pools.timelines
        order = self.rng.permutation(len(timelines))
        # Half the accounts are authors with many posts; the rest get unrelated posts.
        prolific = (timelines[index] for index in order if len(timelines[index]) >= 8)
        number = 0
        while post_count > 0:
            count = int(min(1 + 2 * self.rng.pareto(1.2), 8 * self.days, post_count))
            own = next(prolific, []) if count > 2 and number % 2 else []
            own_texts = [own[index] for index in self.rng.permutation(len(own))[:count]]
            times = self.draw_times(count, self.rng.normal(16, 4), self.rng.uniform(1.5, 5))
            for index in range(count):
                if index and self.rng.random() < 0.35:
                    times[index] = times[index - 1] + self.rng.exponential(6 * MINUTE)
                text = own_texts.pop() if own_texts else self.draw_human_text()
                yield f"user_{number}", times[index], text
            post_count, number = post_count - count, number + 1

    def _draw_crowd(self, authors: np.ndarray, mean_size: float) -> list[str]:
        """Return distinct accounts, drawn in proportion to their activity."""
        size = 4 + int(self.rng.exponential(mean_size))
        return list(dict.fromkeys(authors[self.rng.integers(len(authors), size=size)]))

    def _generate_news(self, authors: np.ndarray, count: int) -> Iterator[Post]:
        """Stories that crowds share within minutes. Four desks take part in most of them."""
        while True:
            headline, time = self._draw_headline(), self.draw_times(1)[0]
            url = f"https://news.example/{self.draw_name(8)}"
            desks = [f"desk_{number}" for number in range(4) if self.rng.random() < 0.6]
            for author in [*desks, *self._draw_crowd(authors, 15), *self._draw_crowd(authors, 2)]:
                text = headline if self.rng.random() < 0.6 else self.draw_human_text()
                delay = self.rng.exponential(15 * MINUTE)
                yield author, time + delay, f"{text} {url}?utm_source={author}"

    def _draw_headline(self) -> str:
        return str(next(text for text in self._human_texts if len(text.split()) >= 8))

    def _generate_popular_links(self, authors: np.ndarray, count: int) -> Iterator[Post]:
        while True:
            url = f"https://charts.example/{min(self.rng.zipf(1.7), 3 + count // 30)}"
            author = authors[self.rng.integers(len(authors))]
            yield author, self.draw_times(1)[0], f"{self.draw_human_text()} {url}"

    def _generate_repost_waves(self, authors: np.ndarray, count: int) -> Iterator[Post]:
        """The same fans repost one account within minutes, every time."""
        fans = [f"fan_{number}" for number in range(8)]
        while True:
            text, time = self.draw_human_text(), self.draw_times(1)[0]
            yield "celebrity", time, text
            for author in [*fans, *self._draw_crowd(authors, 4)]:
                yield author, time + self.rng.exponential(2 * MINUTE), f"RT @celebrity: {text}"

    def _generate_scheduled(self, authors: np.ndarray, count: int) -> Iterator[Post]:
        """Accounts that post on the hour: half at one hour every day, half in office hours."""
        for number in range(count):
            hour = self.rng.integers(13, 17)
            for day in range(self.days):
                hour = hour if number % 2 else self.rng.integers(13, 21)
                time = day * DAY + hour * HOUR + self.rng.uniform(0, 20)
                yield f"scheduler_{number}", time, self.draw_human_text()

    def _generate_opening_bell(self, authors: np.ndarray, count: int) -> Iterator[Post]:
        """Regulars who post just after the open on most weekdays, and a crowd that joins them."""
        weekdays = [day for day in range(self.days) if day % 7 < 5]
        for number in range(count):
            for day in weekdays:
                is_regular = number % 3 < 2 and self.rng.random() < 0.85
                author = f"trader_{number}" if is_regular else self.rng.choice(authors)
                time = day * DAY + _OPENING_BELL + self.rng.exponential(MINUTE)
                yield author, time, f"{self.draw_human_text()} $SPY"
