"""The gate as an MCP tool."""

from typing import Any

import gradio as gr

from tripdemo.fields import read_request
from tripdemo.runs import Runner
from tripdemo.web.api.mcp import Tool
from tripdemo.web.server.visitors import visitor_of
from tripdemo.workflows.desk.routes import ReviewRequest, assess
from tripdemo.workflows.desk.runs import DeskRuns


def tools(runner: Runner) -> list[Tool]:
    runs = DeskRuns(runner)

    async def assess_tool_call(
        user_request: str, tool_name: str, arguments: dict[str, Any], request: gr.Request
    ) -> dict[str, Any]:
        """Assess whether a call to the booking desk's tools is what the customer asked for. Nothing is run.

        Args:
            user_request: The customer's own words.
            tool_name: getOrder or issueRefund.
            arguments: The call's arguments: orderId, a string, and for a refund amountCents, an integer.
        """
        fields = {"userRequest": user_request, "toolName": tool_name, "arguments": arguments}
        return await assess(runs, read_request(ReviewRequest, fields), visitor_of(request))

    return [assess_tool_call]
