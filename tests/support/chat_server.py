"""A scripted OpenAI-compatible server on loopback, for tests and benchmarks.

    with ChatServer(lambda body: Reply({"score": 8, "suggestions": ""}, delay=0.1)) as server:
        engine = Engines(server.settings()).get("openai")

A handler, plain or async, gets the request's body. It returns text, a dict (sent as JSON text), a `Reply`,
a `Raw` response, or None for a valid answer to the request's schema. The server has its own thread and loop.
"""

import asyncio
import inspect
import itertools
import json
import math
import threading
from dataclasses import dataclass, field
from typing import Any

from tripdemo.settings import Settings

USAGE = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
_CALL_IDS = itertools.count(1)


@dataclass
class Reply:
    content: Any = None  # None is a valid answer to the request's schema
    delay: float = 0.0  # math.inf hangs
    finish: str | None = "stop"
    probabilities: dict[str, float] | None = None  # of the first token, sent if logprobs were asked for
    usage: dict | None = field(default_factory=lambda: dict(USAGE))
    message: dict = field(default_factory=dict)  # more fields, such as refusal or reasoning_content
    chunk_size: int = 12
    chunk_delay: float = 0.0
    ignore_stream: bool = False
    cut: bool = False  # drop the connection half way


@dataclass
class Raw:
    status: int = 200
    body: Any = ""
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0.0
    cut: bool = False


def error(status, message, *, headers=None, **fields):
    return Raw(status, {"error": {"message": message, **fields}}, headers or {})


def calling(*calls, text="", **more):
    """A reply that calls tools. Each is a name and its arguments: a dict, or text that is sent as it is."""
    wire = [
        {
            "id": f"call_{next(_CALL_IDS)}",
            "type": "function",
            "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
        }
        for name, given in calls
    ]
    return Reply(text, finish="tool_calls", message={"tool_calls": wire}, **more)


def results_of(body):
    """What the tools answered to the model's last calls."""
    last = itertools.takewhile(lambda message: message["role"] == "tool", reversed(body["messages"]))
    return [message["content"] for message in last][::-1]


def _breach(body):
    """As real servers do, refuse a conversation whose tool calls and results do not pair up."""
    waiting = set()
    for message in body.get("messages", ()):
        if message["role"] == "tool":
            if message.get("tool_call_id") not in waiting or not isinstance(message["content"], str):
                return error(400, "A message with role 'tool' must be text that answers an earlier call.")
            waiting.remove(message["tool_call_id"])
        elif waiting:
            break
        else:
            waiting = {call["id"] for call in message.get("tool_calls") or ()}
    return error(400, f"These tool calls have no result: {sorted(waiting)}") if waiting else None


def in_turn(*replies):
    """A handler that gives these replies in order, and then the last one again."""
    left = list(replies)
    return lambda body: left.pop(0) if len(left) > 1 else left[0]


def schema_of(body):
    return body.get("response_format", {}).get("json_schema", {}).get("schema")


def prompt_of(body):
    return "\n".join(message.get("content") or "" for message in body["messages"])


