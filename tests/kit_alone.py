"""Run by .ci/run where only the kit is installed: a model agent votes through the chat client."""

import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec

from tripdemo import flow, gate
from tripdemo.models import Model
from tripdemo.testing import ScriptedModel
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
model = Model.openai("judge", base_url=f"http://127.0.0.1:{server.server_port}/v1")
judges = [
    flow.ModelAgent(each.name, each, "Score {text}", reply=flow.Ballot)
    for each in (model, ScriptedModel({"score": 6}, {"score": 6}))
]
workflow = flow.Workflow(flow.Vote("panel", *judges), inputs=["text"])
result = asyncio.run(workflow.run({"text": "A line"}))
assert (result.output.score, Trace(result.events).totals().output_tokens) == (7, 7)
assert list(workflow.graph().successors("panel")) == ["panel/judge", "panel/scripted"]
assert asyncio.run(workflow.root(text="A line")).score == 7


def refund(order_id: str, amount: float):
    """Pay money back on an order."""


guard = gate.AsAsked(ScriptedModel({"Yes": 0.9, "Nothing": 0.1}, {"order_id": "1001", "amount": 40}))
review = asyncio.run(guard(refund, {"order_id": "1001", "amount": 400}, "Refund forty dollars on 1001."))
assert (review.outcome, review.findings[1].asked) == ("DENY", "40"), review
