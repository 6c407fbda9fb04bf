"""What no one visitor may do to the host's disk, and what must be readable once it is stored."""

import json
from pathlib import Path

import pytest

from tests.support.app import App
from tripdemo.web.server.body_guard import MAX_DEPTH


def test_uploads_stop_at_a_visitors_quota_until_their_files_are_gone(tmp_path):
    def upload(address, fill):
        files, headers = {"files": ("big.json", fill * 45_000_000)}, {"X-Forwarded-For": address}
        return app.http.post("/gradio_api/upload", files=files, headers=headers)

    with App(GRADIO_TEMP_DIR=tmp_path) as app:
        first, second, third = (upload("192.0.2.1", fill) for fill in (b"a", b"b", b"c"))
        assert (second.status_code, third.status_code) == (200, 413)
        assert "your quota of 100 MB" in third.json()["message"]
        assert len(list(tmp_path.glob("*/big.json"))) == 2
        assert upload("192.0.2.2", b"d").status_code == 200
        Path(first.json()[0]).unlink()
        assert upload("192.0.2.1", b"c").status_code == 200


@pytest.mark.parametrize("depth", [12, MAX_DEPTH - 2, 200, 20_000])
def test_a_deep_body_is_refused_or_can_be_read_back(app, depth):
    call = {"userRequest": "[" * 100, "toolName": "getOrder", "arguments": {"orderId": "DEEP"}}
    body = json.dumps(call).replace('"DEEP"', "[" * depth + "]" * depth)
    reply = app.http.post("/executions", content=body, headers={"Content-Type": "application/json"})
    if depth > 16:
        assert (reply.status_code, reply.json()["error"]) == (422, "invalid_request")
        assert "nested" in reply.json()["message"]
    else:
        for suffix in ("", "/otlp", "/report"):
            assert app.http.get(f"/runs/{reply.json()['runId']}{suffix}").status_code == 200
