"""Near-duplicate and paraphrase detection in close to linear time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from detector.analysis.campaigns.arrays import (
    IntArray,
    find_components,
    rank_within_runs,
    sort_unique,
)
from detector.analysis.linguistics.word_index import index_words

_DUPLICATE_SIMILARITY = 0.8
_PARAPHRASE_SIMILARITY = 0.45
_MIN_SHARED_TERMS = 4
# A template's words lose their IDF weight as its copies multiply, so the unweighted cosine is
# tested too: (minimum cosine, minimum shared terms).
_TEMPLATE_DUPLICATE, _TEMPLATE_PARAPHRASE = (0.8, 5), (0.65, 7)
# A lower cosine is a paraphrase if the shared terms weigh as much as this many unique terms.
_LOOSE_SIMILARITY, _UNIQUE_TERM_COUNT = 0.2, 3.2
_RARITY_CORPUS_SIZE = 10_000  # in fewer posts, a unique term is not necessarily rare
_MAX_CHAINED_TEXTS = 100
_STEM_LENGTH = 5
_KEY_TERM_COUNT = 12
_NEIGHBOUR_COUNT = 6
_BITSET_WORD_COUNT = 8
_CHUNK_SIZE = 20_000


@dataclass(frozen=True)
class TextGroups:
    """Two partitions of the same texts, as one group id for each text."""

    duplicate_ids: IntArray
    """Shared by copies and near-duplicates, such as one template with a random token."""
    cluster_ids: IntArray
    """Shared by near-duplicates and paraphrases."""


def group_texts(texts: Sequence[str]) -> TextGroups:
    """Group normalised `texts` by similarity. An empty text is a group of its own."""
    text_ids, distinct_texts = pd.factorize(
        np.array([text.lower() or index for index, text in enumerate(texts)], dtype=object)
    )
    text_count = len(distinct_texts)
    terms = _build_term_matrix([text if isinstance(text, str) else "" for text in distinct_texts])
    first, second, level = np.concatenate(
        [np.empty((3, 0), np.intp), *_compare_candidates(terms)], axis=1
    )
    duplicate_ids, strict_ids, cluster_ids = (
        find_components(text_count, first[level >= minimum], second[level >= minimum])
        for minimum in (3, 2, 1)
    )
    # Loose matches chain unrelated messages in a large batch. A component with too many distinct
    # messages falls back to the stricter partition.
    for finer_ids in (strict_ids, duplicate_ids):
        representatives = np.unique(duplicate_ids, return_index=True)[1]
        message_counts = np.bincount(cluster_ids[representatives])
        is_chained = message_counts[cluster_ids] > _MAX_CHAINED_TEXTS
        if finer_ids is duplicate_ids and is_chained.any():
            is_chained &= ~_share_common_terms(terms, cluster_ids)[cluster_ids]
        cluster_ids = pd.factorize(np.where(is_chained, text_count + finer_ids, cluster_ids))[0]
    return TextGroups(duplicate_ids[text_ids], cluster_ids[text_ids])


def build_term_vectors(texts: Sequence[str]) -> Any:
    """Return a sparse matrix with one unit-length TF-IDF row for each of `texts`."""
    terms = _build_term_matrix(texts)
    weighted = terms.multiply(_compute_idf(terms.sum(axis=0), len(texts)))
    norms = np.sqrt(weighted.multiply(weighted).sum(axis=1)).clip(min=1e-9)
    return sparse.csr_array(weighted.multiply(1 / norms[:, None]))


def find_paraphrases(texts: Sequence[str], indices: IntArray) -> tuple[IntArray, IntArray]:
    """Return every pair of one of `indices` and the index of a close paraphrase among `texts`."""
    vectors = build_term_vectors(texts)
    first, second = (vectors[indices] @ vectors.T >= _PARAPHRASE_SIMILARITY).nonzero()
    return indices[first], second


def _build_term_matrix(texts: Sequence[str]) -> Any:
    """Return a binary matrix of the terms in each of `texts`."""
    text_indices, word_ids, words = index_words(texts)
    terms = _stem_words(pa.array(words, pa.string())).dictionary_encode()
    offsets = np.searchsorted(text_indices, np.arange(len(texts) + 1))
    entries = (np.ones(len(word_ids), np.float32), np.array(terms.indices)[word_ids], offsets)
    matrix = sparse.csr_array(entries, shape=(len(texts), max(len(terms.dictionary), 1)))
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix


def _stem_words(words: pa.StringArray) -> pa.StringArray:
    """Return a prefix of each of `words`, so that "raises" and "raised" are one term."""
    bare = pc.utf8_ltrim(words, "#$")
    is_identifier = pc.and_(
        pc.utf8_is_digit(pc.utf8_slice_codeunits(bare, 0, 1)), pc.greater(pc.utf8_length(bare), 8)
    )
    return pc.if_else(is_identifier, "0", pc.utf8_slice_codeunits(bare, 0, _STEM_LENGTH))


def _compute_idf(frequency: ArrayLike, text_count: int) -> NDArray[np.floating]:
    # The constant stops a small batch from treating its one shared subject as a stop word.
    return np.log((text_count + 100) / np.maximum(frequency, 1))


def _compare_candidates(terms: Any) -> Iterator[IntArray]:
    """Yield rows (first, second, level): 3 duplicate, 2 paraphrase, 1 loose paraphrase."""
    text_count = terms.shape[0]
    idf = _compute_idf(terms.sum(axis=0), text_count)
    rarity = idf / _compute_idf(1, max(text_count, _RARITY_CORPUS_SIZE))
    norms, sizes = np.sqrt(terms @ idf**2), np.diff(terms.indptr)
    all_first, all_second = _find_candidate_pairs(terms)
    for start in range(0, len(all_first), _CHUNK_SIZE):
        first, second = (side[start : start + _CHUNK_SIZE] for side in (all_first, all_second))
        overlap = terms[first].multiply(terms[second]).tocsr()
        shared = np.diff(overlap.indptr)
        cosine = overlap @ idf**2 / (norms[first] * norms[second])
        unweighted = shared / np.sqrt(sizes[first] * sizes[second]) + 1e-9
        is_copy, is_variant = (
            (unweighted >= min_cosine) & (shared >= min_shared)
            for min_cosine, min_shared in (_TEMPLATE_DUPLICATE, _TEMPLATE_PARAPHRASE)
        )
        conditions = [
            shared < _MIN_SHARED_TERMS,
            is_copy | (cosine >= _DUPLICATE_SIMILARITY),
            is_variant | (cosine >= _PARAPHRASE_SIMILARITY),
            (cosine >= _LOOSE_SIMILARITY) & (overlap @ rarity >= _UNIQUE_TERM_COUNT),
        ]
        level = np.select(conditions, [0, 3, 2, 1])
        yield np.stack([first, second, level])[:, level > 0]


def _find_candidate_pairs(terms: Any) -> tuple[IntArray, IntArray]:
    """Pair each text with a few others under each of its rarest non-unique terms."""
    text_count, term_count = terms.shape
    frequency = np.bincount(terms.indices, minlength=term_count)
    rank = np.argsort(np.argsort(frequency, kind="stable"))
    rows = np.repeat(np.arange(text_count), np.diff(terms.indptr))
    entries = (rows * term_count + rank[terms.indices])[frequency[terms.indices] > 1]
    text, term = np.divmod(np.sort(entries), term_count)
    is_key = rank_within_runs(text) < _KEY_TERM_COUNT
    text, term = text[is_key], term[is_key]

    # Under a common term, texts with the same other key terms become neighbours.
    by_signature = np.argsort(np.bincount(text, weights=np.sin(term), minlength=text_count))
    entries = term * text_count + np.argsort(by_signature)[text]
    term, text = np.divmod(np.sort(entries), max(text_count, 1))
    # Most neighbours share nothing else, which hashed bit sets of their key terms show cheaply.
    bits = term * 0x9E3779B1 // 256 % (64 * _BITSET_WORD_COUNT)
    shared_counts = np.zeros((_NEIGHBOUR_COUNT, len(term)), np.uint8)
    for word in range(_BITSET_WORD_COUNT):
        bitsets, is_in_word = np.zeros(text_count, np.uint64), bits // 64 == word
        np.bitwise_or.at(bitsets, text[is_in_word], 1 << (bits[is_in_word] % 64).astype(np.uint64))
        bitsets = bitsets[text]
        for offset, counts in enumerate(shared_counts, 1):
            counts[:-offset] += np.bitwise_count(bitsets[:-offset] & bitsets[offset:])
    required = 2 + (np.bincount(term) > _NEIGHBOUR_COUNT + 1)[term]
    pairs = []
    for offset, counts in enumerate(shared_counts, 1):
        is_pair = (term[:-offset] == term[offset:]) & (counts >= required)[:-offset]
        pairs.append(text[:-offset][is_pair] * text_count + text[offset:][is_pair])
    first, second = np.divmod(sort_unique(np.concatenate(pairs)), max(text_count, 1))
    return by_signature[first], by_signature[second]


def _share_common_terms(terms: Any, group_ids: IntArray) -> NDArray[np.bool_]:
    """For each group, whether `_MIN_SHARED_TERMS` terms each occur in half of its texts."""
    membership = sparse.csr_array((np.ones(len(group_ids)), (group_ids, np.arange(len(group_ids)))))
    counts = (membership @ terms).tocoo()
    is_common = 2 * counts.data >= np.bincount(group_ids)[counts.row]
    return np.bincount(counts.row[is_common], minlength=counts.shape[0]) >= _MIN_SHARED_TERMS
