"""Install gensim, which fits Word2Vec and which pip alone cannot install on Python 3.14."""

import subprocess
import sys
import tarfile
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from detector.common.exceptions import FintweetError
from detector.common.files import compute_sha256

_VERSION = "4.4.0"
_SOURCE_SHA256 = "a3f5b626da5518e79a479140361c663089fe7998df8ba52d56e1ded71ac5bdf5"


def require_gensim() -> None:
    """Raise `FintweetError` unless gensim is installed."""
    if find_spec("gensim") is None:
        raise FintweetError("Training Word2Vec needs gensim. Run `fintweet setup --word2vec`.")


def install_gensim() -> None:
    """Compile the release, which has no wheel for this Python, with its C code made anew."""
    if find_spec("gensim"):
        return
    with TemporaryDirectory() as directory:
        _run_pip(
            "download",
            "--no-deps",
            "--no-binary=gensim",
            "--dest",
            directory,
            f"gensim=={_VERSION}",
        )
        archive = Path(directory, f"gensim-{_VERSION}.tar.gz")
        if compute_sha256(archive) != _SOURCE_SHA256:
            raise FintweetError(f"{archive.name} does not match its recorded checksum.")
        with tarfile.open(archive) as packed:
            packed.extractall(directory)
        source = Path(directory, f"gensim-{_VERSION}")
        # An old Cython wrote these, and they no longer compile. The build replaces missing ones.
        for generated in [*source.rglob("*.c"), *source.rglob("*.cpp")]:
            generated.unlink()
        # The release omits this module's source. gensim imports it; only edit distances use it.
        (source / "gensim/similarities/fastss.pyx").write_text("FastSS = editdist = None\n")
        _run_pip("install", str(source))


def _run_pip(*arguments: str) -> None:
    command = [sys.executable, "-m", "pip", "--quiet", *arguments]
    if subprocess.run(command, check=False).returncode:
        raise FintweetError(
            "gensim could not be installed; pip gives the cause above. "
            "It needs the network and a C++ compiler."
        )
