"""Authorship labels, in any common notation."""

import re
import unicodedata

import pandas as pd

from detector.ingest.schema.headers import normalise_header, to_strings

HUMAN_FLAG_NAMES = ("ishuman", "human", "humanwritten", "isreal")
_BOOLEAN_VALUES = dict.fromkeys(("1", "true", "yes", "y"), True) | dict.fromkeys(
    ("0", "false", "no", "n"), False
)
_HUMAN_PATTERN = re.compile(
    r"(human|person|people|real|genuine|authentic|organic|original|(not|non) ?ai)s?"
    r"( ?(written|generated|authored|made|text|tweet|post))?"
)
_AI_PATTERN = re.compile(
    r"(a ?i|llm|machine|model|bot|fake|synthetic|artificial|generated|(not|non) ?human)"
    r"( ?(written|generated|authored|made|text|tweet|post))?"
)
# In order: LLaVA builds name their base model too, and GPT-J is not OpenAI's.
_FAMILY_PATTERNS = {
    family: re.compile(rf"(?<![a-z])({pattern})(?![a-z])")
    for family, pattern in {
        "llava": "llava",
        "quillbot": "quill ?bot",
        "llama": "(code|tiny|meta)?llama",
        "qwen": "qwen|qwq",
        "gemma": "gemma",
        "mistral": "m(is|ix|inis)tral",
        "phi": "phi",
        "claude": "claude|anthropic|sonnet|opus|haiku",
        "gemini": "gemini|bard",
        "other": "other|gpt ?(j|neox?)|deepseek|grok|falcon|vicuna|alpaca|bloomz?|olmo|palm|"
        "cohere|command r|aya|zephyr|dolly|mpt|(chat)?glm|kimi|flan|t5|opt|yi",
        "gpt": "(chat|instruct)?gpt|openai|davinci|o[134]",
    }.items()
}


def parse_labels(labels: pd.Series) -> pd.DataFrame:
    """Parse `labels` into `label` and `family`; both are missing where not understood.

    1, true and yes mean AI, unless the series has a name such as `is_human`.
    """
    cells = to_strings(labels)
    flag_means_human = normalise_header(labels.name) in HUMAN_FLAG_NAMES
    meanings = {cell: parse_label(cell, flag_means_human) for cell in cells.unique()}
    return pd.DataFrame(
        [meanings[cell] for cell in cells.tolist()],
        index=labels.index,
        columns=["label", "family"],
        dtype="str",
    )


def parse_label(cell: str, flag_means_human: bool) -> tuple[str | None, str | None]:
    """Return the label and family in `cell`; a true flag is AI unless `flag_means_human`."""
    flag = parse_boolean(cell)
    if flag is not None:
        return ("human", "human") if flag == flag_means_human else ("ai", None)
    words = re.sub(r"[\W_]+", " ", unicodedata.normalize("NFKC", cell).casefold()).strip()
    if _HUMAN_PATTERN.fullmatch(words):
        return "human", "human"
    if _AI_PATTERN.fullmatch(words):
        return "ai", None
    family = next(
        (name for name, pattern in _FAMILY_PATTERNS.items() if pattern.search(words)), None
    )
    return ("ai" if family else None), family


def parse_boolean(cell: str) -> bool | None:
    """Return the flag in `cell`, or None if it holds none."""
    return _BOOLEAN_VALUES.get(re.sub(r"[.,]0+$", "", cell.strip().casefold()))


def normalise_class_name(label: str) -> str:
    """Return `label` as a class name: `Llama 3.2` becomes `llama_3_2`."""
    return re.sub(r"[\W_]+", "_", label.lower()).strip("_")
