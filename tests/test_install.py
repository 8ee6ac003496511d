"""The Makefile's install steps, against a mock uv, and the pinned versions."""

import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
MOCK_UV = """#!/bin/sh
echo "$*" >> uv.log
case "$*" in
  venv*) mkdir -p .venv && touch .venv/pyvenv.cfg ;;
  *--torch-backend*) exit "$CPU_INDEX_STATUS" ;;
  *) exit "$PYPI_STATUS" ;;
esac
"""


@pytest.fixture
def run_make_install(tmp_path):
    if not (make_path := shutil.which("make")):
        pytest.skip("needs make")
    for name in ("Makefile", "pyproject.toml", "constraints.txt", ".python-version"):
        shutil.copy(ROOT / name, tmp_path)
    (bin_directory := tmp_path / "bin").mkdir()
    for name, script in {"uv": MOCK_UV, "nvidia-smi": '#!/bin/sh\nexit "$GPU_STATUS"\n'}.items():
        (bin_directory / name).write_text(script)
        (bin_directory / name).chmod(0o755)

    def run_target(**overrides):
        """Return make's exit status and the last argument of each `uv pip install`."""
        (log_path := tmp_path / "uv.log").write_text("")
        environment = {
            "PATH": f"{bin_directory}:/usr/bin:/bin",
            "GPU_STATUS": "1",
            "CPU_INDEX_STATUS": "0",
            "PYPI_STATUS": "0",
        }
        process = subprocess.run([make_path, "install"], cwd=tmp_path, env=environment | overrides)
        installs = [line for line in log_path.read_text().splitlines() if line.startswith("pip")]
        assert all("--constraints constraints.txt" in line for line in installs)
        return process.returncode, [line.split()[-1] for line in installs]

    return run_target


@pytest.mark.parametrize(
    ("environment", "expected_installs"),
    [
        pytest.param({}, ["torch", "."], id="no GPU"),
        pytest.param({"CPU_INDEX_STATUS": "2"}, ["torch", "."], id="CPU index unreachable"),
        pytest.param({"GPU_STATUS": "0"}, ["."], id="NVIDIA GPU"),
        pytest.param({"UV_TORCH_BACKEND": "rocm7.2"}, ["."], id="explicit backend"),
    ],
)
def test_install_selects_the_torch_build_once(run_make_install, environment, expected_installs):
    assert run_make_install(**environment) == (0, expected_installs)
    assert run_make_install(**environment) == (0, [])


def test_failed_install_is_retried(run_make_install):
    assert run_make_install(PYPI_STATUS="1") == (2, ["torch", "."])
    assert run_make_install() == (0, ["."])


def test_constraints_pin_every_requirement_within_its_range():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    pinned_versions = {pin.name: str(pin.specifier).removeprefix("==") for pin in pins}
    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for requirement in map(Requirement, group):
            version = pinned_versions.get(canonicalize_name(requirement.name))
            assert version and version in requirement.specifier, (
                f"constraints.txt has {version} for {requirement}. Run `make constraints`."
            )
