"""A real Ray cluster on loopback."""

import contextlib
import socket
import subprocess
import sys
import time

import pandas as pd
import pytest

from detector import read_posts
from detector.cli import main
from detector.common.csv_encoding import encode_csv
from detector.common.paths import get_cache_directory
from detector.scoring.distributed import list_input_files


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    # Without this file, a Ray head queries the cloud providers' metadata addresses, even with
    # usage statistics off.
    home = tmp_path_factory.mktemp("ray_home")
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FINTWEET_CACHE", str(get_cache_directory()))
        patch.setenv("HOME", str(home))
        patch.setenv("USERPROFILE", str(home))
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # binds Ray to loopback
        from ray.cluster_utils import Cluster

        head = {"num_cpus": 2, "node_ip_address": "127.0.0.1", "include_dashboard": False}
        cluster = Cluster(initialize_head=True, head_node_args=head)
        yield cluster
        cluster.shutdown()


def test_the_same_rows_as_a_local_run_when_a_worker_is_killed(cluster, tmp_path, examples, fast):
    import psutil  # Ray brings it

    (directory := tmp_path / "archive").mkdir()
    for part in range(4):
        table = pd.DataFrame({"id": f"145247480338289049{part}", "tweet": [*examples[part::4], ""]})
        table.to_parquet(directory / f"{part}.parquet") if part % 2 else table.to_csv(
            directory / f"{part}.csv", index=False
        )
    command = [sys.executable, "-m", "detector", "score", directory, "--ray", cluster.address]
    command += ["--model", "fast", "--device", "cpu", "-o", tmp_path / "out.csv"]
    killed, deadline = False, time.monotonic() + 300
    with subprocess.Popen(command) as driver, contextlib.ExitStack() as cleanup:
        cleanup.callback(driver.kill)
        while driver.poll() is None and not killed and time.monotonic() < deadline:
            for process in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    if not killed and "_score_chunk" in " ".join(process.cmdline()):
                        process.kill()
                        killed = True
            time.sleep(0.05)
        assert driver.wait(300) == 0
    assert killed
    local = pd.concat(fast.score(read_posts(file)) for file in sorted(directory.iterdir()))
    assert (tmp_path / "out.csv").read_bytes() == encode_csv(local)


def test_a_dead_address_is_named(capsys, tmp_path):
    (tmp_path / "posts.csv").write_text("text\nfour words are enough\n")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        assert main(["score", str(tmp_path), "--ray", address, "--model", "fast"]) == 1
    assert f"No Ray cluster answers at {address}" in capsys.readouterr().err


def test_an_empty_directory_is_named(capsys, tmp_path):
    assert main(["score", str(tmp_path), "--ray", "local", "--model", "fast"]) == 1
    assert "no Parquet or CSV files" in capsys.readouterr().err


def test_workers_load_on_the_requested_device(cluster, fintweet, tmp_path):
    (tmp_path / "posts.csv").write_text("text\nfour words are enough\n")
    arguments = ("--ray", cluster.address, "--model", "fast", "--device", "cuda:99")
    # The driver loads on the CPU, so only a worker can raise this.
    status, _, stderr = fintweet("score", tmp_path, *arguments)
    assert status == 1
    assert "no cuda:99 device" in stderr


def test_staging_hidden_and_sidecar_files_are_skipped(tmp_path):
    archive = tmp_path / ".data" / "_archive"
    expected = ["_day=1/part-0.snappy.parquet", "a.csv", "b.CSV.gz"]
    skipped = [
        "_temporary/0/a.csv",
        "day=2/_temporary/a.csv",
        ".ipynb_checkpoints/a-checkpoint.csv",
        "_delta_log/0.checkpoint.parquet",
        ".spark-staging-1/a.parquet",
        "__MACOSX/a.csv",
        "._a.csv",
        "a.csv.bak",
        "a.csv.crc",
        "a.csv._COPYING_",
    ]
    for name in expected + skipped:
        (archive / name).parent.mkdir(parents=True, exist_ok=True)
        (archive / name).touch()
    (archive / "latest.csv").symlink_to("a.csv")
    assert list_input_files(archive) == [archive / name for name in expected]


def test_output_may_not_replace_a_file_of_the_archive(fintweet, tmp_path):
    (posts := tmp_path / "posts.csv").write_text("text\nfour words are enough\n")
    assert "is the input file" in fintweet("score", tmp_path, "--ray", "local", "-o", posts)[2]


def test_no_cluster_is_started(fintweet, tmp_path):
    (tmp_path / "posts.csv").write_text("text\nfour words are enough\n")
    status, _, stderr = fintweet("score", tmp_path, "--ray", "local", "--model", "fast")
    assert status == 1
    assert "a running cluster" in stderr
