import io
import subprocess
import sys

import pytest
import typer

from detector import cli
from detector.cli import startup


def list_commands(command, prefix=()):
    yield prefix
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from list_commands(subcommand, (*prefix, name))


@pytest.mark.parametrize(
    "names", list(list_commands(typer.main.get_command(cli.build_app()))), ids=str
)
def test_every_command_has_help(fintweet, names):
    status, stdout, _ = fintweet(*names, "-h")
    assert status == 0
    assert stdout.startswith(" ".join(["Usage: fintweet", *names, "[OPTIONS]"]))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((), "Missing command"),
        (("scor",), "'score'"),
        (("score",), "FILE"),
        (("score", "x.csv", "--strictness", "3%"), "0.1%, 1% or 5%"),
        (("report", "x.csv"), "--out"),
        (("report", "x.csv", "-o", "x.html", "--date-order", "iso"), "day-first"),
        (("train", "-o", "a", "--name", "b"), "either --out or --name"),
        (("generate", "x", "-o", "y.csv", "--model", "m", "--only-imports"), "either"),
        (("generate", "x", "-o", "y.csv", "--import", "file.csv"), "CLASS=FILE"),
        (("generate", "x", "-o", "y.csv", "--workers", "0"), "--workers"),
        (("benchmark", "--posts", "-1"), "Invalid value for '--posts'"),
    ],
)
def test_usage_error_is_one_line_with_status_2(fintweet, arguments, expected):
    status, stdout, stderr = fintweet(*arguments)
    assert (status, stdout, stderr.count("\n")) == (2, "", 1)
    assert expected in stderr


def test_interrupt_exits_with_130(fintweet, monkeypatch):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(startup, "preload_detector", raise_interrupt)
    assert fintweet("explain", "text") == (130, "", "fintweet: interrupted\n")


def test_closed_stdout_is_not_an_error():
    command = [sys.executable, "-m", "detector", "train", "--list"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_explain_accepts_a_leading_dash_and_emoji_on_cp1252(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding="cp1252"))
    post = "-5% on the day and holding my $BTC anyway 🚀 to the moon"
    assert cli.main(["explain", post, "--model", "fast"]) == 0
    assert rb"\U0001f680" in sys.stdout.buffer.getvalue()
