import re
import tomllib
from pathlib import Path

import numpy as np
import pytest

from detector.reporting import palette

THEMES = tomllib.loads((Path(__file__).parents[2] / ".streamlit/config.toml").read_text())["theme"]
WCAG_AA_RATIO = 4.5


def parse_colour(colour):
    return np.array(list(bytes.fromhex(colour[1:]))) / 255


def compute_contrast(text_colour, tint, background):
    """WCAG 2.2's ratio between `text_colour` and the translucent `tint` over `background`."""
    *channels, opacity = parse_colour(tint)
    blended = np.array(channels) * opacity + parse_colour(background) * (1 - opacity)
    colours = np.array([parse_colour(text_colour), blended])
    linear = np.where(colours <= 0.04045, colours / 12.92, ((colours + 0.055) / 1.055) ** 2.4)
    darker, lighter = sorted(linear @ [0.2126, 0.7152, 0.0722])
    return (lighter + 0.05) / (darker + 0.05)


def test_contrast_formula_gives_the_published_ratios():
    assert compute_contrast("#000000", "#00000000", "#ffffff") == pytest.approx(21)
    assert compute_contrast("#ffffff", "#767676ff", "#000000") == pytest.approx(4.54, abs=0.01)


@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("surface", ["backgroundColor", "secondaryBackgroundColor"])
def test_badges_and_shaded_words_meet_wcag_aa(theme, surface):
    text_colour, background = THEMES[theme]["textColor"], THEMES[theme].get(surface, "#ffffff")
    for name in [*palette.COLOURS, "unknown_family"]:
        badge = re.match(r"color:inherit;background:(#\w{8});", palette.get_badge_style(name))
        for tint in (badge[1], palette.get_attribution_colour(1, name)):
            assert compute_contrast(text_colour, tint, background) >= WCAG_AA_RATIO, (name, tint)


def test_model_version_has_its_family_colour():
    assert palette.get_class_colour("gpt_4o") == palette.get_class_colour("gpt")
    assert len(set(palette.COLOURS.values())) == len(palette.COLOURS)
