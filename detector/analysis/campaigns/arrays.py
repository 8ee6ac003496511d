"""Operations on sorted integer arrays and sparse graphs, shared by the campaign analyses."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

type IntArray = NDArray[np.intp]
type BoolArray = NDArray[np.bool_]


def mark_run_starts(keys: IntArray) -> BoolArray:
    """Return a mask of the elements of `keys` that differ from their predecessor."""
    is_start = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=is_start[1:])
    return is_start


def rank_within_runs(keys: IntArray) -> IntArray:
    """Return each element's offset from the start of its run of equal `keys`."""
    indices = np.arange(len(keys))
    starts = indices * mark_run_starts(keys)
    indices -= np.maximum.accumulate(starts, out=starts)
    return indices


def sort_unique(values: IntArray) -> IntArray:
    """Return the distinct `values` in order. `np.unique` hashes first, which is far slower."""
    values = np.sort(values)
    return values[mark_run_starts(values)]


def sort_with_indices(keys: IntArray) -> tuple[IntArray, IntArray]:
    """Return the sorted `keys`, and the indices of that stable order.

    Sorting keys with their index in the low bits is several times faster than a stable `argsort`.
    """
    index_bits = len(keys).bit_length()
    if max(int(keys.max(initial=0)), -int(keys.min(initial=0))).bit_length() + index_bits > 62:
        order = np.argsort(keys, kind="stable")
        return keys[order], order
    packed = np.left_shift(keys, index_bits, dtype=np.intp)
    packed |= np.arange(len(keys))
    packed.sort()
    order = packed & ((1 << index_bits) - 1)
    packed >>= index_bits
    return packed, order


def find_first_indices(keys: IntArray) -> IntArray:
    """Return the index of the first occurrence of each distinct element of `keys`, in key order."""
    keys, order = sort_with_indices(keys)
    return order[mark_run_starts(keys)]


def mark_repeated(keys: IntArray) -> BoolArray:
    """Return a mask of the elements of `keys` that occur more than once."""
    keys, order = sort_with_indices(keys)
    is_pair = keys[1:] == keys[:-1]
    is_repeated = np.zeros(len(keys), bool)
    is_repeated[order[1:][is_pair]] = is_repeated[order[:-1][is_pair]] = True
    return is_repeated


def find_neighbour_pairs(keys: IntArray, max_offset: int) -> Iterator[tuple[IntArray, IntArray]]:
    """Yield, for each offset up to `max_offset`, the index pairs with equal sorted `keys`."""
    first = np.arange(len(keys))
    for offset in range(1, max_offset + 1):
        first = first[first + offset < len(keys)]
        first = first[keys[first] == keys[first + offset]]
        yield first, first + offset


def find_components(node_count: int, first: IntArray, second: IntArray) -> IntArray:
    """Return the component id of each of `node_count` nodes, given edges `first` to `second`."""
    edges = (np.ones(len(first), bool), (first, second))
    graph = sparse.coo_array(edges, shape=(node_count, node_count))
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.intp)


def split_by_key(values: IntArray, keys: IntArray, min_size: int = 1) -> list[IntArray]:
    """Return the `values` of each element that `keys` holds `min_size` times or more, by key."""
    keys, order = sort_with_indices(keys)
    bounds = [*np.flatnonzero(mark_run_starts(keys)).tolist(), len(keys)]
    values = values[order]
    return [values[start:stop] for start, stop in pairwise(bounds) if stop - start >= min_size]
