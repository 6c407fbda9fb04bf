"""The gate in a plain `openai` tool loop, which pauses by waiting for the person."""

import asyncio
import json
import sys
from typing import Any

from openai import AsyncOpenAI, pydantic_function_tool
from shop import MODEL, ask_a_person, guard, refund

from tripdemo import flow


async def guarded(written: str, messages: list[Any]) -> str:
    review = await guard(refund, written, messages)
    if review.outcome == "DENY":
        return f"Error: {review.explanation}"
    arguments = json.loads(written)
    if review.needs_review:
        arguments = await asyncio.to_thread(ask_a_person, arguments, review.explanation)
    return "Error: A person declined it." if arguments is None else refund(**arguments)


async def main(said: str) -> None:
    client, tools = AsyncOpenAI(), [pydantic_function_tool(flow.Tool(refund).parameters)]
    messages: list[Any] = [{"role": "user", "content": said}]
    for _ in range(8):
        completion = await client.chat.completions.create(
            model=MODEL, messages=messages, tools=tools, reasoning_effort="none"
        )
        reply = completion.choices[0]
        messages.append(reply.message)
        if not reply.message.tool_calls:
            print(reply.message.content)
            return
        for call in reply.message.tool_calls:
            assert call.type == "function"
            result = await guarded(call.function.arguments, messages)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
