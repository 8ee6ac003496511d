"""Group adjacent words with large attributions into phrases that a reader can quote."""

from collections.abc import Sequence

from detector.common.statistics import FloatArray
from detector.text.rewriting import Span
from detector.text.words import WORD

_MAX_PHRASE_LENGTH = 4
_MIN_RELATIVE_SUPPORT = 0.15
_BOUNDARY_MARKS = frozenset(".!?,;:…")


def select_phrases(text: str, spans: Sequence[Span], support: FloatArray, count: int) -> list[str]:
    """Return at most `count` disjoint phrases of `text`, the strongest first.

    `spans` are its words and punctuation marks, and `support` holds an attribution for each. Only
    a phrase whose support is positive is returned.
    """
    tokens = [text[start:end] for start, end in spans]
    candidates = []
    for first in (index for index, token in enumerate(tokens) if WORD.search(token)):
        for last in range(first, min(first + _MAX_PHRASE_LENGTH, len(spans))):
            # The square root lets a phrase grow only by words of comparable support.
            rank = support[first : last + 1].sum() / (last + 1 - first) ** 0.5
            candidates.append((rank, first, last))
            gap = text[spans[last][1] : spans[min(last + 1, len(spans) - 1)][0]]
            if tokens[last] in _BOUNDARY_MARKS or gap.strip(" "):
                break
    candidates.sort(key=lambda candidate: -candidate[0])

    phrases: dict[str, str] = {}
    used_indices: set[int] = set()
    for rank, first, last in candidates:
        if len(phrases) == count or rank <= max(candidates[0][0] * _MIN_RELATIVE_SUPPORT, 0):
            break
        if used_indices.isdisjoint(indices := range(first, last + 1)):
            used_indices.update(indices)
            phrase = text[spans[first][0] : spans[last][1]]
            phrases.setdefault(phrase.lower(), phrase)
    return list(phrases.values())