def valid_answer(schema, root=None, **fields):
    """A value that fits a JSON Schema (but for `pattern`), with `fields` in place of its own."""
    root = root or schema
    if "$ref" in schema:
        return valid_answer(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if "const" in schema or "enum" in schema:
        return schema["enum"][0] if "enum" in schema else schema["const"]
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return valid_answer(choices[0], root)
    match schema.get("type"):
        case "object":
            return {
                key: valid_answer(part, root) for key, part in schema.get("properties", {}).items()
            } | fields
        case "array" if "prefixItems" in schema:
            return [valid_answer(part, root) for part in schema["prefixItems"]]
        case "array":
            length = schema.get("minItems", min(1, schema.get("maxItems", 1)))
            return [valid_answer(schema.get("items", {}), root) for _ in range(length)]
        case "integer" | "number":
            low = schema.get("minimum", schema.get("exclusiveMinimum", -math.inf) + 1)
            return max(low, min(9, schema.get("maximum", schema.get("exclusiveMaximum", math.inf) - 1)))
        case "boolean":
            return True
        case "string" if schema.get("format") == "date":
            return "2027-05-01"
        case "string":
            return "Some words.".ljust(schema.get("minLength", 0), ".")[: schema.get("maxLength")]
    return None


class ChatServer:
    def __init__(self, handler=lambda body: None):
        self.handler = handler
        self.requests = []  # bodies, in order of arrival
        self.headers = []  # theirs, with names in lower case and the target under ":path"
        self.connections = 0
        self.active = 0
        self.most_active = 0
        self.abandoned = 0  # requests whose client hung up during a delay
        self._errors = []

    def settings(self, **more):
        models = {"base_model": "gpt-4o-mini", "enhanced_model": "gpt-4o"}
        return Settings(**{"openai_base_url": self.url, "openai_api_key": None, **models, **more})

    def __enter__(self):
        listening = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(listening)), daemon=True)
        self._thread.start()
        listening.wait()
        return self

    def __exit__(self, *raised):
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()
        if self._errors:
            raise self._errors[0]

    async def _serve(self, listening):
        self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._connection, "127.0.0.1", 0, backlog=1024)
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        listening.set()
        await self._closing.wait()
        server.close()

    async def _connection(self, reader, writer):
        self.connections += 1
        try:
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
                body = json.loads(await reader.readexactly(int(headers.get("content-length", 0))) or "{}")
                self.requests.append(body)
                self.headers.append(headers | {":path": first.split()[1]})
                self.active += 1
                self.most_active = max(self.most_active, self.active)
                try:
                    await self._answer(body, reader, writer)
                finally:
                    self.active -= 1
        except (asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            pass
        except Exception as raised:  # a handler's mistake fails the test, rather than passing for a fault
            self._errors.append(raised)
        finally:
            writer.close()

    async def _wait(self, seconds, reader):
        if seconds:
            try:
                await asyncio.wait_for(reader.read(1), None if math.isinf(seconds) else seconds)
            except TimeoutError:
                return
            except ConnectionError:
                pass
            self.abandoned += 1
            raise ConnectionResetError

    async def _answer(self, body, reader, writer):
        reply = _breach(body) or self.handler(body)
        reply = await reply if inspect.isawaitable(reply) else reply
        reply = reply if isinstance(reply, Reply | Raw) else Reply(reply)
        await self._wait(reply.delay, reader)
        if isinstance(reply, Reply):
            if body.get("stream") and not reply.ignore_stream:
                return await self._stream(body, reply, reader, writer)
            message = {"role": "assistant", "content": _content(body, reply), **reply.message}
            choice = {"message": message, "finish_reason": reply.finish, "logprobs": _logprobs(body, reply)}
            reply = Raw(200, _envelope(body, "chat.completion", choice, reply.usage), cut=reply.cut)
        data = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        headers = {"content-type": "application/json", "content-length": len(data), **reply.headers}
        writer.write(_head(reply.status, headers) + (data[: len(data) // 2] if reply.cut else data))
        await writer.drain()
        if reply.cut:
            raise ConnectionResetError
        return None

    async def _stream(self, body, reply, reader, writer):
        def send(data):
            event = f"data: {data}\n\n".encode()
            writer.write(b"%x\r\n%s\r\n" % (len(event), event))

        def chunk(choice, usage=None):
            send(json.dumps(_envelope(body, "chat.completion.chunk", choice, usage)))

        writer.write(_head(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"}))
        chunk({"delta": {"role": "assistant", **reply.message}, "logprobs": _logprobs(body, reply)})
        text = _content(body, reply)
        for at in range(0, len(text) // 2 if reply.cut else len(text), reply.chunk_size):
            chunk({"delta": {"content": text[at : at + reply.chunk_size]}})
            await writer.drain()
            await self._wait(reply.chunk_delay, reader)
        if reply.cut:
            raise ConnectionResetError
        chunk({"delta": {}, "finish_reason": reply.finish})
        if reply.usage and body.get("stream_options", {}).get("include_usage"):
            chunk(None, reply.usage)
        send("[DONE]")
        writer.write(b"0\r\n\r\n")
        await writer.drain()


def _head(status, headers):
    return "".join(
        [f"HTTP/1.1 {status} Scripted\r\n", *(f"{k}: {v}\r\n" for k, v in headers.items()), "\r\n"]
    ).encode()


def _envelope(body, kind, choice, usage):
    choices = [{"index": 0, **choice}] if choice else []
    return {"id": "scripted", "object": kind, "created": 0, "model": body.get("model")} | {
        "choices": choices,
        "usage": usage,
    }


def _content(body, reply):
    content = reply.content
    if content is None and reply.probabilities:
        content = max(reply.probabilities, key=reply.probabilities.get)
    elif content is None:
        content = valid_answer(schema_of(body)) if schema_of(body) else "Some words."
    return content if isinstance(content, str) else json.dumps(content)


def _logprobs(body, reply):
    if not (reply.probabilities and body.get("logprobs")):
        return None
    top = [{"token": token, "logprob": math.log(p)} for token, p in reply.probabilities.items() if p > 0]
    top.sort(key=lambda rival: -rival["logprob"])
    return {"content": [{**top[0], "top_logprobs": top[: body.get("top_logprobs", 0)]}]}
