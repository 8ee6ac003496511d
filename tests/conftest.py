import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from detector.common.paths import get_cache_directory

# Tests download nothing. Those that need the default model's base skip without it.
os.environ["HF_HUB_OFFLINE"] = "1"
for variable in ("FINTWEET_CORPUS", "FINTWEET_MODEL", "FINTWEET_DEVICE"):
    os.environ.pop(variable, None)

pytest_plugins = ["shared_fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Use a temporary cache that links to the user's downloads and graphs, and adds none there."""
    user_cache = get_cache_directory()
    temporary_directory = tempfile.TemporaryDirectory(prefix="fintweet-cache-")
    config.add_cleanup(temporary_directory.cleanup)
    test_cache = Path(temporary_directory.name)
    (test_cache / "graphs").mkdir()
    for path in [*user_cache.glob("tagger"), *user_cache.glob("graphs/*")]:
        (test_cache / path.relative_to(user_cache)).symlink_to(path.resolve())
    os.environ["FINTWEET_CACHE"] = str(test_cache)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch) -> Path:
    directory = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("FINTWEET_HOME", str(directory))
    return directory


@pytest.fixture(scope="session")
def fast():
    from detector import Detector

    return Detector.load("fast", device="cpu")


@pytest.fixture(scope="session")
def cascade():
    from fakes import skip_unless_available

    from detector import Detector

    detector = Detector.load("deberta", device="cpu", on_note=lambda _: None)
    skip_unless_available(
        detector.info.name == "deberta", "the default model's base; run `fintweet setup`"
    )
    return detector


@pytest.fixture(scope="session")
def examples() -> list[str]:
    from detector import read_posts
    from detector.common.paths import ASSETS_DIRECTORY

    return read_posts(ASSETS_DIRECTORY / "examples.csv")["text"].tolist()
