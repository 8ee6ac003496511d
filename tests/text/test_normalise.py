import pytest

from detector.text import normalise
from detector.text.normalise import MAX_PASSES, normalise_text

POST = "It's a good day to buy $BTC & hold"


@pytest.mark.parametrize(
    "collected",
    [
        f"{POST} https://t.co/abc pic.twitter.com/xyz",
        f"RT @trader_1: {POST}",
        f".@a @b {POST} via @desk",
        f'"{POST}"',
        f"“{POST} https://t.co/abc”",
        f"'{POST}'",
        POST.replace(" ", "  \n"),
        POST.replace("'", "’"),
        POST.replace("&", "&amp;amp;"),
        POST.replace("o", "o\u200b"),
        POST.replace("o", "о").replace("B", "В"),
        POST.replace("good", "𝐠𝐨𝐨𝐝"),
        f"{POST}… https://t.co/abc",
        f"{POST}: [link]",
        f"{POST} WWW.example.com",
        f"{POST} <url>",
        f"{POST} via Broker App",
    ],
)
def test_collection_artifacts_are_removed(collected):
    assert normalise_text(collected) == POST


@pytest.mark.parametrize("text", ["-5% on $SPY, .5% more...", "mail a@b.com on crypto.com 🚀 #1"])
def test_content_is_kept(text):
    assert normalise_text(text) == text


def test_printable_ascii_is_never_folded():
    text = "Il1| 0O rn m vv w 5S a_b ~^ *+ {} %"
    assert normalise_text(text) == text


def test_emoji_symbols_and_other_scripts_are_kept():
    text = "up 🚀 🇺🇸 👍🏽 ➕ ⭕ €5 ¥9 a×b 3× — Привет мир"
    assert normalise_text(text) == text.replace("a×b", "axb")


@pytest.mark.parametrize(
    ("text", "expected"),
    [("@a@b@c buy", "buy"), ("buy (( )) [()] now", "buy now"), ("a &#38;amp;lt; b", "a < b")],
)
def test_nested_artifacts_are_removed(text, expected):
    assert normalise_text(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "@a" * 2000,
        "(" * 2000 + ")" * 2000,
        "[(" * 1000 + ")]" * 1000,
        "&" + "#38;" * 1000,
        "@" * 2000 + "the " + "@" * 2000 + "and",
        "buy" + " via x App" * 400,
        "buy" + " (5 words)" * 400,
        "via " * 1000 + "@a",
    ],
    ids=lambda text: text[:12],
)
def test_pass_count_does_not_grow_with_nesting_depth(text, monkeypatch):
    pass_lengths = []
    remove_prefixes = normalise.remove_word_prefixes

    def record_pass(buffer):
        pass_lengths.append(len(buffer.text))
        return remove_prefixes(buffer)

    monkeypatch.setattr(normalise, "remove_word_prefixes", record_pass)
    normalise_text(text)
    assert 1 <= len(pass_lengths) <= MAX_PASSES <= 10
    assert max(pass_lengths) <= len(text)
