"""Prepare many posts, in worker processes where that is faster."""

import logging
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import cache

from detector.common.cores import count_available_cores
from detector.text.preparation import PreparedPost, prepare_post

_LOGGER = logging.getLogger(__name__)
# Starting the workers takes about as long as preparing this many posts.
_MIN_POST_COUNT = 5_000
# With fewer cores, workers only take CPU time from the classifier.
_MIN_CPU_ONLY_CORE_COUNT = 4
_MAX_WORKER_COUNT = 12
_TASK_SIZE = 512
_IDLE_TIMEOUT_SECONDS = 120


def prepare_posts(texts: Sequence[str], *, overlaps_gpu: bool = False) -> Iterator[PreparedPost]:
    """Yield `prepare_post` of each of `texts`, in order. Workers run ahead of the caller.

    `overlaps_gpu` says that the caller scores on a GPU, which leaves the other cores idle.
    """
    core_count, yielded_count = count_available_cores(), 0
    min_core_count = 2 if overlaps_gpu else _MIN_CPU_ONLY_CORE_COUNT
    if len(texts) >= _MIN_POST_COUNT and core_count >= min_core_count:
        try:
            executor = _get_executor(min(core_count - 1, _MAX_WORKER_COUNT))
            for post in executor.map(prepare_post, texts, chunksize=_TASK_SIZE):
                yield post
                yielded_count += 1
        # No semaphores, a killed worker, or a daemon process, which may have no children.
        except (OSError, RuntimeError, AssertionError) as error:
            _LOGGER.warning("Preparing posts in one process, as the workers failed: %r", error)
            _get_executor.cache_clear()
    yield from map(prepare_post, texts[yielded_count:])


@cache
def _get_executor(worker_count: int) -> Executor:
    # Unlike the standard library's workers, loky's do not import the caller's `__main__`.
    from joblib.externals.loky import ProcessPoolExecutor

    executor: Executor = ProcessPoolExecutor(
        worker_count,
        timeout=_IDLE_TIMEOUT_SECONDS,
        initializer=signal.signal,  # the caller alone handles Ctrl-C
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
    return executor
