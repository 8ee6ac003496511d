"""The words of many texts as integer arrays."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detector.analysis.campaigns.arrays import IntArray
from detector.text.words import split_words


def index_words(texts: Sequence[str]) -> tuple[IntArray, IntArray, list[str]]:
    """Return the text index and word id of each word of `texts`, and the word of each id.

    The words are those of `split_words`, in order, and ids are in order of first use.
    """
    # Splitting each distinct token into words once is several times faster than each text.
    token_lists = pc.ascii_split_whitespace(pa.array(texts, pa.large_string()))
    tokens = token_lists.flatten().dictionary_encode()
    word_lists = pa.array(map(split_words, tokens.dictionary.to_pylist()), pa.list_(pa.string()))
    words = word_lists.flatten().dictionary_encode()
    id_lists = pa.ListArray.from_arrays(word_lists.offsets, words.indices).take(tokens.indices)
    word_counts = np.diff(np.array(id_lists.offsets)[np.array(token_lists.offsets)])
    text_indices = np.repeat(np.arange(len(texts)), word_counts)
    return text_indices, np.array(id_lists.flatten(), np.intp), words.dictionary.to_pylist()
