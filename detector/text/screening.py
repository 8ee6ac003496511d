"""Decide which posts cannot be scored, and why."""

import re

MIN_WORDS = 4
NOT_ENGLISH = "not English"
_ENOUGH_WORDS = re.compile(rf"(?:[\W\d_]*+[^\W\d_]\S*+){{{MIN_WORDS}}}")


def get_unscored_reason(text: str, normalised: str) -> str:
    """Return why `text`, whose normal form is `normalised`, is too short to score; else ""."""
    if not normalised:
        has_content = any(character.isalnum() for character in text)
        return "only links and handles" if has_content else "empty"
    if not _ENOUGH_WORDS.match(normalised):
        return f"too short to judge (under {MIN_WORDS} words)"
    return ""
