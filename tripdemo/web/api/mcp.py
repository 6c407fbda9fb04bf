"""The workflows as MCP tools."""

import json
from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Any

import gradio as gr
from gradio.events import api

from tripdemo.errors import TripdemoError
from tripdemo.runs import Runner, resuming
from tripdemo.runs.entry import Entry
from tripdemo.web.server.visitors import visitor_of

Tool = Callable[..., Awaitable[dict[str, Any]]]  # gives the body of the same REST call


class _Refusal(gr.Error):
    def __str__(self) -> str:
        return str(self.message)


def add_tools(runner: Runner) -> None:
    """Call it inside the page's Blocks."""
    for entry in runner.entries.values():
        tools = entry.mcp_tools(runner) if entry.mcp_tools else []
        for tool in tools if entry.folder else _of_any_workflow(runner, entry):
            # Through its queue Gradio would call itself over loopback, and every caller would be one visitor.
            api(_in_json(tool), api_name=tool.__name__, queue=False)


def _in_json(tool: Tool) -> Callable[..., Awaitable[str]]:
    """Gradio would give Python's notation for a dict. A failure has the code and sentence that REST gives."""

    @wraps(tool)
    async def call(*args: Any) -> str:
        try:
            return json.dumps(await tool(*args), ensure_ascii=False)
        except TripdemoError as error:
            raise _Refusal(json.dumps(error.body(), ensure_ascii=False), print_exception=False) from None

    call.__annotations__ = {**tool.__annotations__, "return": str}
    return call


def _of_any_workflow(runner: Runner, entry: Entry) -> list[Tool]:
    async def run_workflow(inputs: dict[str, Any], request: gr.Request) -> dict[str, Any]:
        run = await runner.start(entry.name, runner.read(entry.name, inputs), visitor_of(request))
        return await run.body(spread=False)

    async def answer_run(run_id: str, answer: Any, request: gr.Request, question: str = "") -> dict[str, Any]:
        """Answer a run whose status is "waiting". `question` is the `id` of its question."""
        run = await resuming.answer(runner, run_id, visitor_of(request), answer, question or None)
        return await run.body(spread=False)

    schema = json.dumps(entry.request.model_json_schema() if entry.request else {})
    run_workflow.__doc__ = f"Run {entry.name}. {entry.about} The inputs have this JSON schema: {schema}"
    return [run_workflow, answer_run]
