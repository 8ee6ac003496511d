import pandas as pd
import pytest

from detector.common.exceptions import InputError
from detector.ingest.schema.columns import Columns, build_posts_table, find_columns
from detector.ingest.schema.limits import MAX_POST_CHARS

POSTS = ["Gold looks ready to break out", "Selling my bank shares before earnings"]
OTHER = ["Retired pilot who trades options", "Charts and coffee every single morning"]


def test_roles_are_found_in_any_header_case():
    table = pd.DataFrame(
        {
            "Tweet ID": ["1", "2"],
            "Created At": ["2024-01-05", "2024-01-06"],
            "SCREEN_NAME": ["ana", "bo"],
            "Tweet": POSTS,
            "Label": ["Human", "GPT-4o"],
        }
    )
    assert find_columns(table) == Columns("Tweet", "SCREEN_NAME", "Created At", "Label", "Tweet ID")


def test_content_decides_where_headers_do_not():
    table = pd.DataFrame({"wann": ["5 Jan 2024", "6 Jan 2024"], "was": POSTS, "n": ["1", "2"]})
    assert find_columns(table) == Columns(text="was", time="wann")


def test_a_text_like_header_over_numbers_is_ignored():
    assert find_columns(pd.DataFrame({"post": ["11", "12"], "said": POSTS})).text == "said"


def test_two_prose_columns_need_the_option():
    table = pd.DataFrame({"a": POSTS, "b": OTHER})
    with pytest.raises(InputError, match=r"'a'.*--text-column"):
        find_columns(table)
    assert find_columns(table, text="B").text == "b"


@pytest.mark.parametrize("text", [None, "missing"])
def test_no_text_column_lists_the_columns(text):
    with pytest.raises(InputError, match="--text-column") as error:
        find_columns(pd.DataFrame({"ticker": ["ACME"], "close": ["3.5"]}), text)
    assert "'ticker', 'close'" in str(error.value)


def test_full_text_wins_and_short_posts_are_not_lost():
    table = pd.DataFrame({"extended_tweet.full_text": [POSTS[0], ""], "text": ["Gold…", "Short"]})
    posts = build_posts_table(table, find_columns(table).text)
    assert list(posts["text"]) == [POSTS[0], "Short"]
    assert list(posts["input_text"]) == ["Gold…", "Short"]


@pytest.mark.parametrize("chosen", ["text", "full_text", "bio"])
def test_build_posts_table_fixes_the_text_column_and_is_idempotent(chosen):
    table = pd.DataFrame({"text": ["Gold…", "Selling…"], "full_text": POSTS, "bio": OTHER})
    posts = build_posts_table(table, chosen)
    assert list(posts["text"]) == list(table[chosen])
    assert find_columns(posts).text == "text"
    assert build_posts_table(posts, "text").equals(posts)
    assert build_posts_table(posts, chosen).equals(posts)


def test_conflicting_columns_are_kept_under_new_names():
    names = ["text", "verdict", "input_verdict", "p_human", "likes"]
    table = pd.DataFrame([[None, "a", "b", "c", 4]], columns=names)
    posts = build_posts_table(table, "text", reserved=["p_human"])
    assert posts.to_dict("records") == [
        {"input_verdict_2": "a", "input_verdict": "b", "input_p_human": "c", "likes": 4, "text": ""}
    ]
    assert list(posts)[-1] == "text"
    assert list(table) == names


@pytest.mark.parametrize(
    ("name", "values", "is_label"),
    [
        ("label", ["0", "1"], False),
        ("generated", ["0", "1"], True),
        ("is_ai", ["True", "False"], True),
        ("source", ["human", "llama-3-8b"], True),
        ("label", ["1", "2"], False),
        ("label", ["bullish", "bearish"], False),
        ("source", ["Twitter Web App", "Twitter for iPhone"], False),
        ("type", ["original", "other"], False),
        ("target", ["0", "1"], False),
        ("verified", ["0", "1"], False),
    ],
)
def test_a_label_needs_both_the_name_and_the_values(name, values, is_label):
    columns = find_columns(pd.DataFrame({"text": POSTS, name: values}))
    assert columns.label == (name if is_label else None)


def test_a_renamed_label_is_found_but_a_prediction_is_not():
    truth = build_posts_table(pd.DataFrame({"text": POSTS, "family": ["human", "gpt"]}), "text")
    assert find_columns(truth).label == "input_family"
    scored = pd.DataFrame({"text": POSTS, "verdict": "ai", "p_ai": "0.9", "family": "gpt"})
    assert find_columns(scored).label is None
    assert find_columns(build_posts_table(scored, "text")).label is None


def test_a_post_over_the_limit_is_refused():
    with pytest.raises(InputError, match="the limit is"):
        build_posts_table(pd.DataFrame({"text": ["x" * (MAX_POST_CHARS + 1)]}), "text")
