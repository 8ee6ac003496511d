"""A chat server on loopback."""

import json
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from shared_fixtures import make_post


class ChatHandler(BaseHTTPRequestHandler):
    """The parts of Ollama's and OpenAI's protocols that `generate` uses."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model, server = request["model"], self.server
        if model in server.missing:
            return self.send_json(404, {"error": f"model '{model}' not found"})
        if self.path == "/api/show":
            return self.send_json(200, {"model_info": {}})
        prompt = request["messages"][0]["content"]
        server.requests.append((model, prompt))
        server.last = request | {"authorization": self.headers["Authorization"]}
        server.last_headers = dict(self.headers)
        reply = server.reply(model, prompt)
        if isinstance(reply, dict):
            return self.send_json(400, {"error": reply})
        if isinstance(reply, int):
            error = "overloaded" if self.path == "/api/chat" else {"message": "overloaded"}
            return self.send_json(reply, {"error": error})
        content, finish = reply if isinstance(reply, tuple) else (reply, "stop")
        message = {"role": "assistant", "content": content}
        if self.path == "/api/chat":
            return self.send_json(200, {"message": message, "done_reason": finish})
        return self.send_json(200, {"choices": [{"message": message, "finish_reason": finish}]})

    def send_json(self, status, content):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.send_header("Content-Length", str(len(body := json.dumps(content).encode())))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def chat_server(monkeypatch):
    """Set `reply(model, prompt)` to return a text, (text, finish), an HTTP status or an error."""
    monkeypatch.setattr("detector.research.generation.backends.INITIAL_BACKOFF_SECONDS", 0)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), ChatHandler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.requests, server.missing = [], set()
        server.reply = lambda model, prompt: make_post("gpt", random.Random(model + prompt))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
