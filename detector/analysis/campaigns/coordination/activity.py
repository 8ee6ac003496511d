"""The original posts of named accounts, indexed by account, time and shared content.

A *post* here is a position in `Activity.rows`. An *item* is content that several accounts posted:
a link, a near-duplicate text, or one episode of a cluster of paraphrases.
"""

from functools import cache

import numpy as np
from scipy import sparse

from detector.analysis.campaigns.arrays import (
    BoolArray,
    IntArray,
    mark_run_starts,
    sort_unique,
    sort_with_indices,
)
from detector.analysis.campaigns.coordination.promotion import is_promotional_link
from detector.analysis.campaigns.feed import DAY, HOUR, Feed
from detector.text.words import count_words

WINDOWS = (30, 180, 600, 1800, HOUR)
"""The co-posting windows that are tested, in seconds."""
_MIN_MESSAGE_WORDS = 6
_MIN_PROMOTER_COUNT, _MIN_PROMOTER_SHARE = 3, 0.15
_EPISODE_GAP = 6 * HOUR


class Activity:
    """Reposts are left out: they are neither the account's text nor its choice of time."""

    def __init__(self, feed: Feed) -> None:
        self.feed = feed
        self.rows = np.flatnonzero(feed.is_original & (feed.author_ids >= 0))
        self.accounts = feed.author_ids[self.rows]
        self.post_counts = np.bincount(self.accounts, minlength=len(feed.authors))
        self.repeat_account_count = max(int((self.post_counts > 1).sum()), 2)
        self.seconds = feed.seconds[self.rows[feed.is_dated[self.rows]]]
        """Sorted times of the dated posts, which precede the undated ones."""
        self.daily_phases = wrap_phases(self.seconds % DAY, DAY)
        self.windows = [
            window for window in WINDOWS if len(self.seconds) and window >= 2 * feed.time_resolution
        ]
        self.posts_by_account = _build_incidence(
            self.accounts, np.arange(len(self)), (len(feed.authors), len(self))
        )
        self.previous_gaps = self.compute_gaps(np.arange(len(self.seconds)))
        """For each dated post, the seconds since its account's previous post."""

        post_of_row = np.full(len(feed), -1)
        post_of_row[self.rows] = np.arange(len(self))
        tags, links = (names.select_rows(post_of_row >= 0) for names in (feed.cashtags, feed.links))
        self.posts_by_cashtag = _build_incidence(
            tags.name_ids, post_of_row[tags.rows], (len(tags.names), len(self))
        )
        self.cashtags_by_post = self.posts_by_cashtag.T.tocsr()
        self.message_posts = self._find_message_posts()
        """The posts that are in a cluster, and too long to match another by accident."""
        self.link_count = len(links.names)
        """Items below this id are links, with the ids of `Feed.links`."""
        self.posts_by_item = self._index_items(links.name_ids, post_of_row[links.rows])
        self.items_by_post = self.posts_by_item.T.tocsr()
        self.item_sizes: IntArray = np.diff(self.posts_by_item.indptr)
        self.promoted_cashtags = self._find_promoted_cashtags()
        self.is_promoted = np.zeros(len(self), bool)
        """Whether a post has one of `promoted_cashtags`."""
        self.is_promoted[gather_rows(self.posts_by_cashtag, self.promoted_cashtags)[1]] = True
        self.get_crowd_ranks = cache(self._compute_crowd_ranks)

    def __len__(self) -> int:
        return len(self.rows)

    def get_posts(self, accounts: IntArray) -> IntArray:
        """Return the posts of `accounts`, in time order."""
        return np.sort(gather_rows(self.posts_by_account, accounts)[1])

    def count_posts_between(self, starts: IntArray, ends: IntArray) -> IntArray:
        """Return the number of posts in each closed interval from `starts` to `ends`."""
        return count_between(self.seconds, starts, ends)

    def mark_brief_items(self, items: IntArray) -> BoolArray:
        """Mark the shared `items` with the middle half of their posts in one hour."""
        starts, sizes = self.posts_by_item.indptr[items], self.item_sizes[items]
        quartiles = self.posts_by_item.indices[[starts + sizes // 4, starts + 3 * sizes // 4]]
        first, last = self.rows[quartiles]
        spans = self.feed.seconds[last] - self.feed.seconds[first]
        return np.asarray(self.feed.is_dated[last] & (spans <= HOUR))

    def _compute_crowd_ranks(self, window: int) -> IntArray:
        """For each size, the number of `window`-second intervals (0: items) at least that large."""
        sizes = self.item_sizes
        if window:
            sizes = self.count_posts_between(self.seconds, self.seconds + window)
        return np.cumsum(np.bincount(sizes)[::-1])[::-1]

    def compute_gaps(self, posts: IntArray) -> IntArray:
        """For each of the sorted, dated `posts`, the seconds since its account's previous one."""
        accounts, order = sort_with_indices(self.accounts[posts])
        gaps = np.empty(len(order), np.intp)
        is_first = mark_run_starts(accounts)
        gaps[order] = np.where(is_first, 2**40, np.diff(self.seconds[posts[order]], prepend=0))
        return gaps

    def _find_promoted_cashtags(self) -> IntArray:
        """Return the cashtags that many of their accounts post with one promotional link."""
        promoted = set()
        for link in np.flatnonzero(self.item_sizes[: self.link_count] >= _MIN_PROMOTER_COUNT):
            if not is_promotional_link(self.feed.links.names[link]):
                continue
            posts = gather_rows(self.posts_by_item, np.array([link]))[1]
            owners, tags = gather_rows(self.cashtags_by_post, posts)
            for tag in np.flatnonzero(np.bincount(tags) >= _MIN_PROMOTER_COUNT):
                posters = self.accounts[gather_rows(self.posts_by_cashtag, np.array([tag]))[1]]
                required = max(_MIN_PROMOTER_SHARE * len(sort_unique(posters)), _MIN_PROMOTER_COUNT)
                if len(sort_unique(self.accounts[posts[owners[tags == tag]]])) >= required:
                    promoted.add(tag)
        return np.array(sorted(promoted), np.intp)

    def _find_message_posts(self) -> IntArray:
        cluster_ids = self.feed.text_groups.cluster_ids[self.rows]
        posts = np.flatnonzero(np.bincount(cluster_ids)[cluster_ids] > 1)
        texts = [self.feed.clean_texts[row] for row in self.rows[posts].tolist()]
        return posts[np.array([count_words(text) >= _MIN_MESSAGE_WORDS for text in texts], bool)]

    def _index_items(self, link_ids: IntArray, link_posts: IntArray) -> sparse.csr_array:
        groups = self.feed.text_groups
        cluster_ids, posts = groups.cluster_ids[self.rows], self.message_posts
        # Paraphrases that are days apart are usually a common topic, so clusters split at gaps.
        posts = posts[np.argsort(cluster_ids[posts], kind="stable")]
        gaps = np.abs(np.diff(self.feed.seconds[self.rows[posts]], prepend=0))
        episode_ids = np.cumsum(mark_run_starts(cluster_ids[posts]) | (gaps > _EPISODE_GAP))
        duplicate_ids = groups.duplicate_ids[self.rows[posts]]
        offset = self.link_count + len(self.feed)
        items = np.r_[link_ids, self.link_count + duplicate_ids, offset + episode_ids]
        posts = np.r_[link_posts, posts, posts]
        account_count = max(len(self.post_counts), 1)
        item_of_pair = sort_unique(items * account_count + self.accounts[posts]) // account_count
        is_shared = np.bincount(item_of_pair)[items] > 1
        shape = (offset + len(self) + 1, len(self))
        return _build_incidence(items[is_shared], posts[is_shared], shape)


def gather_rows(matrix: sparse.csr_array, rows: IntArray) -> tuple[IntArray, IntArray]:
    """Return each entry in the `rows` of `matrix`, as an index into `rows` and a column."""
    starts = matrix.indptr[rows]
    sizes = matrix.indptr[rows + 1] - starts
    owners = np.repeat(np.arange(len(rows)), sizes)
    offsets = np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners]
    return owners, matrix.indices[starts[owners] + offsets].astype(np.intp)


def count_between(seconds: IntArray, starts: IntArray, ends: IntArray) -> IntArray:
    """Count the sorted `seconds` in each closed interval from `starts` to `ends`."""
    return seconds.searchsorted(ends, "right") - seconds.searchsorted(starts, "left")


def wrap_phases(phases: IntArray, period: int) -> IntArray:
    """Return `phases` sorted and repeated one `period` earlier and later, for range queries."""
    return np.sort(np.concatenate([phases - period, phases, phases + period]))


def _build_incidence(rows: IntArray, columns: IntArray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape=shape)
