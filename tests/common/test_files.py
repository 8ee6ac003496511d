import errno
import os
import subprocess
import sys

import pytest

from detector import FintweetError
from detector.common.files import write_atomically

WRITER_SCRIPT = """
import os, sys
from detector.common.files import write_atomically
if sys.argv[2] == "portable":
    os.O_TMPFILE = 0
with write_atomically(sys.argv[1]) as file:
    file.write(b"confidential posts")
    file.flush()
    print("written", flush=True)
    sys.stdin.read()
"""


@pytest.fixture(params=["native", "portable"])
def platform(request, monkeypatch):
    """`portable` is how macOS, Windows and network file systems write."""
    if request.param == "portable":
        monkeypatch.setattr(os, "O_TMPFILE", 0, raising=False)
    return request.param


def test_killed_writer_leaves_only_the_previous_file(tmp_path, platform):
    (path := tmp_path / "out.csv").write_text("previous")
    command = [sys.executable, "-c", WRITER_SCRIPT, path, platform]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.readline().strip() == b"written"
        writer.kill()
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"out.csv": "previous"}


@pytest.mark.usefixtures("platform")
def test_write_keeps_the_mode_even_if_the_writer_closes_the_file(tmp_path):
    (reference := tmp_path / "reference").touch()
    with write_atomically(path := tmp_path / "out.csv") as file:
        file.write(b"first")
    assert path.stat().st_mode == reference.stat().st_mode
    path.chmod(0o600)
    with write_atomically(path) as file, file:
        file.write(b"second")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"second", 0o600)
    assert sorted(tmp_path.iterdir()) == [path, reference]


def test_only_old_staging_files_are_removed(tmp_path):
    orphaned, active, unrelated = (
        tmp_path / f".fintweet-{name}.tmp" for name in ("a" * 32, "b" * 32, "notes")
    )
    for path in (orphaned, active, unrelated):
        path.touch()
    os.utime(orphaned, (0, 0))
    os.utime(unrelated, (0, 0))
    with write_atomically(tmp_path / "out.csv"):
        pass
    assert [path.exists() for path in (orphaned, active, unrelated)] == [False, True, True]


@pytest.mark.parametrize(
    ("code", "expected_type"), [(errno.ENOSPC, FintweetError), (errno.ENOENT, FileNotFoundError)]
)
def test_only_a_full_disk_is_attributed_to_the_output(tmp_path, code, expected_type):
    with pytest.raises(expected_type, match=os.strerror(code)), write_atomically(tmp_path / "out"):
        raise OSError(code, os.strerror(code))
    assert list(tmp_path.iterdir()) == []
