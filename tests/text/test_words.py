import pytest

from detector.text.sentences import find_sentence_spans
from detector.text.words import split_words


def test_tags_amounts_and_contractions_are_single_words():
    assert split_words("$BTC hit $90,000.50, up 5%🚀 #ToTheMoon don't") == [
        "$btc", "hit", "$90,000.50", "up", "5%", "🚀", "#tothemoon", "don't",
    ]  # fmt: skip


def test_flag_or_emoji_with_skin_tone_is_one_word():
    assert split_words("buy 🇺🇸🇬🇧 👍🏽🚀") == ["buy", "🇺🇸", "🇬🇧", "👍🏽", "🚀"]


@pytest.mark.parametrize(
    "sentences",
    [
        [],
        ["no boundary at $1.50 or crypto.com"],
        ["Rates fell.", "why?", "Nobody knows!"],
        ["U.S. stocks rose vs. bonds at 4 p.m. today.", "Acme Inc. led."],
        ["We are back! 🚀", "Buy the dip 📉 or wait"],
        ["It fell (again.)", "Hold."],
    ],
)
def test_sentence_spans(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in find_sentence_spans(text)] == sentences
