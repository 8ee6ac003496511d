"""Measure the memory of `fintweet score` on a CSV file of distinct posts.

Usage: python scripts/measure_memory.py CORPUS [POSTS [MODEL]]

POSTS is 1,000,000 by default: CORPUS's texts, each with a serial number. Prints the peak resident
memory of the command and its workers in each tenth of the run, and fails at 2 GB.
"""

import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil

from detector.common.paths import resolve_corpus_path

_MAX_BYTES = 2e9
_POLL_INTERVAL_SECONDS = 0.1


def write_posts(corpus: str, post_count: int, path: Path) -> None:
    """Write `post_count` distinct posts from `corpus` to the CSV file `path`."""
    texts = pd.read_parquet(resolve_corpus_path(corpus), columns=["text"])["text"]
    texts = texts.sample(post_count, replace=True, random_state=0, ignore_index=True)
    (texts + " " + texts.index.astype("str")).to_frame("text").to_csv(path, index_label="id")


def main(corpus: str, post_count: str = "1000000", model: str = "deberta") -> None:
    """Score `post_count` posts from `corpus` with `model`, and print the memory used."""
    with TemporaryDirectory() as directory:
        write_posts(corpus, int(post_count), path := Path(directory, "posts.csv"))
        arguments = ["score", str(path), "--model", model, "-o", str(path.with_stem("out"))]
        process = psutil.Popen([sys.executable, "-m", "detector", *arguments])
        samples = []
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                processes = [process, *process.children(recursive=True)]
                samples.append(sum(member.memory_info().rss for member in processes))
            time.sleep(_POLL_INTERVAL_SECONDS)
    peaks = [part.max(initial=0) for part in np.array_split(samples, 10)]
    print("Peak MB in each tenth of the run:", *(f"{peak / 1e6:.0f}" for peak in peaks))
    sys.exit(process.returncode or int(max(peaks) >= _MAX_BYTES))


if __name__ == "__main__":
    main(*sys.argv[1:])
