import io
import json
import zipfile

import pandas as pd
import pytest

from detector.ingest import read_posts
from detector.ingest.markup import convert_html_to_text, decode_entities
from detector.ingest.schema.columns import Columns, find_columns, find_family_column
from detector.ingest.schema.fields import extract_post_fields
from detector.ingest.schema.timestamps import parse_timestamps

TEXT = "Copper miners look cheap"
TIME = "2024-03-25T14:30:00Z"
LINK = "https://example.com/report?a=1,2"


def read_fields(content, keys=("author", "is_repost", "repost_of", "links", "text")):
    content = content if isinstance(content, str) else json.dumps(content)
    notes = []
    posts = read_posts(content.encode(), on_note=notes.append)
    fields = extract_post_fields(posts, find_columns(posts)).assign(text=posts["text"])
    return fields[list(keys)].to_numpy().tolist(), " ".join(notes)


def make_graphql_post(author, text, **legacy):
    user = {"user_results": {"result": {"core": {"screen_name": author}}}}
    return {"rest_id": "1", "core": user, "legacy": {"full_text": text, **legacy}}


def make_bluesky_post(author, text=TEXT, **record):
    record |= {"text": text, "createdAt": TIME}
    return {"uri": f"at://{author}/1", "author": {"handle": author}, "record": record}


URLS = {"urls": [{"url": "https://t.co/x", "expanded_url": LINK}]}
STATUS = {"id": "1", "created_at": TIME, "account": {"acct": "ana"}, "content": ""}
MESSAGE = {"id": 1, "type": "message", "date": TIME, "from": "Ana"}
REPOSTS = {
    "X v1": {
        "id": 1,
        "user": {"screen_name": "ana"},
        "text": "Copper…",
        "retweeted_status": {"text": TEXT, "user": {"screen_name": "Bo"}, "entities": URLS},
    },
    "X v2": {
        "data": [
            {
                "id": "2",
                "text": "Copper…",
                "author_id": "8",
                "referenced_posts": [{"type": "retweeted", "id": "1"}],
            }
        ],
        "includes": {
            "users": [{"id": "8", "username": "ana"}, {"id": "9", "username": "bo"}],
            "posts": [{"id": "1", "author_id": "9", "text": TEXT, "entities": URLS}],
        },
    },
    "X GraphQL": make_graphql_post(
        "ana",
        "Copper…",
        retweeted_status_result={"result": {"tweet": make_graphql_post("bo", TEXT, entities=URLS)}},
    ),
    "Telegram": MESSAGE
    | {"forwarded_from": "Bo", "text": ["Copper ", {"text": "miners look cheap", "href": LINK}]},
    "Bluesky": {
        "feed": [
            {
                "post": make_bluesky_post("bo", facets=[{"features": [{"uri": LINK}]}]),
                "reason": {"by": {"handle": "ana"}, "indexedAt": TIME},
            }
        ]
    },
    "Mastodon": STATUS
    | {"reblog": {"account": {"acct": "bo"}, "content": f"<p>{TEXT}</p>", "card": {"url": LINK}}},
    "Reddit": {
        "kind": "t3",
        "data": {
            "author": "ana",
            "title": TEXT,
            "selftext": "[removed]",
            "crosspost_parent": "t3_a",
            "crosspost_parent_list": [{"author": "bo"}],
            "url_overridden_by_dest": LINK,
        },
    },
    "StockTwits": {
        "id": 1,
        "body": "",
        "created_at": TIME,
        "user": {"username": "ana"},
        "symbols": [],
        "links": [{"url": LINK}],
        "reshare_message": {"message": {"body": TEXT, "user": {"username": "bo"}}},
    },
    "twint": f"username,tweet,retweet,retweeted_user,urls\nana,{TEXT},True,bo,\"['{LINK}']\"",
    "rtweet": "screen_name,text,is_retweet,retweet_screen_name,urls_expanded_url\n"
    f'ana,{TEXT},TRUE,bo,"{LINK}"',
    "NodeXL": "Vertex 1,Vertex 2,Relationship,Tweet,URLs in Tweet,Imported ID\n"
    f'ana,cy,MentionsInRetweet,{TEXT},"{LINK}",7\nana,bo,Retweet,{TEXT},"{LINK}",7\n'
    "ana,dee,Followed,,,\n",
}


