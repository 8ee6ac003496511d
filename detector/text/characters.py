"""Fold styled, accented and confusable characters to ASCII, and remove invisible ones."""

import re
import unicodedata
from functools import lru_cache

from detector.text.function_words import DISTINCTIVE_WORDS
from detector.text.invisibles import BLANKS, INVISIBLES, resolve_invisibles
from detector.text.obfuscation import Obfuscation
from detector.text.rewriting import TextBuffer

# Quotes and hyphens vary with the keyboard, and the confusables data splits “ into two marks.
_PUNCTUATION = (
    dict.fromkeys("‘’‚‛ʼ´′`", "'") | dict.fromkeys("“”„‟″«»", '"') | dict.fromkeys("‐‑−", "-")
)
_KEYCAP, _DECODING_ERRORS = "\u20e3", "\ufffc\ufffd"
_REGIONAL_INDICATOR = "[\U0001f1e6-\U0001f1ff]"

FOREIGN_LETTER = r"[^\W\d_\x00-\u02ff\u1e00-\u1eff]"
"""A letter outside the Latin blocks."""
FOREIGN_RUN = re.compile(f"{FOREIGN_LETTER}(?:[^A-Za-z]*{FOREIGN_LETTER})?")
"""The longest text that starts and ends with a `FOREIGN_LETTER` and holds no ASCII letter."""

_NOT_PLAIN = re.compile(r"[^ -_a-~]")
_NON_ASCII_RUN = re.compile(r"[^\x00-\x7f]+")
_ASCII_LETTER = re.compile(r"[A-Za-z]")
_ACCENTED_LETTER = re.compile("[\u00c0-\u024f\u0300-\u036f\u1e00-\u1eff]")
_LETTERS = re.compile(r"[^\W\d_]+")
# Small capitals, squared letters and letters with a stroke or hook have no decomposition.
_LATIN_LETTER_NAME = re.compile(r"LATIN .*LETTER (?:SMALL CAPITAL )?(?P<letter>[A-Z])(?: WITH |$)")
# Joiners and tag characters are ordinary inside emoji, so they count only after ASCII.
_ALWAYS_HIDDEN = f"\u00ad\u034f\u180e\u200b\u202d\u202e\u2060-\u2064\ufeff{BLANKS}"
_HIDDEN = re.compile(
    f"[{_ALWAYS_HIDDEN}\u200c\u200d\U000e0020-\U000e007f](?:(?<=[{_ALWAYS_HIDDEN}])|(?<=[ -~].))"
)
_FLAG = re.compile(f"{_REGIONAL_INDICATOR}{{2}}")
# Two regional indicators are a flag; one alone is rendered as a letter.
_LONE_INDICATOR = re.compile(
    f"{_REGIONAL_INDICATOR}(?<!{_REGIONAL_INDICATOR}.)(?!{_REGIONAL_INDICATOR})"
)
# Small-capital generators borrow these two letters, which otherwise fold to r and o.
_BORROWED_SMALL_CAPITAL = re.compile("ғ|ǫ(?=ᴜ)")
_MIN_STYLED_LETTERS = 4
_CACHE_SIZE = 1 << 14


def fold_characters(buffer: TextBuffer) -> set[Obfuscation]:
    """Fold the text of `buffer` in place, and return the obfuscations that this removed.

    Emoji and words of other scripts are kept. ASCII letters and digits never change.
    """
    original = buffer.text
    obfuscations: set[Obfuscation] = set()
    if original.isascii():
        if "`" in original or not original.isprintable():
            buffer.substitute(_NOT_PLAIN, _fold_match)
        return obfuscations
    characters = set(_NOT_PLAIN.findall(original))
    if all(map(_is_inert, characters)):
        return obfuscations
    if _HIDDEN.search(original):
        obfuscations.add(Obfuscation.HIDDEN_CHARACTERS)
    if any(map(_is_styled_letter, characters)):
        buffer.substitute(_BORROWED_SMALL_CAPITAL, lambda match: "ꜰ" if match[0] == "ғ" else "ꞯ")
        buffer.substitute(_LONE_INDICATOR, lambda match: unicodedata.name(match[0])[-1])
        if _has_styled_obfuscation(original):
            obfuscations.add(Obfuscation.STYLED_LETTERS)
    buffer.substitute(_NOT_PLAIN, _fold_match)
    if buffer.text.isascii():
        return obfuscations
    characters = set(_NOT_PLAIN.findall(buffer.text))
    if any(map(_get_confusable_letter, characters)) and _fold_confusables(buffer):
        obfuscations.add(Obfuscation.CONFUSABLE_LETTERS)
    if not characters.isdisjoint(INVISIBLES) and resolve_invisibles(buffer):
        obfuscations.discard(Obfuscation.HIDDEN_CHARACTERS)
        obfuscations.add(Obfuscation.BLANKS_AS_SPACES)
    return obfuscations


