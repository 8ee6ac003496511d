"""Typed values as the strings that the table holds."""

import datetime
import json
import math
import re
from collections.abc import Sequence

import pandas as pd

_SURROGATE = re.compile("[\ud800-\udfff]")


class LiteralFloat(float):
    """A JSON number that keeps its literal from the file."""

    def __init__(self, literal: str) -> None:
        self.literal = literal


def to_cell(value: object) -> str:
    """Return `value` as a cell; a list or object becomes JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, LiteralFloat):
        return value.literal
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=to_cell)
    if isinstance(value, bytes):
        return value.decode("utf-8", errors="backslashreplace")
    if isinstance(value, datetime.date):
        return value.isoformat()
    return str(value)


def to_frame(rows: Sequence[Sequence[str]], columns: Sequence[str], start: int = 0) -> pd.DataFrame:
    """Return `rows` as a frame of strings with `columns`, indexed from `start`."""
    index = pd.RangeIndex(start, start + len(rows))
    names = _replace_surrogates(columns)
    try:
        return pd.DataFrame(list(rows), index=index, columns=names, dtype="str")
    except UnicodeEncodeError:
        repaired = [_replace_surrogates(row) for row in rows]
        return pd.DataFrame(repaired, index=index, columns=names, dtype="str")


def _replace_surrogates(cells: Sequence[str]) -> list[str]:
    # A post truncated inside an emoji keeps half of it, which UTF-8 cannot hold.
    return [_SURROGATE.sub("\ufffd", cell) for cell in cells]