@pytest.mark.parametrize("export", REPOSTS)
def test_repost_names_its_original_author_and_links(export):
    assert read_fields(REPOSTS[export])[0] == [["ana", True, "bo", LINK, TEXT]]


@pytest.mark.parametrize(
    ("header", "value", "expected"),
    [
        ("type", "Retweet", True),
        ("MessageType", "Twitter Retweet", True),
        ("Content Type", "Repost", True),
        ("is_retweet", "1", True),
        ("referenced_tweets.retweeted.id", "123", True),
        ("type", "Reply", False),
        ("retweet", "1", False),
        ("retweeted", "True", False),
        ("retweet_screen_name", "NA", False),
    ],
)
def test_repost_columns_of_plain_tables(header, value, expected):
    assert read_fields(f"text,{header}\n{TEXT},{value}\n", ["is_repost"])[0] == [[expected]]


def test_fields_of_a_table_with_only_text():
    texts = [
        f"RT @Bo_1: see\n{LINK}.",
        "so true RT @bo: up",
        "https://t.co/a https://example.com/re…",
    ]
    fields = extract_post_fields(pd.DataFrame({"body": texts}, index=[5, 3, 9]), Columns("body"))
    assert list(fields.index) == [5, 3, 9]
    assert fields[["is_repost", "repost_of", "links"]].to_numpy().tolist() == [
        [True, "bo_1", LINK],
        [False, "", ""],
        [False, "", "https://t.co/a"],
    ]


def test_expanded_links_replace_short_ones():
    row = {"id_str": "1", "from_user": "ana", "text": "Up now https://t.co/x"}
    row["entities_str"] = json.dumps(URLS).replace("/", "\\/")
    assert read_fields(pd.DataFrame([row]).to_csv(index=False), ["links"])[0] == [[LINK]]


def test_graphql_timeline_skips_quotes_cursors_and_tombstones():
    quoting = make_graphql_post("ana", "Own words") | {
        "quoted_status_result": {"result": make_graphql_post("cy", "Quoted words")}
    }
    restricted = {
        "__typename": "TweetWithVisibilityResults",
        "tweet": make_graphql_post("bo", TEXT),
    }
    results = [quoting, restricted, {"__typename": "TweetTombstone", "tombstone": {"text": "Gone"}}]
    items = [{"item": {"itemContent": {"tweet_results": {"result": item}}}} for item in results]
    entries = [{"content": {"items": items}}, {"content": {"cursorType": "Bottom", "value": "a b"}}]
    page = {"data": {"user": {"timeline": {"instructions": [{"entries": entries}]}}}}
    rows, notes = read_fields([page, page], ["author", "text"])
    assert rows == [["ana", "Own words"], ["bo", TEXT]] * 2
    assert "unavailable posts were skipped: 2" in notes


def test_bluesky_thread_with_parents_and_a_missing_reply():
    thread = {
        "parent": {"post": make_bluesky_post("ana")},
        "post": make_bluesky_post("bo"),
        "replies": [
            {"uri": "at://x", "notFound": True},
            {"post": make_bluesky_post("cy"), "replies": [{"post": make_bluesky_post("dee")}]},
        ],
    }
    rows, notes = read_fields({"thread": thread}, ["author"])
    assert rows == [["ana"], ["bo"], ["cy"], ["dee"]]
    assert "skipped: 1" in notes
    search = {"posts": [make_bluesky_post("ana")], "cursor": "25"}
    assert read_fields(search, ["author", "text"])[0] == [["ana", TEXT]]


def test_reddit_listing_with_nested_replies():
    def make_listing(*children):
        return {"kind": "Listing", "data": {"after": None, "children": list(children)}}

    more = {"kind": "more", "data": {"count": 2, "children": ["abc", "def"]}}
    reply = {"kind": "t1", "data": {"author": "[deleted]", "body": "Reply", "replies": ""}}
    comment = {"author": "bo", "body": "Comment", "replies": make_listing(reply, more)}
    submission = {"kind": "t3", "data": {"author": "ana", "title": "Title", "selftext": "Body"}}
    thread = [make_listing(submission), make_listing({"kind": "t1", "data": comment})]
    rows, notes = read_fields(thread, ["author", "text"])
    assert rows == [["ana", "Title\n\nBody"], ["bo", "Comment"], ["", "Reply"]]
    assert "skipped: 1" in notes


