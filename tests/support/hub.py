"""The Hugging Face Hub as far as publishing a Space needs it, written from the source of its client."""

import base64
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import yaml

TOKEN = "hf_for_the_mock"


@dataclass
class MockSpace:
    sdk: str
    hardware: str | None
    private: bool = False
    files: dict = field(default_factory=dict)
    secrets: dict = field(default_factory=dict)
    variables: dict = field(default_factory=dict)


class Hub(ThreadingHTTPServer):
    """Its one account is a free one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.spaces = {}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def answer(self, method, path, body):
        if path == "/api/validate-yaml":
            wrong = {"sdk", "title"} - _front(json.loads(body)["content"]).keys()
            return (400 if wrong else 200), {"errors": [{"message": f"{key} is required"} for key in wrong]}
        if path == "/api/repos/create":
            asked = json.loads(body)
            name = f"{asked['organization']}/{asked['name']}"
            if asked["sdk"] != "static" and asked.get("hardware") != "zero-a10g":
                return 402, {"error": "This Space needs a subscription."}
            self.spaces[name] = MockSpace(
                asked["sdk"], asked.get("hardware"), asked.get("visibility") == "private"
            )
            return 200, {"url": f"{self.url}/spaces/{name}"}
        found = re.fullmatch(r"/api/spaces/([^/]+/[^/]+)/?(\w*).*", path)
        if not found or found[1] not in self.spaces:
            return 404, {"error": "Repository not found"}
        if found[2] in ("secrets", "variables"):
            return 200, _settings(getattr(self.spaces[found[1]], found[2]), found[2], method, body)
        return 200, self._in_space(found[1], self.spaces[found[1]], found[2], body)

    def _in_space(self, name, space, action, body):
        if action == "commit":
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    space.files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
                elif line["key"] == "deletedFile":
                    del space.files[line["value"]["path"]]
            space.sdk = _front(space.files["README.md"].decode())["sdk"]
            return {"commitUrl": f"{self.url}/spaces/{name}/commit/{'a' * 40}", "commitOid": "a" * 40}
        asked = json.loads(body or "{}")
        if action == "preupload":
            return {
                "files": [file | {"uploadMode": "regular", "shouldIgnore": False} for file in asked["files"]]
            }
        space.hardware, space.private = (
            asked.get("flavor", space.hardware),
            space.private or action == "settings",
        )
        runtime = {"stage": "RUNNING", "hardware": {"current": space.hardware, "requested": space.hardware}}
        siblings = [{"rfilename": path} for path in space.files]
        return runtime if action else {"id": name, "sdk": space.sdk, "runtime": runtime, "siblings": siblings}


def _settings(held, kind, method, body):
    asked = json.loads(body or "{}")
    if method == "POST":
        held[asked["key"]] = asked["value"]
    elif method == "DELETE":
        del held[asked["key"]]
    return {key: {"value": value} if kind == "variables" else {} for key, value in held.items()}


def _front(readme):
    return yaml.safe_load(readme.split("---\n")[1])


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, reply = 401, {"error": "Invalid credentials in Authorization header"}
        if self.headers.get("Authorization") == f"Bearer {TOKEN}":
            status, reply = self.server.answer(self.command, self.path.partition("?")[0], body)
        data = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        if status == 404:
            self.send_header("X-Error-Code", "RepoNotFound")
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PUT = do_DELETE = do_GET

    def log_message(self, *_):
        pass
