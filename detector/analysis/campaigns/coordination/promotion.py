"""Signs that a text or link solicits buyers, which a news story does not."""

import re

from detector.analysis.campaigns.links import get_link_kind

_PROMOTION_CUE = re.compile(
    r"pre-?sale|airdrop|whitelist|giveaway|🚀|💎|\b(?:\d{2,}x|moon(?:ing|shot)?|gems?|lfg|nfa"
    r"|don'?t (?:miss|sleep|fade)|(?:buy|mint|join|claim|enter) (?:now|your|my|our|us|free|before)"
    r"|(?:get|ape|aping|getting) in|load(?:ing)? up|next big|(?:about|going) to explode"
    r"|last chance|too late|dm me|(?:still|you'?re|are) early|not financial advice|send it"
    r"|thank me later|spots left)\b"
)


def count_promotion_cues(text: str) -> int:
    """Return the number of distinct promotional phrases in `text`."""
    return len({*_PROMOTION_CUE.findall(text.lower())})


def is_promotional_link(link: str) -> bool:
    """Whether the canonical `link` is an invite, an address, or a URL with a promotional phrase."""
    return get_link_kind(link) != "url" or count_promotion_cues(link) > 0
