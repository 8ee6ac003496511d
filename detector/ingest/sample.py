"""A public labelled sample: FiQA's human sentences beside GPT-4o's."""

import os
from pathlib import Path

import pandas as pd

from detector.common.csv_encoding import encode_csv
from detector.common.download import download_file
from detector.common.files import write_atomically
from detector.common.paths import get_cache_directory, get_data_directory
from detector.ingest import read_posts

CREDIT = "Data: CFA Institute Research and Policy Center (MIT); the human rows are from FiQA."
_BASE_URL = (
    "https://raw.githubusercontent.com/CFA-Institute-RPC/Synthetic-Data-For-Finance/"
    "8e61717bd27765d3a2c27f6252349081cc150705/LLM/data"
)
FILES = {
    "train.csv": ("human", "d5c8e3c6d04ff60cd9f459452ce5b63605d17cfbc35f3ae445e66bcef567be95"),
    "gpt_synthetic_data.csv": (
        "gpt",
        "3f8abfbcd6db5f3f1c35a8e63673b5079b693a508a0655fd57f315389417f5c0",
    ),
}


def get_sample_path() -> Path:
    """Return where `fetch_sample` writes by default."""
    return get_data_directory() / "cfa_fiqa.csv"


def fetch_sample(output_path: Path | None = None) -> Path:
    """Download the sample and write it to `output_path` with an authorship `label` column."""
    directory = os.environ.get("FINTWEET_SAMPLE_URL", _BASE_URL).rstrip("/")
    parts = []
    for name, (author, sha256) in FILES.items():
        download_file(
            f"{directory}/{name}", copy := get_cache_directory() / "sample" / name, sha256
        )
        # Their own `label` column is sentiment.
        parts.append(read_posts(copy, text_column="sentence")[["text"]].assign(label=author))
    if output_path is None:
        get_data_directory().mkdir(parents=True, exist_ok=True)
        output_path = get_sample_path()
    with write_atomically(output_path) as file:
        file.write(encode_csv(pd.concat(parts, ignore_index=True)))
    return output_path