def find_accented_words(text: str) -> dict[str, str]:
    """Map the folded form of each accented word of `text` to its spelling, both in lowercase."""
    if text.isascii() or not _ACCENTED_LETTER.search(text):
        return {}
    words = _LETTERS.findall(unicodedata.normalize("NFC", text.lower()))
    return {"".join(map(_fold_character, word)): word for word in words if not word.isascii()}


def has_accents_throughout(text: str) -> bool:
    """Whether `text` has more accents than the loanwords and names of an English post explain."""
    if text.isascii():
        return False
    accent_count = len(_ACCENTED_LETTER.findall(text))
    return accent_count >= _MIN_STYLED_LETTERS and 4 * accent_count > len(text.split())


def _fold_confusables(buffer: TextBuffer) -> bool:
    """Fold the confusables that are part of Latin text; return whether any posed as a letter."""
    is_obfuscated = False

    def fold_attached(match: re.Match[str]) -> str:
        nonlocal is_obfuscated
        run, (start, end) = match[0], match.span()
        neighbours = match.string[max(start - 1, 0) : start] + match.string[end : end + 1]
        if not _ASCII_LETTER.search(neighbours):
            return run
        folded = _fold_run(run)
        is_obfuscated |= folded != run and not FOREIGN_RUN.search(folded) and run not in "μ×"
        return folded

    def fold_detached(match: re.Match[str]) -> str:
        nonlocal is_obfuscated
        folded = _fold_run(match[0])
        # Real Russian or Greek has a letter that resembles no Latin one, or folds to no English.
        if FOREIGN_RUN.search(folded):
            return match[0]
        words = folded.lower().split()
        is_obfuscated |= not DISTINCTIVE_WORDS.isdisjoint(words)
        return folded if is_obfuscated or len(words) == 1 else match[0]

    buffer.substitute(_NON_ASCII_RUN, fold_attached)
    buffer.substitute(FOREIGN_RUN, fold_detached)
    return is_obfuscated


def _fold_run(run: str) -> str:
    return "".join(_get_confusable_letter(character) or character for character in run)


def _has_styled_obfuscation(text: str) -> bool:
    """Whether styled letters are most of `text` or are mixed into words, unlike a bold heading."""
    mask = "".join(
        "s" if _is_styled_letter(character) else "a" if character.isalpha() else " "
        for character in _FLAG.sub(" ", text)
    )
    is_mostly_styled = mask.count("s") >= max(_MIN_STYLED_LETTERS, mask.count("a"))
    return is_mostly_styled or "as" in mask or "sa" in mask


@lru_cache(_CACHE_SIZE)
def _is_inert(character: str) -> bool:
    """Whether `character`, like most emoji, is kept in any context and is no obfuscation."""
    return _fold_character(character) == character and not (
        character in INVISIBLES or _is_styled_letter(character) or _get_confusable_letter(character)
    )


@lru_cache(_CACHE_SIZE)
def _is_styled_letter(character: str) -> bool:
    """Whether `character` is a variant, such as bold, circled or small, of one ASCII letter."""
    if character < "\u0250":
        return False
    if character == "ғ" or _LONE_INDICATOR.match(character):
        return True
    has_accent = len(unicodedata.normalize("NFD", character)) > 1
    return not has_accent and bool(_ASCII_LETTER.fullmatch(_fold_character(character)))


def _fold_match(match: re.Match[str]) -> str:
    return _fold_character(match[0])


@lru_cache(_CACHE_SIZE)
def _fold_character(character: str) -> str:
    """The form of `character` that needs no context; empty if it is never rendered."""
    if character.isspace():
        return " "
    if character in INVISIBLES or character == _KEYCAP:
        return character
    if _is_ignorable(character):
        return ""
    if plain := _PUNCTUATION.get(character):
        return plain
    # The normaliser reads a final ellipsis as the mark of a truncated tweet.
    if character == "…":
        return character
    decomposed = unicodedata.normalize("NFKD", character)
    base = "".join(part for part in decomposed if not _is_ignorable(part))
    if base.isascii():
        return base
    if len(base) == 1 and base.isalpha() and _get_confusable_letter(base):
        character = base
    name = unicodedata.name(character, "")
    if match := _LATIN_LETTER_NAME.search(name):
        return match["letter"].lower() if "SMALL" in name else match["letter"]
    if name.startswith("LATIN"):
        return _get_confusable_letter(character) or character
    return character


def _is_ignorable(character: str) -> bool:
    category = unicodedata.category(character)
    return category in ("Cc", "Cf", "Cs", "Mn", "Me") or character in _DECODING_ERRORS


@lru_cache(_CACHE_SIZE)
def _get_confusable_letter(character: str) -> str:
    """The ASCII letter that `character` resembles in Unicode's confusables data, if any."""
    category = unicodedata.category(character)
    if character.isascii() or category[0] not in "LNS" or category == "Sc":
        return ""
    # Emoji and CJK strokes are twice as wide as the letters that they resemble.
    if unicodedata.east_asian_width(character) == "W":
        return ""
    from disarm import normalize_confusables

    prototype = normalize_confusables(character, digit_policy="tr39")
    return prototype if _ASCII_LETTER.fullmatch(prototype) else ""
