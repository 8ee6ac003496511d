"""The edits that text preparation undoes and reports."""

from enum import StrEnum


class Obfuscation(StrEnum):
    """An edit that could hide a post from a detector. The value is shown to the analyst."""

    HIDDEN_CHARACTERS = "hidden characters"
    BLANKS_AS_SPACES = "blank characters for spaces"
    CONFUSABLE_LETTERS = "look-alike letters"
    STYLED_LETTERS = "styled letters"
    PREFIXED_WORDS = "@ or # before its words"
    FOREIGN_TEXT = "text in another language"
