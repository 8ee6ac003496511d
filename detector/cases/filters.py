"""The date, cashtag and account filter that applies to a whole case."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any

import pandas as pd

from detector.text.words import CASHTAG


@dataclass(frozen=True)
class CaseFilter:
    """Selects the posts that match every given criterion. An empty filter is falsy."""

    start: date | None = None
    end: date | None = None
    """With `start`, an inclusive range of UTC dates."""
    cashtags: tuple[str, ...] = ()
    accounts: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        cashtags = (f"${tag.strip().lstrip('$').upper()}" for tag in self.cashtags)
        accounts = (handle.strip().removeprefix("@").lower() for handle in self.accounts)
        object.__setattr__(self, "cashtags", _deduplicate(cashtags))
        object.__setattr__(self, "accounts", _deduplicate(accounts))

    def __bool__(self) -> bool:
        return bool(self.start or self.end or self.cashtags or self.accounts)

    def select(self, posts: pd.DataFrame) -> pd.Index | None:
        """Return the labels of the matching rows of `posts`, or None for an empty filter."""
        if not self:
            return None
        if self.accounts:
            posts = posts[posts["author"].isin(self.accounts)]
        if self.start:
            posts = posts[posts["time"].dt.floor("D") >= pd.Timestamp(self.start, tz="UTC")]
        if self.end:
            posts = posts[posts["time"].dt.floor("D") <= pd.Timestamp(self.end, tz="UTC")]
        if self.cashtags:
            cashtags = extract_cashtags(posts)
            posts = posts[posts.index.isin(cashtags.index[cashtags.isin(self.cashtags)])]
        return posts.index

    def describe(self) -> str:
        """Return the criteria as one phrase, such as `from 2025-03-03 · $ZQRA · @bob`."""
        dates = [f"from {self.start}"] * bool(self.start) + [f"to {self.end}"] * bool(self.end)
        handles = ", ".join(f"@{handle}" for handle in self.accounts)
        parts = [" ".join(dates), ", ".join(self.cashtags), handles]
        return " · ".join(filter(None, parts)) or "all posts"

    def to_dict(self) -> dict[str, Any]:
        """Return the criteria as JSON-ready values."""
        return {
            "start": self.start and self.start.isoformat(),
            "end": self.end and self.end.isoformat(),
            "cashtags": list(self.cashtags),
            "accounts": list(self.accounts),
        }

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> CaseFilter:
        """Invert `to_dict`. Raises ValueError if a date in `fields` is not in ISO format."""
        start, end = (
            date.fromisoformat(fields[name]) if fields.get(name) else None
            for name in ("start", "end")
        )
        return cls(start, end, tuple(fields.get("cashtags", ())), tuple(fields.get("accounts", ())))


def extract_cashtags(posts: pd.DataFrame) -> pd.Series[str]:
    """Return one upper-case entry for each cashtag of each of `posts`, under the post's label."""
    texts = posts["clean"][posts["clean"].str.contains("$", regex=False)]
    return texts.str.upper().str.findall(CASHTAG).explode().dropna().astype("str")


def _deduplicate(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(values))
