from pathlib import Path

import pytest

from detector.training.classical import gensim_install


@pytest.fixture(autouse=True)
def without_gensim(monkeypatch):
    monkeypatch.setattr(gensim_install, "find_spec", lambda name: None)


def test_training_names_the_command_that_installs_it(fintweet, labelled_file, tmp_path):
    status, _, err = fintweet("train", labelled_file, "--recipe", "baseline", "-o", tmp_path / "m")
    assert status == 1 and "fintweet setup --word2vec" in err
    assert not (tmp_path / "m").exists()


def test_source_with_another_checksum_is_not_installed(fintweet, monkeypatch):
    steps = []

    def pip(step, *arguments):
        steps.append(step)
        directory = Path(arguments[arguments.index("--dest") + 1])
        (directory / "gensim-4.4.0.tar.gz").write_bytes(b"something else")

    monkeypatch.setattr(gensim_install, "_run_pip", pip)
    status, _, err = fintweet("setup", "--word2vec")
    assert status == 1 and "checksum" in err
    assert steps == ["download"]


def test_a_failure_of_pip_is_one_clear_error(fintweet, monkeypatch):
    monkeypatch.setattr("sys.executable", "false")
    status, _, err = fintweet("setup", "--word2vec")
    assert status == 1 and "C++ compiler" in err
