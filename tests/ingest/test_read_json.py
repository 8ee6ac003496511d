import io
import json
import zipfile

import pandas as pd
import pytest

from detector.common.exceptions import InputError
from detector.ingest import read_posts
from detector.ingest.schema.columns import find_columns
from detector.ingest.schema.timestamps import parse_timestamps

ID = 1452474803382890497
FULL_TEXT = "Copper miners look cheap & the whole sector could rerate by spring"
TRUNCATED = "Copper miners look cheap…"
ISO_TIME = "2024-03-25T14:30:00.000Z"
V1_TIME = "Mon Mar 25 14:30:00 +0000 2024"

V1 = {
    "id": ID,
    "id_str": str(ID),
    "created_at": V1_TIME,
    "user": {"screen_name": "ana"},
    "text": TRUNCATED,
}
V2 = {"id": str(ID), "created_at": ISO_TIME, "author_id": "9", "text": TRUNCATED}
USERS = [{"id": "9", "username": "ana"}]
LONG = {"note_tweet": {"text": FULL_TEXT}}
SNSCRAPE = {"id": ID, "date": ISO_TIME, "user": {"username": "ana"}, "renderedContent": TRUNCATED}
APIFY = {"id": str(ID), "createdAt": V1_TIME, "author": {"userName": "ana"}, "retweetCount": 0}
STOCKTWIT = {
    "id": ID,
    "body": FULL_TEXT,
    "created_at": ISO_TIME,
    "user": {"username": "ana"},
    "symbols": [{"symbol": "COPX"}],
    "entities": {"sentiment": {"basic": "Bullish"}},
}
EXPORTS = {
    "v1 stream": V1 | {"extended_tweet": {"full_text": FULL_TEXT}},
    "v1 search": {"statuses": [V1 | {"full_text": FULL_TEXT}], "search_metadata": {"count": 1}},
    "v2 page": {"data": [V2 | LONG], "includes": {"users": USERS}},
    "v2 stream": {"data": V2 | LONG, "includes": {"users": USERS}, "matching_rules": []},
    "twarc flattened": V2 | LONG | {"author": USERS[0]},
    "snscrape": SNSCRAPE | {"rawContent": FULL_TEXT},
    "twint": {
        "id": ID,
        "created_at": ISO_TIME,
        "username": "ana",
        "tweet": FULL_TEXT,
        "mentions": [],
    },
    "stocktwits": {"response": {"status": 200}, "symbol": {"id": 1}, "messages": [STOCKTWIT]},
    "apify": [APIFY | {"text": TRUNCATED, "fullText": FULL_TEXT}],
    "web client": {
        "rest_id": str(ID),
        "core": {"user_results": {"result": {"legacy": {"screen_name": "ana"}}}},
        "legacy": {"full_text": FULL_TEXT, "created_at": V1_TIME},
    },
    "service": {
        "message": "success",
        "data": {"tweets": [{"id": ID, "date": ISO_TIME, "handle": "ana", "text": FULL_TEXT}]},
    },
}
RT = {"text": f"RT @bo: {TRUNCATED}"}
RETWEETS = {
    "v1": V1 | RT | {"retweeted_status": V1 | {"extended_tweet": {"full_text": FULL_TEXT}}},
    "v2": {
        "data": [V2 | RT | {"referenced_tweets": [{"type": "retweeted", "id": "5"}]}],
        "includes": {"tweets": [{"id": "5", "text": TRUNCATED} | LONG]},
    },
    "snscrape": SNSCRAPE | {"content": RT["text"], "retweetedTweet": {"content": FULL_TEXT}},
    "apify": APIFY | RT | {"retweet": {"text": FULL_TEXT}},
}


def read_json(value, **options):
    return read_posts(json.dumps(value).encode(), **options)


@pytest.mark.parametrize("lines", [1, 3])
@pytest.mark.parametrize("export", EXPORTS)
def test_exports_give_id_author_time_and_full_text(export, lines):
    posts = read_posts((json.dumps(EXPORTS[export]) + "\n").encode() * lines)
    columns = find_columns(posts)
    assert (
        posts[[columns.id, columns.author, "text"]].to_numpy().tolist()
        == [[str(ID), "ana", FULL_TEXT]] * lines
    )
    assert parse_timestamps(posts[columns.time])[0] == pd.Timestamp(ISO_TIME)


@pytest.mark.parametrize("export", RETWEETS)
def test_retweet_has_full_text_and_original_author(export):
    post = read_json(RETWEETS[export]).iloc[0]
    assert (post["text"], post["repost_of"]) == (f"RT @bo: {FULL_TEXT}", "bo")


def test_a_quoted_post_does_not_replace_the_text():
    page = {
        "data": [V2 | {"referenced_tweets": [{"type": "quoted", "id": "5"}]}],
        "includes": {"tweets": [{"id": "5", "text": FULL_TEXT}]},
    }
    assert list(read_json(page)["text"]) == [TRUNCATED]


