"""Running the programs in tests/trace/frameworks as the manual's recipes do, against the scripted server."""

import json
import os
import subprocess
from pathlib import Path

from tests.support.chat_server import ChatServer, Reply, error

PROGRAMS = Path(__file__).parents[1] / "trace/frameworks"
NAMES = ("langgraph", "openai_agents", "pydantic_ai")


def guide(body):
    """Asks for the weather, then for the ferry, and then answers."""
    turn = sum(message["role"] == "tool" for message in body["messages"])
    if turn == 2:
        return "Yes, at noon."
    function = {"name": ("weather", "ferry")[turn], "arguments": json.dumps({"town": "Oban"})}
    call = {"id": f"call_{turn}", "type": "function", "function": function}
    return Reply("", finish="tool_calls", message={"tool_calls": [call]})


def refusing(body):
    return error(400, "No such model.")


def run_program(python, name, endpoint, model=guide):
    with ChatServer(model) as server:
        variables = {
            "OPENAI_BASE_URL": server.url,
            "OPENAI_API_KEY": "scripted",
            "OTEL_EXPORTER_OTLP_ENDPOINT": endpoint,
            "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
            "OTEL_METRICS_EXPORTER": "none",
            "OTEL_LOGS_EXPORTER": "none",
            "OTEL_SERVICE_NAME": name,
        }
        command = [Path(python).with_name("opentelemetry-instrument"), python, PROGRAMS / f"with_{name}.py"]
        return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=99)
