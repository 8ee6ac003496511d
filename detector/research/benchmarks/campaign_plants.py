"""Generators of the campaigns that the benchmark plants in an organic feed."""

from collections.abc import Callable, Iterator

from detector.analysis.campaigns.feed import HOUR, MINUTE
from detector.research.benchmarks.campaign_feeds import FeedGenerator, Post


def _plant_puppets(feed: FeedGenerator, authors: list[str], cashtag: str) -> Iterator[Post]:
    """A leader posts three or four times, and each puppet follows with an unrelated AI text."""
    max_delay = feed.rng.uniform(3, 30) * MINUTE
    for time in feed.draw_times(feed.rng.integers(3, 5)):
        yield authors[0], time, f"{feed.draw_human_text()} {cashtag}"
        for author in authors[1:]:
            yield author, time + feed.rng.uniform(30, max_delay), f"{feed.draw_ai_text()} {cashtag}"


def _plant_synchronised(feed: FeedGenerator, authors: list[str], cashtag: str) -> Iterator[Post]:
    """Accounts post unrelated texts within two minutes, each missing a tenth of the waves."""
    for time in feed.draw_times(feed.rng.integers(4, 8)):
        for author in authors:
            if feed.rng.random() < 0.9:
                yield author, time + feed.rng.uniform(0, 2 * MINUTE), feed.draw_ai_text()


def _plant_pasted(feed: FeedGenerator, authors: list[str], cashtag: str) -> Iterator[Post]:
    """Accounts paste three to five messages, each over several hours."""
    for time in feed.draw_times(feed.rng.integers(3, 6)):
        message = f"{feed.draw_ai_text()} {cashtag}"
        for author in authors:
            yield author, time + feed.rng.uniform(0, 8 * HOUR), message


def _plant_template(feed: FeedGenerator, authors: list[str], cashtag: str) -> Iterator[Post]:
    """Accounts post one promotion once each within an hour, with a random token appended."""
    message, time = f"{feed.draw_ai_text()} {cashtag} presale", feed.draw_times(1)[0]
    for author in authors:
        yield author, time + feed.rng.uniform(0, HOUR), f"{message} {feed.draw_name(7)}"


def _plant_links(feed: FeedGenerator, authors: list[str], cashtag: str) -> Iterator[Post]:
    """Accounts share the same three or four links at any time, with their own referral codes."""
    for _ in range(feed.rng.integers(3, 5)):
        url = f"https://{feed.draw_name(6)}.example/go"
        for author, time in zip(authors, feed.draw_times(len(authors)), strict=True):
            yield author, time, f"{feed.draw_human_text()} {url}?ref={feed.draw_name(5)}"


def _plant_rewrites(feed: FeedGenerator, authors: list[str], cashtag: str) -> Iterator[Post]:
    """Each puppet posts a model's rewrite of four of a leader's posts, alone, minutes later."""
    for author in authors[1:]:
        for time in feed.draw_times(4):
            original, rewrite = feed.pools.rewrites[feed.rng.integers(len(feed.pools.rewrites))]
            yield authors[0], time, original
            yield author, time + feed.rng.uniform(1, 10) * MINUTE, rewrite


def _plant_address(feed: FeedGenerator, authors: list[str], cashtag: str) -> Iterator[Post]:
    """Accounts post one contract address two to four times each, at any time."""
    address = f"0x{feed.rng.bytes(20).hex()}"
    for author in authors:
        for time in feed.draw_times(feed.rng.integers(2, 5)):
            yield author, time, f"{feed.draw_ai_text()} CA: {address}"


def _plant_rotating(feed: FeedGenerator, authors: list[str], cashtag: str) -> Iterator[Post]:
    """Half of the accounts, chosen anew each time, post within five minutes, twelve times."""
    for time in feed.draw_times(12):
        for author in feed.rng.permutation(authors)[: len(authors) // 2]:
            yield str(author), time + feed.rng.uniform(0, 5 * MINUTE), feed.draw_ai_text()


def _plant_compact(feed: FeedGenerator, authors: list[str], cashtag: str) -> Iterator[Post]:
    """Accounts post within a minute of each other five times, all in one 45-minute pump."""
    start = feed.draw_times(1)[0]
    for wave in range(5):
        time = start + wave * 10 * MINUTE + feed.rng.uniform(0, 3 * MINUTE)
        for author in authors:
            yield author, time + feed.rng.uniform(0, MINUTE), f"{feed.draw_ai_text()} {cashtag}"


def _plant_mixed(feed: FeedGenerator, authors: list[str], cashtag: str) -> Iterator[Post]:
    """Accounts act together three times, once by timing, once by an invite and once by text."""
    time, message, invite = feed.draw_times(1)[0], feed.draw_ai_text(), feed.draw_name(9)
    for author in authors:
        link_time, text_time = feed.draw_times(2)
        yield author, time + feed.rng.uniform(0, 2 * MINUTE), feed.draw_ai_text()
        yield author, link_time, f"{feed.draw_ai_text()} t.me/{invite}"
        yield author, text_time, f"{message} {cashtag}"


type Planter = Callable[[FeedGenerator, list[str], str], Iterator[Post]]
TUNING_CAMPAIGNS: dict[str, Planter] = {
    "puppets": _plant_puppets,
    "synchronised": _plant_synchronised,
    "pasted": _plant_pasted,
    "template": _plant_template,
    "links": _plant_links,
    "rewrites": _plant_rewrites,
}
"""The shapes that were run while the method's constants were chosen."""
HELD_OUT_CAMPAIGNS: dict[str, Planter] = {
    "address": _plant_address,
    "rotating": _plant_rotating,
    "compact": _plant_compact,
    "mixed": _plant_mixed,
}


def plant_campaign(feed: FeedGenerator, name: str, plant: Planter) -> list[Post]:
    """Return the posts of 6 to 16 accounts `<name>_<n>` that act as `plant` has them.

    In half of the campaigns each account also has up to six unrelated posts as cover.
    """
    authors = [f"{name}_{number}" for number in range(feed.rng.integers(6, 17))]
    posts = list(plant(feed, authors, f"${feed.draw_name(4).upper()}"))
    max_cover_count = feed.rng.choice([0, 6])
    for author in authors:
        for time in feed.draw_times(feed.rng.integers(max_cover_count + 1)):
            posts.append((author, time, feed.draw_human_text()))
    return posts
