"""A batch's campaign analyses, each computed on first use. Pages, report and command share them."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from detector.analysis.campaigns.accounts import summarise_accounts
from detector.analysis.campaigns.arrays import IntArray
from detector.analysis.campaigns.bursts import ALL_POSTS, Burst, find_bursts
from detector.analysis.campaigns.clusters import summarise_clusters
from detector.analysis.campaigns.coordination.activity import Activity
from detector.analysis.campaigns.feed import Feed
from detector.analysis.campaigns.prevalence import Prevalence, estimate_prevalence
from detector.analysis.campaigns.profiles import AccountProfile, build_account_profile
from detector.analysis.campaigns.rings import Ring, find_rings
from detector.analysis.campaigns.timeline import build_timeline
from detector.analysis.campaigns.writers import WriterComparison, compare_writers
from detector.common.exceptions import InputError
from detector.scoring.batch import Batch


@dataclass(frozen=True, eq=False)
class Findings:
    """What the posts of `batch` show together.

    `selection` holds index labels of `batch.posts`, and restricts every analysis to those posts.
    Every `post_indices` in a result holds such labels, in time order.
    """

    batch: Batch
    selection: pd.Index | None = None

    @cached_property
    def feed(self) -> Feed:
        posts = self.batch.posts
        if self.selection is not None:
            return Feed(posts[posts.index.isin(self.selection)])
        return Feed(posts, self.batch.get_or_compute)

    @cached_property
    def posts(self) -> pd.DataFrame:
        """The selected posts, with the columns `is_repost`, `repost_of` and `links`."""
        return self.feed.posts.sort_index()

    @cached_property
    def ai_share(self) -> Prevalence | None:
        """The AI share of the distinct texts, so that copies and reposts of one count once."""
        p_ai = self.feed.posts["p_ai"].groupby(self.feed.text_groups.duplicate_ids).median()
        return estimate_prevalence(p_ai, self.batch.calibration)

    @cached_property
    def accounts(self) -> pd.DataFrame:
        """One row for each author, strongest first. `ring` is its ring's number, or 0."""
        accounts = summarise_accounts(self.feed, self.batch.calibration, self.batch.model.classes)
        numbers = {author: ring.number for author, ring in self._rings_by_author.items()}
        return accounts.assign(ring=accounts["author"].map(numbers).fillna(0).astype(int))

    @cached_property
    def clusters(self) -> pd.DataFrame:
        """One row for each set of original posts with the same or reworded text."""
        return summarise_clusters(self.feed)

    @cached_property
    def rings(self) -> list[Ring]:
        """Disjoint groups of accounts that act together beyond chance, largest first."""
        return find_rings(self._activity, self.batch.calibration, self.batch.model.classes)

    @cached_property
    def bursts(self) -> list[Burst]:
        """Bursts of volume, new accounts and AI posts, in time order."""
        return find_bursts(self.feed)

    @cached_property
    def cashtags(self) -> pd.Series[str]:
        """One upper-case entry for each cashtag of each post, under the post's label."""
        tags = self.feed.cashtags
        names = np.array(tags.names, dtype=object)[tags.name_ids]
        labels = self.feed.posts.index[tags.rows]
        return pd.Series(names, labels, dtype="str").sort_index(kind="stable")

    def get_ring(self, author: str) -> Ring | None:
        """Return the ring that `author` is a member of, if any."""
        return self._rings_by_author.get(author)

    def get_cluster_posts(self, cluster: int) -> pd.DataFrame:
        """Return the posts of `cluster`, a value of the `cluster` column, in time order."""
        feed = self.feed
        return feed.posts[feed.is_original & (feed.text_groups.cluster_ids == cluster)]

    def get_period_posts(
        self, cashtag: str, start: pd.Timestamp, end: pd.Timestamp
    ) -> pd.DataFrame:
        """Return the posts on `cashtag` from `start` up to but excluding `end`, in time order."""
        posts = self.feed.posts.iloc[self._get_cashtag_rows(cashtag)]
        return posts[posts["time"].between(start, end, inclusive="left")]

    def build_timeline(
        self,
        cashtag: str = ALL_POSTS,
        start: pd.Timestamp | None = None,
        end: pd.Timestamp | None = None,
        period: pd.Timedelta | str | None = None,
    ) -> pd.DataFrame:
        """Count the posts on `cashtag` from `start` to `end` in each non-empty `period`.

        By default the range omits isolated old posts, and the period fits the range.
        """
        return build_timeline(self.feed, self._get_cashtag_rows(cashtag), start, end, period)

    def build_account_profile(self, author: str) -> AccountProfile:
        """Return the verdict, activity, partners and links of `author`."""
        summaries = self.accounts[self.accounts["author"] == author]
        if summaries.empty:
            raise InputError(f"None of these posts has the author {author!r}.")
        return build_account_profile(self._activity, summaries.iloc[0], self.get_ring(author))

    def compare_writers(
        self, first_authors: Collection[str], second_authors: Collection[str]
    ) -> WriterComparison:
        """Tell whether `first_authors` and `second_authors` write in one style."""
        return compare_writers(self.feed, first_authors, second_authors)

    def to_dict(self) -> dict[str, Any]:
        """Return the findings as JSON-serialisable values, as `fintweet campaigns` prints them."""
        account_columns = ["author", "verdict", "reason", "family", "post_count", "repost_count"]
        accounts = _list_records(self.accounts[[*account_columns, "distinct_count", "ring"]])
        clusters = _list_records(self.clusters[["accounts", "post_count", "example"]])
        return {
            "post_count": len(self.feed),
            "ai_share": dict(vars(self.ai_share)) if self.ai_share else None,
            "accounts": [
                account | {key: account[key] or None for key in ("family", "ring")}
                for account in accounts
            ],
            "clusters": [row | {"accounts": list(row["accounts"])} for row in clusters],
            "rings": [_serialise_ring(ring) for ring in self.rings],
            "bursts": [_serialise_burst(burst) for burst in self.bursts],
        }

    @cached_property
    def _activity(self) -> Activity:
        return Activity(self.feed)

    @cached_property
    def _rings_by_author(self) -> dict[str, Ring]:
        return {author: ring for ring in self.rings for author in ring.accounts}

    def _get_cashtag_rows(self, cashtag: str) -> IntArray:
        if cashtag == ALL_POSTS:
            return np.arange(len(self.feed))
        return self.feed.cashtags.get_rows(cashtag.upper())


def _list_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    # `to_dict("records")` converts Arrow strings one at a time, which is far slower.
    names = table.columns.tolist()
    rows = zip(*(table[name].tolist() for name in names), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows]


def _serialise_ring(ring: Ring) -> dict[str, Any]:
    return {
        "number": ring.number,
        "accounts": list(ring.accounts),
        "verdict": ring.verdict,
        "reason": ring.reason,
        "family": ring.family,
        "evidence": list(ring.evidence),
        "first_poster": ring.first_poster,
        "cashtags": list(ring.cashtags),
        "links": [event.label for event in ring.events if event.kind == "link"],
        "start": ring.start.isoformat() if ring.start else None,
        "end": ring.end.isoformat() if ring.end else None,
        "post_count": len(ring.post_indices),
    }


def _serialise_burst(burst: Burst) -> dict[str, Any]:
    return {
        "cashtag": burst.cashtag,
        "start": burst.start.isoformat(),
        "end": burst.end.isoformat(),
        "kind": burst.kind,
        "post_count": burst.post_count,
        "accounts": list(burst.accounts),
    }
