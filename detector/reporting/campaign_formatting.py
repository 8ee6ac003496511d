"""Rings, bursts and accounts in plain words, for the pages and the report."""

from collections import Counter
from collections.abc import Iterable

import pandas as pd

from detector.analysis.campaigns.bursts import Burst
from detector.analysis.campaigns.rings import Event, Ring
from detector.reporting.formatting import describe_verdict, format_count, format_time_range

RING_METHOD = (
    "A ring is a group of accounts that posted within a short time of each other, shared a link "
    "or posted the same wording more often than chance explains for accounts that active. It is "
    "found whether or not the text reads as AI. Its verdict pools its members' distinct posts, "
    "and need not hold for each member."
)
BURST_METHOD = (
    "A burst is a period with far more posts, first posts of accounts or distinct AI posts than "
    "the rest of the data predicts. Reposts count in none. News causes bursts too."
)
CLUSTER_METHOD = (
    "A cluster is a set of copies or close rewordings, without reposts. Most loose rewordings "
    "are missed, and quotations, news and templates cluster too."
)
_EVIDENCE_NAMES = {"timing": "Timing", "link": "Link", "text": "Wording"}
_BURST_KIND_NAMES = {"volume": "Volume", "new_accounts": "New accounts", "ai": "AI posts"}


def format_evidence(kinds: str | Iterable[str]) -> str:
    """Return the display names of `kinds`, one or several of `rings.EVIDENCE_KINDS`."""
    names = [kinds] if isinstance(kinds, str) else kinds
    return ", ".join(_EVIDENCE_NAMES[name] for name in names).capitalize()


def format_burst_kind(kind: str) -> str:
    """Return the display name of a burst's `kind`."""
    return _BURST_KIND_NAMES[kind]


def format_expected_count(count: float) -> str:
    """Format the `count` of posts that an even spread would give."""
    return "under 0.1" if count < 0.1 else f"{count:,.{int(count < 10)}f}"


def format_ring_verdict(ring: Ring) -> str:
    """Describe the pooled verdict of `ring`."""
    return describe_verdict(ring.verdict, ring.family, ring.reason)


def describe_ring(ring: Ring) -> str:
    """Say in one sentence what the members of `ring` did together."""
    counts = Counter(event.kind for event in ring.events)
    actions = {
        "timing": f"posted together on {format_count(counts['timing'], 'occasion')}",
        "link": f"shared {format_count(counts['link'], 'link')}",
        "text": f"repeated {format_count(counts['text'], 'message')}",
    }
    *others, last = (actions[kind] for kind in ring.evidence)
    summary = f"{', '.join(others)} and {last}" if others else last
    return f"Some or all of its {format_count(len(ring.accounts), 'account')} {summary}."


def describe_event(event: Event) -> str:
    """Return what the accounts of `event` have in common: a time window, a link or a text."""
    return f"Posted {event.label}" if event.kind == "timing" else event.label


def describe_burst(burst: Burst) -> str:
    """Say in one sentence how many posts `burst` has, and how many an even spread would give."""
    noun = {"volume": "post", "new_accounts": "first post", "ai": "distinct AI post"}[burst.kind]
    authors = f" by {format_count(len(burst.accounts), 'account')}" if burst.accounts else ""
    return (
        f"{burst.cashtag[0].upper()}{burst.cashtag[1:]}, "
        f"{format_time_range(burst.start, burst.end)} UTC: "
        f"{format_count(burst.post_count, noun)}{authors}, where an even spread would give "
        f"{format_expected_count(burst.expected_count)}."
    )


def describe_account(account: pd.Series) -> str:
    """Summarise the posts of `account`, a row of `Findings.accounts`, in one line."""
    time_range = format_time_range(account["first_time"], account["last_time"])
    parts = [
        format_count(account["post_count"], "post"),
        account["repost_count"] and f"{format_count(account['repost_count'], 'repost')} among them",
        f"{account['distinct_count']:,} distinct and scored",
        time_range and f"{time_range} UTC",
    ]
    return " · ".join(filter(None, parts))
