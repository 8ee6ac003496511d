"""Extraction of URLs, chat invites and contract addresses from posts, in canonical form."""

import html
import re
from functools import lru_cache
from urllib.parse import parse_qsl, urlencode, urlsplit

_URL = re.compile(
    r"(?i)(?:https?://|(?<![\w.@-])(?:www\.|(?:[a-z0-9-]{1,63}\.){1,4}[a-z]{2,12}/(?=\w)))"
    r"[^\s<>\"“”]+"
)
# Without a scheme, "and/or.so/on" is not a URL.
_SCHEMELESS_HOST = re.compile(
    r"(?i)www\.|[^/]+\.(?:com?|org|net|io|ly|me|gg|be|xyz|fun|app|finance|ai|to|ee|link|example)/"
)
# EVM, then base58 (Solana, Tron, Bitcoin).
_ADDRESS = re.compile(r"\b(?:0x[0-9a-fA-F]{40}|[1-9A-HJ-NP-Za-km-z]{32,44})\b")
LINK_HINT = r"/|[wW]{2}\.|[0-9A-Za-z]{32}"
"""A pattern that every text with a link matches, for filtering many texts at once."""
_INVITE = re.compile(
    r"(?:t\.me|discord\.gg|chat\.whatsapp\.com|whatsapp\.com/channel|signal\.group)/."
)
_TRACKING_PARAMETER = re.compile(
    r"(?i)utm_.*|mc_[ce]id|_hs.*|_ga|_gl|(?:fb|g|d|ms|tw|tt|y)clid|[gw]braid|igsh(?:id)?|si"
    r"|ref(?:_.*|id|code|err?er|erral)?|aff(?:_.*|id|iliate)?|src|source|cmpid|mkt_tok|feature"
)
_HOST_ALIASES = {
    "twitter.com": "x.com",
    "telegram.me": "t.me",
    "discordapp.com": "discord.com",
}
_SHORTENER_PREFIX = "t.co/"


def extract_links(text: str, expanded_urls: str = "") -> list[str]:
    """Return the distinct canonical URLs and contract addresses of a post.

    `text` is the post as written. `expanded_urls` holds the export's own URLs, separated by
    spaces; they replace the `t.co` links of `text`.
    """
    tokens = [token for token in text.split() if len(token) > 5]
    links = [
        canonicalise_url(url)
        for token in tokens
        if "/" in token or ("." in token and "ww." in token.lower())
        for url in _URL.findall(token)
        if ("://" in url or _SCHEMELESS_HOST.match(url)) and not url.endswith(("…", "..."))
    ]
    if expanded_urls:
        links = [link for link in links if not link.startswith(_SHORTENER_PREFIX)]
        links += map(canonicalise_url, expanded_urls.split())
    for token in tokens + expanded_urls.split():
        if len(token) >= 32:
            links += [
                address.lower() if address.startswith("0x") else address
                for address in _ADDRESS.findall(token)
                if not address.isalpha() and not address.isdigit()
            ]
    return sorted({link for link in links if link})


@lru_cache(maxsize=4096)
def canonicalise_url(url: str) -> str:
    """Return `url` without scheme, `www.`, fragment and tracking parameters; "" if malformed."""
    url = html.unescape(url) if "&amp;" in url else url
    url = url.rstrip(".,;:!?)]}'’")
    try:
        parts = urlsplit(url if "://" in url else f"//{url}")
    except ValueError:
        return ""
    host = re.sub(r"^(?:www|m|mobile)\.(?=.+\.)", "", parts.hostname or "")
    host, path = _HOST_ALIASES.get(host, host), parts.path.rstrip("/")
    if "." not in host or (host == "t.co" and not path):
        return ""
    if host == "discord.com" and path.startswith("/invite/"):
        host, path = "discord.gg", path.removeprefix("/invite")
    if host == "t.me" and not path.startswith(("/+", "/joinchat/")):
        path = path.lower()
    if host == "signal.group":  # the fragment identifies the group
        path += f"/#{parts.fragment}"
    if not parts.query or host in ("x.com", "t.me", "discord.gg"):
        return host + path
    parameters = sorted(
        (name, value)
        for name, value in parse_qsl(parts.query, keep_blank_values=True)
        if not _TRACKING_PARAMETER.fullmatch(name)
    )
    return host + path + (f"?{urlencode(parameters)}" if parameters else "")


def get_link_kind(link: str) -> str:
    """Return "invite", "address" or "url" for a canonical `link`."""
    return "invite" if _INVITE.match(link) else "url" if "." in link else "address"
