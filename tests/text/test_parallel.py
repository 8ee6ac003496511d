"""Preparing posts in worker processes."""

import multiprocessing
import os
import subprocess
import sys

import pytest

from detector.text import parallel
from detector.text.preparation import prepare_post

TEXTS = [f"thе market rose {index} points\u200b today @you" for index in range(40)] + ["", "gm"]


@pytest.fixture
def executor(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setattr(parallel, "_MIN_POST_COUNT", 10)
    monkeypatch.setattr(parallel, "_TASK_SIZE", 4)
    executor = parallel._get_executor(1)
    yield executor
    executor.shutdown()
    parallel._get_executor.cache_clear()


def test_workers_return_the_same_posts_in_order(executor):
    children = set(multiprocessing.active_children())
    assert list(parallel.prepare_posts(TEXTS)) == list(map(prepare_post, TEXTS))
    assert set(multiprocessing.active_children()) <= children  # two cores are too few on a CPU
    assert list(parallel.prepare_posts(TEXTS, overlaps_gpu=True)) == list(map(prepare_post, TEXTS))
    assert len(set(multiprocessing.active_children()) - children) == 1


def test_killed_worker_loses_no_post(executor, caplog):
    worker_id = executor.submit(os.getpid).result()
    texts = TEXTS * 50
    posts = parallel.prepare_posts(texts, overlaps_gpu=True)
    first = next(posts)
    os.kill(worker_id, 9)
    assert [first, *posts] == list(map(prepare_post, texts))
    assert "workers failed" in caplog.text


def test_script_without_a_main_guard_runs_once(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from detector.text.parallel import prepare_posts\n"
        "import multiprocessing\n"
        "print('started', flush=True)\n"
        "posts = list(prepare_posts(['the market is up today'] * 5000, overlaps_gpu=True))\n"
        "print(len(posts), len(multiprocessing.active_children()))\n"
    )
    result = subprocess.run(
        [sys.executable, script],
        env=os.environ | {"OMP_NUM_THREADS": "3"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert (result.stdout, result.stderr) == ("started\n5000 2\n", "")