@pytest.mark.parametrize(
    "content",
    [
        {"title": "Title", "selftext": "Body", "comments": [{"body": "Own words"}]},
        {"data": {"submission_metadata": {"title": "Title", "selftext": "Body"}, "comments": [
            {"body": "Own words", "replies": []}
        ]}},
        {"text": "Title\n\nBody", "comments": ["Own words"], "replies": ["id1"]},
        [{"title": "Title", "selftext": "Body"}, {"body": "Own words", "parent_id": "t3_a"}],
        "title,score,body,parent_id\nTitle,1,Body,\nTitle,2,Own words,t3_a\n",
        "title,score,body\nTitle,1,Body\nComment,2,Own words\n",
        "title,subreddit,selftext,body\nTitle,stocks,Body,\nTitle,stocks,,Own words\n",
    ],
)  # fmt: skip
def test_comment_is_a_post_without_its_submission_title(content):
    assert read_fields(content, ["text"])[0] == [["Title\n\nBody"], ["Own words"]]


def test_telegram_left_chats_media_and_deleted_accounts():
    messages = [MESSAGE | {"text": "", "photo": "a.jpg"}]
    forward = MESSAGE | {"from": None, "from_id": "user7", "forwarded_from": None, "text": TEXT}
    account = {
        key: {"list": [{"id": 1, "type": "private_group", "messages": items}]}
        for key, items in (("chats", messages), ("left_chats", [forward]))
    }
    rows, _ = read_fields(account, ["author", "is_repost", "text"])
    assert rows == [["ana", False, ""], ["user7", True, TEXT]]


def test_mastodon_archive_and_flattened_statuses():
    note = {
        "type": "Create",
        "actor": "https://a.example/users/ana",
        "object": {"content": "<p>Up"},
    }
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("outbox.json", json.dumps({"orderedItems": [note]}))
        archive.writestr("avatar.png", b"")
    assert list(read_posts(file, on_note=lambda _: None)["text"]) == ["Up"]
    table = "account.acct,content,spoiler_text\nana,<p>S&amp;P is up</p>,\n"
    assert read_fields(table, ["author", "text"])[0] == [["ana", "S&P is up"]]


def test_meltwater_falls_back_to_the_opening_text():
    table = (
        "Date,Time,URL,Author Name,Author Handle,Opening Text,Hit Sentence\n"
        f"2024-03-25,14:30,https://x.com/ana/statuses/7,Ana A,@ana,{TEXT},\n"
    )
    rows, _ = read_fields(table, ["id", "author", "time", "text"])
    assert rows == [["7", "ana", "2024-03-25 14:30", TEXT]]


@pytest.mark.parametrize(
    "columns",
    [
        {"date": "25/03/2024", "time": "2:30 PM"},
        {"Time": "14:30:00", "Date": "2024-03-25T00:00:00"},
        {"post_date": "Mar 25, 2024", "post_time": "14:30"},
        {"date": "45376", "time": "14:30"},
        {"created_at": "1711377000", "time": "09:30:00"},
        {"date": "2024-03-25 14:30", "time": "09:30:00"},
    ],
)
def test_date_and_time_columns(columns):
    table = pd.DataFrame([columns | {"text": TEXT}])
    times = parse_timestamps(extract_post_fields(table, find_columns(table))["time"])
    assert list(times) == [pd.Timestamp(TIME)]


def test_family_column_beside_the_label():
    table = pd.DataFrame({"text": TEXT, "label": ["human", "ai"], "generator": ["", "gpt-4o"]})
    assert find_family_column(table, find_columns(table)) == "generator"
    table = table.drop(columns="label")
    assert find_family_column(table, find_columns(table)) is None


def test_markup_as_text():
    assert decode_entities("S&amp;amp;P &gt; 5&#39;000 ?a&copy=1 &notes;") == (
        "S&P > 5'000 ?a&copy=1 &notes;"
    )
    link = '<a href="x"><span class="invisible">https://</span>a.example</a>'
    assert convert_html_to_text(f"<p>1 &lt; 2<br>{link}</p><p>End</p>") == (
        "1 < 2\nhttps://a.example\n\nEnd"
    )
