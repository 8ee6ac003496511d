"""Cheap edits that anyone can make to a post. Training applies them to both labels alike."""

import random
import re
from collections.abc import Callable

from detector.text.normalise import normalise_text
from detector.text.words import CASHTAG, EMOJI, HASHTAG

type Edit = Callable[[str, random.Random], str]

_EMOJI = "🚀🔥📈📉💰💎🙌👀😂🤔💪✅🚨😅👇🎉"
_TOPICS = (
    "crypto", "Bitcoin", "BTC", "stocks", "investing", "trading", "finance", "markets", "NFT",
    "DeFi", "economy", "money", "ETH", "StockMarket", "Web3", "news", "AI",
)  # fmt: skip
_TICKERS = (
    "AAPL", "AMD", "AMZN", "BA", "BTC", "COIN", "DIS", "ETH", "F", "GME", "GS", "JPM", "KO", "LINK",
    "MSFT", "NFLX", "NVDA", "PEPE", "PFE", "QQQ", "SOL", "SPY", "TSLA", "UBER", "WIF", "XOM", "XRP",
)  # fmt: skip
_SENTENCE_BOUNDARY = re.compile(r"(?<=[.!?]) +")
_MIN_CROP_WORDS = 8


def convert_to_lower_case(text: str, rng: random.Random) -> str:
    """Return `text` in lower case. `rng` is unused."""
    return text.lower()


def add_typos(text: str, rng: random.Random) -> str:
    """Swap, drop or double a letter in about one word in fifteen, and in one at least."""
    parts = text.split(" ")
    long_words = [index for index, part in enumerate(parts) if part.isalpha() and len(part) > 3]
    for index in rng.sample(long_words, min(len(long_words), max(1, len(parts) // 15))):
        word = parts[index]
        offset = rng.randrange(1, len(word) - 1)
        first, second = word[offset], word[offset + 1]
        typo = rng.choice([second + first, second, first + first + second])
        parts[index] = word[:offset] + typo + word[offset + 2 :]
    return " ".join(parts)


def add_emoji(text: str, rng: random.Random) -> str:
    """Append one to three emoji to `text`, drawn from `rng`."""
    return f"{text} {''.join(rng.choices(_EMOJI, k=rng.randint(1, 3)))}"


def add_hashtags(text: str, rng: random.Random) -> str:
    """Append one to three hashtags to `text`, drawn from `rng`."""
    return " #".join([text, *rng.sample(_TOPICS, rng.randint(1, 3))])


def _add_cashtag(text: str, rng: random.Random) -> str:
    return f"${rng.choice(_TICKERS)} {text}"


def _drop_tags(text: str, rng: random.Random) -> str:
    text = re.sub(rf"(?: {HASHTAG.pattern})+$", "", re.sub(EMOJI, "", text).strip())
    return text.replace("#", "")


def _drop_final_period(text: str, rng: random.Random) -> str:
    return text.removesuffix(".")


def _drop_punctuation(text: str, rng: random.Random) -> str:
    return re.sub(r"(?<=[a-z])(?:'|[,.!](?= |$))", "", text.lower())


def _drop_name(text: str, rng: random.Random) -> str:
    """Leave the gap that a removed mention leaves, which only human posts would have."""
    names = list(re.finditer(r" [A-Z][a-z]+\b", text))
    if not names:
        return text
    name = rng.choice(names)
    return text[: name.start()] + text[name.end() :]


def _replace_dashes(text: str, rng: random.Random) -> str:
    return re.sub(r" ?[—–] ?", rng.choice([" - ", ", ", ". "]), text)


def _swap_tickers(text: str, rng: random.Random) -> str:
    return CASHTAG.sub(lambda _: "$" + rng.choice(_TICKERS), text)


def _crop_sentences(text: str, rng: random.Random) -> str:
    """Keep a run of sentences, so that a source's typical length does not give its label."""
    sentences = _SENTENCE_BOUNDARY.split(text)
    count = rng.randint(1, max(1, len(sentences) - 1))
    start = rng.randint(0, len(sentences) - count)
    cropped = " ".join(sentences[start : start + count])
    return cropped if len(cropped.split()) >= _MIN_CROP_WORDS else text


_EDIT_PROBABILITIES: dict[Edit, float] = {
    _crop_sentences: 0.25,
    _swap_tickers: 0.4,
    _drop_tags: 0.15,
    _replace_dashes: 0.3,
    _drop_final_period: 0.12,
    _drop_name: 0.04,
    add_typos: 0.08,
    add_emoji: 0.05,
    add_hashtags: 0.05,
    _add_cashtag: 0.03,
    convert_to_lower_case: 0.1,
    _drop_punctuation: 0.04,
}


def augment_text(text: str, rng: random.Random) -> str:
    """Apply each edit to the normalised `text` with its own probability, drawn from `rng`."""
    edited = text
    for edit, probability in _EDIT_PROBABILITIES.items():
        if rng.random() < probability:
            edited = edit(edited, rng)
    return normalise_text(edited) or text


def splice_texts(text: str, human_text: str, rng: random.Random) -> str:
    """Put `human_text` after `text`, or less often before it. The label stays that of `text`."""
    return f"{text} {human_text}" if rng.random() < 0.7 else f"{human_text} {text}"
