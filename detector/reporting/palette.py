"""One colour a class on every page and in the report, safe for colour-blind readers.

Text is never drawn in a class colour. Badges and shaded words keep the theme's text colour on a
translucent tint, which meets WCAG AA in the light and the dark theme alike.
"""

import zlib

VERDICT_COLOURS = {
    "human": "#2b83ba", "ai": "#d55e00", "inconclusive": "#c9a227", "unscored": "#8a9099",
}  # fmt: skip
FAMILY_COLOURS = {
    "llama": "#e69f00", "gpt": "#009e73", "qwen": "#cc79a7", "gemma": "#56b4e9",
    "mistral": "#aa4499", "phi": "#999933", "claude": "#cc6677", "gemini": "#44aa99",
    "quillbot": "#7b6fd0", "llava": "#b5803c", "other": "#a0704f",
}  # fmt: skip
COLOURS = VERDICT_COLOURS | FAMILY_COLOURS
# For series that are not classes, such as models or a price.
MODEL_COLOURS = ("#009e73", "#7b6fd0")
_BADGE_OPACITY = 0.22
_MAX_ATTRIBUTION_OPACITY = 0.45


def get_class_colour(name: str) -> str:
    """Return the colour of the verdict, class or family `name`, as `#rrggbb`."""
    family = next((known for known in FAMILY_COLOURS if name.startswith(known)), name)
    fallbacks = list(FAMILY_COLOURS.values())
    return COLOURS.get(family) or fallbacks[zlib.crc32(name.encode()) % len(fallbacks)]


def get_tint(name: str, opacity: float = _BADGE_OPACITY) -> str:
    """Return the colour of the class `name` at `opacity`, as `#rrggbbaa`."""
    return f"{get_class_colour(name)}{round(opacity * 255):02x}"


def get_badge_style(name: str) -> str:
    """Return the inline CSS that colours a badge of the class `name`."""
    return f"color:inherit;background:{get_tint(name)};border:1px solid {get_class_colour(name)}"


def get_attribution_colour(strength: float, toward: str) -> str:
    """Return a word's background for `strength` (-1 to 1) in favour of the class `toward`."""
    opposite = "ai" if toward == "human" else "human"
    return get_tint(toward if strength > 0 else opposite, abs(strength) * _MAX_ATTRIBUTION_OPACITY)
