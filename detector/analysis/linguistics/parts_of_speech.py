"""Part-of-speech profiles, from spaCy's small English model."""

import json
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

from detector.analysis.linguistics.tagger import load_tagger
from detector.models.manifest import PROFILES_FILENAME

TAGS = {
    "NOUN": "noun", "PROPN": "proper noun", "VERB": "verb", "AUX": "auxiliary", "ADJ": "adjective",
    "ADV": "adverb", "PRON": "pronoun", "DET": "determiner", "ADP": "preposition",
    "CCONJ": "conjunction", "SCONJ": "conjunction", "PART": "particle", "NUM": "number",
    "INTJ": "interjection", "PUNCT": "punctuation", "SYM": "symbol", "X": "other",
}  # fmt: skip
TAG_NAMES = list(dict.fromkeys(TAGS.values()))
_MAX_CHARACTERS = 5_000
_RULER_COMPONENT = "attribute_ruler"
_TAGGER_LOCK = threading.Lock()  # tagging mutates the vocabulary


def count_tags(
    texts: Sequence[str], on_progress: Callable[[int, int], None] | None = None
) -> pd.DataFrame:
    """Count the parts of speech in each of the normalised `texts`, in columns `TAG_NAMES`.

    `on_progress` receives the number of texts tagged and the total.
    """
    tokens = [np.empty((0, 2), dtype=np.uint64)]
    with _TAGGER_LOCK:
        tagger = load_tagger()
        truncated_texts = (text[:_MAX_CHARACTERS] for text in texts)
        for row, document in enumerate(
            tagger.pipe(truncated_texts, batch_size=64, disable=[_RULER_COMPONENT])
        ):
            tokens.append(document.to_array(["LOWER", "TAG"]))
            if on_progress and row % 200 == 0:
                on_progress(row, len(texts))
        column_indices = _get_tag_indices(tagger, np.concatenate(tokens))
    counts = np.zeros((len(texts), len(TAG_NAMES)), dtype=int)
    row_indices = np.repeat(np.arange(len(texts)), [len(array) for array in tokens[1:]])
    np.add.at(counts, (row_indices, column_indices), 1)
    return pd.DataFrame(counts, columns=TAG_NAMES)


def _get_tag_indices(tagger: Any, tokens: NDArray[np.uint64]) -> NDArray[np.intp]:
    """Return the index in `TAG_NAMES` for each of `tokens`, which are pairs of word and fine tag.

    Without the parser, spaCy's rules from fine tags to parts of speech read only that pair, so they
    run once for each distinct one. On every token they would add almost half to the time.
    """
    from spacy.tokens import Doc

    pairs, inverse = np.unique(tokens, axis=0, return_inverse=True)
    words, tags = ([tagger.vocab.strings[key] for key in keys] for keys in pairs.T.tolist())
    document = tagger.get_pipe(_RULER_COMPONENT)(Doc(tagger.vocab, words, tags=tags))
    names = (TAGS.get(token.pos_, TAGS["X"]) for token in document)
    return np.array([TAG_NAMES.index(name) for name in names], dtype=np.intp)[inverse]


def compute_tag_shares(counts: pd.DataFrame) -> pd.DataFrame:
    """Return each row of `counts`, from `count_tags`, divided by its sum."""
    return counts.div(counts.sum(axis=1).clip(lower=1), axis=0)


def compute_tag_profile(counts: pd.DataFrame, classes: Sequence[str]) -> pd.DataFrame:
    """Return each tag's mean share of `counts` and its 95% margin, for each of `classes`."""
    shares = compute_tag_shares(counts).assign(group=list(classes)).melt("group", var_name="tag")
    table = shares.groupby(["group", "tag"], sort=False)["value"].agg(["mean", "sem", "size"])
    margin = table["sem"] * stdtrit(table["size"] - 1, 0.975)
    return pd.DataFrame({"share": table["mean"], "margin": margin}).reset_index()


def load_reference_profile(model_directory: Path) -> pd.DataFrame | None:
    """Return the tag profile of the training posts, if `model_directory` stores one."""
    path = model_directory / PROFILES_FILENAME
    if not path.exists():
        return None
    profile = pd.DataFrame(json.loads(path.read_text(encoding="utf-8")))
    # Some stored model directories hold this misspelling.
    return profile.replace({"tag": {"preinverse": TAGS["ADP"]}})
