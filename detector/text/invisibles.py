"""Tell invisible characters that stand for spaces from those inserted inside words."""

import re

from detector.text.function_words import FUNCTION_WORDS
from detector.text.rewriting import TextBuffer

BLANKS = "\u115f\u1160\u2800\u3164\uffa0\U0001d159"
"""Rendered as a space, although Unicode classifies them as letters or symbols."""
INVISIBLES = BLANKS + "\u00ad\u034f\u180e\u200b\u200c\u200d\u2060\u2061\u2062\u2063\u2064\ufeff"

_INVISIBLE = re.compile(f"[{INVISIBLES}]")
_WORD = re.compile(r"[a-z][a-z']*")
_NOT_PROSE = re.compile(rf"https?://[^\s{INVISIBLES}]*|[@#]")
_LONG_WORD_LENGTH = 8
# One split can uncover a function word by chance, as in "in|vestors".
_MIN_SCORE_GAIN = 3.0


def resolve_invisibles(buffer: TextBuffer) -> bool:
    """Turn the invisible word separators of `buffer` into spaces, and remove other invisibles.

    Return whether there was a separator. Each character has one role throughout a post.
    """
    text = _NOT_PROSE.sub("", buffer.text.lower())
    present = "".join(character for character in INVISIBLES if character in text)
    candidates = dict.fromkeys([*present, *(present.replace(one, "") for one in present), present])
    scores = {separators: _score_as_prose(text, separators) for separators in candidates}
    # A tie goes to the largest set, which is last: a spare space does less harm than a lost one.
    best = max(reversed(scores), key=scores.__getitem__)
    separators = best if scores[best] >= _score_as_prose(text, "") + _MIN_SCORE_GAIN else ""
    buffer.substitute(_INVISIBLE, lambda match: " " if match[0] in separators else "")
    return bool(separators)


def _score_as_prose(text: str, separators: str) -> float:
    """How much `text` resembles prose when split at `separators`, with other invisibles removed."""
    for separator in separators:
        text = text.replace(separator, " ")
    return sum(map(_score_word, _WORD.findall(_INVISIBLE.sub("", text))))


def _score_word(word: str) -> float:
    if word in FUNCTION_WORDS:
        return min(len(word), 3) - 0.5
    # Short tokens are fragments of a word, and long ones are several words run together.
    return -2.0 if len(word) <= 2 else -0.5 * max(0, len(word) - _LONG_WORD_LENGTH)
