"""Which posts and accounts a report shows, and which accounts it may name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from detector.analysis.campaigns.bursts import Burst
from detector.analysis.campaigns.findings import Findings
from detector.analysis.campaigns.rings import Ring
from detector.cases.annotations import Annotations
from detector.cases.reviews import apply_reviews

MAX_EXAMPLE_COUNT = 5
MAX_CORRECTION_COUNT = 25
_MAX_ACCOUNT_POST_COUNT = 5


@dataclass(frozen=True)
class AccountExhibit:
    """An account's row of `Findings.accounts`, the analyst's note, and its posts if pinned."""

    summary: pd.Series
    note: str
    posts: pd.DataFrame


@dataclass(frozen=True, eq=False)
class ReportContent:
    """The analyst's `annotations`, resolved against the `findings` of the report's scope."""

    findings: Findings
    annotations: Annotations

    @cached_property
    def posts(self) -> pd.DataFrame:
        """The posts in scope, with corrections and notes."""
        return apply_reviews(self.findings.posts, self.annotations.reviews)

    @cached_property
    def named_accounts(self) -> frozenset[str]:
        """The accounts that the report names: those with a finding, a pin or a note."""
        accounts = self.findings.accounts
        is_annotated = (self.posts["note"] != "") | self.posts.index.isin(self.pinned_posts.index)
        return frozenset(
            [
                *accounts["author"][(accounts["verdict"] == "ai") | (accounts["ring"] > 0)],
                # Each has a post that reads as AI. Posting in another kind of burst is no finding.
                *(a for b in self.findings.bursts if b.kind == "ai" for a in b.accounts),
                *(exhibit.summary["author"] for exhibit in self.account_exhibits),
                *self.posts["author"][is_annotated],
            ]
        ) - {""}

    @cached_property
    def pinned_posts(self) -> pd.DataFrame:
        """The pinned posts in scope, in the order of pinning."""
        labels = [int(target) for target in self.annotations.get_pins("post")]
        return self.posts.loc[[label for label in labels if label in self.posts.index]]

    @cached_property
    def example_posts(self) -> pd.DataFrame:
        """The highest-scoring AI posts, of named accounts if any; none once a post is pinned."""
        posts = self.posts
        posts = posts[(posts["verdict"] == "ai") & ~posts["is_repost"]]
        posts = posts[~(posts["corrected"] & (posts["label"] == "human"))]
        if (is_named := posts["author"].isin(self.named_accounts)).any():
            posts = posts[is_named]
        count = MAX_EXAMPLE_COUNT if self.pinned_posts.empty else 0
        return posts.sort_values("p_ai", ascending=False, kind="stable").drop_duplicates("clean")[
            :count
        ]

    @cached_property
    def reviewed_posts(self) -> pd.DataFrame:
        """The unpinned posts with a note, and the first corrections of named accounts."""
        posts = self.posts.drop(self.pinned_posts.index)
        has_note = posts["note"] != ""
        is_corrected = posts["corrected"] & posts["author"].isin(self.named_accounts | {""})
        return posts[has_note | (is_corrected & (is_corrected.cumsum() <= MAX_CORRECTION_COUNT))]

    @cached_property
    def account_exhibits(self) -> list[AccountExhibit]:
        """The accounts with a pin or a note, and those that stand for a ring no longer found."""
        summaries = self.findings.accounts.set_index("author", drop=False)
        notes, pins = self.annotations.notes, self.annotations.pins
        kinds_by_author: dict[str, list[str]] = {}
        for kind, target in dict.fromkeys([*pins, *notes]):
            is_account = kind == "account" or (
                kind == "ring" and not self.findings.get_ring(target)
            )
            if is_account and target in summaries.index:
                kinds_by_author.setdefault(target, []).append(kind)
        exhibits = []
        for author, kinds in kinds_by_author.items():
            texts = [
                text if kind == "account" else f"On a ring that is not found in this scope: {text}"
                for kind in kinds
                if (text := notes.get((kind, author)))
            ]
            is_pinned = any((kind, author) in pins for kind in kinds)
            posts = self.posts[(self.posts["author"] == author) & ~self.posts["is_repost"]]
            posts = posts.sort_values("p_ai", ascending=False).drop_duplicates("clean")
            posts = posts[: _MAX_ACCOUNT_POST_COUNT * is_pinned]
            exhibits.append(
                AccountExhibit(summaries.loc[[author]].iloc[0], "\n".join(texts), posts)
            )
        return exhibits

    @cached_property
    def excluded_annotation_count(self) -> int:
        """The number of posts, accounts and rings with a pin or a note outside the scope."""
        authors = set(self.findings.accounts["author"])
        return sum(
            int(target) not in self.posts.index if kind == "post" else target not in authors
            for kind, target in {*self.annotations.pins, *self.annotations.notes}
            if kind in ("post", "account", "ring")
        )

    def is_ring_pinned(self, ring: Ring) -> bool:
        """Return whether `ring` is pinned, under the handle of any member."""
        return not set(self.annotations.get_pins("ring")).isdisjoint(ring.accounts)

    def get_ring_note(self, ring: Ring) -> str:
        """Return the notes on `ring`, which has several once annotated rings have merged."""
        notes = (self.annotations.notes.get(("ring", author)) for author in ring.accounts)
        return "\n".join(filter(None, notes))

    def get_posts(self, post_indices: Sequence[int]) -> pd.DataFrame:
        """Return the posts whose index labels are `post_indices`."""
        return self.posts.loc[list(post_indices)]

    def select_named(self, authors: Sequence[str]) -> list[str]:
        """Return those of `authors` that the report names."""
        return [author for author in authors if author in self.named_accounts]

    def select_bursts(self, count: int) -> list[Burst]:
        """Return the `count` bursts with the most posts, in time order."""
        largest = sorted(self.findings.bursts, key=lambda burst: -burst.post_count)[:count]
        return sorted(largest, key=lambda burst: burst.start)
