"""Extract the post from a model's reply, or the reason for rejecting the reply."""

import math
import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from detector.text.normalise import normalise_text
from detector.text.preparation import prepare_post
from detector.text.words import split_words

REJECTION_REASONS = ("refusals", "copies", "cut off", "unusable")
_COPY_SIMILARITY = 0.9

# Only talk about the task counts as a preamble: "Here's why BTC will fall:" is a post.
_TASK_REFERENCE = (
    r"\b(?:re-?writ\w+|rephras\w+|paraphras\w+|reword\w+|revis(?:ed|ion)|versions?|attempt|"
    r"tweets?|post|alternatives?|(?:few|some|two|three|several) (?:options|ways to say))\b"
)
_ACKNOWLEDGEMENT = r"(?:sure(?: thing)?|certainly|of course|okay|ok|absolutely|alright)\b[!,.]*\s*"
_PREAMBLE = re.compile(
    rf"(?i)\A[\s*#]*(?:(?:{_ACKNOWLEDGEMENT})?(?:here(?:['’]s| is| are)|below is)\b"
    rf"[^:\n]{{0,80}}{_TASK_REFERENCE}[^:\n]{{0,120}}(?::|\.?(?=\n))"
    rf"|{_ACKNOWLEDGEMENT}(?:here (?:you go|it is)[:.!]|(?=\n))"
    r"|(?:(?:the|my|new|improved|rewritten|revised|paraphrased|reworded) )*"
    r"(?:tweet|post|version|rewrite|paraphrase)\**:"
    r"|option 1\b[^:\n]{0,40}:)[\s*>]*"
)
_FIRST_ITEM = re.compile(r"(?s)\A(?:1[.)]|-) +(.+?)\n+(?:2[.)]|-) .*")
_COMMENTARY = re.compile(
    r"(?is)\n[\s*(#-]*(?:note\**:|explanation\**:|changes(?: made)?\**:|option 2\b|or:?\s*\n|"
    r"let me know if (?:you(?:['’]d| would) like|you (?:need|want))|i hope (?:this|that) helps|"
    r"(?:this|the) (?:(?:revised|rewritten|new|improved) (?:tweet|post)|(?:\w+ )?version|rewrite)"
    r"\b|i(?:['’]ve| have)? (?:kept|rephrased|reworded|rewrote|rewritten) ).*"
)
# Some chat templates open the block in the prompt, so a reply may have the closing tag only.
_REASONING_TAG = r"(?:think(?:ing)?|thought|reasoning)"
_CLOSED_REASONING = re.compile(rf"(?is)\A.*(?:</{_REASONING_TAG}>|\[/THINK\])")
_UNCLOSED_REASONING = re.compile(rf"(?i)<{_REASONING_TAG}>|\A\[THINK\]")
_QUOTED = re.compile(r'(?s)\A["“]([^"“”]*)["”]((?:\s*#\w+)*)\Z')
_REFUSAL = re.compile(
    r"(?i)\bas an ai\b|\bi(?:'m| am) (?:just |only )?an? (?:ai|(?:large )?language model)\b|"
    r"\bi(?: can(?:'t| ?not)| won't| will not|(?:'m| am) (?:unable|not able) to) "
    r"(?:assist|fulfill?|comply|rewrite|rephrase|paraphrase|generate|help (?:you )?with|"
    r"(?:provide|create|write|give|offer) (?:you with )?(?:an? |that |this )?"
    r"(?:content|tweet|post|response|rewrite|information|financial|investment))"
)


@dataclass(frozen=True)
class Rewrite:
    """The post in a reply."""

    text: str
    rejection_reason: str = ""
    """One of `REJECTION_REASONS`, if the text cannot be used."""
    trimmed: bool = False
    """Whether a preamble or a commentary was removed."""


def extract_rewrite(reply: str, finish: str, original: str, max_words: float = math.inf) -> Rewrite:
    """Clean `reply`, which ended for the reason `finish`, as a rewrite of normalised `original`.

    A post of more than `max_words` words is unusable.
    """
    answer = text = _CLOSED_REASONING.sub("", reply).strip()
    while (rest := _PREAMBLE.sub("", text)) != text:
        text = _FIRST_ITEM.sub(r"\1", rest)
    body = _COMMENTARY.sub("", text).strip()
    post = _QUOTED.sub(r"\1\2", body).strip()
    clean = normalise_text(post)
    if finish == "content_filter" or (_REFUSAL.search(clean) and not _REFUSAL.search(original)):
        return Rewrite(post, "refusals")
    # Cut-off reasoning without tags can look like a post followed by commentary.
    if finish == "length" or _UNCLOSED_REASONING.search(answer):
        return Rewrite(post, "cut off")
    if prepare_post(post).unscored_reason or len(post.split()) > max_words:
        return Rewrite(post, "unusable")
    if SequenceMatcher(None, split_words(clean), split_words(original)).ratio() >= _COPY_SIMILARITY:
        return Rewrite(post, "copies")
    return Rewrite(post, trimmed=body != answer)
