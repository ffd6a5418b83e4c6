"""Stands before the real Ollama, counts generations and keeps each on disk, so that runs resume."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from tests.support.paths import CACHE

RENDER_ONLY = {"_debug_render_only": True}


class Handler(BaseHTTPRequestHandler):
    def key(self, request):
        """The two models share their weights, so without tools the same rendered prompt is one generation."""
        if self.path == "/api/chat" and "tools" not in request:
            asked = httpx.post(self.server.ollama + self.path, json=request | RENDER_ONLY, timeout=None)
            request = request | {"model": "", "messages": asked.json()["_debug_info"]["rendered_template"]}
        return hashlib.sha256((self.path + json.dumps(request)).encode()).hexdigest()

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        kept = CACHE / "generations" / self.key(json.loads(body))
        if not kept.exists():
            reply = httpx.post(self.server.ollama + self.path, content=body, timeout=None)
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_text(json.dumps([reply.status_code, reply.text]))
        status, text = json.loads(kept.read_text())
        self.server.generations += self.path == "/api/chat" and status == 200
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextmanager
def recorder(ollama_url):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.ollama, server.generations = ollama_url, 0
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
