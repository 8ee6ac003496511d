"""The normaliser, shared by training and scoring.

It removes what shows how a post was collected rather than who wrote it: links, mentions, quotes,
entities, spacing and confusable characters. An adversary could change those at no cost.
"""

import html
import re

from detector.text.characters import fold_characters
from detector.text.obfuscation import Obfuscation
from detector.text.prefixes import remove_word_prefixes
from detector.text.rewriting import TextBuffer

MAX_PASSES = 6
"""One removal can uncover another. Every pass is linear, so this bound keeps the total linear."""

_ENTITY = re.compile(r"&(?:amp;)*(?:[A-Za-z]{2,8}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});")
_QUOTES = re.compile(r'"+')
# `re` skips quickly to the next possible match only if each alternative starts with a literal.
_SPACING = re.compile(r" (?: |\\n)+|\\n(?: |\\n)*")
_URL = re.compile(r" ?(?i:https?)://\S*")
_TOP_LEVEL_DOMAIN = "(?:com?|org|net|io|ly|me|gg|be|xyz)"
_PLACEHOLDER = "(?:insert )?(?:link|url|user)"
_OTHER_LINK = re.compile(
    rf"(?i) ?(?:\bwww\.\S+|\b(?:[a-z0-9-]{{1,40}}+\.){{1,3}}{_TOP_LEVEL_DOMAIN}/\S+"
    rf"|[\[(<]{_PLACEHOLDER}(?: to [a-z ]{{1,20}})?[\])>])"
)
# Part of every `_OTHER_LINK`, and many times as fast to search for.
_OTHER_LINK_HINT = re.compile(rf"[.\[(<](?i:(?<=www\.)|{_TOP_LEVEL_DOMAIN}/|{_PLACEHOLDER})")
_MENTION = re.compile(r"(?=[ @VvRc]) ?(?:\b(?:[Vv]ia|RT|cc:?) )?(?<![\w@])(?:@\w+)+")
_REMNANT = re.compile(r" ?(?:\( ?\)|\[ ?\]|\bvia \w+ App$|\(\d+ (?:words|characters)\)$)")
# What a removed link, mention or quote leaves at either end.
_LEADING_MARKS = re.compile(r"^(?:[ ':,|]|[.-]+(?= ))+")
_TRAILING_MARKS = " ':,|…–—-"
_ELLIPSIS = re.compile("…")


def normalise_text(text: str) -> str:
    """Return the normal form of `text`. Text in other languages is kept."""
    buffer = TextBuffer(text)
    normalise_buffer(buffer)
    return buffer.text


def normalise_buffer(buffer: TextBuffer) -> set[Obfuscation]:
    """Normalise the text of `buffer` in place, and return the obfuscations that this removed."""
    obfuscations: set[Obfuscation] = set()
    folded_text = None
    for _ in range(MAX_PASSES):
        previous_text = buffer.text
        if "&" in buffer.text:
            buffer.substitute(_ENTITY, _decode_entity)
        if buffer.text != folded_text:
            obfuscations |= fold_characters(buffer)
        if remove_word_prefixes(buffer):
            obfuscations.add(Obfuscation.PREFIXED_WORDS)
        _remove_collection_artifacts(buffer)
        if buffer.text == previous_text:
            break
        folded_text = buffer.text
    return obfuscations


def _decode_entity(match: re.Match[str]) -> str:
    return html.unescape("&" + match[0][:-1].rpartition(";")[2].lstrip("&") + ";")


def _remove_collection_artifacts(buffer: TextBuffer) -> None:
    # The substring tests are for speed: most posts need few of the patterns.
    if '"' in buffer.text:
        buffer.substitute(_QUOTES, "")
    if "  " in buffer.text or "\\n" in buffer.text:
        buffer.substitute(_SPACING, " ")
    if "://" in buffer.text:
        buffer.substitute(_URL, "")
    if _may_have_other_link(buffer.text):
        buffer.substitute(_OTHER_LINK, "")
    if "@" in buffer.text:
        buffer.substitute(_MENTION, "")
    if "(" in buffer.text or "[" in buffer.text or " App" in buffer.text:
        buffer.substitute(_REMNANT, "")
    if match := _LEADING_MARKS.match(buffer.text):
        buffer.replace_spans([(match.span(), "")])
    if (end := len(buffer.text.rstrip(_TRAILING_MARKS))) < len(buffer.text):
        buffer.replace_spans([((end, len(buffer.text)), "")])
    if "…" in buffer.text:
        buffer.substitute(_ELLIPSIS, "...")


def _may_have_other_link(text: str) -> bool:
    has_bracket = "(" in text or "[" in text or "<" in text
    has_marker = has_bracket or "/" in text or "ww." in text or "WW." in text
    return has_marker and _OTHER_LINK_HINT.search(text) is not None
