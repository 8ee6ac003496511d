"""Find or install spaCy's `en_core_web_sm`, which is not on PyPI."""

import importlib.util
import logging
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

from detector.common.exceptions import FintweetError
from detector.common.paths import get_cache_directory

logger = logging.getLogger(__name__)

TAGGER_NAME = "en_core_web_sm"
INSTALL_HINT = (
    f"Parts of speech need spaCy's {TAGGER_NAME}. Run `fintweet setup`, or "
    f"`python -m spacy download {TAGGER_NAME}`, or install conda-forge's spacy-model-{TAGGER_NAME}."
)
_CONDA_PACKAGE = f"spacy-model-{TAGGER_NAME}=3.8"
_TIMEOUT_SECONDS = 180


def find_tagger() -> str | Path | None:
    """Return the tagger's package name or directory, or None if it is not installed."""
    if importlib.util.find_spec(TAGGER_NAME):
        return TAGGER_NAME
    config_paths = get_cache_directory().glob(f"tagger/**/{TAGGER_NAME}-*/config.cfg")
    return next((path.parent for path in config_paths), None)


@cache
def load_tagger() -> Any:
    """Return the spaCy pipeline. Raises FintweetError if it is not installed."""
    if (location := find_tagger()) is None:
        raise FintweetError(INSTALL_HINT)
    import spacy
    from thinc.api import use_ops

    # NumPy's matrix product is faster than the bundled BLIS.
    with use_ops("numpy", use_blis=False):
        return spacy.load(location, exclude=["parser", "ner", "lemmatizer", "senter"])


def install_tagger() -> None:
    """Install spaCy's official download, or else conda-forge's package through a conda client."""
    commands = [[sys.executable, "-m", "spacy", "download", TAGGER_NAME]]
    if conda := next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None):
        prefix = str(get_cache_directory() / "tagger")
        options = ["-y", "-p", prefix, "--override-channels", "-c", "conda-forge", "--no-deps"]
        commands.append([conda, "create", *options, _CONDA_PACKAGE])
    for command in commands:
        if find_tagger():
            return
        try:
            process = subprocess.run(
                command, capture_output=True, timeout=_TIMEOUT_SECONDS, check=False
            )
        except subprocess.TimeoutExpired:
            logger.info("%s timed out after %d s", command, _TIMEOUT_SECONDS)
            continue
        logger.info("%s exited with status %d", command, process.returncode)
        importlib.invalidate_caches()
    if not find_tagger():
        raise FintweetError(INSTALL_HINT)
