import contextlib
import csv
import gzip
import io
import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detector.common.exceptions import InputError
from detector.ingest import read_pasted, read_posts, stream_posts
from detector.reporting.spreadsheets import encode_excel

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=12)

SPECIAL_TOKENS = [
    '"',
    ",",
    ";",
    "\t",
    "|",
    "\n",
    "\r\n",
    " ",
    "NA",
    "text",
    "=1",
    "{",
    "[",
    "\\",
    "🚀",
]
characters = st.characters(exclude_categories=["Cs", "Cc", "Cn"], exclude_characters="\ufeff")
cells = st.lists(st.sampled_from(SPECIAL_TOKENS) | characters, max_size=12).map("".join)
ids = st.integers(0, 10**19).map(str)
tables = st.lists(
    st.fixed_dictionaries({"id": ids, "note": cells, "text": cells}), min_size=1, max_size=6
)


def encode_delimited(records, delimiter, encoding):
    writer = csv.DictWriter(text := io.StringIO(), list(records[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue().encode(encoding)


WRITERS = {
    "csv": lambda records: encode_delimited(records, ",", "utf-8"),
    "semicolons": lambda records: encode_delimited(records, ";", "utf-8-sig"),
    "tsv": lambda records: encode_delimited(records, "\t", "utf-16"),
    "gzip": lambda records: gzip.compress(encode_delimited(records, ",", "utf-8"), mtime=0),
    "json": lambda records: json.dumps(records, indent=1, ensure_ascii=False).encode(),
    "jsonl": lambda records: "\n".join(map(json.dumps, records)).encode(),
    "archive": lambda records: (
        "window.YTD.tweets.part0 = " + json.dumps([{"tweet": record} for record in records])
    ).encode(),
    "parquet": lambda records: pd.DataFrame(records).to_parquet(),
    "excel": lambda records: encode_excel(pd.DataFrame(records)),
}


@pytest.mark.parametrize("kind", WRITERS)
@seeded
@given(records=tables)
def test_round_trip(kind, records):
    data = WRITERS[kind](records)
    assert read_posts(data, on_note=pytest.fail).to_dict("records") == records
    assert pd.concat(stream_posts(data, chunk_rows=4)).to_dict("records") == records


@seeded
@given(records=tables)
def test_api_page_round_trip(records):
    page = {"data": records, "includes": {}}
    posts = read_posts(json.dumps(page).encode())
    assert posts[["id", "text"]].equals(pd.DataFrame(records)[["id", "text"]])


@seeded
@given(endings=st.lists(st.text(characters), min_size=1, max_size=6))
def test_plain_text_round_trip(endings):
    lines = [f"Gold is up again today, {ending}" for ending in endings]
    text = "\n".join(lines)
    assert list(read_posts(text.encode(), name="posts.txt")["text"]) == lines
    assert list(read_pasted(text)["text"]) == lines


@pytest.mark.parametrize("kind", WRITERS)
@seeded
@given(start=st.floats(0, 1), removed=st.integers(0, 40), added=st.binary(max_size=4))
def test_a_damaged_file_is_read_or_refused(kind, start, removed, added):
    data = WRITERS[kind]([{"id": str(n), "text": f'Café "{n}", up\n5%'} for n in range(4)])
    offset = int(start * len(data))
    with contextlib.suppress(InputError):
        posts = read_posts(
            data[:offset] + added + data[offset + removed :], on_note=lambda note: None
        )
        assert list(posts)[-1] == "text"
        assert posts.notna().all(axis=None)