def test_stocktwits_fields_and_an_added_label_are_kept():
    post = read_json([STOCKTWIT | {"label": "ai"}]).iloc[0]
    assert list(post[["symbols", "sentiment", "label"]]) == ["COPX", "Bullish", "ai"]


def test_export_adapters_apply_to_parquet():
    record = EXPORTS["v1 stream"]
    assert read_posts(pd.DataFrame([record]).to_parquet()).equals(read_json(record))


def test_the_archive_zip_joins_parts_handle_and_long_posts():
    long = FULL_TEXT + " and beyond" * 30
    tweet = {
        "id_str": "1",
        "created_at": V1_TIME,
        "full_text": long[:270].replace("&", "&amp;") + "…",
    }
    files = {
        "tweets-part1": [{"tweet": tweet | {"id_str": "2", "full_text": "Same second"}}],
        "tweets": [{"tweet": tweet}],
        "deleted-tweets": [{"tweet": tweet}],
        "account": [{"account": {"username": "ana"}}],
        "note-tweet": [{"noteTweet": {"createdAt": ISO_TIME, "core": {"text": long}}}],
    }
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, entries in files.items():
            archive.writestr(f"data/{name}.js", f"window.YTD.x.part0 = {json.dumps(entries)}")
    assert read_posts(file)[["author", "text"]].to_numpy().tolist() == [
        ["ana", long],
        ["ana", "Same second"],
    ]


def test_generic_records_keep_every_field_as_written():
    data = b'{"text":"Up","n":1.10,"a":{"b":[1,2.5]}}\n{"text":"Half \\ud83d","ok":true,"n":null}\n'
    assert read_posts(data).to_dict("records") == [
        {"n": "1.10", "a.b": "[1, 2.5]", "ok": "", "text": "Up"},
        {"n": "", "a.b": "", "ok": "true", "text": "Half \ufffd"},
    ]


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
def test_data_frames_saved_by_pandas(orient):
    table = pd.DataFrame({"id": [ID, 2], "text": ["Gold is up", "Oil is down"]})
    posts = read_posts(table.to_json(orient=orient).encode())
    assert posts[["id", "text"]].equals(table.astype("str"))


@pytest.mark.parametrize(
    "value",
    [
        ["Gold is up", "Oil is down"],
        {"posts": ["Gold is up", "Oil is down"]},
        {"text": ["Gold is up", "Oil is down"], "n": [1, 2]},
        {"GLD": [{"text": "Gold is up"}], "USO": [{"text": "Oil is down"}]},
        [[{"text": "Gold is up"}], [{"text": "Oil is down"}]],
        [{"text": "Gold is up", "items": [{"text": "tag"}]}, {"text": "Oil is down"}],
        [{"data": [{"text": "Gold is up"}]}, {"data": [{"text": "Oil is down"}]}],
    ],
)
def test_other_layouts(value):
    assert list(read_json(value)["text"]) == ["Gold is up", "Oil is down"]


def test_trailing_comma_in_the_top_level_array():
    assert list(read_posts(b'[{"text": "Up"},\n]\n')["text"]) == ["Up"]


def test_bad_lines_and_api_notices_are_reported():
    lines = ['xt": "start lost"}', '{"text": "a"}', '{"limit": {"track": 4}}', '{"text": "b"}', "7"]
    notes = []
    posts = read_posts("\n".join(lines).encode(), on_note=notes.append)
    assert list(posts["text"]) == ["a", "b"]
    assert [note.split(" is ")[0] for note in notes] == [f"Input: line {n}" for n in (1, 3, 5)]


@pytest.mark.parametrize("layout", ["{}", "```json\n{}\n```\n", "window.YTD.tweets.part0 = {};"])
@pytest.mark.parametrize("extra", ["1.10", "NaN", '"raw\nbreak"'])
def test_streamed_array_equals_the_parsed_one(layout, extra, monkeypatch):
    items = [json.dumps({"id": ID + number, "text": f"Café {number}"}) for number in range(400)]
    content = layout.format(f'[{",".join(items)},{{"text":"End","extra":{extra}}}]').encode()
    expected = read_posts(content)
    assert len(expected) == 401
    monkeypatch.setattr("detector.ingest.formats.json_text._MIN_STREAMED_CHARS", 1000)
    assert read_posts(content).equals(expected)


@pytest.mark.parametrize(
    ("item", "cause"),
    [("1" * 5000 + "]", "number too long"), ("[" * 200_000, "nested"), ('{"text": "Up', "cut off")],
    ids=["number", "depth", "truncation"],
)
def test_streamed_array_errors(item, cause, monkeypatch):
    monkeypatch.setattr("detector.ingest.formats.json_text._MIN_STREAMED_CHARS", 10)
    with pytest.raises(InputError, match=cause):
        read_posts(('[{"text": "Gold is up"},' + item).encode())
