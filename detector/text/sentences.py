"""Split a normalised post into sentences."""

import re

from detector.text.rewriting import Span
from detector.text.words import EMOJI, PICTOGRAPH

# A full stop after an initial or a common abbreviation ends nothing.
_BOUNDARY = re.compile(
    rf" (?:(?<=[.!?] )(?<!\b[A-Z]\. )(?<!\b(?:Mr|Ms|Dr|St|vs|Co)\. )"
    rf"(?<!\b(?:Mrs|Inc|Ltd|e\.g|i\.e|a\.m|p\.m)\. )(?<!\bCorp\. )(?!{EMOJI})"
    rf"|(?<=[.!?][)'] )|(?<={PICTOGRAPH} )(?=[A-Z¿¡]))"
)


def find_sentence_spans(text: str) -> list[Span]:
    """Return the start and end of each sentence of `text`, which must be normalised.

    A sentence ends at a space after `.`, `!` or `?`, or between an emoji and a capital letter.
    Emoji stay with the sentence that they follow.
    """
    boundaries = [match.start() for match in _BOUNDARY.finditer(text)]
    starts = [0, *(boundary + 1 for boundary in boundaries)]
    return list(zip(starts, [*boundaries, len(text)], strict=True)) if text else []
