"""Plain text: files with one post a line, and pasted text."""

import re
from typing import Literal

from detector.ingest.context import Table
from detector.ingest.formats.input_file import InputFile

type PasteSplit = Literal["auto", "lines", "none"]

# Around text that was copied from a chat or a wiki.
CODE_FENCE = re.compile(r"```\w*\s*")
_BLANK_LINE = re.compile(r"\n\s*\n")


def read_plain_text(source: InputFile) -> Table:
    """Read each non-blank line of `source` as a post."""
    lines = (line for line in source.iterate_lines() if not CODE_FENCE.fullmatch(line))
    return Table(["text"], ([line.rstrip("\r\n")] for line in lines if line.strip()))


def split_pasted_text(text: str, split: PasteSplit) -> list[str]:
    """Divide `text` into posts as `split` says (see `read_pasted`)."""
    if split == "none":
        return [text.strip()]
    text = re.sub(r"\r\n?", "\n", text)
    if split == "auto" and len(paragraphs := _BLANK_LINE.split(text.strip())) > 1:
        return paragraphs
    return [line for line in text.split("\n") if line.strip()]
