"""Tokenise a post into words; cashtags, hashtags, amounts and emoji stay whole."""

import re

_FLAG, _SKIN_TONE = "[\U0001f1e6-\U0001f1ff]{2}", "[\U0001f3fb-\U0001f3ff]"
PICTOGRAPH = "[\u2190-\u21ff\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff]"
EMOJI = f"(?:{_FLAG}|{PICTOGRAPH}{_SKIN_TONE}?)"
CASHTAG = re.compile(r"(?<![\w$])\$[A-Za-z]{1,10}(?:\.[A-Za-z]{1,2})?\b")
HASHTAG = re.compile(r"(?<!\w)#[A-Za-z]\w*")
WORD = re.compile(rf"[$#]?\w+(?:(?:['&-]|(?<=\d)[.,](?=\d))\w+)*%?|{EMOJI}")
WORD_OR_PUNCTUATION = re.compile(rf"{WORD.pattern}|\S")


def split_words(normalised: str) -> list[str]:
    """Return the lowercase words and emoji of `normalised`, without punctuation."""
    return WORD.findall(normalised.lower())


def count_words(normalised: str) -> int:
    """Return the number of tokens in `normalised`, which is the product's one measure of length."""
    return len(normalised.split())
