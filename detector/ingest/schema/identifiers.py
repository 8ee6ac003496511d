"""Which post ids can be trusted to identify a post."""

import pandas as pd

from detector.ingest.schema.headers import to_strings

# A spreadsheet keeps 15 digits, and writes the number in scientific notation or pads it with zeros.
_SCIENTIFIC_ID = r"\d([.,]\d+)?[eE]\+\d\d"
_PADDED_ID = r"\d{15}0{3,}([.,]0+)?"
# Snowflake ids, UUIDs, and the URIs of Bluesky and Mastodon. Shorter ids may be row numbers.
_GLOBAL_ID = r"\d{15,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|at://.+|https://.+/statuses/.+"


def find_rounded_ids(ids: pd.Series) -> pd.Series:
    """Return a mask of the `ids` that a spreadsheet has rounded."""
    ids = to_strings(ids)
    is_padded = ids.str.fullmatch(_PADDED_ID)
    # One exact id in a thousand ends in three zeros too.
    has_padding = is_padded.sum() > max(1, ids.str.fullmatch(r"\d{18,}.*").sum() / 2)
    return ids.str.fullmatch(_SCIENTIFIC_ID) | (is_padded & has_padding)


def find_global_ids(ids: pd.Series, texts: pd.Series) -> pd.Series:
    """Return a mask of the `ids` that are unique across exports, given their posts' `texts`."""
    # A dataset of rewrites keeps the original's id on each of them.
    distinct_ids = ids[~pd.DataFrame({"id": ids, "text": texts}).duplicated()]
    return ids.str.fullmatch(_GLOBAL_ID) & ~ids.isin(distinct_ids[distinct_ids.duplicated()])
