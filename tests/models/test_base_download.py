"""The real hub client and `hf_xet`, against a hub on loopback."""

import hashlib
import json
import os
import random
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

CHUNK_SIZE, CHUNK_COUNT = 65_536, 8
WEIGHTS = random.Random(0).randbytes(CHUNK_SIZE * CHUNK_COUNT)
SHA256, REVISION, XET_HASH = hashlib.sha256(WEIGHTS).hexdigest(), "a" * 40, "b" * 64
# Each chunk's header: version, stored size, compression scheme (none), original size.
XORB = b"".join(
    (b"\0" + CHUNK_SIZE.to_bytes(3, "little")) * 2 + WEIGHTS[start : start + CHUNK_SIZE]
    for start in range(0, len(WEIGHTS), CHUNK_SIZE)
)
DOWNLOAD_SCRIPT = """
import json, sys, threading
from detector.models.transformer.base_download import BaseCheckpoint, fetch_base_checkpoint

base, calls = BaseCheckpoint("test/base", *sys.argv[1:], "bert"), []

def record_progress(received_bytes, total_bytes):
    calls.append([threading.current_thread().name, received_bytes, total_bytes])
    if len(calls) == 1:
        raise KeyboardInterrupt  # as Streamlit interrupts a page on a click

try:
    fetch_base_checkpoint(base, record_progress)
except KeyboardInterrupt:
    fetch_base_checkpoint(base, record_progress)
print(json.dumps(calls))
"""


class HubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_headers(
            200,
            len(WEIGHTS),
            {
                "ETag": f'"{SHA256}"',
                "X-Repo-Commit": REVISION,
                "X-Xet-Hash": XET_HASH,
                "X-Xet-Refresh-Route": f"{self.server.url}/token",
            },
        )

    def do_GET(self):
        self.server.paths.append(self.path)
        if self.path == "/token":
            headers = {"X-Xet-Cas-Url": self.server.url, "X-Xet-Access-Token": "token"}
            self.send_headers(200, 0, headers | {"X-Xet-Token-Expiration": "9999999999"})
        elif self.path.startswith("/v1/reconstructions/"):
            self.send_reconstruction()
        elif self.path == "/xorb":
            self.send_headers(206, len(XORB))
            for start in range(0, len(XORB), CHUNK_SIZE):
                self.wfile.write(XORB[start : start + CHUNK_SIZE])
                time.sleep(0.1)  # long enough in all for several progress reports
        else:
            self.send_headers(404, 0)

    def do_POST(self):
        self.server.paths.append(self.path)
        self.send_headers(404, 0)

    def send_reconstruction(self):
        if not self.headers.get("Range", "bytes=0-").startswith("bytes=0-"):
            self.send_headers(416, 0)
            return
        chunks = {"range": {"start": 0, "end": CHUNK_COUNT}}
        source = {"url": f"{self.server.url}/xorb", "url_range": {"start": 0, "end": len(XORB) - 1}}
        body = json.dumps(
            {
                "offset_into_first_range": 0,
                "terms": [{"hash": XET_HASH, "unpacked_length": len(WEIGHTS)} | chunks],
                "fetch_info": {XET_HASH: [source | chunks]},
            }
        ).encode()
        self.send_headers(200, len(body))
        self.wfile.write(body)

    def send_headers(self, status, content_length, headers=()):
        self.send_response(status)
        for name, value in (dict(headers) | {"Content-Length": str(content_length)}).items():
            self.send_header(name, value)
        self.end_headers()


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.url, server.paths = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def run_download(hub, directory, sha256):
    environment = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    environment |= {"HOME": str(directory), "HF_ENDPOINT": hub.url}
    command = [sys.executable, "-c", DOWNLOAD_SCRIPT, REVISION, sha256]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


def test_xet_progress_reaches_the_calling_thread_and_survives_an_interruption(hub, tmp_path):
    result = run_download(hub, tmp_path, SHA256)
    assert result.returncode == 0, result.stderr
    thread_names, received_bytes, total_bytes = zip(*json.loads(result.stdout), strict=True)
    assert set(thread_names) == {"MainThread"}
    assert set(total_bytes) == {len(WEIGHTS)} == {received_bytes[-1]}
    assert list(received_bytes) == sorted(received_bytes)
    assert any(0 < count < len(WEIGHTS) for count in received_bytes)
    assert hub.paths.count("/xorb") == 1
    assert [path for path in hub.paths if "telemetry" in path] == []
    assert next(tmp_path.rglob("model.safetensors")).read_bytes() == WEIGHTS


def test_download_with_another_checksum_is_deleted(hub, tmp_path):
    assert "did not match its recorded checksum" in run_download(hub, tmp_path, "0" * 64).stderr
    assert WEIGHTS not in [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert run_download(hub, tmp_path, SHA256).returncode == 0
