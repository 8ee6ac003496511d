"""Headers and cells in a form that can be compared."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import pandas as pd


@lru_cache(maxsize=8192)
def normalise_header(name: object) -> str:
    """Normalise the header `name` so that `Full Text`, `full_text` and `fullText` are equal."""
    return re.sub(r"[\W_]", "", str(name).casefold())


def split_names(names: str) -> tuple[str, ...]:
    """Return the space-separated `names` as a tuple."""
    return tuple(names.split())


def match_headers(headers: Iterable[str], candidates: Sequence[str]) -> list[str]:
    """Return the `headers` whose normalised form is in `candidates`, in the candidates' order."""
    keys = {name: normalise_header(str(name).removeprefix("input_")) for name in headers}
    matches = [name for name, key in keys.items() if key in candidates]
    return sorted(matches, key=lambda name: candidates.index(keys[name]))


def make_unique_name(name: str, used_names: set[str]) -> str:
    """Return `name`, numbered if it is in `used_names`, and add the result to `used_names`."""
    candidate, number = name, 1
    while candidate in used_names:
        number += 1
        candidate = f"{name}_{number}"
    used_names.add(candidate)
    return candidate


def to_strings(column: pd.Series) -> pd.Series:
    """Return `column` as strings, with "" for missing values."""
    return column.astype("str").fillna("")
