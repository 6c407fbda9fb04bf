"""The device API that the `spaces` package calls on ZeroGPU, written from that package's client."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

SPENT = "spent"  # the token of a visitor who has no quota left


class DeviceApi(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def asked(self, path):
        return [query for called, query in self.calls if called == path]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        parts = urlsplit(self.path)
        query = dict(parse_qsl(parts.query))
        self.server.calls.append((parts.path, query))
        status, reply = 200, {}
        if parts.path == "/schedule":
            lent = {"idle": True, "nvidiaIndex": 0, "nvidiaUUID": "GPU-0", "allowToken": "allowed"}
            status, reply = (
                (429, {"left": 2, "wait": 3600}) if query.get("token", SPENT) == SPENT else (200, lent)
            )
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
