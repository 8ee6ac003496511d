"""Read a TOML settings file, and check its split shares."""

import tomllib
from pathlib import Path
from typing import Any

from detector.common.exceptions import InputError


def read_toml(path: Path) -> dict[str, Any]:
    """Return the table in the TOML file `path`, or raise `InputError`."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{path.name} is not valid TOML: {error}.") from error


def check_split(shares: Any) -> None:
    """Raise `InputError` unless `shares` is three non-negative numbers with a positive sum."""
    numbers = all(type(share) in (int, float) and share >= 0 for share in shares)
    if len(shares) != 3 or not numbers or not sum(shares):
        raise InputError(f"split must be three shares, such as [0.7, 0.15, 0.15], not {shares}.")
