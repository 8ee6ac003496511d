"""Undo `@` or `#` before the words of a sentence, which makes them mentions or hashtags."""

import re

from detector.text.function_words import FUNCTION_WORDS
from detector.text.language import predict_probabilities
from detector.text.rewriting import TextBuffer

_MIN_PREFIX_COUNT = 4
_MIN_PREFIXED_SHARE = 0.8
_MIN_ENGLISH_PROBABILITY = 0.6
_PREFIXED_WORD = {prefix: re.compile(rf"{prefix}([A-Za-z][\w']*)") for prefix in "@#"}
# Only the first of a run is removed, so that a real mention or hashtag keeps its own.
_FIRST_PREFIX = {prefix: re.compile(rf"{prefix}(?<!{prefix}.)") for prefix in "@#"}
_HANDLE_SPELLING = re.compile(r"[\d_]|[a-z][A-Z]")


def remove_word_prefixes(buffer: TextBuffer) -> bool:
    """Remove the prefixes from `buffer` if they mark ordinary words; return whether they did."""
    if "@" not in buffer.text and "#" not in buffer.text:
        return False
    has_changed = False
    for prefix, pattern in _FIRST_PREFIX.items():
        if buffer.text.count(prefix) >= _MIN_PREFIX_COUNT and _is_prefixed_prose(
            prefix, buffer.text
        ):
            buffer.substitute(pattern, "")
            has_changed = True
    return has_changed


def _is_prefixed_prose(prefix: str, text: str) -> bool:
    # Real lists of handles and hashtags hold names and topics, not function words.
    words = _PREFIXED_WORD[prefix].findall(text)
    distinct_words = set(map(str.lower, words))
    function_word_count = len(FUNCTION_WORDS & distinct_words)
    if prefix == "@" and function_word_count >= 2:
        return True
    tokens = text.split()
    if sum(prefix in token for token in tokens) < _MIN_PREFIXED_SHARE * len(tokens):
        return False
    if function_word_count or (prefix == "@" and "@$" in text):
        return True
    if prefix == "#":
        return False
    handle_count = sum(bool(_HANDLE_SPELLING.search(word)) for word in words)
    if len(distinct_words) < _MIN_PREFIX_COUNT or 4 * handle_count > len(words):
        return False
    english, _ = predict_probabilities(" ".join(words).lower())
    return english >= _MIN_ENGLISH_PROBABILITY
