"""The gate in Pydantic AI, which pauses with `ApprovalRequired` and deferred tool results."""

import asyncio
import sys
from collections.abc import Iterator
from typing import Any

from pydantic_ai import (
    Agent,
    ApprovalRequired,
    DeferredToolRequests,
    DeferredToolResults,
    RunContext,
    Tool,
    ToolApproved,
    ToolDenied,
)
from shop import MODEL, ask_a_person, guard, refund

from tripdemo import flow


def conversation(context: RunContext) -> Iterator[str | flow.ToolResult]:
    """The user's words and the tools' results."""
    given = {}
    for part in (part for message in context.messages for part in message.parts):
        if part.part_kind == "user-prompt":
            yield part.content
        elif part.part_kind == "tool-call":
            given[part.tool_call_id] = part.args_as_dict()
        elif part.part_kind == "tool-return" and part.outcome == "success":
            yield flow.ToolResult(
                tool_name=part.tool_name, arguments=given[part.tool_call_id], result=part.content
            )


async def guarded(context: RunContext, order_id: str, amount: float) -> str:
    """Pay money back on an order. The amount is in dollars."""
    if not context.tool_call_approved:
        review = await guard(refund, {"order_id": order_id, "amount": amount}, list(conversation(context)))
        if review.needs_review:
            raise ApprovalRequired(metadata={"why": review.explanation})
        if not review.allowed:
            return f"Error: {review.explanation}"
    return refund(order_id, amount)


async def main(said: str) -> None:
    agent = Agent(
        f"openai-chat:{MODEL}",
        tools=[Tool(guarded, name="refund")],
        output_type=[str, DeferredToolRequests],
        model_settings={"parallel_tool_calls": False, "thinking": False},
    )
    result = await agent.run(said)
    while isinstance(paused := result.output, DeferredToolRequests):
        answers: dict[str, Any] = {}
        for call in paused.approvals:
            arguments = ask_a_person(call.args_as_dict(), paused.metadata[call.tool_call_id]["why"])
            answers[call.tool_call_id] = (
                ToolDenied() if arguments is None else ToolApproved(override_args=arguments)
            )
        decided = DeferredToolResults(approvals=answers)
        result = await agent.run(message_history=result.all_messages(), deferred_tool_results=decided)
    print(result.output)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
