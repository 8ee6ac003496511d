"""Turn a post into the text that a model reads, for training and scoring alike."""

import re
from typing import NamedTuple

from detector.text.characters import (
    FOREIGN_LETTER,
    FOREIGN_RUN,
    find_accented_words,
    has_accents_throughout,
)
from detector.text.language import find_foreign_spans, is_english
from detector.text.normalise import normalise_buffer
from detector.text.obfuscation import Obfuscation
from detector.text.rewriting import Span, TextBuffer
from detector.text.screening import NOT_ENGLISH, get_unscored_reason
from detector.text.words import EMOJI, count_words

# Fewer letters of another script are an emoticon, and one before a digit is a unit (Ξ5).
_MIN_FOREIGN_LETTERS = 4
_FOREIGN_LETTER = re.compile(rf"{FOREIGN_LETTER}(?!\d)")
_FOREIGN_SCRIPT_TEXT = re.compile(rf"[#「『【《]?{FOREIGN_RUN.pattern}(?:(?!{EMOJI})[^\w\s$#])*")


class PreparedPost(NamedTuple):
    """The result of `prepare_post`."""

    text: str
    """The normalised English part; the whole normalised post if it is unscored."""
    unscored_reason: str
    """Empty if the post can be scored."""
    obfuscations: tuple[Obfuscation, ...]
    word_count: int
    spans: list[Span]
    """For each character of `text`, its span in the original; empty unless requested."""


def prepare_post(text: str, *, track_offsets: bool = False) -> PreparedPost:
    """Normalise `text`, remove its non-English parts, and decide whether it can be scored.

    With `track_offsets`, the result's `spans` map its text back to `text`.
    """
    spans = [(index, index + 1) for index in range(len(text))] if track_offsets else None
    buffer = TextBuffer(text, spans)
    obfuscations = normalise_buffer(buffer)
    english = TextBuffer(buffer.text, buffer.spans)
    span_count = _remove_foreign_text(english, text)
    if not span_count:
        reason = get_unscored_reason(text, buffer.text)
        if not reason and has_accents_throughout(text):
            obfuscations.add(Obfuscation.STYLED_LETTERS)
    elif get_unscored_reason(text, english.text) or not is_english(
        english.text, is_fragmented=span_count > 2
    ):
        # Letters of two scripts meet in ordinary foreign posts.
        obfuscations.discard(Obfuscation.CONFUSABLE_LETTERS)
        reason = NOT_ENGLISH
    else:
        obfuscations.add(Obfuscation.FOREIGN_TEXT)
        buffer, reason = english, ""
    ordered = tuple(filter(obfuscations.__contains__, Obfuscation)) if obfuscations else ()
    return PreparedPost(buffer.text, reason, ordered, count_words(buffer.text), buffer.spans or [])


def detect_obfuscation(text: str) -> tuple[Obfuscation, ...]:
    """Return the obfuscations that `prepare_post` removes from `text`."""
    return prepare_post(text).obfuscations


def _remove_foreign_text(buffer: TextBuffer, original: str) -> int:
    """Remove the non-English spans of `buffer`, the normal form of `original`, and count them."""
    text, span_count = buffer.text, 0
    if not text.isascii() and len(_FOREIGN_LETTER.findall(text)) >= _MIN_FOREIGN_LETTERS:
        span_count = len(FOREIGN_RUN.findall(text))
        buffer.substitute(_FOREIGN_SCRIPT_TEXT, " ")
        normalise_buffer(buffer)
    if spans := find_foreign_spans(buffer.text, find_accented_words(original)):
        buffer.replace_spans([(span, "") for span in spans])
        normalise_buffer(buffer)
    return span_count + len(spans)
