"""Files with the layouts of real exports, model-written text and invented accounts."""

from pathlib import Path

import pandas as pd
import pytest

from detector.common.exceptions import InputError
from detector.ingest import ReadOptions, read_posts
from detector.ingest.dataset import load_files, load_pasted_text
from detector.ingest.schema.fields import extract_post_fields
from detector.ingest.schema.timestamps import parse_timestamps

DIRECTORY = Path(__file__).parents[1] / "fixtures" / "inputs"
TEXTS = [
    "sold half my $QXZ before earnings and already regret it, classic me",
    "Fees on the Lumora exchange doubled overnight and support has not answered since Tuesday",
    "Diversification remains the cornerstone of a resilient portfolio, especially when volatility "
    "returns.",
    "who else is holding $VRTK through the split? my average is 14.20 and i am not moving",
    "Rate cut priced in already, so watch the ten year yield and not the headline number",
    "my landlord now takes stablecoins but still cannot fix the boiler",
]
AUTHORS = ["ada_trades", "bo_ledger", "cy_macro"] * 2
IDS = [f"179000000000000010{number}" for number in range(1, 7)]
TIMES = list(pd.date_range("2024-05-13 09:15", periods=6, freq="25h", tz="UTC"))


def load_sample(name, **options):
    dataset = load_files([(name, DIRECTORY / name)], ReadOptions(**options))
    posts = extract_post_fields(dataset.table, dataset.get_columns())
    posts["time"] = parse_timestamps(posts["time"]).dt.floor("min")
    posts["text"] = read_posts(DIRECTORY / name, on_note=lambda _: None)["text"]
    return posts.to_dict("list"), " ".join(dataset.notes), dataset.get_columns()


@pytest.mark.parametrize(
    "name",
    [
        "zeeschuimer_x_with_community_note.ndjson",
        "x_graphql_search_page.json",
        "nodexl_two_header_rows.xlsx",
        "talkwalker.xlsx",
        "meltwater.csv",
        "sprinklr.xlsx",
        "tags_archive.csv",
        "markdown_fence.json",
    ],
)
def test_text_author_time_and_id(name):
    posts, _, _ = load_sample(name)
    assert [posts[key] for key in ("text", "author", "time", "id")] == [TEXTS, AUTHORS, TIMES, IDS]


@pytest.mark.parametrize("name", ["telegram_chat_result.json", "telegram_account_result.json"])
def test_telegram_is_plain_text_without_service_messages(name):
    posts, notes, _ = load_sample(name)
    assert [text.removesuffix(" https://example.com/a") for text in posts["text"]] == TEXTS
    assert (posts["author"], posts["time"]) == (AUTHORS, TIMES)
    assert posts["links"][0] == "https://example.com/a"
    assert "service messages were skipped: 1" in notes


def test_reddit_title_and_body_are_one_post():
    posts, _, _ = load_sample("reddit_title_and_body.csv")
    body = "\n\nInvented body text that adds a little more detail about the position."
    assert posts["text"] == [text + body * (index % 2 == 0) for index, text in enumerate(TEXTS)]


def test_reddit_nested_comments_are_posts():
    posts, _, _ = load_sample("reddit_praw_nested_comments.json")
    assert posts["id"] == ["p0", "c00", "c01", "p1", "c10", "c11"]
    assert [text.split("\n")[0] for text in posts["text"]] == [TEXTS[i] for i in (0, 2, 3, 1, 4, 5)]


def test_bluesky_thread_includes_replies():
    posts, _, _ = load_sample("bluesky_thread.json")
    assert (posts["text"], posts["time"]) == (TEXTS, TIMES)
    assert posts["author"] == [author.replace("_", "") + ".bsky.example" for author in AUTHORS]


def test_mastodon_outbox_is_plain_text_without_boosts():
    posts, notes, _ = load_sample("mastodon_outbox.json")
    assert posts["text"] == [text + "\n\n#stocks" for text in TEXTS]
    assert posts["author"] == ["ada@social.example"] * 6
    assert "boosts" in notes


def test_x_v2_post_fields():
    posts, _, _ = load_sample("x_api_v2_post_fields.json")
    original, repost = posts["text"]
    assert original.endswith("The last sentence is past the cut.")
    assert repost == f"RT @ada_trades: {original}"
    assert (posts["is_repost"], posts["repost_of"]) == ([False, True], ["", "ada_trades"])


def test_twexportly_ids_lose_their_apostrophes():
    assert list(read_posts(DIRECTORY / "twexportly.csv")["tweet_id"]) == IDS


def test_rounded_ids_are_reported_and_remove_no_post():
    posts, notes, _ = load_sample("excel_scientific_ids.csv")
    assert (posts["text"], posts["author"]) == (TEXTS, AUTHORS)
    assert "rounded" in notes


@pytest.mark.parametrize("prefix", [b"", b"id,text\n0,\xff\n"])
def test_one_bad_byte_is_refused_and_located(prefix):
    content = prefix + (DIRECTORY / "utf8_with_one_bad_byte.csv").read_bytes()
    with pytest.raises(InputError, match="not utf-8 text: byte 0xff after"):
        read_posts(content)


@pytest.mark.parametrize("name", [None, "posts.txt"])
@pytest.mark.parametrize("sample", ["prose_with_commas.txt", "prose_with_header_word.txt"])
def test_prose_is_one_post_a_line(sample, name):
    content = (DIRECTORY / sample).read_bytes()
    assert list(read_posts(content, name=name)["text"]) == content.decode().splitlines()


@pytest.mark.parametrize(("split", "expected_count"), [("auto", 4), ("lines", 7), ("none", 1)])
def test_pasted_posts_with_line_breaks(split, expected_count):
    dataset = load_pasted_text((DIRECTORY / "pasted_multiline.txt").read_text("utf-8"), split)
    assert len(dataset.table) == expected_count
    assert bool(dataset.notes) == (split == "auto")


def test_separate_date_and_time_are_joined():
    posts, _, _ = load_sample("separate_date_and_time.csv")
    assert [f"{time:%H:%M}" for time in posts["time"]] == ["07:30", "12:30", "17:30"] * 2


def test_flags_under_label_are_authorship_only_on_request():
    _, notes, columns = load_sample("sentiment_label.csv")
    assert columns.label is None
    assert "--label-column" in notes
    _, notes, columns = load_sample("sentiment_label.csv", label_column="label")
    assert (columns.label, notes) == ("label", "")
