"""Pattern substitution that can track each character's offsets in the original post."""

import re
from collections.abc import Callable
from dataclasses import dataclass

type Span = tuple[int, int]
type Replacement = str | Callable[[re.Match[str]], str]


@dataclass(slots=True)
class TextBuffer:
    """A text under edit."""

    text: str
    spans: list[Span] | None = None
    """For each character of `text`, its span in the original; None when offsets are not tracked."""

    def substitute(self, pattern: re.Pattern[str], replacement: Replacement) -> None:
        """Replace each match of `pattern` by `replacement`, a literal or a function of a match."""
        if self.spans is None:
            self.text = pattern.sub(replacement, self.text)
            return
        self.replace_spans([
            (match.span(), replacement if isinstance(replacement, str) else replacement(match))
            for match in pattern.finditer(self.text)
        ])  # fmt: skip

    def replace_spans(self, edits: list[tuple[Span, str]]) -> None:
        """Apply `edits`: non-empty, disjoint spans of `text` in order, each with its new text."""
        parts: list[str] = []
        spans: list[Span] = []
        offset = 0
        for (start, end), new_text in edits:
            parts += (self.text[offset:start], new_text)
            if self.spans is not None:
                if len(new_text) == end - start:
                    spans += self.spans[offset:end]
                else:
                    spans += self.spans[offset:start]
                    spans += [(self.spans[start][0], self.spans[end - 1][1])] * len(new_text)
            offset = end
        self.text = "".join(parts) + self.text[offset:]
        if self.spans is not None:
            self.spans = spans + self.spans[offset:]
