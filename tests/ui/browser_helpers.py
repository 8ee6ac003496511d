"""Starts the real server, and drives it in Chromium."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

from detector.common.paths import ROOT_DIRECTORY

TIMEOUT_MS = 120_000
expect.set_options(timeout=TIMEOUT_MS)


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serve_app(directory, port=None, script=None, **environment):
    """Yield the URL of a server with the `fast` model, whose data directory is `directory`.

    `script` is a Python file that runs in place of the `fintweet` command.
    """
    port = port or find_free_port()
    settings = {"FINTWEET_HOME": str(directory), "FINTWEET_MODEL": "fast"}
    if not script and (installed := os.environ.get("FINTWEET_COMMAND")):
        command = [installed]
    else:
        command = [sys.executable, script] if script else [sys.executable, "-m", "detector"]
        settings["PYTHONPATH"] = str(ROOT_DIRECTORY)
    command += ["app", "--port", str(port), "--no-browser"]
    with subprocess.Popen(
        command, cwd=directory, env=os.environ | settings | environment
    ) as server:
        try:
            wait_until_listening(port, server)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def navigate_to_page(page, title):
    wait_until_idle(page)
    page.locator(".st-key-navigation").get_by_role("link", name=title).click()
    expect(page).to_have_title(re.compile(title))


def wait_until_idle(page):
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def download_file(page, button) -> Path:
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    return started.value.path()


def upload_file(page, path, popover=None):
    """Upload `path` on Detect: on the first screen, or in `popover`, "New case" or "Add posts"."""
    if popover:
        page.get_by_role("button", name=popover).click()
    page.locator("input[type=file]").last.set_input_files(path)


def load_examples(page):
    page.get_by_role("button", name="Load examples").click()
    expect(page.locator(".st-key-case-header")).to_be_visible()


def wait_until_listening(port, server):
    deadline = time.monotonic() + TIMEOUT_MS / 1000
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise RuntimeError(f"the server did not listen on port {port}; exit status {server.poll()}")
