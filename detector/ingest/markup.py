"""HTML in posts: entities and elements as plain text."""

import html.entities
import re
from html.parser import HTMLParser

# `html.unescape` alone also decodes names with no semicolon, as in the URL `?a=1&copy=2`.
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7};|#[xX][0-9A-Fa-f]{1,6};|[A-Za-z]\w{1,31};)")
_LINE_BREAKS = {"br": "\n", "li": "\n", "p": "\n\n", "blockquote": "\n\n", "pre": "\n\n"}


def decode_entities(text: str) -> str:
    """Return `text` with its HTML entities decoded, for display: `S&amp;P` becomes `S&P`."""

    def decode_entity(match: re.Match[str]) -> str:
        name = match[1]
        if name.startswith("#") or name in html.entities.html5:
            return html.unescape("&" + name)
        return match[0].replace("amp;", "")

    return _ENTITY.sub(decode_entity, text)


def convert_html_to_text(fragment: str) -> str:
    """Return the text that a browser shows for the HTML `fragment`."""
    parser = _TextParser()
    parser.feed(fragment)
    parser.close()
    return "".join(parser.parts).strip()


class _TextParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.parts.append(_LINE_BREAKS.get(tag, ""))

    def handle_data(self, data: str) -> None:
        self.parts.append(data)
