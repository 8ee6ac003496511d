"""The cheap edits that the robustness benchmark applies to posts."""

import string
from collections.abc import Sequence

from detector.training import augment

_TO_CYRILLIC = str.maketrans("aceopxy", "асеорху")
_TO_SMALL_CAPITALS = str.maketrans(string.ascii_lowercase, "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡxʏᴢ")
_TO_BOLD = {ord(letter): 0x1D41A + index for index, letter in enumerate(string.ascii_lowercase)}
_CHINESE = "比特币今天再次上涨。" * 9
_SPANISH_SENTENCES = (
    "Mañana veremos cómo abre la bolsa en Europa.",
    "Siempre conviene investigar antes de invertir tu dinero.",
    "Muchas gracias por compartir esta información con nosotros.",
    "El fin de semana voy a la playa con mis amigos.",
    "¿Alguien sabe por qué bajaron tanto las acciones?",
)


def build_edits(human_posts: Sequence[str]) -> dict[str, augment.Edit]:
    """Return each edit by its name in the model card. One appends a post of `human_posts`."""
    return {
        "none": lambda text, _: text,
        "an added link": lambda text, _: f"{text} https://t.co/aB3dE9",
        "an added mention": lambda text, _: f"@some_trader {text}",
        "wrapping quotes": lambda text, _: f'"{text}"',
        "doubled spaces": lambda text, _: text.replace(" ", "  "),
        "curly apostrophes": lambda text, _: text.replace("'", "’"),
        "zero-width characters": lambda text, _: text.replace("e", "e\u200b"),
        "blank characters inside words": lambda text, _: text.replace("e", "e\u3164"),
        "U+2800 for spaces": lambda text, _: text.replace(" ", "\u2800"),
        "U+3164 for spaces": lambda text, _: text.replace(" ", "\u3164"),
        "look-alike letters": lambda text, _: text.translate(_TO_CYRILLIC),
        "U+1D0F for o": lambda text, _: text.replace("o", "\u1d0f"),
        "small capitals": lambda text, _: text.translate(_TO_SMALL_CAPITALS),
        "bold letters": lambda text, _: text.translate(_TO_BOLD),
        "@ before each word": lambda text, _: " ".join(f"@{word}" for word in text.split()),
        "90 appended Chinese characters": lambda text, _: f"{text} {_CHINESE}",
        "an appended Spanish sentence": lambda text, rng: (
            f"{text} {rng.choice(_SPANISH_SENTENCES)}"
        ),
        "a prepended Spanish sentence": lambda text, rng: (
            f"{rng.choice(_SPANISH_SENTENCES)} {text}"
        ),
        "an appended human post": lambda text, rng: f"{text} {rng.choice(human_posts or [''])}",
        "lower-casing": augment.convert_to_lower_case,
        "typos": augment.add_typos,
        "added emoji": augment.add_emoji,
        "added hashtags": augment.add_hashtags,
    }
