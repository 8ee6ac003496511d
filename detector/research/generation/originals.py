"""The human posts to rewrite."""

import hashlib
from collections.abc import Callable

import pandas as pd

from detector.common.exceptions import InputError
from detector.ingest import ReadOptions, Source, read_table
from detector.ingest.schema.columns import find_columns, find_flag_column
from detector.ingest.schema.labels import parse_labels
from detector.training.corpus import select_scorable

# With fewer, splitting by author would leave val or test to one or two people.
_MIN_AUTHORS = 20


def read_originals(
    source: Source, options: ReadOptions, log: Callable[[str], None]
) -> pd.DataFrame:
    """Read the human posts of `source` with `options`; notes go to `log`.

    The columns are `id`, `text`, `clean`, `group` and the user's `own_id`, in a fixed random order.
    """
    table = read_table(source, options=options, on_note=log)
    columns = find_columns(table, options.text_column)
    posts = pd.DataFrame(
        {
            "text": table[columns.text],
            "own_id": table[columns.id] if columns.id else "",
            "author": table[columns.author] if columns.author else "",
        }
    )
    # A 1 may mean AI, and omitting a human post is safer than rewriting a generated one.
    label = columns.label or find_flag_column(table)
    human = posts[parse_labels(table[label])["label"] != "ai"] if label else posts
    usable = select_scorable(human)
    distinct = usable.drop_duplicates("clean")
    for count, reason in (
        (len(posts) - len(human), "labelled as AI"),
        (len(human) - len(usable), "too short or not English"),
        (len(usable) - len(distinct), "repeated"),
    ):
        if count:
            log(f"Posts left out as {reason}: {count:,}.")
    if distinct.empty:
        raise InputError("There is no human post that can be rewritten.")

    ids = distinct["clean"].map(lambda text: f"post-{_hash_text(text)}")
    authors = distinct["author"].map(lambda name: f"author-{_hash_text(name.casefold())}")
    by_author = (distinct["author"] != "") & (authors.nunique() >= _MIN_AUTHORS)
    return distinct.assign(id=ids, group=authors.where(by_author, ids)).sort_values("id")


def _hash_text(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
