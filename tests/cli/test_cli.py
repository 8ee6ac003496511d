import hashlib
import io
import json
import subprocess
import sys
import threading
from functools import partial
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest
from fakes import MARKUP_POST, SHARED_DIRECTORY

from detector import read_posts
from detector.cli import main
from detector.common.exceptions import ModelError
from detector.ingest import sample
from detector.models.transformer.deberta import TransformerClassifier

FAST = ("--model", "fast")


@pytest.fixture
def posts(tmp_path, examples):
    table = pd.DataFrame(
        {"tweet": [*examples[:5], MARKUP_POST, "=SUM(A1:A9) is not my real portfolio", ""]}
    )
    table = table.assign(
        id="1452474803382890497", author="<b>x</b>", label=["ai"] * 5 + ["human"] * 3
    )
    table.to_csv(path := tmp_path / "<i>posts.csv", index=False)
    return path


def run_command(capsys, *arguments):
    code = main([str(argument) for argument in arguments])
    return code, *capsys.readouterr()


def test_score_matches_the_api_and_is_safe_in_a_spreadsheet(capsys, posts, fast):
    code, out, err = run_command(capsys, "score", posts, *FAST, "--device", "cpu")
    table, expected = (
        pd.read_csv(io.StringIO(out), dtype={"id": str}),
        fast.score(read_posts(posts)),
    )
    assert code == 0
    assert "Posts: 8" in err
    assert list(table.columns) == list(expected.columns)
    pd.testing.assert_series_equal(table["p_ai"], expected["p_ai"])
    assert table["id"][0] == "1452474803382890497"
    assert table["text"][6].startswith("'=")


def test_stdin_is_scored_without_torch_or_streamlit(posts):
    code = "import sys; from detector.cli import main; main()\n"
    code += "assert not {'torch', 'streamlit'} & set(sys.modules)"
    command = [sys.executable, "-c", code, "score", "-", *FAST, "--device", "cpu"]
    process = subprocess.run(command, input=posts.read_bytes(), capture_output=True, check=True)
    assert len(pd.read_csv(io.BytesIO(process.stdout))) == 8


def test_help_imports_nothing_heavy():
    code = "import sys, detector.cli as c; c.main(['--help'])\n"
    code += "print({'numpy', 'pandas', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("\nset()\n")


@pytest.mark.parametrize(
    ("suffix", "read"),
    [
        (".jsonl", partial(pd.read_json, lines=True, dtype=False, precise_float=True)),
        (".PARQUET", pd.read_parquet),
    ],
)
def test_data_formats_hold_the_unescaped_table(capsys, posts, tmp_path, fast, suffix, read):
    assert run_command(capsys, "score", posts, *FAST, "-o", tmp_path / f"out{suffix}")[0] == 0
    expected = fast.score(read_posts(posts))
    pd.testing.assert_frame_equal(read(tmp_path / f"out{suffix}"), expected, check_dtype=False)


def test_excel_output(capsys, posts, tmp_path):
    run_command(capsys, "score", posts, *FAST, "-o", tmp_path / "out.xlsx")
    assert pd.read_excel(tmp_path / "out.xlsx", dtype=str, engine="openpyxl")["text"][6].startswith(
        "=SUM"
    )


@pytest.mark.parametrize("content", [b"", b"\x00\x01\x02" * 99, b"a,b\n1,2\n", b'[{"text": "cut'])
def test_a_bad_file_gets_one_line_and_damages_nothing(capsys, tmp_path, content):
    (bad := tmp_path / "bad").write_bytes(content)
    (kept := tmp_path / "kept.csv").write_text("earlier work")
    code, out, err = run_command(capsys, "score", bad, *FAST, "-o", kept)
    assert (code, out, err.count("\n"), kept.read_text()) == (1, "", 1, "earlier work")


def test_the_input_is_never_overwritten(capsys, posts):
    before = posts.read_bytes()
    assert "is the input" in run_command(capsys, "score", posts, "-o", posts)[2]
    assert posts.read_bytes() == before


def test_explain(capsys):
    code, out, _ = run_command(capsys, "explain", "Exciting times ahead for $BTC holders!", *FAST)
    assert code == 0
    assert all(part in out for part in ("  $BTC\n", "Convergence error", "Removing the top"))


