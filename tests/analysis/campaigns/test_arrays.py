import numpy as np
import pandas as pd
import pytest

from detector.analysis.campaigns.arrays import find_first_indices, mark_repeated, sort_with_indices


@pytest.mark.parametrize("scale", [1, 2**40, 2**56], ids=["small", "large", "too large to pack"])
@pytest.mark.parametrize("count", [0, 1, 64, 200])
def test_packed_sort_agrees_with_numpy_and_pandas(scale, count):
    keys = np.random.default_rng(0).integers(-60, 60, count) * scale
    sorted_keys, order = sort_with_indices(keys)
    assert order.tolist() == np.argsort(keys, kind="stable").tolist()
    assert sorted_keys.tolist() == sorted(keys)
    assert find_first_indices(keys).tolist() == np.unique(keys, return_index=True)[1].tolist()
    assert mark_repeated(keys).tolist() == pd.Series(keys).duplicated(keep=False).tolist()
