import os
import subprocess
import sys

from detector.common.paths import get_cache_directory

SCORING_SCRIPT = """
from detector import Detector
Detector.load("fast", device="cpu").score("bought the dip again and it kept dipping lol")
"""


def test_scoring_writes_no_device_identifier(tmp_path):

    environment = {"HOME": str(tmp_path), "FINTWEET_CACHE": str(get_cache_directory())}
    # ONNX Runtime also disables telemetry where it detects CI, so no other variable is inherited.
    environment |= {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    subprocess.run([sys.executable, "-c", SCORING_SCRIPT], env=environment, check=True)
    assert list(tmp_path.rglob("*")) == []
