"""The paths of bundled files, user data and the cache."""

import os
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

from detector.common.exceptions import InputError

_PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
# A wheel carries the checkout's top-level directories inside the package.
ROOT_DIRECTORY = (
    _PACKAGE_DIRECTORY / "bundled"
    if (_PACKAGE_DIRECTORY / "bundled").is_dir()
    else _PACKAGE_DIRECTORY.parent
)
MODELS_DIRECTORY = ROOT_DIRECTORY / "models"
ASSETS_DIRECTORY = ROOT_DIRECTORY / "assets"


def get_data_directory() -> Path:
    """Return the directory of the user's cases and models."""
    return Path(os.environ.get("FINTWEET_HOME") or user_data_path("fintweet", appauthor=False))


def get_cache_directory() -> Path:
    """Return the directory of downloads and built graphs, all of which can be recreated."""
    return Path(os.environ.get("FINTWEET_CACHE") or user_cache_path("fintweet", appauthor=False))


def resolve_corpus_path(path: str | Path | None = None) -> Path:
    """Return `path` or $FINTWEET_CORPUS; a directory resolves to its posts.parquet."""
    if not (path := path or os.environ.get("FINTWEET_CORPUS")):
        raise InputError("Give labelled posts with --data, or set FINTWEET_CORPUS.")
    return Path(path) / "posts.parquet" if Path(path).is_dir() else Path(path)
