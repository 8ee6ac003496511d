import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from detector.common.cache import Cache


def test_a_pending_key_blocks_only_its_own_readers():
    cache, started, release = Cache(4), threading.Event(), threading.Event()

    def compute_slowly():
        started.set()
        release.wait()
        return "first"

    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(cache.get_or_compute, "key", compute_slowly)
        started.wait()
        second = pool.submit(cache.get_or_compute, "key", lambda: "second")
        assert cache.get_or_compute("other", lambda: "free") == "free"
        release.set()
    assert (first.result(), second.result()) == ("first", "first")


def test_none_is_cached_and_an_exception_is_not():
    cache = Cache(4)
    with pytest.raises(ZeroDivisionError):
        cache.get_or_compute("key", lambda: 1 / 0)
    assert cache.get_or_compute("key", lambda: None) is None
    assert cache.get_or_compute("key", lambda: "again") is None


def test_the_least_recently_used_result_is_evicted():
    cache = Cache(2)
    for key in "abac":
        cache.get_or_compute(key, lambda: "old")
    assert [cache.get_or_compute(key, lambda: "new") for key in "acb"] == ["old", "old", "new"]
