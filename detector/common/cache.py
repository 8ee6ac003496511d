"""An in-memory cache of results that several threads may request at once."""

import threading
from collections.abc import Callable, Hashable

from cachetools import LRUCache, cached


class Cache:
    """Keeps the `maxsize` most recently used results.

    Unlike Streamlit's caches it works outside a page's thread, and does not replay a progress bar
    that was drawn while computing.
    """

    def __init__(self, maxsize: int) -> None:
        @cached(LRUCache(maxsize), key=lambda key, _: key, condition=threading.Condition())
        def look_up(key: Hashable, compute: Callable[[], object]) -> object:
            return compute()

        self._look_up = look_up

    def get_or_compute[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return the result stored under `key`, calling `compute` if there is none.

        A thread waits while another computes the same key, and takes over if that one raises.
        """
        return self._look_up(key, compute)  # type: ignore[return-value]

    def clear(self) -> None:
        """Discard every result."""
        self._look_up.cache_clear()
