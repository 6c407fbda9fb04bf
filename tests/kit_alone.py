"""Run by .ci/run where only the kit is installed: a model agent votes through the chat client."""

import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec

from tripdemo import flow
from tripdemo.models import Engines
from tripdemo.settings import Settings
from tripdemo.trace import Trace


class Judge(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        message = {"role": "assistant", "content": '{"score": 8, "suggestions": ""}'}
        usage = {"prompt_tokens": 5, "completion_tokens": 7}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(
            json.dumps({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}).encode()
        )


assert not any(map(find_spec, ("gradio", "numpy", "sqlalchemy", "tripdemo.world")))
server = HTTPServer(("127.0.0.1", 0), Judge)
threading.Thread(target=server.serve_forever, daemon=True).start()
model = Engines(Settings(openai_base_url=f"http://127.0.0.1:{server.server_port}/v1")).get("openai").base
vote = flow.Vote("panel", flow.ModelAgent("judge", model, "Score {text}", reply=flow.Ballot))
result = asyncio.run(flow.Workflow(vote, inputs=["text"]).run({"text": "A line"}))
assert (result.output.score, Trace(result.events).totals().output_tokens) == (8, 7)