def test_evaluate(capsys, posts):
    figures = json.loads(run_command(capsys, "evaluate", posts, *FAST)[1])
    assert (figures["posts"], figures["confusion"]["human"]["unscored"]) == (8, 1)


def test_recalibrate_then_score(capsys, tmp_path, posts):
    human, own = tmp_path / "human.txt", tmp_path / "own.json"
    human.write_text("\n".join(f"wen moon ser plz airdrop {n} my adress thx" for n in range(120)))
    assert run_command(capsys, "recalibrate", human, "-o", own, *FAST)[0] == 0
    assert (
        run_command(capsys, "score", posts, *FAST, "--calibration", own)[1]
        != run_command(capsys, "score", posts, *FAST)[1]
    )


def test_report_is_self_contained_and_text_stays_text(capsys, posts, tmp_path, fast, examples):
    table = pd.read_csv(posts, dtype=str)
    # The report quotes only posts that are called AI.
    table.loc[0, "tweet"] = " ".join(text for text in examples if "$EXMPL" in text)[:400]
    table["tweet"] += " <script>alert(1)</script>"
    table.to_csv(posts, index=False)
    assert (
        run_command(
            capsys, "report", posts, "-o", tmp_path / "r.html", *FAST, "--strictness", "5%"
        )[0]
        == 0
    )
    tags, words = set(), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update([tag, *dict(attributes)])
    parser.handle_data = words.append
    parser.feed((tmp_path / "r.html").read_text(encoding="utf-8"))
    assert not tags & {"script", "img", "link", "i", "src", "href"}
    sha256 = hashlib.sha256(posts.read_bytes()).hexdigest()
    for expected in ("<script>alert(1)</script>", "<i>posts.csv", sha256, fast.info.fingerprint):
        assert expected in "".join(words)


@pytest.fixture
def served(tmp_path, monkeypatch):
    (directory := tmp_path / "served").mkdir()
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=directory)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("FINTWEET_SAMPLE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("FINTWEET_CACHE", str(tmp_path / "cache"))
        yield directory
        server.shutdown()


def test_data_fetch_checks_each_file(capsys, served, home):
    assert "404" in run_command(capsys, "data", "fetch")[2]
    (served / "train.csv").write_text("sentence\nnot the pinned file\n")
    assert "checksum" in run_command(capsys, "data", "fetch")[2]
    assert not list(home.iterdir())


def test_data_fetch_labels_the_pinned_pair(capsys, served):
    if not (SHARED_DIRECTORY / "demo").exists():
        pytest.skip("needs the sample's files")
    for name in sample.FILES:
        (served / name).write_bytes((SHARED_DIRECTORY / "demo" / name).read_bytes())
    counts = read_posts(run_command(capsys, "data", "fetch")[1].strip())["label"].value_counts()
    assert set(counts.index) == {"human", "gpt"}
    assert counts.min() > 500


def test_score_of_plain_utf8_imports_only_what_it_needs(posts):
    code = "import sys; from detector.cli import main; assert main() == 0\n"
    code += "unused = {'chardet', 'requests', 'detector.cli.train', 'multiprocessing'}\n"
    code += "print(unused & set(sys.modules))"
    command = [sys.executable, "-c", code, "score", posts, *FAST, "--device", "cpu"]
    assert subprocess.check_output(command).endswith(b"\nset()\n")


def test_preloading_error_is_reported_by_scoring(capsys, posts, monkeypatch):
    def raise_error(*_):
        raise ModelError("no engine")

    monkeypatch.setattr(TransformerClassifier, "predict", raise_error)
    code, out, err = run_command(capsys, "score", posts, *FAST, "--device", "cpu")
    assert (code, out, err.splitlines()[1:]) == (1, "", ["fintweet: no engine"])


def test_unreadable_file_fails_before_any_download(capsys, tmp_path, monkeypatch):
    downloads = []
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *a, **_: downloads.append(a))
    code, _, err = run_command(capsys, "score", tmp_path / "missing.csv")
    assert (code, downloads) == (1, [])
    assert "cannot be opened" in err
