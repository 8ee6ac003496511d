"""A case's date range and finding in brief, stored so that a list of cases loads no posts."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from detector.analysis.campaigns.findings import Findings


@dataclass(frozen=True)
class CaseOverview:
    """JSON-ready figures about all the posts of a case."""

    first_time: str | None
    last_time: str | None
    """With `first_time`, ISO 8601 in UTC, or None if the posts are undated."""
    ai_post_count: int
    """Reposts are not counted."""
    ring_count: int
    account_post_counts: dict[str, int]
    account_verdicts: dict[str, str]

    @classmethod
    def from_findings(cls, findings: Findings) -> CaseOverview:
        """Summarise `findings`, those of a whole batch."""
        posts, accounts = findings.posts, findings.accounts
        first_time, last_time = (
            None if pd.isna(time) else time.isoformat()
            for time in (posts["time"].min(), posts["time"].max())
        )
        authors = accounts["author"].tolist()
        return cls(
            first_time,
            last_time,
            int(((posts["verdict"] == "ai") & ~posts["is_repost"]).sum()),
            len(findings.rings),
            dict(zip(authors, accounts["post_count"].tolist(), strict=True)),
            dict(zip(authors, accounts["verdict"].tolist(), strict=True)),
        )

    @property
    def ai_account_count(self) -> int:
        return list(self.account_verdicts.values()).count("ai")
