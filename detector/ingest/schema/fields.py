"""The values that analyses need from each row: id, author, time, repost and links."""

import re

import pandas as pd

from detector.ingest.schema.columns import Columns
from detector.ingest.schema.headers import match_headers, normalise_header, split_names, to_strings
from detector.ingest.schema.timestamps import parse_timestamps

_REPOST_FLAG_NAMES = split_names("isrepost isretweet isrt isreblog isforward")
# Under these headers a 1 may be a count, so only words are flags.
_REPOST_WORD_NAMES = split_names(
    "retweet repost type tweettype posttype messagetype contenttype engagementtype"
)
_REPOST_WORDS = r"true|(twitter |x )?(retweet|repost)(ed)?|rt"
_REPOST_AUTHOR_NAMES = split_names(
    "repostof retweetof retweetedusername retweeteduser retweetscreenname retweetedscreenname "
    "retweetedstatususerscreenname forwardedfrom twitterretweetof"
)
_REPOST_ID_NAMES = split_names("referencedtweetsretweetedid retweetedstatusid retweetstatusid")
_LINK_NAMES = split_names(
    "links urls expandedurls expandedurl urlsexpandedurl urlsintweet outlinks entitiesurls "
    "entitiesstr urloverriddenbydest"
)
_CLOCK_NAMES = split_names("time timeutc utctime timeofday timestamp hour")
_MISSING_VALUES = ("", "na", "nan", "null", "none", "n/a", "0", "false")

_RETWEET_PREFIX = r"^[\s'\"]*RT @([\w.@-]*\w):"
_CLOCK_TIME = r"\d\d?:\d\d(:\d\d(\.\d+)?)? ?([AaPp][Mm])? ?(Z|UTC|[A-Z]{3,4}|[-+]\d\d:?\d\d)?"
_SERIAL_DATE = r"[3-6]\d{4}(\.0+)?"
_UNIX_TIME = r"\d{9,}(\.\d+)?"
_STATUS_URL = r"^https?://(?:\w+\.)?(?:twitter|x)\.com/(\w+)/status(?:es)?/(\d+).*$"
# In a cell, a comma or semicolon separates URLs only if another one follows.
_URL = re.compile(r"https?://(?:(?![,;|]https?://)[^\s\"'<>\\])+")
_SERIALISED_URL = re.compile(r"""expanded_url["']: ?["']([^"']+)""")
_SHORT_URL_PREFIXES = ("https://t.co/", "http://t.co/")


def extract_post_fields(table: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """Return `id`, `author`, `time`, `is_repost`, `repost_of` and `links` for each row of `table`.

    `columns` names the roles. Handles are in lower case with no `@`, `links` is space-separated,
    and `time` is a string for `parse_timestamps`. An unknown value is "".
    """
    text = _get_cells(table, columns.text)
    is_repost, repost_of = _extract_reposts(table, text)
    return pd.DataFrame(
        {
            "id": extract_ids(table, columns),
            "author": extract_authors(table, columns),
            "time": extract_times(table, columns),
            "is_repost": is_repost,
            "repost_of": repost_of,
            "links": _extract_links(table, text),
        }
    )


def extract_ids(table: pd.DataFrame, columns: Columns) -> pd.Series:
    """Return the ids in `table[columns.id]`, without quotes or the URL or prefix around them."""
    ids = _get_cells(table, columns.id).str.strip("'\"=")
    return ids.str.replace(_STATUS_URL, r"\2", regex=True).str.replace(
        r"^TWITTER_\d+_", "", regex=True
    )


def extract_authors(table: pd.DataFrame, columns: Columns) -> pd.Series:
    """Return the handles in `table[columns.author]`, in lower case with no `@`."""
    return _normalise_handles(_get_cells(table, columns.author))


def extract_times(table: pd.DataFrame, columns: Columns) -> pd.Series:
    """Return `table[columns.time]`, with the time of day appended if another column holds it."""
    times = _get_cells(table, columns.time)
    if not columns.time:
        return times
    paired_name = normalise_header(columns.time).replace("date", "time")
    for name in match_headers(table.columns.drop(columns.time), (paired_name, *_CLOCK_NAMES)):
        clock = _get_cells(table, name)
        # A spreadsheet stores a date as its midnight.
        dates = times.str.replace(r"[T ]00:00(:00)?$", "", regex=True)
        is_serial = dates.str.fullmatch(_SERIAL_DATE)
        dates[is_serial] = parse_timestamps(dates[is_serial]).dt.strftime("%Y-%m-%d")
        is_split = clock.str.fullmatch(_CLOCK_TIME) & dates.str.fullmatch(r"[^:]{6,}")
        is_split &= ~dates.str.fullmatch(_UNIX_TIME)
        times = times.mask(is_split, dates + " " + clock)
    return times


def _get_cells(table: pd.DataFrame, name: str | None) -> pd.Series:
    if not name:
        return pd.Series("", index=table.index, dtype="str")
    return to_strings(table[name]).str.strip()


def _normalise_handles(handles: pd.Series) -> pd.Series:
    # Reddit gives every deleted account this name, so it identifies nobody.
    return handles.str.removeprefix("@").str.lower().replace("[deleted]", "")


def _extract_reposts(table: pd.DataFrame, text: pd.Series) -> tuple[pd.Series, pd.Series]:
    is_repost = text.str.match(_RETWEET_PREFIX)
    authors = text.str.replace(f"(?s){_RETWEET_PREFIX}.*", r"\1", regex=True).where(is_repost, "")
    for names, pattern in (
        (_REPOST_FLAG_NAMES, r"true|yes|y|1(\.0)?"),
        (_REPOST_WORD_NAMES, _REPOST_WORDS),
        (_REPOST_ID_NAMES, r"[1-9].*"),
    ):
        for name in match_headers(table.columns, names):
            is_repost |= _get_cells(table, name).str.fullmatch(pattern, case=False)
    for name in match_headers(table.columns, _REPOST_AUTHOR_NAMES):
        cells = _get_cells(table, name).str.replace(_STATUS_URL, r"\1", regex=True)
        has_author = ~cells.str.lower().isin(_MISSING_VALUES)
        is_repost |= has_author
        authors = authors.mask(has_author, cells)
    return is_repost, _normalise_handles(authors)


def _extract_links(table: pd.DataFrame, text: pd.Series) -> pd.Series:
    listed = _get_cells(table, None)
    for name in match_headers(table.columns, _LINK_NAMES):
        listed += " " + _get_cells(table, name)
    has_links = listed.str.contains("http", regex=False) | text.str.contains("http", regex=False)
    links = _get_cells(table, None)
    pairs = zip(listed[has_links].tolist(), text[has_links].tolist(), strict=True)
    links[has_links] = [_join_links(*pair) for pair in pairs]
    return links


def _join_links(listed: str, text: str) -> str:
    listed = listed.replace("\\/", "/")
    expanded = _SERIALISED_URL.findall(listed) if "{" in listed else _URL.findall(listed)
    # An ellipsis marks a truncated URL, which different URLs may share.
    written = [url for url in _URL.findall(text) if "…" not in url]
    if expanded:
        written = [url for url in written if not url.startswith(_SHORT_URL_PREFIXES)]
    urls = (url.replace("&amp;", "&").rstrip(".,;:!?)]”’") for url in expanded + written)
    return " ".join(dict.fromkeys(urls))
