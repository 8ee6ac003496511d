"""The posts of a batch as time-ordered arrays, which every campaign analysis reads.

A *row* is a position in `Feed.posts`. Results name posts by their index labels instead.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from detector.analysis.campaigns.arrays import BoolArray, IntArray, sort_with_indices
from detector.analysis.campaigns.links import LINK_HINT, extract_links
from detector.analysis.campaigns.similarity import TextGroups, group_texts
from detector.common.statistics import FloatArray
from detector.text.words import CASHTAG

MINUTE, HOUR, DAY = 60, 3600, 86_400
_REPOST_PREFIX = re.compile(r"^\s*RT @(\w[\w.-]*):")
_MAX_ISOLATED_GAPS = 25
type _TextCache = Callable[[str, Callable[[], TextGroups]], TextGroups]


@dataclass(frozen=True)
class Occurrences:
    """Which rows contain which names (cashtags or links), sorted by name and then by row."""

    rows: IntArray
    name_ids: IntArray
    names: list[str]

    @classmethod
    def from_lists(cls, rows: IntArray, names_by_row: Sequence[Collection[str]]) -> Occurrences:
        """Build from `names_by_row`, the distinct names of each of the sorted `rows`."""
        rows = np.repeat(rows, np.fromiter(map(len, names_by_row), np.intp))
        flattened = np.array([name for names in names_by_row for name in names], dtype=object)
        name_ids, names = pd.factorize(flattened, sort=True)
        name_ids, order = sort_with_indices(name_ids)
        return cls(rows[order], name_ids, list(names))

    def select_rows(self, row_mask: BoolArray) -> Occurrences:
        """Return the occurrences in the rows where `row_mask` is true."""
        is_kept = row_mask[self.rows]
        return Occurrences(self.rows[is_kept], self.name_ids[is_kept], self.names)

    def get_rows(self, name: str) -> IntArray:
        """Return the rows that contain `name`."""
        name_id = bisect_left(self.names, name)
        is_known = self.names[name_id : name_id + 1] == [name]
        return self.rows[slice(*np.searchsorted(self.name_ids, [name_id, name_id + is_known]))]

    def count_names(self, rows: IntArray) -> dict[str, int]:
        """Return the number of `rows` that contain each name, highest first, without zeros."""
        counts = Counter(name for row in rows.tolist() for name in self._names_by_row.get(row, ()))
        return dict(counts.most_common())

    @cached_property
    def _names_by_row(self) -> dict[int, list[str]]:
        names: dict[int, list[str]] = {}
        for row, name_id in zip(self.rows.tolist(), self.name_ids.tolist(), strict=True):
            names.setdefault(row, []).append(self.names[name_id])
        return names


class Feed:
    """Posts in time order, undated ones last."""

    def __init__(self, posts: pd.DataFrame, get_or_compute: _TextCache | None = None) -> None:
        """`posts` needs the columns `text`, `clean`, `author` and `time` of `Batch.posts`.

        `get_or_compute` caches results that depend only on the texts, as `Batch`'s method does.
        """
        self._texts, self._get_or_compute = posts["clean"], get_or_compute
        self.posts = _mark_reposts(posts).sort_values("time", kind="stable")
        author_ids, authors = pd.factorize(self.posts["author"].replace("", None), sort=True)
        self.author_ids: IntArray = author_ids
        """An index into `authors` for each row; -1 without an author."""
        self.authors: list[str] = authors.tolist()
        self.is_original: BoolArray = ~self.posts["is_repost"].to_numpy(bool)
        self.is_dated: BoolArray = self.posts["time"].notna().to_numpy()
        seconds = self.posts["time"].dt.tz_localize(None).to_numpy("datetime64[s]").astype(np.intp)
        self.seconds: IntArray = np.where(self.is_dated, seconds, 0)
        """Unix time of each row; 0 where undated."""

    def __len__(self) -> int:
        return len(self.posts)

    @cached_property
    def clean_texts(self) -> list[str]:
        return self.posts["clean"].tolist()

    @cached_property
    def text_groups(self) -> TextGroups:
        def compute() -> TextGroups:
            return group_texts(self._texts.tolist())

        groups = self._get_or_compute("text_groups", compute) if self._get_or_compute else compute()
        order = self._texts.index.get_indexer(self.posts.index)
        return TextGroups(groups.duplicate_ids[order], groups.cluster_ids[order])

    @cached_property
    def cashtags(self) -> Occurrences:
        rows = np.flatnonzero(self.posts["clean"].str.contains("$", regex=False))
        texts = self.posts["clean"].iloc[rows].tolist()
        return Occurrences.from_lists(rows, [{*CASHTAG.findall(text.upper())} for text in texts])

    @cached_property
    def links(self) -> Occurrences:
        """The URLs, invites and addresses of original posts."""
        texts, urls = self.posts["text"], self.posts["links"]
        rows = np.flatnonzero((texts.str.contains(LINK_HINT) | (urls != "")) & self.is_original)
        columns = texts.iloc[rows].tolist(), urls.iloc[rows].tolist()
        return Occurrences.from_lists(rows, [*map(extract_links, *columns, strict=True)])

    @cached_property
    def is_first_copy(self) -> BoolArray:
        """Whether a row is the earliest original post of its near-duplicate group."""
        return self._mark_first_originals(self.text_groups.duplicate_ids)

    @cached_property
    def is_first_of_author(self) -> BoolArray:
        """Whether a row is the earliest original post of its author."""
        return self._mark_first_originals(self.author_ids) & (self.author_ids >= 0)

    @cached_property
    def time_resolution(self) -> int:
        """The unit, in seconds, to which nearly all timestamps are rounded."""
        seconds = self.seconds[self.is_dated]
        for unit in (DAY, HOUR, MINUTE):
            if len(seconds) and np.bincount(seconds % unit).max() >= 0.9 * len(seconds):
                return unit
        return 1

    @cached_property
    def max_gap(self) -> int:
        """The longest gap between posts, in seconds, that is not a break in collection.

        A few gaps far longer than all others separate pinned posts or exports, and say nothing
        about the posting rate.
        """
        gaps = np.diff(self.seconds[self.is_dated])
        gaps = np.sort(gaps[gaps > 0])
        if not len(gaps):
            return self.time_resolution
        outlier_count = min(np.clip(len(gaps) // 100, 4, _MAX_ISOLATED_GAPS), len(gaps) // 2)
        return int(4 * gaps[-1 - outlier_count])

    @cached_property
    def active_seconds(self) -> FloatArray:
        """For each dated row, the seconds since the first post, without breaks in collection."""
        seconds = self.seconds[self.is_dated]
        gaps = np.diff(seconds, prepend=seconds[:1])
        return np.cumsum(np.where(gaps > self.max_gap, self.max_gap / 4, gaps))

    @cached_property
    def active_duration(self) -> float:
        """The duration of the feed in seconds, without breaks in collection."""
        return float(self.active_seconds.max(initial=0)) + self.time_resolution

    def get_labels(self, rows: IntArray) -> tuple[int, ...]:
        """Return the index labels of `rows`, in time order."""
        return tuple(self.posts.index.to_numpy()[np.unique(rows)].tolist())

    def get_authors(self, rows: IntArray) -> tuple[str, ...]:
        """Return the distinct authors of `rows`, sorted."""
        author_ids = sorted({*self.author_ids[rows].tolist()} - {-1})
        return tuple(map(self.authors.__getitem__, author_ids))

    def get_time(self, row: int | np.integer) -> pd.Timestamp | None:
        """Return the time of `row`, or None if it is undated."""
        return self.posts["time"].iloc[int(row)] if self.is_dated[row] else None

    def _mark_first_originals(self, keys: IntArray) -> BoolArray:
        is_repeated = pd.Series(np.where(self.is_original, keys, -2)).duplicated().to_numpy()
        return self.is_original & ~is_repeated


def _mark_reposts(posts: pd.DataFrame) -> pd.DataFrame:
    """Return `posts` with `is_repost`, `repost_of` and `links`, counting `RT @x:` as a repost."""
    defaults: dict[str, bool | str] = {"is_repost": False, "repost_of": "", "links": ""}
    posts = posts.assign(**{name: value for name, value in defaults.items() if name not in posts})
    texts = posts["text"][posts["text"].str.contains("RT @", regex=False)]
    matches = map(_REPOST_PREFIX.match, texts.tolist())
    quoted = pd.Series([match[1].lower() if match else "" for match in matches], texts.index, "str")
    quoted = quoted.reindex(posts.index, fill_value="")
    return posts.assign(
        is_repost=posts["is_repost"] | (quoted != ""),
        repost_of=posts["repost_of"].where(posts["repost_of"] != "", quoted),
    )
