"""Word clouds as SVG, so that the browser's own fonts draw the emoji."""

import re
from collections.abc import Mapping
from pathlib import Path

from detector.reporting.formatting import escape_html
from detector.text.words import EMOJI

_WIDTH, _HEIGHT = 480, 300
_MAX_WORD_LENGTH = 24
# The layout avoids only the pixels of other words, so a bar at each end reserves a space there.
_PADDING = "|"
# Verdana has nearly the metrics of the layout font, and `textLength` corrects any difference.
_FONT_FAMILY = "DejaVu Sans,Verdana,sans-serif"
# A class colour alone has too little contrast for small text, in either theme.
_STYLE = (
    "svg{color-scheme:light dark}"
    "text{fill:color-mix(in srgb,currentColor 70%,light-dark(black,white))}"
)


def render_word_cloud(weights: Mapping[str, float], colours: Mapping[str, str]) -> str | None:
    """Return an SVG of the words in `weights`, each in its entry of `colours`; None if empty."""
    import matplotlib
    from PIL import ImageFont
    from wordcloud import WordCloud

    words = [word for word in weights if weights[word] > 0 and len(word) <= _MAX_WORD_LENGTH]
    if not words:
        return None
    words_by_label = {_build_layout_label(word): word for word in words}
    cloud = WordCloud(
        font_path=str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")),
        width=_WIDTH,
        height=_HEIGHT,
        prefer_horizontal=1,
        margin=4,
        min_font_size=12,
        max_font_size=42,
        random_state=0,
    ).generate_from_frequencies({label: weights[word] for label, word in words_by_label.items()})

    elements = []
    for (label, _), size, (top, left), _, _ in cloud.layout_:
        word, font = words_by_label[label], ImageFont.truetype(cloud.font_path, size)
        # The layout gives the top left corner of a label, and SVG takes its baseline.
        x_offset, y_offset, _, _ = font.getbbox(label, anchor="ls")
        x = left - x_offset + font.getlength(_PADDING)
        length = f' textLength="{font.getlength(word):.0f}"'
        elements.append(
            f'<text x="{x:.0f}" y="{top - y_offset:.0f}" font-size="{size}" color="{colours[word]}"'
            f' fill="currentColor"{"" if re.fullmatch(EMOJI, word) else length}>'
            f"{escape_html(word)}</text>"
        )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" '
        f'font-family="{_FONT_FAMILY}"><style>{_STYLE}</style>{"".join(elements)}</svg>'
    )


def _build_layout_label(word: str) -> str:
    """Return text that is as large in the layout font as `word` needs in the browser."""
    # The layout font lacks most emoji, and its replacement glyph is about one letter narrower.
    return f"{_PADDING}{word}{'N' if re.fullmatch(EMOJI, word) else ''}{_PADDING}"
