"""No connection or DNS query beyond loopback, native code included. `.ci/network` runs this file.

strace records the system calls, in a network namespace where none of them can leave the machine.
"""

import os
import re
import shlex
import subprocess
import sys
import time
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from browser_helpers import load_examples, serve_app, wait_until_idle
from huggingface_hub.constants import HF_HUB_CACHE
from playwright.sync_api import expect
from test_server import get_handshake_status

from detector.common.paths import ROOT_DIRECTORY

# ONNX Runtime's uploader makes its first attempt about 9 seconds after import.
UPLOAD_DELAY_SECONDS = 15
POST = "Exciting times ahead for our amazing community! #Crypto"
SOCKET_ADDRESS = re.compile(r'sin6?_port=htons\((\d+)\)[^"}]*"([^"]+)"')
RESOLVER_SOCKET = "/run/systemd/resolve/"


@pytest.fixture(autouse=True)
def require_isolation():
    assert Path("/proc/net/route").read_text().splitlines()[1:] == [], "run `bash .ci/network`"


def build_traced_command(directory, **variables):
    """Return a command that runs Python under strace, writing to `directory`/trace."""
    # No other variable is inherited: CI, HF_HUB_OFFLINE and proxies would each hide a connection.
    variables |= {name: os.environ[name] for name in ("PATH", "FINTWEET_CACHE")}
    variables |= {"HOME": directory, "HF_HUB_CACHE": HF_HUB_CACHE, "PYTHONPATH": ROOT_DIRECTORY}
    return [
        *("env", "-i", *(f"{name}={value}" for name, value in variables.items())),
        *("strace", "-Dfqq", "--seccomp-bpf", "-s0", "-o", str(directory / "trace")),
        *("-e", "trace=connect,sendto,sendmsg,sendmmsg,bind", "-e", "signal=none", sys.executable),
    ]


def find_outbound_calls(directory):
    def is_outbound(line):
        return RESOLVER_SOCKET in line or any(
            port == "53" or not ip_address(address).is_loopback
            for port, address in SOCKET_ADDRESS.findall(line)
        )

    return list(filter(is_outbound, (directory / "trace").read_text().splitlines()))


def run_traced(directory, *arguments):
    command = [*build_traced_command(directory), *arguments]
    return subprocess.run(command, capture_output=True, text=True, cwd=directory, timeout=600)


@pytest.mark.parametrize(
    ("statement", "expected_text"),
    [
        ("import socket; socket.socket().connect_ex(('192.0.2.1', 443))", "192.0.2.1"),
        ("import ctypes; ctypes.CDLL(None).gethostbyname(b'fintweet.invalid')", "53"),
    ],
)
def test_check_detects_connections_and_native_lookups(tmp_path, statement, expected_text):
    run_traced(tmp_path, "-c", statement)
    calls = "".join(find_outbound_calls(tmp_path))
    assert expected_text in calls or RESOLVER_SOCKET in calls


def test_scoring_and_explaining_stay_on_loopback(tmp_path):
    script = (
        "import time; from detector.cli import main\n"
        "assert main(['score', 'post.txt']) == 0\n"
        f"assert main(['explain', {POST!r}]) == 0\n"
        f"time.sleep({UPLOAD_DELAY_SECONDS})"
    )
    (tmp_path / "post.txt").write_text(POST)
    result = run_traced(tmp_path, "-c", script)
    assert result.returncode == 0, result.stderr
    assert "deberta (" in result.stdout
    assert find_outbound_calls(tmp_path) == []


def test_browser_session_stays_on_loopback(tmp_path, monkeypatch, blank_page):
    launcher = tmp_path / "fintweet"
    command = shlex.join(build_traced_command(tmp_path, FINTWEET_MODEL="fast"))
    launcher.write_text(f'#!/bin/sh\nexec {command} -m detector "$@"\n')
    launcher.chmod(0o700)
    monkeypatch.setenv("FINTWEET_COMMAND", str(launcher))
    # `blank_page` fails on an outside request, and this on one that the page's policy blocked.
    page, console_messages = blank_page, []
    page.on("console", lambda message: console_messages.append(message.text))
    with serve_app(tmp_path) as url:
        assert get_handshake_status(url, {"Origin": "https://other.invalid"}) == 403
        page.goto(url)
        load_examples(page)
        page.wait_for_url("**case=**")
        query, deadline = urlsplit(page.url).query, time.monotonic() + UPLOAD_DELAY_SECONDS
        for script in sorted((ROOT_DIRECTORY / "pages").glob("[!_]*.py")):
            page.goto(f"{url}/{script.stem}?{query}")
            expect(page).to_have_title(re.compile("· fintweet"))
            wait_until_idle(page)
            assert page.get_by_test_id("stException").count() == 0
        time.sleep(max(0, deadline - time.monotonic()))
    assert f"htons({urlsplit(url).port})" in (tmp_path / "trace").read_text()
    assert find_outbound_calls(tmp_path) == []
    assert [text for text in console_messages if "Content Security Policy" in text] == []
